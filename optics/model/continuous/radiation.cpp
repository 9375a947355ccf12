#include "optics/model/continuous/radiation.hpp"

#include <algorithm>
#include <ranges>

#include "optics/model/continuous/focal_plane.hpp"
#include "optics/model/continuous/steep_rays.hpp"

namespace undula::engine {
namespace {

using optics::Radiation;

/// A source's light, after free space.
struct RadiatedLight : FreePath {
  std::shared_ptr<const Radiation> source;

  bool is_far() const {
    const double wide =
        2 * std::max(source->footprint.x.extent.core, source->footprint.y.extent.core);
    return source->field && source->far_away &&
           std::ranges::all_of(distance.values(), [&](double own) { return std::abs(own) > wide; });
  }
};

/// Free space whose distance may be added to another's.
bool is_fixed_free_space(const Link& link) { return !link.is_varied && is_only_free_space(link); }

/// Follows a path back to its source, over the links that `may_cross` allows.
std::optional<RadiatedLight> radiated_light_of(const Link& last, bool (*may_cross)(const Link&)) {
  RadiatedLight way;
  for (const Link* link = &last; link != nullptr; link = link->before.get()) {
    way.source = link->scattered;
    if (way.source) return way;
    way.source = link->sketch.radiation;
    if (!way.source && link->lower && !may_cross(*link)) break;
    if (link->sketch.transport) way.cross(*link);
    if (way.source) return way;
  }
  return std::nullopt;
}

/// What `make` returns as a step that works on the samples of the light's grid.
template <class Make>
auto made_on_samples(const Light& light, const Make& make) {
  Sampler& sampler = light.lowering().sampler;
  const Scoped on_samples(sampler, sampler.for_samples(light.grid(), sampler.stated));
  return make();
}

/// Samples that have the source's rays, and nothing else of it.
Light stand_in_for(const RadiatedLight& way, const Light& after) {
  const Radiation& source = *way.source;
  Light light(after.lowering(), after.frame);
  Grid& grid = light.frame.grid;
  for (const Axis axis : transverse_axes) {
    // Deep points seem to lie beside the source, as seen along steep rays.
    const double width = source.origins[axis].width() + 6 * std::ranges::max(source.depth.values());
    grid.pitch[axis] = 0.5 / source.highest;
    grid.size[axis] = 1 + std::lround(width / grid.pitch[axis]);
    grid.center[axis] = source.origins[axis].middle();
  }
  light.frame.z = after.per_plane(
      [&](const Plane& plane) { return plane(after.frame.z) - plane(way.distance); });
  light.envelope = broadcast_to(Complex(0), source.planes);
  return settled(std::move(light));
}

/// The step counts as varied, so that no later free space is merged with it and takes the stand-in
/// for the light.
Light on_distant_plane(const RadiatedLight& way, const Link& link, const Light& after) {
  const auto rays = after.per_plane([&](const Plane& plane) {
    return optics::Transport{.wavelength = plane.wavelength(), .distance = plane(way.distance)};
  });
  const auto cross = [source = way.source,
                      step = optics::TransportStep{
                          rays, way.distance, link.sketch.transport->output}](const Light& given) {
    if (Sketch* sketch = given.lowering().sampler.sketch) sketch->radiation = source;
    return settled(optics::transported(
        given, step, [&](const Light& light, const Grid& grid, const Value& length) {
          return made_on_samples(light, [&] { return source->far_away(grid, length); });
        }));
  };
  return with_link(restated(stand_in_for(way, after), link.stated), cross, true);
}

/// Whether the rays of a stand-in fill the aperture that a step has. They are no steeper than 80°.
bool is_seen_from_afar(const RadiatedLight& way, const Link& aperture) {
  const Radiation& source = *way.source;
  const double distance = std::ranges::min(way.distance.values());
  const auto is_near_axis = [&](const optics::ThinAction& action) {
    return std::ranges::all_of(transverse_axes, [&](Axis axis) {
      return (action.support[axis] - source.origins[axis]).farthest() < 5 * distance;
    });
  };
  return distance > 20 * std::ranges::max(aperture.light.spectrum().wavelengths) &&
         std::ranges::any_of(aperture.sketch.after.actions, [&](const auto& actions) {
           return std::ranges::all_of(actions.values(), is_near_axis);
         });
}

/// The step that gives a source's field.
std::function<Light(const Light&)> step_of(std::shared_ptr<const Radiation> radiation) {
  return [source = std::move(radiation)](const Light& given) {
    if (Sketch* sketch = given.lowering().sampler.sketch) sketch->radiation = source;
    Light light = with_planes(given, source->planes, [&] { return source->field(given.grid()); });
    light.footprint = source->footprint;
    // The footprint holds all of the field. A skirt within it says that it has no moments.
    optics::declare_skirt(light, light.footprint, std::numeric_limits<double>::min());
    return light;
  };
}

/// The term's path, with another source in the step `old`.
std::shared_ptr<const Link> with_source(const Term& term, const Link& old,
                                        const std::shared_ptr<const Radiation>& source) {
  std::shared_ptr<const Link> last = old.before;
  for (const Term::Step& step : term.steps) {
    if (step.link->links < old.links) continue;
    Link link = *step.link;
    link.before = last;
    link.results.clear();
    if (step.link == &old) {
      link.lower = step_of(source);
      link.sketch.radiation = source;
      link.sketch.footprint = source->footprint;
    }
    last = std::make_shared<const Link>(std::move(link));
  }
  return last;
}

/// The least distance to the term's last plane, if the source itself gives the light there.
std::optional<double> gap_to_source(const Term& term) {
  if (term.path.stages.size() == 1) return 0;
  const auto last = std::find_if(term.steps.rbegin(), term.steps.rend(), [](const Term::Step& any) {
    return any.link->sketch.transport.has_value();
  });
  if (!straight_from_scatterer(*last->link)) return std::nullopt;
  return std::ranges::min(radiated_light_of(*last->link, is_only_free_space)->decay.values());
}

optics::RadiationNeeds needs_of(const Term& term, const Light& light,
                                const optics::Demand& demand) {
  const std::optional<double> gap = gap_to_source(term);
  if (gap) return {.gap = demand.detail == optics::Demand::Detail::values ? gap : std::nullopt};
  const std::optional<Grid> grid = demand.grid ? demand.grid : complete(light.deferred->stated);
  const bool has_window = grid && demand.extent == optics::Demand::Extent::window;
  return {.steep = faded_waves_in(term, has_window ? optics::window_of(*grid) : optics::everywhere),
          .frequency = highest_cutoff(light)};
}

bool has_radiating_source(const Link& last) {
  for (const Link* link = &last; link != nullptr; link = link->before.get()) {
    if (link->sketch.radiation) return true;
  }
  return false;
}

}  // namespace

void FreePath::cross(const Link& link) {
  const Value& more = link.sketch.transport->distance;
  const Light& light = link.light;
  distance = light.per_plane([&](const Plane& plane) { return plane(distance) + plane(more); });
  decay = light.per_plane([&](const Plane& plane) { return plane(decay) + std::abs(plane(more)); });
}

bool FreePath::turns_back() const {
  return !std::ranges::equal(distance.values(), decay.values(), [](double net, double total) {
    return total - std::abs(net) <= 1e-12 * total;
  });
}

bool is_only_free_space(const Link& link) {
  const Sketch& sketch = link.sketch;
  if (!sketch.transport) return false;
  const optics::Transport& way = sketch.transport->rays.values().front();
  return way.wavelength > 0 && !way.is_paraxial && sketch.before.is_uniform() &&
         sketch.after.is_uniform();
}

double highest_cutoff(const Light& light) {
  return std::ranges::max(
      light.per_plane([](const Plane& plane) { return 1 / plane.wavelength(); }).values());
}

std::shared_ptr<const Radiation> extended(std::shared_ptr<const Radiation> source,
                                          const optics::RadiationNeeds& needs) {
  std::optional<Radiation> more = source->extended ? source->extended(needs) : std::nullopt;
  return more ? std::make_shared<const Radiation>(std::move(*more)) : std::move(source);
}

Light with_planes(Light light, const Shape& planes, const std::function<Signal()>& make) {
  if (Sketch* sketch = light.lowering().sampler.sketch) sketch->has_loose_rays = true;
  light.envelope =
      broadcast_to(optics::is_sketch(light) ? Complex(0) : made_on_samples(light, make), planes);
  return settled(std::move(light));
}

std::optional<DirectLight> straight_from_source(const std::shared_ptr<const Link>& before,
                                                const Link& link, const Light& after) {
  if (link.sketch.fourier_cycles.given()) return in_focal_plane(before, link, after);
  if (!is_fixed_free_space(link)) return std::nullopt;
  std::optional<RadiatedLight> way = radiated_light_of(*before, is_fixed_free_space);
  if (!way) return std::nullopt;
  way->cross(link);
  if (!way->is_far()) return std::nullopt;
  return DirectLight{on_distant_plane(*way, link, after)};
}

Light with_sources_for(const Light& light, const optics::Demand& demand) {
  Deferred deferred = *light.deferred;
  for (std::shared_ptr<const Link>& last : deferred.paths) {
    if (!has_radiating_source(*last)) continue;
    const Term term = term_of(*last);
    const Link* step = radiating_source_of(term);
    if (step == nullptr) continue;
    const auto source = extended(step->sketch.radiation, needs_of(term, light, demand));
    if (source != step->sketch.radiation) last = with_source(term, *step, source);
  }
  if (deferred.paths == light.deferred->paths) return light;
  Light result = light;
  result.deferred = std::make_shared<const Deferred>(std::move(deferred));
  return result;
}

std::shared_ptr<const Link> from_distant_scatterer(const std::shared_ptr<const Link>& last,
                                                   const Link& next) {
  if (next.sketch.transport || next.sketch.after.actions.empty()) return last;
  std::vector<const Link*> in_plane;
  const Link* arrival = last.get();
  for (; arrival->before && !arrival->sketch.transport; arrival = arrival->before.get())
    in_plane.push_back(arrival);
  const std::optional<RadiatedLight> way = radiated_light_of(*arrival, is_fixed_free_space);
  if (!way || way->source->field || arrival->sketch.radiation || way->turns_back() ||
      !is_seen_from_afar(*way, next))
    return last;
  const Light& there = in_plane.empty() ? next.light : in_plane.back()->light;
  const AtPlace place(there.lowering(), arrival->place);
  std::shared_ptr<const Link> path =
      on_distant_plane(*way, *arrival, there).deferred->paths.front();
  for (const Link* step : std::views::reverse(in_plane)) {
    Link copy = *step;
    copy.before = path;
    path = std::make_shared<const Link>(std::move(copy));
  }
  return path;
}

std::function<Light(const Grid&)> straight_from_scatterer(const Link& link) {
  const std::optional<RadiatedLight> way = radiated_light_of(link, is_only_free_space);
  if (!way || !way->source->far_away || way->turns_back()) return {};
  return [way, dark = link.light](const Grid& grid) mutable {
    dark.frame.grid = grid;
    return made_on_samples(dark, [&] { return way->source->far_away(grid, way->distance); });
  };
}

}  // namespace undula::engine

namespace undula::optics {

bool may_radiate(const Light& dark) {
  return is_continuous(dark) && !dark.lowering().sampler.working;
}

Light radiated(const Light& dark, Radiation radiation) {
  return engine::with_link(
      dark, engine::step_of(std::make_shared<const Radiation>(std::move(radiation))));
}

void declare_response(const Light& light, PlaneWaveResponse response) {
  if (engine::Sketch* sketch = light.lowering().sampler.sketch)
    sketch->response = std::move(response);
}

void declare_fourier_transform(const Light& light, const Value& cycles) {
  if (engine::Sketch* sketch = light.lowering().sampler.sketch) sketch->fourier_cycles = cycles;
}

}  // namespace undula::optics
