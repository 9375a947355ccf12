// A scatterer's light, straight from the scatterer, behind steps that turn no plane wave: free
// space, interfaces, and thin steps that act alike at all points.
#pragma once

#include "optics/model/continuous/link.hpp"

namespace undula::engine {

/// What gives the light that leaves `link` on grids within the window. It is empty unless that is a
/// scatterer's behind such steps, and fits the limit on grids.
std::function<Light(const Grid&)> scattered_waves_at(const Link& link,
                                                     const optics::Rectangle& window);

/// Whether that holds for the last transport of the path that ends at `last`. The path then needs
/// no working grid.
bool is_taken_from_scatterer(const Link& last, const optics::Rectangle& window);

}  // namespace undula::engine
