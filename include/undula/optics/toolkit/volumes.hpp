// Maps of volumes: looking at them while a system is planned, and reading them whole.
#pragma once

#include <optional>
#include <vector>

#include "undula/engine/map.hpp"

namespace undula::optics {

/// One plane of a map in complex128, for a choice of method. Unlike `read`, it hides nothing from a
/// gradient, so the samples of the light must not depend on it in any other way. There is none for
/// a map that only a run can compute.
std::optional<Array> preview(const Map& map, const Position& plane);

/// Whether a gradient's plan may run with other values in the map.
bool may_change(const Map& map);

/// The listed slices of a volume, one after another along y, as undula/engine/volume.hpp has them.
/// Each is repeated to `size` along the axes that it lacks.
Map stacked_slices(Map volume, std::vector<Index> slices, Pair<Index> size);

}  // namespace undula::optics
