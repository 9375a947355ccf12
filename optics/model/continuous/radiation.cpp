#include "optics/model/continuous/radiation.hpp"

#include <algorithm>
#include <numbers>
#include <ranges>

#include "optics/model/continuous/steep_rays.hpp"
#include "undula/optics/toolkit/radiation.hpp"

namespace undula::engine {
namespace {

using optics::Radiation;

/// A source's light, after free space.
struct RadiatedLight {
  std::shared_ptr<const Radiation> source;
  /// The sum of the distances, and that of their magnitudes, over which evanescent waves decay.
  Value distance = 0.0;
  Value decay = 0.0;

  void cross(const Light& light, const Link& link) {
    const Value& more = link.sketch.transport->distance;
    distance = light.per_plane([&](const Plane& plane) { return plane(distance) + plane(more); });
    decay =
        light.per_plane([&](const Plane& plane) { return plane(decay) + std::abs(plane(more)); });
  }

  bool turns_back() const {
    return !std::ranges::equal(distance.values(), decay.values(), [](double net, double total) {
      return total - std::abs(net) <= 1e-12 * total;
    });
  }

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
    if (link->sketch.transport) way.cross(link->light, *link);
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

/// A source's light with an envelope of these planes, whose samples a sketch does not need.
Light with_planes(Light light, const Shape& planes, const std::function<Signal()>& make) {
  if (Sketch* sketch = light.lowering().sampler.sketch) sketch->has_loose_rays = true;
  light.envelope =
      broadcast_to(optics::is_sketch(light) ? Complex(0) : made_on_samples(light, make), planes);
  return settled(std::move(light));
}

void declare_steep_rays(const Light& light, SteepRays rays) {
  rays.wavelength = light.spectrum().wavelengths.front() / light.spectrum().index.front();
  if (Sketch* sketch = light.lowering().sampler.sketch)
    sketch->steep_rays = std::make_shared<const SteepRays>(std::move(rays));
}

/// The light in the back focal plane, where the frequency f lies at `scale`·f.
struct FocalPlane {
  RadiatedLight before;
  Value scale;
  Value cycles;
  Shape planes;

  Light operator()(const Light& dark) const {
    declare_steep_rays(
        dark, {.source = before.source, .scale = scale.at({}), .distance = before.distance.at({})});
    const bool is_summed = optics::stated_grid(dark) != dark.grid();
    Light light = with_planes(dark, planes, [&] {
      const Value rate = dark.per_plane([&](const Plane& plane) { return 1 / plane(scale); });
      return before.source->spectrum(dark.grid(), rate, is_summed) *
             dark.sample([&](const Plane& plane) { return factor(plane); });
    });
    light.footprint = dark.per_plane([&](const Plane& plane) {
      const auto along = [&](Axis axis) {
        return Footprint{
            .extent = {before.source->highest * std::abs(plane(scale))},
            .band = {before.source->origins[axis].width() / 2 / std::abs(plane(scale))}};
      };
      return Pair<Footprint>{along(Axis::x), along(Axis::y)};
    });
    optics::declare(light, [&](const Plane& plane) { return steep_rays(plane); });
    return optics::counted_from(light, dark.per_plane([&](const Plane& plane) {
      const auto along = [&](Axis axis) {
        return Carrier{-before.source->origins[axis].middle() / plane(scale),
                       -depths(plane).middle() * plane.wavelength() / std::pow(plane(scale), 2)};
      };
      return Pair<Carrier>{along(Axis::x), along(Axis::y)};
    }));
  }

  /// How far before the front focal plane the waves start.
  optics::Interval depths(const Plane& plane) const {
    return {plane(before.distance), plane(before.distance) + plane(before.source->depth)};
  }

  /// That of the free space and of the lens.
  Pattern factor(const Plane& plane) const {
    return [constant = turn(plane(cycles)) / Complex(0, plane(scale)), length = plane(scale),
            cutoff = 1 / plane.wavelength(), distance = plane(before.distance),
            decay = plane(before.decay)](double x, double y) {
      const double frequency = std::hypot(x, y) / length;
      const double square = (cutoff - frequency) * (cutoff + frequency);
      return square >= 0 ? constant * turn(distance * std::sqrt(square))
                         : constant * std::exp(-2 * std::numbers::pi * decay * std::sqrt(-square));
    };
  }

  /// The carrier is a parabola, and rays go further sideways than that says. The spectrum also
  /// changes ever faster towards 90°.
  optics::ThinAction steep_rays(const Plane& plane) const {
    return {.deflection = [length = std::abs(plane(scale)), wavelength = plane.wavelength(),
                           depths = depths(plane)](const optics::Rectangle& lit) {
      // A pupil is round, so the corners of its bounds count only up to the first of these sines.
      constexpr double in_corners = 0.95;
      constexpr double grazing = 0.995;
      constexpr double least_gap = 0.02;
      const double x = lit.x.farthest() * wavelength / length;
      const double y = lit.y.farthest() * wavelength / length;
      const double sine = std::min({std::hypot(x, y), std::max({x, y, in_corners}), grazing});
      const double slope = sine / std::sqrt(1 - sine * sine);
      const double walk = depths.width() / 2 * slope + std::abs(depths.middle()) * (slope - sine);
      return Pair<double>((walk + wavelength / std::max(1 - sine, least_gap)) / length);
    }};
  }
};

Shape planes_in(const Light& light) { return light.shape().with(Axis::x, 1).with(Axis::y, 1); }

Light in_focal_plane(const RadiatedLight& way, const Link& link, const Light& after) {
  const Value scale = after.per_plane(
      [&](const Plane& plane) { return plane(link.sketch.transport->rays).matrix.x.b; });
  return with_link(restated(Light(after.lowering(), after.frame), link.sketch.stated),
                   FocalPlane{way, scale, link.sketch.fourier_cycles, planes_in(after)});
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
    declare_steep_rays(given, {source});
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

}  // namespace

std::optional<Light> straight_from_source(const Link& before, const Link& link,
                                          const Light& after) {
  const bool is_lens = link.sketch.fourier_cycles.given();
  if (!is_lens && !is_fixed_free_space(link)) return std::nullopt;
  std::optional<RadiatedLight> way = radiated_light_of(before, is_fixed_free_space);
  if (!way) return std::nullopt;
  if (is_lens) return in_focal_plane(*way, link, after);
  way->cross(link.light, link);
  return way->is_far() ? std::optional(on_distant_plane(*way, link, after)) : std::nullopt;
}

bool is_only_free_space(const Link& link) {
  const Sketch& sketch = link.sketch;
  if (!sketch.transport) return false;
  const optics::Transport& way = sketch.transport->rays.values().front();
  return way.wavelength > 0 && !way.is_paraxial && sketch.before.is_uniform() &&
         sketch.after.is_uniform();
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
  // Any other source has its own field in its plane, and before it.
  if (way->source->field && std::ranges::min(way->distance.values()) <= 0) return {};
  return [way, dark = link.light](const Grid& grid) mutable {
    dark.frame.grid = grid;
    return made_on_samples(dark, [&] { return way->source->far_away(grid, way->distance); });
  };
}

}  // namespace undula::engine

namespace undula::optics {

std::optional<Light> radiated(const Light& dark, Radiation radiation) {
  if (!is_continuous(dark) || dark.lowering().sampler.working) return std::nullopt;
  return engine::with_link(
      dark, [source = std::make_shared<const Radiation>(std::move(radiation))](const Light& given) {
        if (engine::Sketch* sketch = given.lowering().sampler.sketch) sketch->radiation = source;
        engine::declare_steep_rays(given, {.source = source, .are_faded = true});
        Light light =
            engine::with_planes(given, source->planes, [&] { return source->field(given.grid()); });
        light.footprint = source->footprint;
        // The footprint holds all of the field. A skirt within it says that it has no moments.
        declare_skirt(light, light.footprint, std::numeric_limits<double>::min());
        return light;
      });
}

void declare_fourier_transform(const Light& light, const Value& cycles) {
  if (engine::Sketch* sketch = light.lowering().sampler.sketch) sketch->fourier_cycles = cycles;
}

}  // namespace undula::optics
