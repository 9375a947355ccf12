#include "optics/elements/full_wave/lattice.hpp"

#include <cmath>

#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

/// The tall plane of a volume, with each sample's numbers as its coordinates.
Grid numbered_grid(const VolumeSize& size) {
  const Pair<Index> plane{size[0], size[1] * size[2]};
  const Pair<Index> middle{plane.x / 2, plane.y / 2};
  return {plane, 1.0, {static_cast<double>(middle.x), static_cast<double>(middle.y)}};
}

template <class Result>
auto by_pixel(const VolumeSize& size, const PerPlane<VoxelFunction<Result>>& functions) {
  return each(functions, [rows = size[1]](const VoxelFunction<Result>& function) {
    return std::function<Result(double, double)>([=](double x, double y) {
      const auto row = static_cast<Index>(y);
      return function({static_cast<Index>(x), row % rows, row / rows});
    });
  });
}

}  // namespace

Signal sample_volume(const VolumeSize& size, const PerPlane<VoxelFunction<Complex>>& functions) {
  return sample(numbered_grid(size), by_pixel(size, functions));
}

Signal sample_volume(const VolumeSize& size, const PerPlane<VoxelFunction<double>>& functions) {
  return sample_real(numbered_grid(size), by_pixel(size, functions));
}

double bin_wavenumber(Index bin, Index size, double pitch) {
  const Index from_zero = 2 * bin < size ? bin : bin - size;
  return 2 * std::numbers::pi * static_cast<double>(from_zero) /
         (static_cast<double>(size) * pitch);
}

Complex axial_wavenumber(double wavenumber, double sideways_squared) {
  const double square = wavenumber * wavenumber - sideways_squared;
  const double size = std::max(std::sqrt(std::abs(square)), 1e-3 * wavenumber);
  return square > 0 ? Complex(size, 0) : Complex(0, size);
}

Stencil::Stencil(double position) : first_(static_cast<Index>(position) - reach + 1) {
  for (Index tap = 0; tap < 2 * reach; ++tap) {
    double above = 1;
    double below = 1;
    for (Index other = 0; other < 2 * reach; ++other) {
      if (other == tap) continue;
      above *= position - static_cast<double>(first_ + other);
      below *= static_cast<double>(tap - other);
    }
    weights_[tap] = above / below;
  }
}

}  // namespace undula::optics
