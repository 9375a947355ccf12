#include "optics/model/continuous/focal_plane.hpp"

#include <algorithm>
#include <numbers>

namespace undula::engine {
namespace {

Value medium_wavelength(const Light& light) {
  return light.per_plane([](const Plane& plane) { return plane.wavelength(); });
}

/// All the free space in one medium.
struct Stretch {
  Value wavelength;
  FreePath space;

  /// The factor for the waves of the frequencies `rate` times a point.
  Pattern transfer(const Plane& plane, double rate) const {
    return [rate, cutoff = 1 / plane(wavelength), distance = plane(space.distance),
            decay = plane(space.decay)](double x, double y) -> Complex {
      const double frequency = std::hypot(x, y) * rate;
      const double square = (cutoff - frequency) * (cutoff + frequency);
      return square >= 0 ? turn(distance * std::sqrt(square))
                         : std::exp(-2 * std::numbers::pi * decay * std::sqrt(-square));
    };
  }
};

/// What lies between a source and the front focal plane.
struct WayToLens {
  std::shared_ptr<const optics::Radiation> source;
  /// In the source's medium.
  Value wavelength;
  std::vector<Stretch> stretches;
  /// The other steps, from the last to the first.
  std::vector<std::shared_ptr<const Link>> filters;
  /// The place in the path of a sample, of which the way takes the light that passes unchanged.
  std::optional<Index> sample;

  void cross_free_space(const Link& link) {
    const Value own = medium_wavelength(link.light);
    auto stretch = std::ranges::find(stretches, own, &Stretch::wavelength);
    if (stretch == stretches.end()) stretch = stretches.insert(stretch, {own});
    stretch->space.cross(link);
  }

  /// False if the step may turn a plane wave.
  bool cross(const std::shared_ptr<const Link>& link) {
    const Sketch& sketch = link->sketch;
    if (link->is_varied || !link->parts.empty()) return false;
    if (is_only_free_space(*link)) {
      cross_free_space(*link);
    } else if (sketch.is_surrounded) {
      if (sample || sketch.transport || !link->sketch_of(0).after.is_uniform()) return false;
      sample = link->links;
    } else {
      if (sketch.transport.has_value() != static_cast<bool>(sketch.response) ||
          !sketch.before.is_uniform() || !sketch.after.is_uniform() || sketch.footprint.given())
        return false;
      filters.push_back(link);
    }
    return true;
  }
};

std::optional<WayToLens> way_to_lens(std::shared_ptr<const Link> link) {
  WayToLens way;
  for (; link != nullptr; link = link->before) {
    way.source = link->scattered ? link->scattered : link->sketch.radiation;
    if (way.source) {
      if (!link->scattered && link->sketch.transport) way.cross_free_space(*link);
      way.wavelength = medium_wavelength(link->light);
      return way;
    }
    if (link->lower && !way.cross(link)) break;
  }
  return std::nullopt;
}

/// The spectrum behind a step that has declared its response, or that acts alike at all points.
Signal behind_filter(const Link& link, const Signal& spectrum, const Grid& grid,
                     const Value& rate) {
  if (link.sketch.response) {
    const Signal response = link.sketch.response(grid, rate);
    return response.shape().polarization == 1 ? spectrum * response : mix(response, spectrum);
  }
  const AtPlace place(link.light.lowering(), link.place);
  Light light = link.light;
  light.frame.grid = grid;
  light.envelope = spectrum;
  return link.lower(light).envelope;
}

/// The light in the back focal plane, where the frequency f lies at `scale`·f.
struct FocalPlane {
  WayToLens way;
  Value scale;
  Value cycles;
  Shape planes;

  Light operator()(const Light& dark) const {
    const optics::Radiation& source = *way.source;
    const bool is_summed = optics::stated_grid(dark) != dark.grid();
    Light light = with_planes(dark, planes, [&] { return samples(dark, is_summed); });
    light.footprint = dark.per_plane([&](const Plane& plane) {
      const auto along = [&](Axis axis) {
        return Footprint{.extent = {source.highest * std::abs(plane(scale))},
                         .band = {source.origins[axis].width() / 2 / std::abs(plane(scale))}};
      };
      return Pair<Footprint>{along(Axis::x), along(Axis::y)};
    });
    optics::declare(light, [&](const Plane& plane) { return steep_rays(plane); });
    return optics::counted_from(light, dark.per_plane([&](const Plane& plane) {
      const auto along = [&](Axis axis) {
        return Carrier{-source.origins[axis].middle() / plane(scale),
                       -paraxial_spread(plane) / std::pow(plane(scale), 2)};
      };
      return Pair<Carrier>{along(Axis::x), along(Axis::y)};
    }));
  }

  Signal samples(const Light& dark, bool is_summed) const {
    const Value rate = dark.per_plane([&](const Plane& plane) { return 1 / plane(scale); });
    Signal waves = way.source->spectrum(dark.grid(), rate, is_summed);
    for (auto filter = way.filters.rbegin(); filter != way.filters.rend(); ++filter)
      waves = behind_filter(**filter, waves, dark.grid(), rate);
    for (const Stretch& stretch : way.stretches) {
      waves = waves *
              dark.sample([&](const Plane& plane) { return stretch.transfer(plane, plane(rate)); });
    }
    return waves * Map(dark.per_plane([&](const Plane& plane) {
             return turn(plane(cycles)) / Complex(0, plane(scale));
           }));
  }

  /// Σ λ·distance from the middle of the source: how far a paraxial ray moves, over its frequency.
  double paraxial_spread(const Plane& plane) const {
    double spread = plane(way.wavelength) * plane(way.source->depth) / 2;
    for (const Stretch& stretch : way.stretches)
      spread += plane(stretch.wavelength) * plane(stretch.space.distance);
    return spread;
  }

  /// The carrier is a parabola, and rays go further sideways than that says. The spectrum also
  /// changes ever faster towards 90°.
  optics::ThinAction steep_rays(const Plane& plane) const {
    // Each wavelength comes with the distance in its medium.
    std::vector<std::pair<double, double>> legs{
        {plane(way.wavelength), plane(way.source->depth) / 2}};
    for (const Stretch& stretch : way.stretches)
      legs.emplace_back(plane(stretch.wavelength), plane(stretch.space.distance));
    double missed = 0;
    for (const std::shared_ptr<const Link>& filter : way.filters) {
      if (filter->sketch.transport) missed += plane(filter->sketch.transport->rays).miss.x;
    }
    return {.deflection = [legs, missed, length = std::abs(plane(scale)),
                           in_lens = plane.wavelength()](const optics::Rectangle& lit) {
      // A pupil is round, so the corners of its bounds count only up to the first of these sines.
      constexpr double in_corners = 0.95;
      constexpr double grazing = 0.995;
      constexpr double least_gap = 0.02;
      const double x = lit.x.farthest() / length;
      const double y = lit.y.farthest() / length;
      const auto sine_in = [&](double wavelength) {
        return std::min({std::hypot(x, y) * wavelength,
                         std::max({x * wavelength, y * wavelength, in_corners}), grazing});
      };
      const auto slope = [](double sine) { return sine / std::sqrt(1 - sine * sine); };
      double stray = 0;
      double longest = in_lens;
      for (const auto& [wavelength, distance] : legs) {
        stray += distance * (slope(sine_in(wavelength)) - sine_in(wavelength));
        longest = std::max(longest, wavelength);
      }
      const double walk =
          legs.front().second * slope(sine_in(legs.front().first)) + std::abs(stray) + missed;
      return Pair<double>((walk + longest / std::max(1 - sine_in(longest), least_gap)) / length);
    }};
  }
};

}  // namespace

std::optional<DirectLight> in_focal_plane(const std::shared_ptr<const Link>& before,
                                          const Link& lens, const Light& after) {
  std::optional<WayToLens> way = way_to_lens(before);
  if (!way) return std::nullopt;
  way->source = extended(way->source, {.frequency = highest_cutoff(after)});
  const Value scale = after.per_plane(
      [&](const Plane& plane) { return plane(lens.sketch.transport->rays).matrix.x.b; });
  const Shape planes = after.shape().with(Axis::x, 1).with(Axis::y, 1);
  return DirectLight{with_link(restated(Light(after.lowering(), after.frame), lens.sketch.stated),
                               FocalPlane{*way, scale, lens.sketch.fourier_cycles, planes}),
                     way->sample};
}

}  // namespace undula::engine
