// Edges whose sharp image lies in the plane of a record.
#pragma once

#include "optics/grids/path.hpp"

namespace undula::grids {

/// What rounding leaves of distances that cancel, in metres.
inline constexpr double no_distance = 1e-12;

/// The path with edges that are imaged on the goal's points made a sampled factor, on the image of
/// those points. Each pixel of the record then shows its share of area, as in the edges' own plane.
std::optional<Path> with_imaged_edges(const Path& path);

}  // namespace undula::grids
