// The sweeps of a path through phase space, forward from its source and backward from its goal.
#pragma once

#include "optics/grids/planner.hpp"

namespace undula::grids {

/// The plan that follows a beam's tails down to the amplitude `level`, and spends at most
/// `edge_samples` on the waves of edges.
PathPlan swept(const Path& path, const Goal& goal, const Limits& limits, double level,
               double edge_samples);

}  // namespace undula::grids
