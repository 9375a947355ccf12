// Chooses the working grids of a path, by a forward and a backward sweep through phase space.
#pragma once

#include "optics/grids/bundle.hpp"

namespace undula::grids {

struct PathPlan {
  /// For each stage but the last, whose grid depends on what the light is wanted for.
  std::vector<StagePlan> stages;
  /// The light as it leaves the last stage.
  PerPlane<Bundle> light;
  /// No light reaches the goal, so nothing need be computed.
  bool is_dark = false;
  /// Every stage is on its stated grid, as the steps left it.
  bool is_plain = false;
  /// The light has come past no edge and no map.
  bool is_smooth = true;
  /// It comes from samples of which little is known, and those may even fill their band.
  bool is_unknown = false;
  bool fills_band = false;
  /// The stages whose band has a sharp end, with tails that a later working grid cuts.
  std::vector<std::size_t> with_cut_tails = {};
  /// Smooth light would not fit, so the stages are on their stated grids.
  bool has_failed = false;

  /// The estimated relative error of the light at the goal.
  double error() const;
  /// The samples of all stages, in all their planes.
  double cost = 0;
};

PathPlan plan_path(const Path& path, const Goal& goal, const Limits& limits);

/// Only the rays of geometrical optics and the main lobes of diffraction, which need no goal.
PathPlan trace_path(const Path& path, const Limits& limits);

/// The light of `fresh` on the grids of `kept`, if those are still enough.
bool can_keep(const StagePlan& kept, const StagePlan& fresh);

}  // namespace undula::grids
