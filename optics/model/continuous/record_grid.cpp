#include "optics/model/continuous/record_grid.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "optics/model/continuous/grid_limit.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

/// What the record needs in all rounds of the repeat that it is in.
RecordNeed in_all_rounds(Lowering& lowering, const RecordNeed& own) {
  const Lowering::LoopPlace place{lowering.step, lowering.rounds.depth};
  auto& [joint, serial, next] = lowering.round_needs[place];
  if (serial != lowering.rounds.serial) next = 0;
  serial = lowering.rounds.serial;
  if (next == joint.size()) joint.push_back(own);
  RecordNeed& shared = joint[next++];
  const RecordNeed before = shared;
  shared.include(own);
  if (shared != before) throw Lowering::MustShareGrids{place, joint};
  return shared;
}

/// Lenses and free space add no detail to the samples that a step has left, so the intensity needs
/// at most four times as many. The bounds on rays that are steep ask for far more.
Pair<double> coarsest_pitch(const Light& light, const Grid& holding) {
  const grids::Path path = term_of(*light.deferred->paths.front()).path;
  const auto adds_detail = [](const grids::Stage& stage) {
    return stage.factor || grids::has_edges(stage);
  };
  if (light.deferred->paths.size() > 1 || !path.samples ||
      std::ranges::any_of(path.stages, adds_detail))
    return holding.pitch;
  const auto along = [&](Axis axis) {
    return std::max(holding.pitch[axis],
                    holding.width(axis) / static_cast<double>(4 * path.samples->size[axis]));
  };
  return {along(Axis::x), along(Axis::y)};
}

}  // namespace

Grid record_grid(const Light& light, const Grid& holding) {
  Lowering& lowering = light.lowering();
  std::vector<RecordNeed>& given = lowering.record_needs[lowering.step];
  const std::vector<RecordNeed>& directed = lowering.directions.needs[lowering.step];
  const RecordNeed own{optics::window_of(holding), coarsest_pitch(light, holding)};
  given.push_back(!directed.empty() ? directed[std::min(given.size(), directed.size() - 1)]
                  : lowering.rounds.depth > 0 ? in_all_rounds(lowering, own)
                                              : own);
  const GridRequest& stated = light.deferred->stated;
  const Grid grid = grids::showing(given.back().grid(), stated.size, stated.pitch, stated.center);
  // A run that repeats another takes its grids as they are.
  const bool repeats = lowering.directions.measures_beam || !lowering.directions.rooms.empty();
  if (directed.empty() || repeats || grids::samples_in(grid) <= limits_of(light).most_samples)
    return grid;
  throw InputError(fmt::format(
      "one grid for all points of the sweep would have {} × {} samples; give the scene a [grid] "
      "or the step before an output, raise grid_limit, or run such points apart",
      grid.size.x, grid.size.y));
}

}  // namespace undula::engine
