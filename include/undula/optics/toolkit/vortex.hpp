// Patterns that go round a singular point.
#pragma once

#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {

struct Vortex {
  Pair<double> center;
  /// The turns of phase around it. Unless they are whole, the phase jumps along one ray.
  double charge = 0;
  /// That ray's angle.
  double cut = 0;
};

ThinAction action_of(const Vortex& vortex);

/// The pattern as the light's grid is to show it: at points, or with its core filtered.
Pattern on_grid_of(const Light& light, const Vortex& vortex, Pattern pattern);

}  // namespace undula::optics
