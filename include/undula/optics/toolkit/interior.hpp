// How a step that works on samples tells the planner where light may go inside it.
#pragma once

#include <functional>

#include "undula/engine/system.hpp"
#include "undula/optics/toolkit/interval.hpp"

namespace undula::optics {

/// The way through a step. It has a round, or a depth, or else it is thin.
struct Interior {
  /// Steps that the light goes through `count` times.
  System round = {};
  Index count = 1;
  /// The light fades from round to round, and the step leaves the sum of all rounds.
  bool fades = false;
  /// Of a medium. Light that it does not scatter goes on as in free space.
  Value depth = {};
  /// Where a medium or a thin step may turn rays, to any direction that its grid carries.
  Rectangle scatters = everywhere;
  /// The pitch that the step's own detail needs. The grid's cells are divided down to it.
  Pair<double> pitch = endless;
};

using StepOnSamples = std::function<Light(const Light&)>;

/// For an element whose role is `routing`: what `step` makes of the light's samples. Their grid
/// holds the light that can reach a record, all the way through the interior. `step` is called at
/// once, or not at all.
Light on_samples(const Light& light, const Interior& interior, const StepOnSamples& step);

/// For a source that brings its frame, and whose light is `count` modes of a round trip: what
/// `step` makes of darkness on the stated grid, or without one on a grid that holds and resolves
/// them.
Light on_grid_of_modes(const Light& dark, const System& round, Index count,
                       const StepOnSamples& step);

}  // namespace undula::optics
