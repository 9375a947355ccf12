// Complex numbers in vector registers. Highway includes this file once for each of its targets.
#if defined(UNDULA_ENGINE_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef UNDULA_ENGINE_SIMD_INL
#undef UNDULA_ENGINE_SIMD_INL
#else
#define UNDULA_ENGINE_SIMD_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace undula::engine::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
inline constexpr std::ptrdiff_t lane_count = hn::MaxLanes(D{});

/// One complex number in each lane of the vector type that the tag D names.
template <class D>
struct ComplexVector {
  hn::Vec<D> re;
  hn::Vec<D> im;
};

template <class D>
HWY_INLINE hn::Vec<D> constant(D d, double value) {
  return hn::Set(d, static_cast<hn::TFromD<D>>(value));
}

/// `pairs` holds real and imaginary parts in turn, as an array of std::complex does.
template <class D>
HWY_INLINE ComplexVector<D> load_pairs(D d, const hn::TFromD<D>* pairs) {
  if constexpr (lane_count<D> == 1) {
    return {hn::LoadU(d, pairs), hn::LoadU(d, pairs + 1)};
  } else {
    hn::Vec<D> re;
    hn::Vec<D> im;
    hn::LoadInterleaved2(d, pairs, re, im);
    return {re, im};
  }
}

template <class D>
HWY_INLINE void store_pairs(ComplexVector<D> z, hn::TFromD<D>* pairs) {
  if constexpr (lane_count<D> == 1) {
    hn::StoreU(z.re, D{}, pairs);
    hn::StoreU(z.im, D{}, pairs + 1);
  } else {
    hn::StoreInterleaved2(z.re, z.im, D{}, pairs);
  }
}

/// Loads floats or doubles into a vector of doubles.
template <class D, class Real>
HWY_INLINE hn::Vec<D> load_as_double(D d, const Real* numbers) {
  if constexpr (std::same_as<Real, double>) {
    return hn::LoadU(d, numbers);
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<Real, D>{}, numbers));
  }
}

/// Stores a vector of doubles as floats or doubles.
template <class D, class Real>
HWY_INLINE void store_from_double(hn::Vec<D> values, D d, Real* numbers) {
  if constexpr (std::same_as<Real, double>) {
    hn::StoreU(values, d, numbers);
  } else {
    const hn::Rebind<Real, D> narrow;
    hn::StoreU(hn::DemoteTo(narrow, values), narrow, numbers);
  }
}

template <class D>
HWY_INLINE ComplexVector<D> times(ComplexVector<D> a, ComplexVector<D> b) {
  return {hn::NegMulAdd(a.im, b.im, hn::Mul(a.re, b.re)),
          hn::MulAdd(a.im, b.re, hn::Mul(a.re, b.im))};
}

/// a·b + c
template <class D>
HWY_INLINE ComplexVector<D> times_plus(ComplexVector<D> a, ComplexVector<D> b, ComplexVector<D> c) {
  return {hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, c.re)),
          hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, c.im))};
}

/// |z|²
template <class D>
HWY_INLINE hn::Vec<D> norm(ComplexVector<D> z) {
  return hn::MulAdd(z.re, z.re, hn::Mul(z.im, z.im));
}

/// Σ coefficients[k]·xᵏ
template <class D, std::size_t Count>
HWY_INLINE hn::Vec<D> polynomial(D d, hn::Vec<D> x, const std::array<double, Count>& coefficients) {
  auto sum = constant(d, coefficients.back());
#pragma GCC unroll 16
  for (std::size_t k = 2; k <= Count; ++k) {
    sum = hn::MulAdd(sum, x, constant(d, coefficients[Count - k]));
  }
  return sum;
}

/// ∓1/first!, ±1/(first + 2)!, …: the series of the cosine or sine after its first term.
template <std::size_t Count>
constexpr std::array<double, Count> alternating_series(int first) {
  std::array<double, Count> coefficients{};
  double term = 1;
  for (std::size_t k = 0; k < Count; ++k) {
    const double power = first + 2.0 * k;
    term /= -power * (power - 1);
    coefficients[k] = term;
  }
  return coefficients;
}

/// Adding this rounds a number to a whole one, whose last bits are then the sum's last bits.
template <class Real>
inline constexpr Real rounder = Real{1.5} / std::numeric_limits<Real>::epsilon();

/// angle − quarters·π/2. The parts of π/2 are so short that their products are exact, even without
/// fused multiplication, for up to 2¹² quarters in float and 2³⁰ in double.
template <class D>
HWY_INLINE hn::Vec<D> minus_quarter_turns(D d, hn::Vec<D> angle, hn::Vec<D> quarters) {
  constexpr std::array parts =
      std::same_as<hn::TFromD<D>, float>
          ? std::array{0x1.922p+0, -0x1.2aep-18, -0x1.deap-31, 0x1.18469898cc517p-44}
          : std::array{0x1.921fb4p+0, 0x1.4442dp-24, 0x1.846988p-48, 0x1.8cc51701b839ap-72};
  for (const double part : parts) angle = hn::NegMulAdd(quarters, constant(d, part), angle);
  return angle;
}

/// The largest angle for which `unit_phasor` is right to the last digits.
template <class Real>
inline constexpr double largest_angle = std::same_as<Real, float> ? 6e3 : 1e9;

/// cos(angle) + i·sin(angle)
template <class D>
HWY_INLINE ComplexVector<D> unit_phasor(D d, hn::Vec<D> angle) {
  using Real = hn::TFromD<D>;
  constexpr std::size_t terms = std::same_as<Real, float> ? 4 : 8;
  constexpr auto cosine_series = alternating_series<terms>(2);
  constexpr auto sine_series = alternating_series<terms>(3);
  const auto one = constant(d, 1);
  const auto offset = hn::Set(d, rounder<Real>);
  const auto rounded = hn::MulAdd(angle, constant(d, 2 / std::numbers::pi), offset);
  const auto rest = minus_quarter_turns(d, angle, hn::Sub(rounded, offset));
  const auto square = hn::Mul(rest, rest);
  const auto cosine = hn::MulAdd(square, polynomial(d, square, cosine_series), one);
  const auto sine = hn::Mul(rest, hn::MulAdd(square, polynomial(d, square, sine_series), one));

  // Bit 0 of the count of quarter turns turns the result by 90°, and bit 1 by 180°.
  const hn::RebindToUnsigned<D> bits;
  const auto quarters = hn::BitCast(bits, rounded);
  const auto odd = hn::RebindMask(d, hn::TestBit(quarters, hn::Set(bits, 1)));
  const auto sign =
      hn::And(hn::BitCast(d, hn::ShiftLeft<8 * sizeof(Real) - 2>(quarters)), hn::SignBit(d));
  return {hn::Xor(hn::IfThenElse(odd, hn::Neg(sine), cosine), sign),
          hn::Xor(hn::IfThenElse(odd, cosine, sine), sign)};
}

}  // namespace undula::engine::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
