// The kernel of the non-uniform FFT, that of Barnett, Magland and af Klinteberg.
#pragma once

#include "engine/graph/primitives.hpp"
#include "undula/engine/light.hpp"

namespace undula::optics {

/// How the samples of a grid go to a spectrum that is twice as fine, and to points within it.
struct Gridding {
  Gridding(const Grid& samples, double tolerance);

  /// Undoes the kernel's effect on the samples, along one axis.
  Signal correction(Axis axis) const;
  /// The places in the spectrum of the frequencies fx + i·fy that belong to each of `points`.
  Map places(const Grid& points, const PerPlane<Pattern>& frequencies) const;

  Grid grid;
  engine::Interpolate kernel;
  Pair<Index> padded;
};

/// On a grid twice as fine, each point of width gives about one digit.
engine::Interpolate gridding_kernel(double tolerance);

}  // namespace undula::optics
