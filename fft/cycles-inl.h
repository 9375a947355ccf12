// exp(2πi·cycles) in vector code. Like Highway's own headers, this one is compiled once for each
// target, so its guard toggles.
#if defined(UNDULA_FFT_CYCLES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef UNDULA_FFT_CYCLES_INL_H
#undef UNDULA_FFT_CYCLES_INL_H
#else
#define UNDULA_FFT_CYCLES_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <complex>
#include <numbers>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace undula::fft::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

inline constexpr std::size_t most_doubles = 8;
using Doubles = hn::CappedTag<double, most_doubles>;
using DoubleVector = hn::Vec<Doubles>;

/// The Taylor coefficient of tᵖ in cos(πt/2) for an even power, and in sin(πt/2) for an odd one.
constexpr double quarter_turn_coefficient(int power) {
  long double value = power / 2 % 2 == 0 ? 1 : -1;
  for (int i = 1; i <= power; ++i) value *= std::numbers::pi_v<long double> / (2 * i);
  return static_cast<double>(value);
}

/// The terms of powers `Power`, `Power` + 2, … up to `Last`, divided by the first one's tᵖ.
template <int Power, int Last, class V>
HWY_INLINE V quarter_turn_series(V square) {
  constexpr auto coefficient = static_cast<hn::TFromV<V>>(quarter_turn_coefficient(Power));
  const V term = hn::Set(hn::DFromV<V>(), coefficient);
  if constexpr (Power + 2 > Last) {
    return term;
  } else {
    return hn::MulAdd(quarter_turn_series<Power + 2, Last>(square), square, term);
  }
}

/// cos and sin of 2π·cycles, to the rounding of `Real`. The reduction is exact for any size.
template <class Real, class V>
HWY_INLINE void cos_sin_of_cycles(V cycles, V& cosine, V& sine) {
  constexpr int last_power = std::is_same_v<Real, float> ? 9 : 16;
  const hn::DFromV<V> d;
  const V quarters = hn::Mul(hn::Sub(cycles, hn::Round(cycles)), hn::Set(d, 4));
  const V whole = hn::Round(quarters);
  const V rest = hn::Sub(quarters, whole);
  const V square = hn::Mul(rest, rest);
  const V rest_cosine = quarter_turn_series<0, last_power>(square);
  const V rest_sine = hn::Mul(rest, quarter_turn_series<1, last_power>(square));
  // For whole quarter turns from −2 to 2, these are the exact cosine and sine.
  const V whole_cosine = hn::Sub(hn::Set(d, 1), hn::Abs(whole));
  const V whole_sine = hn::MulAdd(whole, whole_cosine, whole);
  cosine = hn::NegMulAdd(whole_sine, rest_sine, hn::Mul(whole_cosine, rest_cosine));
  sine = hn::MulAdd(whole_sine, rest_cosine, hn::Mul(whole_cosine, rest_sine));
}

/// Stores the lanes as complex samples, but no more than `room` of them.
template <class Real>
HWY_INLINE void store_samples(DoubleVector real, DoubleVector imag, std::complex<Real>* samples,
                              std::ptrdiff_t room) {
  const hn::Rebind<Real, Doubles> d;
  const bool fits = room >= static_cast<std::ptrdiff_t>(hn::Lanes(d));
  std::array<Real, 2 * most_doubles> spare;
  Real* parts = reinterpret_cast<Real*>(samples);
  Real* target = fits ? parts : spare.data();
  if constexpr (std::is_same_v<Real, float>) {
    hn::StoreInterleaved2(hn::DemoteTo(d, real), hn::DemoteTo(d, imag), d, target);
  } else {
    hn::StoreInterleaved2(real, imag, d, target);
  }
  if (!fits) std::copy_n(spare.data(), 2 * room, parts);
}

}  // namespace undula::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
