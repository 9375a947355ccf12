#include "optics/model/continuous/steep_rays.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "optics/model/continuous/fan.hpp"

namespace undula::engine {
namespace {

using optics::Transport;

/// The term's path, in which a sample ends only the light that it scatters.
grids::Path path_of_rays(const Term& term) {
  grids::Path path = term.path;
  for (const Term::Step& step : term.steps) {
    std::optional<grids::SampledFactor>& factor = path.stages[step.stage].factor;
    if (!step.link->sketch.is_surrounded || !factor) continue;
    for (const Axis axis : transverse_axes)
      factor->window[axis] =
          step.part == 1 ? factor->window[axis] & factor->varies[axis] : optics::everywhere;
  }
  return path;
}

/// If the rays land in the window, how far they stray up to the first plane that bounds the light.
std::optional<optics::SteepWaves> landing(Fan fan, const optics::Rectangle& origins,
                                          const grids::Path& path,
                                          const optics::Rectangle& window) {
  optics::SteepWaves waves;
  bool is_bounded = false;
  for (const grids::Stage& stage : path.stages) {
    const Transport way = stage.arrival.given() ? stage.arrival.at({}) : Transport{};
    if (!fan.cross(way, true) || fan.is_stopped(stage, {})) return std::nullopt;
    fan.turn(stage.carrier.at({}));
    if (is_bounded) continue;
    waves.beside = std::max(waves.beside, fan.beside(origins)) + way.miss.x;
    for (const Transport& any : stage.arrival.values())
      waves.distance = std::max(waves.distance, std::abs(any.distance));
    const optics::Rectangle support = grids::support_of(stage, {});
    is_bounded = grids::is_bounded(support.x) && grids::is_bounded(support.y);
  }
  return fan.meets(window) ? std::optional(waves) : std::nullopt;
}

}  // namespace

const Link* radiating_source_of(const Term& term) {
  const auto step = std::ranges::find_if(term.steps, [](const Term::Step& any) {
    return any.link->sketch.radiation && !any.link->sketch.transport;
  });
  return step == term.steps.end() ? nullptr : step->link;
}

std::optional<optics::SteepWaves> faded_waves_in(const Term& term,
                                                 const optics::Rectangle& window) {
  // From one sine to the next, a ray's slope grows by the root of this.
  constexpr double ratio = 1.25;
  constexpr int sines = 64;
  constexpr int spokes = 32;
  const Link* link = radiating_source_of(term);
  if (link == nullptr || link->sketch.radiation->steepest_sine >= 1) return std::nullopt;
  const optics::Radiation& source = *link->sketch.radiation;
  const Spectrum& spectrum = link->light.spectrum();
  const double wavelength = spectrum.wavelengths.front() / spectrum.index.front();
  const grids::Path path = path_of_rays(term);
  std::optional<optics::SteepWaves> all;
  for (int number = 0; number < sines * spokes; ++number) {
    const int ring = number / spokes;
    const double gap = 0.9 * (1 - source.steepest_sine) / std::pow(ratio, ring);
    const double frequency = (1 - gap) / wavelength;
    const Complex way = turn(static_cast<double>(number) / spokes);
    for (const double depth : {source.least_depth, std::ranges::max(source.depth.values())}) {
      Fan fan(source.origins, {way.real(), way.imag()}, {0, 0}, {frequency, frequency});
      fan.cross({.wavelength = wavelength, .distance = depth}, true);
      const std::optional<optics::SteepWaves> one = landing(fan, source.origins, path, window);
      if (!one) continue;
      all = {1 - gap / ratio, std::max(all.value_or(*one).beside, ratio * one->beside),
             one->distance};
    }
  }
  return all;
}

void warn_of_steep_rays(const Term& term, const Grid& grid) {
  if (term.path.stages.size() == 1 || !faded_waves_in(term, optics::window_of(grid))) return;
  const Link& link = *radiating_source_of(term);
  const double sine = link.sketch.radiation->steepest_sine;
  const AtPlace place(link.light.lowering(), link.place);
  link.light.lowering().warn(
      fmt::format("no working grid holds the waves past {:.0f}° from the axis, which reach a "
                  "record and carry {:.0f} % of the power; raise grid_limit, or give the optics "
                  "that follow their aperture",
                  std::asin(sine) * 180 / std::numbers::pi, 100 * std::sqrt(1 - sine * sine)));
}

}  // namespace undula::engine
