// Light far from where it was narrow, in which nearly one ray crosses each point.
#pragma once

#include <optional>

#include "undula/engine/light.hpp"

namespace undula::optics {

/// The highest spatial frequency in the intensity of deferred light, however its phase varies. It
/// is known behind free space, from the width of the light before that, and for an unbounded
/// source that has met nothing.
std::optional<double> band_of_intensity(const Light& light);

}  // namespace undula::optics
