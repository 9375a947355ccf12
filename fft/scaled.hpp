// The Fourier transform onto any equally spaced frequencies, on the CPU.
#pragma once

#include <complex>
#include <cstddef>
#include <map>
#include <span>

#include "fft/line_plan.hpp"
#include "fft/lines.hpp"
#include "fft/sizes.hpp"

namespace undula::fft {

/// out[m] = Σₙ in[n]·exp(2πi·step·(n − floor(N/2))·(m − floor(M/2))) on each of many lines, by the
/// route that `scaled_route` names. Threads and scratch memory are as for a Filter.
template <class Real>
class ScaledTransform {
 public:
  using Sample = std::complex<Real>;

  /// Plans for every step that `apply` will get.
  ScaledTransform(std::ptrdiff_t inputs, std::ptrdiff_t outputs, std::span<const double> steps);

  /// Enough for a call on `count` lines. A multiple of 256.
  std::ptrdiff_t scratch_bytes(std::ptrdiff_t count, int threads) const;

  /// The step's tables are made in `scratch`, so give one call all the lines that share a step.
  void apply(double step, Lines<const Sample> input, Lines<Sample> output, std::ptrdiff_t count,
             void* scratch, int threads) const;

 private:
  std::ptrdiff_t inputs_;
  std::ptrdiff_t outputs_;
  std::ptrdiff_t stride_ = 0;  ///< Between lines in scratch memory.
  std::ptrdiff_t table_samples_ = 0;
  std::map<std::ptrdiff_t, LinePlans<Real>> plans_;  ///< By length.
};

}  // namespace undula::fft
