// A lattice of cells that act as a table says, seen on a grid that may be far coarser.
#pragma once

#include <array>

#include "undula/engine/light.hpp"

namespace undula::optics {

/// The weights of up to four neighbouring nodes in a cubic interpolation, and their derivatives.
struct CubicWeights {
  Index first = 0;
  Index count = 0;
  std::array<double, 4> values = {};
  std::array<double, 4> slopes = {};

  /// The nodes rise.
  CubicWeights(std::span<const double> nodes, double at);
};

struct CellTable {
  /// Where the cells lie. Each has one sample of `geometry` and of `angle`, or shares a single one.
  Grid lattice;
  Map geometry;
  /// Turns a cell's Jones matrix from +x towards +y.
  Map angle;
  std::vector<double> geometries;
  /// For each geometry a number, or a Jones matrix row by row.
  PerPlane<std::vector<Complex>> entries;
  /// A phase in cycles that is taken out of each cell. It may be left out.
  PerPlane<RealPattern> carrier;
};

/// The mean of the cells over each pixel of the grid, computed on the host when it is read. It has
/// gradients for the geometry and the angle.
Map mean_over_pixels(CellTable cells, const Grid& grid);

}  // namespace undula::optics
