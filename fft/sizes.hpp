// Which sizes are fast, and what transforms cost. The same for every device.
#pragma once

#include <cstddef>

namespace undula::fft {

/// The fastest size to transform of those from `least` up. It is 2ᵃ3ᵇ5ᶜ.
std::ptrdiff_t fast_size(std::ptrdiff_t least);

/// The cost of one FFT, in units that make it about size·log2(size).
double fft_cost(std::ptrdiff_t size);

/// How to compute out[m] = Σₙ in[n]·exp(2πi·step·(n − floor(N/2))·(m − floor(M/2))).
struct ScaledRoute {
  enum class Kind {
    fft,      ///< |step| is 1/length: fold or pad to `length`, and transform once.
    chirp_z,  ///< A convolution of `length` points.
    matrix,
  };
  Kind kind = Kind::chirp_z;
  std::ptrdiff_t length = 0;
  double cost = 0;  ///< For one line, in the units of `fft_cost`.
};

/// The cheapest route from `inputs` to `outputs` samples.
ScaledRoute scaled_route(std::ptrdiff_t inputs, std::ptrdiff_t outputs, double step);

}  // namespace undula::fft
