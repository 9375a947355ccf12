// Mie's series for an isotropic sphere in a plane wave.
#pragma once

#include "undula/optics/samples.hpp"

namespace undula::optics {

/// The light on the plane of the back pole. There is none unless deferred light is a plane wave
/// without bounds, and the bead small enough for a grid to hold its steep waves.
std::optional<Light> by_mie_series(const Light& light, const Bead& bead);

}  // namespace undula::optics
