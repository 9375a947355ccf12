// Sweeps a path at several levels of accuracy, and takes the best plan that fits.
#include <algorithm>
#include <cmath>

#include "optics/grids/imaged_edges.hpp"
#include "optics/grids/stage_grid.hpp"
#include "optics/grids/sweeps.hpp"

namespace undula::grids {
namespace {

/// Smooth light that its stated grids may well hold and resolve keeps the steps' tolerance, since
/// the bounds that say otherwise are loose. So does any for which that costs next to nothing.
PathPlan with_full_tolerance(const PathPlan& plan, const Path& path, const Goal& goal,
                             Limits limits) {
  const auto is_near_stated = [&](const StagePlan& stage) {
    const std::optional<Grid>& stated = path.stages[&stage - plan.stages.data()].stated;
    if (!stated || stage.working.edges != optics::EdgeModel::area) return false;
    if (samples_in(stage.working.grid) <= 64 * 64) return true;
    return std::ranges::all_of(transverse_axes, [&](Axis axis) {
      const Interval window = GridAxis(*stated, axis).window();
      return stage.band[axis] < 3 * stated->nyquist(axis) &&
             around(window.middle(), window.width()).contains(stage.window[axis]);
    });
  };
  if (plan.is_plain || plan.is_dark || plan.is_unknown ||
      !std::ranges::all_of(plan.stages, is_near_stated))
    return plan;
  limits.keeps_tolerance = true;
  const PathPlan finer = swept(path, goal, limits, limits.tolerance / 10, limits.most_samples);
  return finer.has_failed || finer.cost > 16 * plan.cost ? plan : finer;
}

}  // namespace

double PathPlan::error() const {
  double total = has_failed ? 1 : 0;
  for (const StagePlan& stage : stages) total = std::hypot(total, stage.error);
  return std::min(total, 1.0);
}

PathPlan plan_path(const Path& path, const Goal& goal, const Limits& limits) {
  const bool wants_points = goal.pixel == 0 && goal.window != optics::everywhere;
  const std::optional<Path> imaged = wants_points ? with_imaged_edges(path) : std::nullopt;
  const Path& taken = imaged ? *imaged : path;
  // If a stage does not fit, the edges before it get fewer samples, and then the beam shorter
  // tails.
  PathPlan first = swept(taken, goal, limits, limits.accuracy / 100, limits.most_samples);
  if (!first.has_failed) return with_full_tolerance(first, taken, goal, limits);
  for (const double level : {limits.accuracy / 100, limits.accuracy / 2}) {
    for (const double share : {1.0, 0.25, 0.05, 0.01}) {
      PathPlan plan = swept(taken, goal, limits, level, share * limits.most_samples);
      if (!plan.has_failed) return plan;
      if (plan.is_smooth) break;
    }
  }
  return first;
}

}  // namespace undula::grids
