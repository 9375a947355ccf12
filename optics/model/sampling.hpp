#pragma once

#include <span>

#include "undula/engine/light.hpp"

namespace undula::engine {

/// Fills in the amplitude and the cycles of phase of each sample in the row at a height `y`.
using RowOfWaves =
    std::function<void(double y, std::span<Complex> amplitudes, std::span<double> cycles)>;

/// amplitude·exp(2πi·cycles), as a signal that is sampled when it is read. For a large table, this
/// is several times as fast as a Pattern that calls `turn`.
Signal sample_waves(const Grid& grid, PerPlane<RowOfWaves> rows);

}  // namespace undula::engine
