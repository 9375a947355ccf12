// Vector formulas for the elementary functions. Included once for each Highway target.
//
// A formula gives a real part of NaN in each lane where it is not sure to agree with the standard
// library, and NaN passes from one formula through the next.
#if defined(UNDULA_ENGINE_MATH_FORMULAS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UNDULA_ENGINE_MATH_FORMULAS_INL
#undef UNDULA_ENGINE_MATH_FORMULAS_INL
#else
#define UNDULA_ENGINE_MATH_FORMULAS_INL
#endif

#include <hwy/highway.h>
// This one needs the one above.
#include <hwy/contrib/math/math-inl.h>

#include "engine/array/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::engine::math::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

template <class Real>
struct Formulas {
  using D = hn::ScalableTag<Real>;
  using Reals = hn::Vec<D>;
  using Mask = decltype(hn::Eq(Reals(), Reals()));
  using Complexes = ComplexVector<D>;
  using Limits = std::numeric_limits<Real>;

  static HWY_INLINE Reals number(double value) { return constant(D{}, value); }
  static HWY_INLINE Complexes from_real(Reals x) { return {x, number(0)}; }
  static HWY_INLINE Mask is_zero(Reals x) { return hn::Eq(x, number(0)); }
  static HWY_INLINE Mask is_zero(Complexes z) { return hn::And(is_zero(z.re), is_zero(z.im)); }
  static HWY_INLINE Mask within(Reals x, double least, double most) {
    return hn::And(hn::Ge(x, number(least)), hn::Le(x, number(most)));
  }
  static HWY_INLINE Complexes select(Mask mask, Complexes yes, Complexes no) {
    return {hn::IfThenElse(mask, yes.re, no.re), hn::IfThenElse(mask, yes.im, no.im)};
  }

  static HWY_INLINE Reals only_if(Mask sure, Reals x) {
    return hn::IfThenElse(sure, x, hn::NaN(D{}));
  }
  static HWY_INLINE Complexes only_if(Mask sure, Complexes z) {
    return {only_if(sure, z.re), z.im};
  }

  /// For results whose signs of zero depend on the library's own order of operations.
  static HWY_INLINE Complexes unless_a_part_is_zero(Complexes z) {
    return only_if(hn::Not(hn::Or(is_zero(z.re), is_zero(z.im))), z);
  }

  /// Whether a sum of squares is far from underflow and overflow.
  static HWY_INLINE Mask is_ordinary(Reals square) {
    return within(square, Limits::min() / Limits::epsilon(), Limits::max() * Limits::epsilon());
  }
  static HWY_INLINE Reals sure_norm(Complexes z) {
    const Reals square = norm(z);
    return only_if(hn::Or(is_ordinary(square), is_zero(z)), square);
  }

  /// Rounds each product, unlike `times`, so that z·conj(z) is real.
  static HWY_INLINE Complexes multiply(Complexes a, Complexes b) {
    return {hn::Sub(hn::Mul(a.re, b.re), hn::Mul(a.im, b.im)),
            hn::Add(hn::Mul(a.re, b.im), hn::Mul(a.im, b.re))};
  }

  static HWY_INLINE Complexes divide(Complexes a, Complexes b) {
    const Reals square = norm(b);
    const Complexes product = multiply(a, {b.re, hn::Neg(b.im)});
    const Complexes z{hn::Div(product.re, square), hn::Div(product.im, square)};
    const Mask ordinary = hn::And(is_ordinary(norm(a)), is_ordinary(square));
    return only_if(ordinary, unless_a_part_is_zero(z));
  }

  static HWY_INLINE Complexes by_magnitude(bool smaller, Complexes a, Complexes b) {
    const Reals of_a = sure_norm(a);
    const Reals of_b = sure_norm(b);
    // In a near tie, squares may rank otherwise than magnitudes.
    const Reals margin = hn::Mul(of_a, number(8 * Limits::epsilon()));
    const Mask second = smaller ? hn::Lt(of_b, of_a) : hn::Gt(of_b, of_a);
    return only_if(hn::Ge(hn::Abs(hn::Sub(of_a, of_b)), margin), select(second, b, a));
  }

  static HWY_INLINE Reals arg(Complexes z) {
    const Reals across = hn::Abs(z.re);
    const Reals up = hn::Abs(z.im);
    const Mask steep = hn::Gt(up, across);
    const Reals longer = hn::IfThenElse(steep, up, across);
    const Reals slope = hn::Div(hn::IfThenElse(steep, across, up),
                                hn::IfThenElse(is_zero(longer), number(1), longer));
    Reals angle = hn::Atan(D{}, slope);
    angle = hn::IfThenElse(steep, hn::Sub(number(std::numbers::pi / 2), angle), angle);
    const Mask left = hn::Lt(hn::CopySignToAbs(number(1), z.re), number(0));
    angle = hn::IfThenElse(left, hn::Sub(number(std::numbers::pi), angle), angle);
    return hn::CopySign(angle, z.im);
  }

  static HWY_INLINE Reals exp(Reals x) {
    constexpr bool single = std::same_as<Real, float>;
    const Mask sure = hn::Le(x, number(single ? 88 : 706));
    const Mask above_zero = hn::And(sure, hn::Gt(x, number(single ? -104 : -746)));
    return only_if(sure,
                   hn::IfThenElseZero(above_zero, hn::Exp(D{}, hn::IfThenElseZero(above_zero, x))));
  }
  static HWY_INLINE Complexes exp(Complexes z) {
    // Most exponents are a pure phase or a pure decay.
    if (hn::AllTrue(D{}, is_zero(z.im))) return {exp(z.re), z.im};
    const Reals length = hn::AllTrue(D{}, is_zero(z.re)) ? number(1) : exp(z.re);
    const Complexes turn = unit_phasor(D{}, z.im);
    const Reals sine = hn::IfThenElse(is_zero(z.im), z.im, turn.im);
    return only_if(hn::Le(hn::Abs(z.im), number(largest_angle<Real>)),
                   Complexes{hn::Mul(length, turn.re), hn::Mul(length, sine)});
  }

  static HWY_INLINE Reals log(Reals x) {
    const Mask sure = within(x, Limits::min(), Limits::max());
    return only_if(sure, hn::Log(D{}, hn::IfThenElse(sure, x, number(1))));
  }
  /// The logarithm of a power of the base must be whole, so the library gets those lanes.
  static HWY_INLINE Reals log(Reals x, double log_of_base) {
    const Reals result = hn::Mul(log(x), number(1 / log_of_base));
    const Reals margin = hn::Mul(hn::Abs(result), number(8 * Limits::epsilon()));
    return only_if(hn::Ge(hn::Abs(hn::Sub(result, hn::Round(result))), margin), result);
  }
  static HWY_INLINE Complexes log(Complexes z) {
    const Reals one = number(1);
    const Reals square = norm(z);
    // Near |z| = 1, put back the digits of |z|² − 1 that were lost in rounding |z|².
    const Reals longer = hn::Max(hn::Abs(z.re), hn::Abs(z.im));
    const Reals shorter = hn::Min(hn::Abs(z.re), hn::Abs(z.im));
    const Reals excess =
        hn::MulAdd(hn::Sub(longer, one), hn::Add(longer, one), hn::Mul(shorter, shorter));
    const Reals lost =
        hn::IfThenElseZero(within(square, 0.5, 2), hn::Sub(excess, hn::Sub(square, one)));
    const Reals twice = hn::Add(log(only_if(is_ordinary(square), square)), lost);
    return {hn::Mul(twice, number(0.5)), arg(z)};
  }

  /// This leaves positive reals to the library, which keeps their whole powers exact.
  static HWY_INLINE Complexes pow(Complexes base, Complexes exponent) {
    return unless_a_part_is_zero(exp(multiply(exponent, log(base))));
  }

  static HWY_INLINE Complexes sqrt(Complexes z) {
    const Reals half = number(0.5);
    const Reals longer = hn::Sqrt(hn::Mul(half, hn::Add(hn::Sqrt(sure_norm(z)), hn::Abs(z.re))));
    const Reals shorter =
        hn::IfThenZeroElse(is_zero(longer), hn::Div(hn::Abs(z.im), hn::Add(longer, longer)));
    const Complexes root = select(hn::Lt(z.re, number(0)), {shorter, longer}, {longer, shorter});
    return {root.re, hn::CopySign(root.im, z.im)};
  }

  /// Kahan's forms in √(1 − z) and √(1 + z), which cancel nowhere and keep the branch cuts.
  static HWY_INLINE Complexes asin_or_acos(bool sine, Complexes z) {
    const Complexes below = sqrt({hn::Sub(number(1), z.re), hn::Neg(z.im)});
    const Complexes above = sqrt({hn::Add(number(1), z.re), z.im});
    const Reals cross = hn::Sub(hn::Mul(below.re, above.im), hn::Mul(below.im, above.re));
    const Reals height = hn::CopySign(hn::Asinh(D{}, hn::Abs(cross)), z.im);
    const Reals angle =
        arg(sine ? Complexes{multiply(below, above).re, z.re} : Complexes{above.re, below.re});
    return sine ? Complexes{angle, height} : Complexes{hn::Add(angle, angle), hn::Neg(height)};
  }

  static HWY_INLINE Complexes atan(Complexes z) {
    const Reals up = hn::Abs(z.im);
    const Reals below = hn::Sub(number(1), up);
    const Reals from_pole = norm(Complexes{z.re, below});
    const Reals angle =
        arg({hn::MulSub(below, hn::Add(number(1), up), hn::Mul(z.re, z.re)), hn::Add(z.re, z.re)});
    const Reals height = hn::Log1p(D{}, hn::Div(hn::Mul(number(4), up), from_pole));
    return only_if(
        is_ordinary(from_pole),
        Complexes{hn::Mul(angle, number(0.5)), hn::CopySign(hn::Mul(height, number(0.25)), z.im)});
  }
};

}  // namespace undula::engine::math::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
