// Warnings for data that no choice of grid can mend.
#pragma once

#include "undula/engine/light.hpp"

namespace undula::optics {

/// Warns if the phase scale·map is smooth and yet steps by more than π between the light's samples,
/// where there is light. A wrapped or a random map is not smooth. It does nothing in the plan of a
/// gradient, and adds no work to a run unless the map has such steps when it is planned.
void watch_phase_steps(const Light& light, const Map& map, const Value& scale,
                       std::string_view key);

/// Warns if exp(i·phase), for a phase that follows the light's intensity, has detail at the scale
/// of a sample.
void watch_for_collapse(const Light& light, const Signal& transmission);

}  // namespace undula::optics
