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

/// Where the size is stated and the pitch is not, the window shows only as much of the light as
/// those samples resolve.
optics::Rectangle shown_window(const GridRequest& stated, const Grid& holding,
                               const std::vector<Term>& terms) {
  const optics::Rectangle all = optics::window_of(holding);
  optics::Rectangle window = all;
  if (!stated.size || stated.pitch) return window;
  for (const Axis axis : transverse_axes) {
    double pitch = optics::endless;
    for (const grids::PlannedPath& of : paths_of(terms))
      pitch = std::min(pitch, grids::pitch_to_show(of, all)[axis]);
    const double width = pitch * static_cast<double>((*stated.size)[axis]);
    if ((*stated.size)[axis] == 1 || width >= all[axis].width()) continue;
    window[axis] =
        optics::around(stated.center ? (*stated.center)[axis] : all[axis].middle(), width / 2);
  }
  return window;
}

/// Where the term's last transport takes rays with a slope of up to 2, or of twice the beam's own.
optics::Interval cone_of(const Term& term, Axis axis) {
  if (term.plan.stages.empty()) return optics::everywhere;
  const optics::Interval& origin = term.plan.stages.back().window[axis];
  double reach = 0;
  for (const optics::Transport& way : term.path.stages.back().arrival.values()) {
    if (way.wavelength == 0 || way.is_paraxial || origin.is_empty()) return optics::everywhere;
    // Close behind a source, the evanescent waves reach further than any ray.
    reach = std::max({reach, std::abs(way.distance), way.wavelength});
  }
  for (const grids::Bundle& light : term.plan.light.values()) {
    if (light.bright.is_empty()) continue;
    reach = std::max(reach, std::abs(light.bright.positions()[axis].middle() - origin.middle()));
  }
  return origin + optics::around(0, 2 * reach);
}

}  // namespace

bool is_large_record(const grids::StagePlan& plan) {
  constexpr double large = 1024 * 1024;
  return plan.wanted_samples > 0 || grids::samples_in(plan.working.grid) > large;
}

optics::Rectangle without_grazing_light(const std::vector<Term>& terms,
                                        const optics::Rectangle& window) {
  optics::Rectangle cone = optics::nowhere;
  for (const Axis axis : transverse_axes) {
    for (const Term& term : terms) cone[axis].include(cone_of(term, axis));
    cone[axis] = cone[axis] & window[axis];
  }
  return cone.x.is_empty() || cone.y.is_empty() ? window : cone;
}

Grid for_far_field(Grid grid, const std::vector<Term>& terms) {
  // Several terms make fringes with one another.
  if (terms.size() != 1) return grid;
  const Pair<double> enough = grids::far_field_pitch(paths_of(terms).front());
  for (const Axis axis : transverse_axes) {
    const double width = grid.width(axis);
    if (enough[axis] <= grid.pitch[axis]) continue;
    grid.size[axis] = std::lround(std::ceil(width / enough[axis])) | 1;
    grid.pitch[axis] = width / static_cast<double>(grid.size[axis]);
  }
  return grid;
}

Grid record_grid(const Light& light, const Grid& holding, const std::vector<Term>& terms) {
  Lowering& lowering = light.lowering();
  std::vector<RecordNeed>& given = lowering.record_needs[lowering.step];
  const std::vector<RecordNeed>& directed = lowering.directions.needs[lowering.step];
  const GridRequest& stated = light.deferred->stated;
  const RecordNeed own{shown_window(stated, holding, terms), coarsest_pitch(light, holding)};
  given.push_back(!directed.empty() ? directed[std::min(given.size(), directed.size() - 1)]
                  : lowering.rounds.depth > 0 ? in_all_rounds(lowering, own)
                                              : own);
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
