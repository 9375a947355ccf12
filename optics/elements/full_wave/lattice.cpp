#include "optics/elements/full_wave/lattice.hpp"

#include <algorithm>
#include <cmath>

#include "undula/optics/toolkit/interval.hpp"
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

/// Lagrange's weights for the samples of `from` that are nearest to a position.
struct Taps {
  static constexpr Index most = 4;

  Taps(const GridAxis& from, double position) {
    const double place = (position - from.at(0)) / from.pitch;
    const Index count = std::min(most, from.size);
    first = std::clamp<Index>(std::lround(std::floor(place)) - 1, 0, from.size - count);
    for (Index tap = 0; tap < count; ++tap) {
      weights.at(tap) = 1;
      for (Index other = 0; other < count; ++other) {
        if (other == tap) continue;
        weights.at(tap) *=
            (place - static_cast<double>(first + other)) / static_cast<double>(tap - other);
      }
    }
  }

  Index first = 0;
  std::array<double, most> weights{};
};

/// The depths of the slices, counted from their middle.
GridAxis slices_of(const Lattice& lattice) {
  const double spacing = lattice.spacing.values().front();
  return {lattice.slices, spacing, lattice.slices % 2 == 0 ? spacing / 2 : 0};
}

}  // namespace

Signal on_coarser_lattice(Signal volume, const Lattice& from, const Lattice& to) {
  for (const Axis axis : transverse_axes) {
    BandedMatrix band{.axis = axis, .width = Taps::most};
    const Index size = to.grid.size[axis];
    for (Index row = 0; row < size * (axis == Axis::y ? from.slices : 1); ++row) {
      const Taps taps({from.grid, axis}, to.grid.coordinate(axis, row % size));
      band.first.push_back(row / size * from.grid.size[axis] + taps.first);
      band.weights.insert(band.weights.end(), taps.weights.begin(), taps.weights.end());
    }
    volume = resample(volume, std::move(band));
  }
  // The taps along z lie a whole slice apart, so each is a matrix of its own.
  const Index rows = to.grid.size.y;
  Signal result;
  for (Index tap = 0; tap < Taps::most; ++tap) {
    BandedMatrix band{.axis = Axis::y};
    for (Index row = 0; row < rows * to.slices; ++row) {
      const Taps taps(slices_of(from), slices_of(to).at(row / rows));
      band.first.push_back(std::min(taps.first + tap, from.slices - 1) * rows + row % rows);
      band.weights.push_back(taps.weights.at(tap));
    }
    const Signal part = resample(volume, std::move(band));
    result = result.given() ? result + part : part;
  }
  return result;
}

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
