// Uniform matter as free space of another index.
#pragma once

#include "undula/engine/light.hpp"

namespace undula::optics {

/// The light behind a thickness of such matter, back in its own medium. Nothing is lost at the
/// faces. It takes the light as a routing element does.
Light through_other_medium(Light light, const Value& index, const Value& thickness);

/// n·sin θ along x, plus i times that along y, for the arguments of a `PlaneWaveResponse`.
Map sideways_indices(const Spectrum& spectrum, const Grid& grid, const Value& rate);

}  // namespace undula::optics
