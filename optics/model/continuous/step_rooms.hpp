// The keys of the rooms that belong to a step of the system, and not to a passage.
#pragma once

#include "optics/model/directions.hpp"

namespace undula::engine {

/// Its pitch is 2 to the minus level of the step's refinement.
inline Index room_for_refinement(Index step) { return room_for_tails - 1 - 2 * step; }

/// Its window and its flat part are distances from a scatterer, at which the samples fade.
inline Index room_for_face(Index step) { return room_for_tails - 2 - 2 * step; }

}  // namespace undula::engine
