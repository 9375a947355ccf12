// The wavefront of the bright light at the end of a path.
#pragma once

#include "optics/grids/path.hpp"

namespace undula::grids {

/// The tilt and curvature at the chief ray. The sweeps fit free space to the faintest rays too,
/// which gives bounds, but flattens the wavefront of a wide cone by several percent. There is none
/// if the path has no free space, or if a map scatters the light on its way.
std::optional<Pair<Carrier>> chief_wavefront(const Path& path, const Position& plane);

}  // namespace undula::grids
