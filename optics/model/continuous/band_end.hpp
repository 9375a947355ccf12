// Samples that are bright at the end of their band, such as speckle of one grain to a pixel. That
// sharp end gives their light long tails, which are dear to carry, so a run first looks for it.
#pragma once

#include "undula/engine/light.hpp"

namespace undula::engine {

/// Has the run start again, with room for tails, if the light is such.
void watch_band_end(const Light& light);

/// Whether a run has found such samples. If none has, this one watches the light.
bool is_bright_at_band_end(const Light& light);

}  // namespace undula::engine
