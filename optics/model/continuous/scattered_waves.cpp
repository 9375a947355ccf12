#include "optics/model/continuous/scattered_waves.hpp"

#include <algorithm>
#include <numeric>

#include "optics/model/continuous/polar_rule.hpp"
#include "optics/model/continuous/radiation.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/scattering.hpp"

namespace undula::engine {
namespace {

using optics::full_turn;
using optics::Rectangle;

Value cutoffs_of(const Spectrum& spectrum) {
  return per_plane(spectrum, [](const Plane& plane) { return 1 / plane.wavelength(); });
}

/// All the free space in one medium.
struct Crossing {
  Value cutoff;
  /// The sum of the distances, and that of their magnitudes, over which evanescent waves decay.
  Value distance = 0.0;
  Value decay = 0.0;
  bool is_reversible = false;

  double decay_in(const Plane& plane) const {
    return is_reversible ? std::abs(plane(distance)) : plane(decay);
  }
};

/// The steps between a scatterer and a plane.
class Route {
 public:
  static std::optional<Route> to(const Link& last) {
    Route route;
    const Link* link = &last;
    for (; link->before; link = link->before.get()) {
      if (link->lower && !route.add(*link)) return std::nullopt;
    }
    if (!link->scattering) return std::nullopt;
    std::ranges::reverse(route.filters_);
    route.first_ = link;
    route.last_ = &last;
    route.crossing_in(link->light.spectrum());
    return route;
  }

  /// Whether the scatterer's own field gives the light exactly.
  bool goes_straight_on() const {
    const Crossing& way = crossings_.front();
    return crossings_.size() == 1 && way.distance == way.decay;
  }

  bool has_filters() const { return !filters_.empty(); }

  /// Whether that field serves where no rule fits. It takes no account of the way there and back,
  /// on which only evanescent waves change.
  bool stays_in_medium() const {
    if (crossings_.size() > 1) return false;
    const Crossing& way = crossings_.front();
    return optics::greatest(first_->light.per_plane([&](const Plane& plane) {
             const double net = std::abs(plane(way.distance));
             return Index{way.decay_in(plane) > net && net * plane(way.cutoff) < 3};
           }),
                            std::identity{}) == 0;
  }

  /// The sum over plane waves for a window, if it is cheap enough.
  std::optional<PolarRule> rule_for(const Rectangle& window) const {
    const optics::Radiation& source = *first_->scattered;
    PolarRule::Needs needs{.reach = std::hypot((window.x - source.origins.x).farthest(),
                                               (window.y - source.origins.y).farthest()),
                           .depth = std::ranges::max(source.depth.values())};
    for (const Crossing& crossing : crossings_) {
      needs.cutoffs.push_back(crossing.cutoff);
      needs.depth += std::ranges::max(crossing.decay.values());
    }
    const double most =
        std::pow(static_cast<double>(first_->light.lowering().sampler.grid_limit), 2) / 4 /
        first_->scattering->cost_of_wave;
    // Evanescent waves finer than those of the samples are the first to go.
    const double band = band_that_arrives();
    for (needs.band = band; needs.band >= 0.8 * std::min(band, source.highest);
         needs.band /= band_step) {
      if (PolarRule rule(needs); rule.count() <= most) return rule;
    }
    return std::nullopt;
  }

  Light by_field(const Grid& grid) const {
    return on_samples_of(grid, [&] {
      Light light = first_->scattered->far_away(grid, crossings_.front().distance);
      for (const Link* filter : filters_) light.envelope = behind(*filter, grid, light.envelope);
      return light;
    });
  }

  /// Ez of light that goes straight on, if the scatterer knows it.
  Signal axial_field(const Grid& grid) const {
    const auto& field = first_->scattering->axial_field;
    return field ? field(grid, crossings_.front().distance) : Signal();
  }

  Light by_plane_waves(const PolarRule& rule, const Grid& grid) const {
    return on_samples_of(grid, [&] {
      const Grid points = rule.points();
      const PerPlane<Pattern> frequencies = rule.frequencies();
      Signal waves = first_->scattering->amplitudes(points, frequencies);
      for (const Link* filter : filters_) {
        waves = filter->sketch.refraction
                    ? refracted(*filter->sketch.refraction, waves, points, frequencies)
                    : behind(*filter, points, waves);
      }
      if (grid.center != Pair<double>{})
        waves = waves * sample(points, shifts_to(grid.center, frequencies));
      Light like = last_->light;
      if (last_->sketch.refraction) like.frame.spectrum = last_->sketch.refraction->beyond;
      const double tolerance = like.lowering().sampler.accuracy / 10;
      Light light = optics::scattered_samples(
          like, grid,
          optics::sum_of_plane_waves(waves * weights(rule), points, frequencies, grid, tolerance));
      light.footprint = Pair<Footprint>(Footprint{.has_travelled = true});
      return light;
    });
  }

 private:
  /// Bands are whole powers of this times the cutoff, so that they stay while a gradient moves the
  /// bead or the plane.
  static constexpr double band_step = 1.15;

  Crossing& crossing_in(const Spectrum& medium) {
    const Value cutoff = cutoffs_of(medium);
    const auto known = std::ranges::find(crossings_, cutoff, &Crossing::cutoff);
    return known != crossings_.end() ? *known : crossings_.emplace_back(cutoff);
  }

  /// False if the step may turn a plane wave.
  bool add(const Link& link) {
    const Sketch& sketch = link.sketch;
    if (is_only_free_space(link)) {
      Crossing& crossing = crossing_in(link.light.spectrum());
      const auto plus = [&](const Value& so_far, bool is_signed) {
        return link.light.per_plane([&](const Plane& plane) {
          const double own = plane(sketch.transport->distance);
          return plane(so_far) + (is_signed ? own : std::abs(own));
        });
      };
      crossing.distance = plus(crossing.distance, true);
      crossing.decay = plus(crossing.decay, false);
      crossing.is_reversible = crossing.is_reversible || sketch.is_reversible;
      return true;
    }
    if (link.is_varied || !sketch.before.is_uniform() || !sketch.after.is_uniform() ||
        (sketch.transport && !sketch.refraction))
      return false;
    if (sketch.refraction) {
      crossing_in(link.light.spectrum());
      crossing_in(sketch.refraction->beyond);
    }
    filters_.push_back(&link);
    return true;
  }

  /// Finer waves have died away on all planes, or the scatterer sends none.
  double band_that_arrives() const {
    constexpr double died_away = 9;
    const Light& light = first_->light;
    const auto arrives = [&](double frequency) {
      const Value decays = light.per_plane([&](const Plane& plane) {
        const auto rate = [&](double cutoff) {
          return full_turn * optics::axial_index(cutoff, frequency).imag();
        };
        double total = 0;
        for (const Crossing& crossing : crossings_)
          total += rate(plane(crossing.cutoff)) * crossing.decay_in(plane);
        return total;
      });
      return std::ranges::min(decays.values()) < died_away;
    };
    double band = band_step * std::ranges::max(cutoffs_of(light.spectrum()).values());
    while (band * band_step <= first_->scattering->finest && arrives(band / band_step))
      band *= band_step;
    return band;
  }

  /// For each ring: its share of the plane of frequencies, the pole of the spectrum, the free space
  /// and the soft end of the band.
  Signal weights(const PolarRule& rule) const {
    return sample(rule.points(), Axis::y, first_->light.per_plane([&](const Plane& plane) {
      std::vector<std::array<double, 3>> ways;
      ways.reserve(crossings_.size());
      for (const Crossing& crossing : crossings_)
        ways.push_back(
            {plane(crossing.cutoff), plane(crossing.distance), crossing.decay_in(plane)});
      return Profile([ways, rings = plane(rule.rings()), band = rule.band(),
                      own = 1 / plane.wavelength()](double row) -> Complex {
        const auto [frequency, area] = (*rings)[static_cast<std::size_t>(row)];
        const Complex axial = optics::axial_index(own, frequency);
        if (axial == 0.0) return 0;
        const double start = std::max(0.75 * band, std::midpoint(own, band));
        Complex exponent = 0;
        for (const auto& [cutoff, distance, decay] : ways) {
          const Complex w = optics::axial_index(cutoff, frequency);
          exponent += Complex(-decay * w.imag(), distance * w.real());
        }
        return area / axial * std::exp(full_turn * exponent) *
               std::erfc(4.5 * ((frequency - start) / (band - start) - 0.5)) / 2.0;
      });
    }));
  }

  static PerPlane<Pattern> shifts_to(Pair<double> center, const PerPlane<Pattern>& frequencies) {
    return optics::each(frequencies, [center](const Pattern& frequency) {
      return Pattern([=](double x, double y) {
        const Complex own = frequency(x, y);
        return turn(own.real() * center.x + own.imag() * center.y);
      });
    });
  }

  Signal refracted(const optics::Refraction& refraction, const Signal& waves, const Grid& points,
                   const PerPlane<Pattern>& frequencies) const {
    const auto matrices = first_->light.per_plane([&](const Plane& plane) {
      return optics::MatrixPattern([matrix = plane(refraction.matrices),
                                    frequency = plane(frequencies)](double x, double y) {
        const Complex own = frequency(x, y);
        return matrix(own.real(), own.imag());
      });
    });
    const Index components = waves.shape().polarization;
    return mix(optics::sample_matrix(points, matrices, components * components), waves);
  }

  /// A step that acts alike at all points does so on any samples, also on those of a spectrum.
  static Signal behind(const Link& filter, const Grid& grid, const Signal& samples) {
    const AtPlace place(filter.light.lowering(), filter.place);
    const Scoped in_step(filter.light.lowering().in_step, true);
    Light light = filter.light;
    light.frame.grid = grid;
    light.envelope = samples;
    return filter.lower(light).envelope;
  }

  template <class Make>
  Light on_samples_of(const Grid& grid, const Make& make) const {
    Sampler& sampler = first_->light.lowering().sampler;
    const Scoped on_samples(sampler, sampler.for_samples(grid, sampler.stated));
    return make();
  }

  const Link* first_ = nullptr;
  const Link* last_ = nullptr;
  /// One for each medium on the way.
  std::vector<Crossing> crossings_;
  /// The other steps, in their order.
  std::vector<const Link*> filters_;
};

}  // namespace

std::function<Light(const Grid&)> scattered_waves_at(const Link& link, const Rectangle& window) {
  const std::optional<Route> route = Route::to(link);
  if (!route) return {};
  if (!route->goes_straight_on()) {
    if (std::optional<PolarRule> rule = route->rule_for(window))
      return std::bind_front(&Route::by_plane_waves, *route, std::move(*rule));
    if (!route->stays_in_medium()) return {};
  }
  return std::bind_front(&Route::by_field, *route);
}

bool is_taken_from_scatterer(const Link& last, const Rectangle& window) {
  const Link* link = &last;
  while (link->before && !link->sketch.transport) link = link->before.get();
  return scattered_waves_at(*link, window) != nullptr;
}

}  // namespace undula::engine

namespace undula::optics {

std::optional<KnownAxialField> scattered_axial_field(const Light& light, const Grid& grid) {
  if (!light.deferred || light.lowering().sampler.traces) return std::nullopt;
  engine::Deferred rest{.stated = light.deferred->stated};
  Signal total;
  for (const std::shared_ptr<const engine::Link>& last : light.deferred->paths) {
    const std::optional<engine::Route> route = engine::Route::to(*last);
    const bool is_plain = route && route->goes_straight_on() && !route->has_filters();
    const Signal own = is_plain ? route->axial_field(grid) : Signal();
    if (!own.given()) rest.paths.push_back(last);
    if (own.given()) total = total.given() ? total + own : own;
  }
  if (!total.given() || rest.paths.empty()) return std::nullopt;
  KnownAxialField known{total, light};
  known.rest.deferred = std::make_shared<const engine::Deferred>(std::move(rest));
  return known;
}

void declare_refraction(const Light& light, Refraction refraction) {
  if (engine::Sketch* sketch = light.lowering().sampler.sketch)
    sketch->refraction = std::make_shared<const Refraction>(std::move(refraction));
}

}  // namespace undula::optics
