#include "undula/optics/toolkit/distant_light.hpp"

#include <algorithm>

#include "optics/model/continuous/grid_limit.hpp"
#include "optics/model/continuous/terms.hpp"

namespace undula::engine {
namespace {

std::optional<double> intensity_band_of_source(const Term& term) {
  const auto is_plain = [](const Term::Step& step) {
    return step.link->sketch.footprint.given() || step.link->sketch.after.is_uniform();
  };
  if (term.is_unbounded != Pair<bool>(true) || term.path.samples ||
      !std::ranges::all_of(term.steps, is_plain))
    return std::nullopt;
  double band = 0;
  for (const Pair<Footprint>& own : term.path.footprint.values())
    band = std::max({band, 2 * own.x.band.at(1e-4), 2 * own.y.band.at(1e-4)});
  return band;
}

/// Two rays that meet have come from two points of the plane before.
std::optional<double> intensity_band_behind(grids::Path path, const grids::Limits& limits) {
  const grids::Stage last = path.stages.back();
  if (!last.actions.empty() || last.factor) return std::nullopt;
  path.stages.pop_back();
  const grids::PathPlan before = grids::trace_path(path, limits);
  double width = 0;
  for (const grids::Bundle& bundle : before.light.values()) {
    const optics::Rectangle lit = bundle.positions();
    width = std::max({width, lit.x.width(), lit.y.width()});
  }
  double band = 0;
  for (const optics::Transport& way : last.arrival.values()) {
    const double distance = std::abs(way.distance);
    if (way.wavelength == 0 || distance == 0) return std::nullopt;
    // The second term is for the fall of the intensity with the angle.
    band = std::max(band, width / (way.wavelength * distance) + 4 / distance);
  }
  return band;
}

}  // namespace
}  // namespace undula::engine

namespace undula::optics {

std::optional<double> band_of_intensity(const Light& light) {
  if (!light.deferred || light.deferred->paths.size() > 1) return std::nullopt;
  const engine::Term term = engine::term_of(*light.deferred->paths.front());
  if (term.path.stages.size() == 1) return engine::intensity_band_of_source(term);
  const auto has_parts = [](const engine::Term::Step& step) {
    return step.link->sketch.is_surrounded;
  };
  if (term.is_unbounded != Pair<bool>(false) || std::ranges::any_of(term.steps, has_parts))
    return std::nullopt;
  return engine::intensity_band_behind(term.path, engine::limits_of(light));
}

}  // namespace undula::optics
