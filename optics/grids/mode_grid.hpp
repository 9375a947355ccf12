// A grid for the modes of a resonator, from its rays alone.
#pragma once

#include "optics/grids/path.hpp"

namespace undula::grids {

/// A grid that holds and resolves the first `count` modes where the round trip starts. None if
/// nothing in the trip confines the light. The wavelength is the longest.
std::optional<Grid> grid_for_modes(const Path& round, Index count, double wavelength);

}  // namespace undula::grids
