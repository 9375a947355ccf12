// Adding two fields that have come by different paths.
#pragma once

#include "undula/engine/light.hpp"

namespace undula::optics {

inline bool is_dark(const Light& light) { return !light.envelope.given(); }

/// The sum of two fields, on the grid, the carrier and the z of the first.
Light added(Light light, Light other);

}  // namespace undula::optics
