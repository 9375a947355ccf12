// Which vector formula serves each function. Included once for each Highway target.
#if defined(UNDULA_ENGINE_MATH_FUNCTIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UNDULA_ENGINE_MATH_FUNCTIONS_INL
#undef UNDULA_ENGINE_MATH_FUNCTIONS_INL
#else
#define UNDULA_ENGINE_MATH_FUNCTIONS_INL
#endif

#include "engine/array/math/evaluate.hpp"
#include "engine/array/math/formulas-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::engine::math::HWY_NAMESPACE {

/// Applies a function to pieces, in whole vectors.
template <class Real>
class Functions {
 public:
  Functions(const Pieces<Real>& operands, Index length, Piece<Real>& result)
      : operands_(operands), length_(length), result_(result) {}

  /// Returns whether any lane was left for `repair`.
  bool apply(Function function) const {
    if (function >= Function::add) return of_several(function);
    return operands_[0].complex ? of_complex(function) : of_real(function);
  }

 private:
  using F = Formulas<Real>;
  using D = typename F::D;
  using Reals = typename F::Reals;
  using Z = typename F::Complexes;

  /// An operand that remembers if it is real, and then has no part in imaginary sums and products.
  struct Mixed {
    Z z;
    bool complex;
  };

  static HWY_INLINE Mixed add(Mixed a, Mixed b) {
    const Reals im = a.complex == b.complex ? hn::Add(a.z.im, b.z.im) : a.complex ? a.z.im : b.z.im;
    return {{hn::Add(a.z.re, b.z.re), im}, a.complex || b.complex};
  }
  static HWY_INLINE Mixed negate(Mixed a) {
    return {{hn::Neg(a.z.re), hn::Neg(a.z.im)}, a.complex};
  }
  static HWY_INLINE Mixed multiply(Mixed a, Mixed b) {
    if (a.complex && b.complex) return {F::multiply(a.z, b.z), true};
    const Reals im = a.complex ? hn::Mul(a.z.im, b.z.re) : hn::Mul(a.z.re, b.z.im);
    return {{hn::Mul(a.z.re, b.z.re), im}, a.complex || b.complex};
  }
  static HWY_INLINE Z scale(Z z, double factor) {
    return {hn::Mul(z.re, F::number(factor)), hn::Mul(z.im, F::number(factor))};
  }
  static HWY_INLINE Z widen(Z z) { return z; }
  static HWY_INLINE Z widen(Reals x) { return F::from_real(x); }

  /// `formula` takes all three operands, and gives real or complex lanes.
  template <class Formula>
  HWY_INLINE bool each(const Formula& formula) const {
    const D d;
    const Pieces<Real>& operands = operands_;
    const std::array complex{operands[0].complex, operands[1].complex, operands[2].complex};
    Piece<Real>& result = result_;
    auto unsure = hn::FirstN(d, 0);
    for (Index x = 0, length = length_; x < length; x += lane_count<D>) {
      const auto load = [&](std::size_t number) HWY_ATTR {
        const Piece<Real>& piece = operands[number];
        return Mixed{{hn::LoadU(d, &piece.re[x]), hn::LoadU(d, &piece.im[x])}, complex[number]};
      };
      const Z z = widen(formula(load(0), load(1), load(2)));
      hn::StoreU(z.re, d, &result.re[x]);
      hn::StoreU(z.im, d, &result.im[x]);
      unsure = hn::Or(unsure, hn::IsNaN(z.re));
    }
    return !hn::AllFalse(d, unsure);
  }

// The loop for one formula in the operands a, b and c.
#define UNDULA_EACH(...)                                                                 \
  each([&]([[maybe_unused]] Mixed a, [[maybe_unused]] Mixed b, [[maybe_unused]] Mixed c) \
           HWY_ATTR { return __VA_ARGS__; })

  bool of_real(Function function) const {
    switch (function) {
      case Function::abs:
        return UNDULA_EACH(hn::Abs(a.z.re));
      case Function::exp:
        return UNDULA_EACH(F::exp(a.z.re));
      case Function::log:
        return UNDULA_EACH(F::log(a.z.re));
      case Function::log2:
      case Function::log10:
        return UNDULA_EACH(F::log(a.z.re, log_of_base(function)));
      case Function::sqrt:
        return UNDULA_EACH(hn::Sqrt(a.z.re));
      case Function::asin:
        return UNDULA_EACH(F::only_if(F::within(a.z.re, -1, 1), hn::Asin(D{}, a.z.re)));
      case Function::acos:
        return UNDULA_EACH(F::only_if(F::within(a.z.re, -1, 1), hn::Acos(D{}, a.z.re)));
      case Function::atan:
        return UNDULA_EACH(F::arg({F::number(1), a.z.re}));
      default:
        return of_complex(function);
    }
  }

  bool of_complex(Function function) const {
    switch (function) {
      case Function::negate:
        return UNDULA_EACH(negate(a).z);
      case Function::conj:
        return UNDULA_EACH(Z{a.z.re, hn::Neg(a.z.im)});
      case Function::real:
        return UNDULA_EACH(a.z.re);
      case Function::imag:
        return UNDULA_EACH(a.z.im);
      case Function::abs:
        return UNDULA_EACH(hn::Sqrt(F::sure_norm(a.z)));
      case Function::arg:
        return UNDULA_EACH(F::arg(a.z));
      case Function::exp:
        return UNDULA_EACH(F::exp(a.z));
      case Function::log:
      case Function::log2:
      case Function::log10: {
        const double factor = 1 / log_of_base(function);
        return UNDULA_EACH(scale(F::log(a.z), factor));
      }
      case Function::sqrt:
        return UNDULA_EACH(F::sqrt(a.z));
      case Function::asin:
      case Function::acos:
        return UNDULA_EACH(F::asin_or_acos(function == Function::asin, a.z));
      case Function::atan:
        return UNDULA_EACH(F::atan(a.z));
      default:
        return leave_all();
    }
  }

  bool of_several(Function function) const {
    switch (function) {
      case Function::add:
        return UNDULA_EACH(add(a, b).z);
      case Function::subtract:
        return UNDULA_EACH(add(a, negate(b)).z);
      case Function::multiply:
        return UNDULA_EACH(multiply(a, b).z);
      case Function::divide:
        if (operands_[1].complex) return UNDULA_EACH(F::divide(a.z, b.z));
        if (!operands_[0].complex) return UNDULA_EACH(hn::Div(a.z.re, b.z.re));
        return UNDULA_EACH(Z{hn::Div(a.z.re, b.z.re), hn::Div(a.z.im, b.z.re)});
      case Function::pow:
        if (operands_[0].complex || operands_[1].complex) return UNDULA_EACH(F::pow(a.z, b.z));
        // exp(b·log a) would lose digits that a real power keeps, so only squares are done here.
        return UNDULA_EACH(F::only_if(hn::Eq(b.z.re, F::number(2)), hn::Mul(a.z.re, a.z.re)));
      case Function::equal:
        return UNDULA_EACH(hn::IfThenElseZero(same(a.z, b.z), F::number(1)));
      case Function::not_equal:
        return UNDULA_EACH(hn::IfThenZeroElse(same(a.z, b.z), F::number(1)));
      case Function::min_by_magnitude:
      case Function::max_by_magnitude:
        return UNDULA_EACH(F::by_magnitude(function == Function::min_by_magnitude, a.z, b.z));
      case Function::lerp:
        return UNDULA_EACH(
            add(multiply(add({F::from_real(F::number(1)), false}, negate(c)), a), multiply(c, b))
                .z);
      case Function::where:
        return UNDULA_EACH(F::select(F::is_zero(a.z), c.z, b.z));
      default:
        return leave_all();
    }
  }

  /// For a function that has no vector formula.
  bool leave_all() const { return UNDULA_EACH(hn::NaN(D{})); }

#undef UNDULA_EACH

  static HWY_INLINE typename F::Mask same(Z a, Z b) {
    return hn::And(hn::Eq(a.re, b.re), hn::Eq(a.im, b.im));
  }

  static double log_of_base(Function function) {
    if (function == Function::log) return 1;
    return function == Function::log2 ? std::numbers::ln2 : std::numbers::ln10;
  }

  const Pieces<Real>& operands_;
  Index length_;
  Piece<Real>& result_;
};

}  // namespace undula::engine::math::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
