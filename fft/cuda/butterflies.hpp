// Short forward DFTs, on values in one thread's registers.
#pragma once

#include "fft/device/tensor.hpp"

namespace undula::fft::cuda {

/// The value times exp(−2πi·sixteenths/16), for 0 to 7 sixteenths.
template <class Real>
UNDULA_ANYWHERE Number<Real> rotated(Number<Real> value, int sixteenths) {
  constexpr auto cosine = static_cast<Real>(0.92387953251128675613);
  constexpr auto sine = static_cast<Real>(0.38268343236508977173);
  constexpr auto diagonal = static_cast<Real>(0.70710678118654752440);
  if (sixteenths >= 4) value = {value.imag, -value.real};
  if (sixteenths % 4 == 1) return value * Number<Real>{cosine, -sine};
  if (sixteenths % 4 == 3) return value * Number<Real>{sine, -cosine};
  if (sixteenths % 4 == 0) return value;
  return Number<Real>{value.real + value.imag, value.imag - value.real} * diagonal;
}

/// exp(2πi·power/radix), for a radix of 3, 5 or 7 and a power from 1 to radix − 1.
UNDULA_ANYWHERE Number<double> odd_root(int radix, int power) {
  const int folded = 2 * power < radix ? power : radix - power;
  Number<double> root{-0.5, 0.86602540378443864676};
  if (radix == 5 && folded == 1) root = {0.30901699437494742410, 0.95105651629515357212};
  if (radix == 5 && folded == 2) root = {-0.80901699437494742410, 0.58778525229247312917};
  if (radix == 7 && folded == 1) root = {0.62348980185873353053, 0.78183148246802980871};
  if (radix == 7 && folded == 2) root = {-0.22252093395631440429, 0.97492791218182360702};
  if (radix == 7 && folded == 3) root = {-0.90096886790241912624, 0.43388373911755812048};
  return folded == power ? root : root.conj();
}

/// Opposite bins share their products with the cosines and the sines.
template <int Radix, class Real>
UNDULA_ANYWHERE void odd_dft(Number<Real> (&values)[Radix]) {
  constexpr int half = Radix / 2;
  const Number<Real> first = values[0];
  Number<Real> sums[half];
  Number<Real> differences[half];
  UNDULA_UNROLL
  for (int entry = 1; entry <= half; ++entry) {
    sums[entry - 1] = values[entry] + values[Radix - entry];
    differences[entry - 1] = values[entry] - values[Radix - entry];
    values[0] += sums[entry - 1];
  }
  UNDULA_UNROLL
  for (int bin = 1; bin <= half; ++bin) {
    Number<Real> even = first;
    Number<Real> odd;
    UNDULA_UNROLL
    for (int entry = 1; entry <= half; ++entry) {
      const Number<Real> root = odd_root(Radix, entry * bin % Radix).template as<Real>();
      even += sums[entry - 1] * root.real;
      odd += differences[entry - 1] * root.imag;
    }
    values[bin] = even + rotated(odd, 4);
    values[Radix - bin] = even - rotated(odd, 4);
  }
}

/// In place and in the natural order, for a radix of 3, 5, 7, or a power of two up to 16.
template <int Radix, class Real>
UNDULA_ANYWHERE void small_dft(Number<Real> (&values)[Radix]) {
  if constexpr (Radix % 2 == 0) {
    constexpr int half = Radix / 2;
    Number<Real> sums[half];
    Number<Real> differences[half];
    UNDULA_UNROLL
    for (int entry = 0; entry < half; ++entry) {
      sums[entry] = values[entry] + values[entry + half];
      differences[entry] = rotated(values[entry] - values[entry + half], entry * 16 / Radix);
    }
    small_dft(sums);
    small_dft(differences);
    UNDULA_UNROLL
    for (int entry = 0; entry < Radix; ++entry) {
      values[entry] = entry % 2 == 0 ? sums[entry / 2] : differences[entry / 2];
    }
  } else if constexpr (Radix > 1) {
    odd_dft(values);
  }
}

/// The factors exp(iπ·k·angle) for the values k of a butterfly. They are computed, since a table of
/// them would be a fifth of the filter's traffic. Each is a product of at most seven computed
/// ones, so that rounding errors stay small.
template <int Radix, class Real>
struct Twiddles {
  Number<Real> factors[Radix];

  UNDULA_ANYWHERE explicit Twiddles(Real angle) {
    UNDULA_UNROLL
    for (int power = 1; power < Radix; ++power) {
      if (power == 1 || (power == 4 && Radix > 8)) {
        factors[power] = half_turns(static_cast<Real>(power) * angle);
      } else {
        const int part = power <= 4 ? power / 2 : (power % 4 == 0 ? 4 : power % 4);
        factors[power] = factors[power - part] * factors[part];
      }
    }
  }

  UNDULA_ANYWHERE void apply(Number<Real> (&values)[Radix]) const {
    UNDULA_UNROLL
    for (int entry = 1; entry < Radix; ++entry) values[entry] = values[entry] * factors[entry];
  }
};

}  // namespace undula::fft::cuda
