// Maps that are carried from one grid to another.
#pragma once

#include "undula/engine/signal.hpp"

namespace undula::optics {

/// The map through one band along x and one along y, whose taps all lie inside it. Each plane is
/// computed when it is read, on the host and in double, unless the map is a signal.
Map spread(Map map, PerPlane<Pair<BandedMatrix>> bands);

}  // namespace undula::optics
