#include "optics/model/continuous/map_entry.hpp"

#include <algorithm>

#include "optics/grids/window.hpp"
#include "optics/model/continuous/passage.hpp"
#include "optics/model/continuous/sampled.hpp"
#include "optics/model/continuous/step_grid.hpp"

namespace undula::engine {
namespace {

using optics::GridAxis;
using optics::Interval;

/// The factor's lattice, over all the windows that it usually has.
Grid usual_grid(const grids::SampledFactor& factor, const std::optional<Grid>& stated) {
  const auto along = [&](Axis axis) {
    const GridAxis own(*factor.lattice, axis);
    Interval usual = own.window();
    usual.include(factor.extent[axis]);
    if (stated) usual.include(GridAxis(*stated, axis).window());
    usual = usual & factor.window[axis];
    const bool holds = (own.window() + optics::around(0, 1e-6 * own.pitch)).contains(usual);
    return holds ? own : grids::samples_over(usual, own.pitch, own.center);
  };
  return optics::grid_of({along(Axis::x), along(Axis::y)});
}

bool passes_outside(const grids::SampledFactor& factor) {
  return !factor.is_opaque_outside &&
         !(grids::is_bounded(factor.window.x) && grids::is_bounded(factor.window.y));
}

/// Whether the term's light has been through a map, and may now be too wide or too fine for `grid`.
bool may_outgrow(const Term& term, const Grid& grid, bool passes_outside) {
  if (!term.plan.is_unknown || term.path.stages.back().factor) return false;
  const bool has_travelled = term.path.stages.size() > 1;
  return std::ranges::any_of(term.plan.light.values(), [&](const grids::Bundle& light) {
    const grids::Rays seen = light.hull(optics::window_of(grid));
    return std::ranges::any_of(transverse_axes, [&](Axis axis) {
      const GridAxis own(grid, axis);
      if (own.size == 1) return false;
      const bool is_held =
          (own.window() + optics::around(0, own.pitch / 8)).contains(light.positions()[axis]);
      return (passes_outside && has_travelled && !is_held) ||
             (!seen.is_empty() && seen[axis].frequencies(seen[axis].best_carrier()).farthest() >
                                      past_band * own.nyquist());
    });
  });
}

bool has_met_samples(const Light& light) {
  return std::ranges::any_of(light.deferred->paths, [](const auto& last) {
    for (const Link* link = last.get(); link != nullptr; link = link->before.get()) {
      if (link->sketch.before.factor || link->sketch.after.factor) return true;
      if (!link->before && link->light.envelope.given()) return true;
    }
    return false;
  });
}

bool may_outgrow(const Light& light, const Grid& grid, bool passes_outside) {
  if (!has_met_samples(light)) return false;
  const std::vector<Term> terms = traced_terms(light);
  // Unbounded light ends at the window, and so does what was scattered from it.
  const auto is_bounded = [](const Term& term) { return term.is_unbounded == Pair<bool>(false); };
  return std::ranges::all_of(terms, is_bounded) &&
         std::ranges::any_of(
             terms, [&](const Term& term) { return may_outgrow(term, grid, passes_outside); });
}

/// Within a step on samples, the light meets the factor on that step's grid.
Light within_step(const Light& light, grids::SampledFactor& factor) {
  const Sampler& sampler = light.lowering().sampler;
  const Grid& grid = *sampler.working;
  if (!passes_outside(factor) || complete(light.deferred->stated) != complete(sampler.stated))
    return light;
  for (const Axis axis : transverse_axes)
    factor.extent[axis].include(optics::window_of(grid)[axis]);
  const bool is_watched = sampler.passage != nullptr && !sampler.passage->holds_all_light();
  const bool has_travelled =
      std::ranges::any_of(light.deferred->paths, [](const auto& last) { return last->stages > 1; });
  if (!is_watched || !has_travelled || divided(grid, factor.lattice->pitch) != grid) return light;
  return restated(sampled_on(light, grid, sampler.passage), light.deferred->stated);
}

}  // namespace

Light ready_for_map(const Light& light, Sketch& sketch) {
  std::optional<grids::SampledFactor>& factor =
      (sketch.transport ? sketch.before : sketch.after).factor;
  Lowering& lowering = light.lowering();
  const Sampler& sampler = lowering.sampler;
  if (!factor || !factor->lattice || !light.envelope.given() || !sampler.defers || sampler.traces)
    return light;
  if (sampler.working) return within_step(light, *factor);

  const GridRequest stated = light.deferred->stated;
  const Grid first = usual_grid(*factor, complete(stated));
  if (!may_outgrow(light, first, passes_outside(*factor))) {
    // The later passages keep their numbers, whatever the rooms of the earlier ones are.
    lowering.passages.emplace_back();
    return light;
  }
  Passage& passage = *lowering.passages.emplace_back(std::make_shared<Passage>(
      light, optics::Interior{.scatters = optics::nowhere}, std::nullopt, first));
  Light samples = passage.sampled_entrance(light);
  samples.footprint = Pair<Footprint>(Footprint{.has_travelled = true});
  passage.close(samples, samples);
  factor->lattice = passage.first();
  const Scoped from_passage(lowering.sampler.passage, &passage);
  return restated(samples, stated);
}

}  // namespace undula::engine
