// Signals that hold a volume. Its slices follow each other along y, so that the volume is one tall
// plane, and z stays free for the light.
#pragma once

#include <array>

#include "undula/engine/signal.hpp"

namespace undula {

/// Numbers of samples along x, y and z.
using VolumeSize = std::array<Index, 3>;

/// The sizes of a Fourier filter in three dimensions.
struct VolumeFilter {
  VolumeSize input = {};
  VolumeSize padded = {};
  VolumeSize output = {};
  /// Along these axes the transfer function is the same at opposite bins, and has only the entries
  /// from 0 to floor(padded/2).
  std::array<bool, 3> is_even = {};

  /// Of the transfer function.
  VolumeSize entries() const {
    VolumeSize size = padded;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (is_even.at(axis)) size.at(axis) = size.at(axis) / 2 + 1;
    }
    return size;
  }
  bool operator==(const VolumeFilter&) const = default;
};

/// Pads a volume, transforms it, multiplies, transforms back, and keeps the first samples.
/// `transfer` is a volume too, with zero frequency first. No gradient passes to it.
///
/// With a `dyad`, the three components of each plane wave are also multiplied by a symmetric matrix
/// that has the entries −νᵢνⱼ beside its diagonal. The dyad is real and has one row. Its component
/// i holds νᵢ for each bin along axis i, and its component 3 + i the diagonal's entry.
Signal volume_filter(const Signal& volume, const Signal& transfer, const VolumeFilter& sizes,
                     const Signal& dyad = {});

}  // namespace undula
