// The rays of a lens's layout.
#pragma once

#include "undula/io/zemax.hpp"

namespace undula::cli {

/// Rays from one point of the object, evenly across the stop along `axis`, in the axes of the first
/// vertex. `field` is as the design gives it. A ray that cannot be aimed is lost.
std::vector<optics::Ray> ray_fan(const LensDesign& design, Axis axis, double field);

}  // namespace undula::cli
