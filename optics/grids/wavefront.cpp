#include "optics/grids/wavefront.hpp"

#include <algorithm>
#include <cmath>

#include "optics/grids/bundle.hpp"

namespace undula::grids {
namespace {

/// The map for the rays next to the middle one.
Pair<RayMap> about_chief(const optics::Transport& transport, const Rays& rays) {
  const auto chief = [&](Axis axis) { return around(rays[axis].frequencies().middle(), 0); };
  Pair<RayMap> map = linearised(transport, {chief(Axis::x), chief(Axis::y)});
  map.x.miss = map.y.miss = {};
  return map;
}

/// The rays that pass a stage, with the main lobes of its edges.
Rays behind(const Stage& stage, const Position& plane, Rays rays) {
  const Rectangle arriving = rays.positions();
  rays = rays.within(support_of(stage, plane));
  for (const auto& actions : stage.actions) rays = rays.within(actions.at(plane).clear);
  if (rays.is_empty()) return rays;
  const Rectangle lit = rays.positions();
  Pair<double> spread;
  for (const auto& actions : stage.actions) {
    const optics::ThinAction& action = actions.at(plane);
    const bool deflects = action.deflection && is_bounded(lit.x) && is_bounded(lit.y);
    const Pair<double> deflection = deflects ? action.deflection(lit) : Pair<double>{};
    for (const Axis axis : transverse_axes) {
      spread[axis] += deflection[axis];
      if (!action.edges || lit[axis].width() <= 0) continue;
      spread[axis] += action.edges->main_band[axis];
      if (!action.support[axis].contains(arriving[axis])) spread[axis] += 0.5 / lit[axis].width();
    }
  }
  return rays.mapped(thin_map(stage.carrier.at(plane), spread));
}

}  // namespace

std::optional<Pair<Carrier>> chief_wavefront(const Path& path, const Position& plane) {
  const auto has_free_space = [&](const Stage& stage) {
    if (!stage.arrival.given()) return false;
    const optics::Transport& way = stage.arrival.at(plane);
    return way.wavelength > 0 && way.distance != 0 && !way.is_paraxial;
  };
  if (std::ranges::none_of(path.stages, has_free_space)) return std::nullopt;
  Rays rays;
  for (const Axis axis : transverse_axes) {
    const Footprint& footprint = path.footprint.at(plane)[axis];
    if (footprint.has_edges || !std::isfinite(footprint.band.core)) return std::nullopt;
    rays[axis] = {footprint, 1};
  }
  for (const Stage& stage : path.stages) {
    if (stage.factor && &stage != &path.stages.back()) return std::nullopt;
    if (stage.arrival.given()) rays = rays.mapped(about_chief(stage.arrival.at(plane), rays));
    rays = behind(stage, plane, rays);
    if (rays.is_empty()) return std::nullopt;
  }
  return Pair<Carrier>{rays.x.best_carrier(), rays.y.best_carrier()};
}

}  // namespace undula::grids
