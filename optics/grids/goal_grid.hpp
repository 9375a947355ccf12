// The grid of the last plane, on which the light of one or more paths is handed to a step.
#pragma once

#include "optics/grids/planner.hpp"

namespace undula::grids {

struct PlannedPath {
  const Path* path = nullptr;
  const PathPlan* plan = nullptr;
};

/// A grid that gives the demand's detail within `window`. It is `cells` itself if that will do, and
/// otherwise divides those cells evenly. Its carrier is for the light that leaves the last stage.
StagePlan goal_grid(const std::vector<PlannedPath>& paths, const optics::Demand& demand,
                    const Rectangle& window, std::optional<Grid> cells, const Limits& limits);

/// A grid for a step that works on samples, which serves each of the paths by itself.
StagePlan grid_for_each(const std::vector<PlannedPath>& paths, const std::optional<Grid>& cells,
                        const Limits& limits);

/// The carrier that leaves the smoothest envelope on a grid, for the paths together.
PerPlane<Pair<Carrier>> common_carrier(const std::vector<PlannedPath>& paths, const Grid& grid);

/// What is known of the paths' light on a grid and a carrier.
PerPlane<Pair<Footprint>> footprint_on(const std::vector<PlannedPath>& paths, const Grid& grid,
                                       const PerPlane<Pair<Carrier>>& carrier,
                                       const Limits& limits);

/// A round grid that shows the light of a record, with what `request` says of it.
Grid showing(const Grid& holding, const std::optional<Pair<Index>>& size,
             const std::optional<Pair<double>>& pitch, const std::optional<Pair<double>>& center);

/// A pitch that resolves the intensity behind free space: no fringe is finer than that between the
/// two ends of the light before it. It is 0 where that says nothing.
Pair<double> far_field_pitch(const PlannedPath& of);

/// The pitch that would show the bright light of a path within a window. It is endless if that is
/// not known.
Pair<double> pitch_to_show(const PlannedPath& of, const Rectangle& window);

}  // namespace undula::grids
