// How much of a pixel a shape covers.
#pragma once

#include "undula/engine/grid.hpp"

namespace undula::optics {

/// The share of the pixel centred on `position` that lies in a disc about the origin. Exact.
double disc_coverage(double radius, Pair<double> position, Pair<double> pitch);

}  // namespace undula::optics
