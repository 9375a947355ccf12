// The fused Fourier filter in three dimensions, on the CPU.
#pragma once

#include <array>

#include "fft/filter.hpp"

namespace undula::fft {

/// Along x, y and z.
using Extents = std::array<std::ptrdiff_t, 3>;

/// Pads, transforms, multiplies, transforms back and crops. The rows of a volume's slices follow
/// each other, as those of one tall plane.
///
/// Only the rows that are not zero are transformed along x. Each strip of a few bins along x then
/// goes through its other four transforms in the cache, so the padded volume never exists.
template <class Real>
class VolumeFilter {
 public:
  using Sample = std::complex<Real>;

  /// Along an axis where the transfer function `is_even`, it has only the bins up to padded/2.
  VolumeFilter(Extents input, Extents padded, Extents output, std::array<bool, 3> is_even);
  ~VolumeFilter();

  /// For `components` that are filtered together. A multiple of 256.
  std::ptrdiff_t scratch_bytes(std::ptrdiff_t components, int threads) const;

  /// `transfer` is a volume of bins, with zero frequency first. The result is normalised.
  ///
  /// If `dyad` has samples, there are three components, and each bin's vector is also multiplied by
  /// a matrix with the entries −νᵢνⱼ beside its diagonal. Plane i of `dyad` has νᵢ for each bin
  /// along axis i, and plane 3 + i has the diagonal's entry.
  void apply(Planes<const Sample> input, Planes<const Sample> transfer, Planes<const Real> dyad,
             Planes<Sample> output, void* scratch, int threads) const;

 private:
  struct Passes;
  std::unique_ptr<const Passes> passes_;
};

}  // namespace undula::fft
