// Free space within an element.
#pragma once

#include "undula/engine/light.hpp"
#include "undula/engine/parameters.hpp"

namespace undula::optics {

/// The light after free space that only changes the plane on which it is described. It cancels a
/// neighbour that goes the other way. It takes the light as a routing element does.
Light on_other_plane(const Light& light, const Value& distance, const GridRequest& output = {});

}  // namespace undula::optics
