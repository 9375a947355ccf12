// The grid on which light that has been through a map meets the next map or screen.
#pragma once

#include "optics/model/continuous/link.hpp"

namespace undula::engine {

/// The deferred light, for the step with this sketch. Rays cannot tell how far the light of a map
/// has spread, nor how fine it has become. If the step's own lattice may not do, the light gets
/// samples in a passage, which finds that out. The sketch's lattice may then become finer.
Light ready_for_map(const Light& light, Sketch& sketch);

}  // namespace undula::engine
