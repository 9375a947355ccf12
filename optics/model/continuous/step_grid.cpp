#include "optics/model/continuous/step_grid.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "optics/grids/rounds.hpp"
#include "optics/grids/window.hpp"
#include "optics/model/continuous/extent.hpp"
#include "optics/model/continuous/grid_limit.hpp"
#include "optics/model/continuous/kept_grids.hpp"

namespace undula::engine {
namespace {

using optics::Demand;

void warn_if_too_large(const Light& light, double wanted_samples) {
  if (wanted_samples == 0) return;
  light.warn(
      fmt::format("the light needs a working grid of about {:.2g} samples, so it stays on the "
                  "stated grid and may be off by 100 %; {}",
                  wanted_samples, cure_for(wanted_samples)));
}

/// The grid, refined if the run is one that verifies another.
Grid as_directed(const Light& light, const Grid& grid) {
  if (!light.lowering().directions.refines) return grid;
  Pair<bool> is_bounded = true;
  for (const Term& term : traced_terms(light)) {
    // Such a grid follows from samples that have been refined already.
    if (!optics::stated_grid(light) && term.plan.is_unknown) return grid;
    is_bounded = {is_bounded.x && !term.is_unbounded.x, is_bounded.y && !term.is_unbounded.y};
  }
  return refined(grid, is_bounded);
}

Grid holding(const Light& light) {
  const std::optional<Grid> cells = optics::stated_grid(light);
  const std::vector<Term> terms = traced_terms(light);
  if (cells && std::ranges::any_of(terms, [](const Term& term) { return term.plan.is_unknown; })) {
    // Samples that an earlier such step has left keep the grid that it was given.
    const grids::Path& path = terms.front().path;
    return path.samples && path.stages.front().stated == cells ? *path.samples : *cells;
  }
  const Demand demand{Demand::Detail::samples, Demand::Extent::all};
  grids::StagePlan plan = grids::goal_grid(
      paths_of(terms), demand, window_for(light, demand.extent, cells), cells, limits_of(light));
  warn_if_too_large(light, plan.wanted_samples);
  // Where the user has stated no pitch, the step gets room for detail of its own.
  constexpr Index fewest_samples = 256;
  Grid& grid = plan.working.grid;
  for (const Axis axis : transverse_axes) {
    const Index parts = cells ? 1 : std::max<Index>(fewest_samples / grid.size[axis], 1);
    grid.size[axis] *= parts;
    grid.pitch[axis] /= static_cast<double>(parts);
  }
  return KeptGrids(light.lowering()).kept_or(plan, grids::can_keep).working.grid;
}

/// The terms of smooth light as it comes, and in some of the rounds. None if the light is not
/// smooth, or the round does more than bend it.
std::vector<Term> smooth_terms(const Light& light, const TracedRound& round) {
  constexpr std::size_t most_stages = 32;
  if (!round.is_whole || round.path.stages.size() > most_stages) return {};
  const grids::Limits limits = limits_of(light);
  std::vector<Term> terms;
  for (const Term& entry : traced_terms(light)) {
    if (!entry.plan.is_smooth || entry.is_unbounded != Pair<bool>(false)) return {};
    std::vector<grids::Path> paths = grids::paths_into_rounds(entry.path, round.path, round.count);
    if (paths.empty()) return {};
    for (grids::Path& path : paths) {
      Term& term = terms.emplace_back(Term{.path = std::move(path)});
      term.plan = grids::trace_path(term.path, limits);
    }
    terms.push_back(entry);
  }
  return terms;
}

/// A medium may guide its light, so it gets only the pitch that free space would need.
Grid for_medium(const Light& light, Pair<double> band) {
  const Grid first = holding(light);
  const auto along = [&](Axis axis) {
    const optics::GridAxis own(first, axis);
    if (own.size == 1 || band[axis] <= own.nyquist() * (1 + 1e-9)) return own;
    const double pitch = grids::aligned_pitch(band[axis] / optics::resolved_share, own);
    return grids::samples_over(own.window(), pitch, own.center);
  };
  const Grid finer = optics::grid_of({along(Axis::x), along(Axis::y)});
  if (finer == first || grids::samples_in(finer) <= limits_of(light).most_samples)
    return KeptGrids(light.lowering()).kept_or(finer, [](const Grid& kept, const Grid& fresh) {
      return kept.pitch.x <= fresh.pitch.x && kept.pitch.y <= fresh.pitch.y &&
             kept.width(Axis::x) >= fresh.width(Axis::x) &&
             kept.width(Axis::y) >= fresh.width(Axis::y);
    });
  warn_if_too_large(light, grids::samples_in(finer));
  return first;
}

}  // namespace

Grid grid_that_holds(const Light& light) { return as_directed(light, holding(light)); }

StepGrid first_grid(const Light& given, const optics::Interior& interior,
                    const std::optional<TracedRound>& round) {
  const Light light = as_deferred(given);
  const std::optional<Grid> cells = optics::stated_grid(light);
  const std::vector<Term> terms = round ? smooth_terms(light, *round) : std::vector<Term>{};
  if (terms.empty()) {
    const bool is_at_hand = !given.deferred && cells == given.grid();
    return {is_at_hand && !light.lowering().directions.refines ? *cells : grid_that_holds(light)};
  }
  const grids::StagePlan plan = grids::grid_for_each(paths_of(terms), cells, limits_of(light));
  const bool is_medium = interior.depth.given();
  if (is_medium && cells) return {as_directed(light, for_medium(light, plan.band))};
  warn_if_too_large(light, plan.wanted_samples);
  const Grid grid =
      as_directed(light, KeptGrids(light.lowering()).kept_or(plan, grids::can_keep).working.grid);
  const bool is_plain =
      std::ranges::all_of(terms, [](const Term& term) { return term.plan.is_plain; });
  return {grid, !is_medium, !interior.fades && is_plain && grid == cells};
}

}  // namespace undula::engine
