// The Pointwise kinds that are functions of one sample, in one body for the CPU and the GPU.
#pragma once

#include <cmath>

#include "engine/graph/primitives.hpp"
#include "fft/device/tensor.hpp"

namespace undula::engine {

using fft::cuda::Number;

/// Works in double, so that no square of a single-precision sample leaves the range.
UNDULA_ANYWHERE Number<double> function_of(Pointwise::Kind kind, Number<double> z) {
  using Kind = Pointwise::Kind;
  const bool is_zero = z.real == 0 && z.imag == 0;
  switch (kind) {
    case Kind::exponential: {
      const double length = std::exp(z.real);
      if (z.imag == 0) return {length};
      return {length * std::cos(z.imag), length * std::sin(z.imag)};
    }
    case Kind::reciprocal:
      if (is_zero) return {};
      // Zero would hide that a sum has overflowed.
      if (std::isinf(z.real)) return {z.real * 0};
      return z.imag == 0 ? Number<double>{1 / z.real} : z.conj() * (1 / z.norm());
    case Kind::square_root:
      return {z.real < 0 ? 0 : std::sqrt(z.real)};
    case Kind::logarithm:
      return {z.real <= 0 ? 0 : std::log(z.real)};
    case Kind::magnitude:
      return {std::hypot(z.real, z.imag)};
    case Kind::argument:
      // Adding zero turns −0 into +0, so the negative real axis is +π.
      return {is_zero ? 0 : std::atan2(z.imag + 0.0, z.real)};
    case Kind::floor:
      return {std::floor(z.real)};
    default:
      return z;
  }
}

}  // namespace undula::engine
