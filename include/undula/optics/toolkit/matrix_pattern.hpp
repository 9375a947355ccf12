// Matrices that vary over a grid.
#pragma once

#include <array>

#include "undula/engine/light.hpp"

namespace undula::optics {

/// A matrix of at most 3 × 3 entries, row by row, as a function of two coordinates. It is sampled
/// from several threads, and must not throw.
using MatrixPattern = std::function<std::array<Complex, 9>(double x, double y)>;

/// The first `count` entries, on the polarization axis. One call at each pixel gives them all.
Signal sample_matrix(const Grid& grid, const PerPlane<MatrixPattern>& matrices, Index count);

}  // namespace undula::optics
