#include "undula/optics/toolkit/obliquity.hpp"

#include <algorithm>

#include "optics/grids/wavefront.hpp"
#include "optics/model/continuous/terms.hpp"

namespace undula::optics {
namespace {

RayBounds bounds_of(const grids::Rays& all, const grids::Rays& bright, Pair<double> scattered,
                    bool is_known) {
  RayBounds bounds{.is_known = is_known};
  if (all.is_empty()) return bounds;
  for (const Axis axis : transverse_axes) {
    const grids::Polygon& most = bright.is_empty() ? all[axis] : bright[axis];
    bounds.frequencies[axis] = all[axis].frequencies() + around(0, scattered[axis]);
    bounds.band[axis] =
        all[axis].frequencies(all[axis].best_carrier()).farthest() + scattered[axis];
    bounds.extent[axis] = all[axis].positions();
    bounds.lit[axis] = most.positions();
    bounds.wavefront[axis] = most.best_carrier();
    bounds.bright_band[axis] = most.frequencies(bounds.wavefront[axis]).farthest();
    bounds.chief[axis] = most.frequencies().middle();
  }
  return bounds;
}

std::vector<const engine::Link*> ends_of(const engine::Deferred& light) {
  std::vector<const engine::Link*> ends;
  ends.reserve(light.paths.size());
  for (const auto& last : light.paths) ends.push_back(last.get());
  return ends;
}

/// Unbounded light is looked at within the stated window.
PerPlane<RayBounds> traced_bounds(const Light& light,
                                  const std::vector<const engine::Link*>& ends) {
  const grids::Limits limits{accuracy_of(light), 1e-4, std::pow(default_grid_limit, 2)};
  const std::optional<Grid> stated = stated_grid(light);
  std::vector<grids::PathPlan> plans;
  std::optional<grids::Path> only_path;
  Rectangle window = everywhere;
  Shape planes;
  bool is_bounded = true;
  Pair<double> scattered;
  for (const engine::Link* last : ends) {
    const engine::Term term = engine::term_of(*last);
    if (ends.size() == 1) only_path = term.path;
    is_bounded = is_bounded && term.is_unbounded == Pair<bool>(false);
    planes =
        broadcast(planes, plans.emplace_back(grids::trace_path(term.path, limits)).light.shape());
    for (const Axis axis : transverse_axes) {
      if (term.is_unbounded[axis] && stated) window[axis] = window_of(*stated)[axis];
      // A map in this very plane may send light anywhere in the band of its samples.
      const grids::Stage& here = term.path.stages.back();
      if (const auto lattice =
              here.factor && here.factor->lattice ? here.factor->lattice : here.stated;
          here.factor && lattice) {
        scattered[axis] = std::max(scattered[axis], lattice->nyquist(axis));
      }
    }
  }
  const bool is_known = std::ranges::none_of(plans, &grids::PathPlan::is_unknown);
  return grids::for_planes(planes, [&](const Position& plane) {
    grids::Rays all;
    grids::Rays bright;
    for (const grids::PathPlan& plan : plans) {
      all.include(plan.light.at(plane).core().within(window));
      bright.include(plan.light.at(plane).bright.within(window));
    }
    RayBounds bounds = bounds_of(all, bright, scattered, is_known);
    if (only_path && !bright.is_empty())
      bounds.wavefront = grids::chief_wavefront(*only_path, plane).value_or(bounds.wavefront);
    bounds.is_bounded = is_bounded;
    bounds.is_smooth = std::ranges::all_of(plans, &grids::PathPlan::is_smooth);
    return bounds;
  });
}

PerPlane<RayBounds> planned_rays(const Light& light) {
  const engine::Lowering& lowering = light.lowering();
  if (is_sketch(light) || !light.envelope.given()) return RayBounds{};
  if (!light.deferred && lowering.sampler.grids != nullptr)
    return traced_bounds(light, {lowering.link});
  const Light waiting = engine::as_deferred(light);
  return traced_bounds(light, ends_of(*waiting.deferred));
}

/// Whether the light is a period of samples that have met nothing but thin elements since.
bool is_period(const Light& light) {
  const auto repeats = [](const PerPlane<Pair<Footprint>>& footprint) {
    return footprint.given() && footprint.values().front().x.repeats;
  };
  if (!light.deferred) return repeats(light.footprint);
  return std::ranges::all_of(ends_of(*light.deferred), [&](const engine::Link* link) {
    while (link->before && !link->sketch.transport) link = link->before.get();
    return !link->before && repeats(link->light.footprint);
  });
}

bool is_curved(const Light& light) {
  return std::ranges::any_of(light.carrier.values(), [](const Pair<Carrier>& carrier) {
    return carrier.x.curvature != 0 || carrier.y.curvature != 0;
  });
}

Pair<double> frequency_at(const Pair<Carrier>& carrier, double x, double y) {
  return {carrier.x.frequency_at(x), carrier.y.frequency_at(y)};
}

Grid bins_of(const Grid& grid) {
  return {grid.size, {1 / grid.width(Axis::x), 1 / grid.width(Axis::y)}};
}

/// The direction of each plane wave. Past the steepest ray the cosine levels off and the sines
/// fade, so that no symbol has a pole or a jump, and what the window's edge cuts disturbs only that
/// edge.
struct Directions {
  double wavelength = 0;
  double steepest = 0;
  /// The sine at the end of the samples' band.
  double last = 0;

  std::pair<Pair<double>, Complex> operator()(Pair<double> frequency) const {
    constexpr double nearly_grazing = 0.98;
    const double sine = wavelength * std::hypot(frequency.x, frequency.y);
    double taken = sine;
    double scale = wavelength;
    if (steepest < nearly_grazing && sine > steepest) {
      const double room = (1 - steepest) / 2;
      taken = steepest + room * std::tanh((sine - steepest) / room);
      const double beyond = last > steepest ? 1.4 * (sine - steepest) / (last - steepest) : 0;
      scale *= taken / sine * std::exp(-std::pow(beyond, 4) * 2);
    }
    return {{frequency.x * scale, frequency.y * scale}, std::sqrt(Complex(1 - taken * taken))};
  }
};

/// The frequency of the carrier in the middle of the window.
Pair<double> middle_frequency(const Light& light, const Plane& plane) {
  return frequency_at(plane(light.carrier), light.grid().center.x, light.grid().center.y);
}

/// What a curvature adds to a symbol of frequency: at each point, the gain of its value and of its
/// slope between the middle ray and the ray there. That is exact to second order in the envelope's
/// band.
Signal gain_from_curvature(const Light& light, const Signal& field,
                           const PerPlane<Pattern>& symbols) {
  const Grid& grid = light.grid();
  const auto gain_of = [&](std::optional<Axis> slope) {
    return light.sample([&](const Plane& plane) {
      Pair<double> step;
      if (slope) step[*slope] = 1e-4 / plane.wavelength();
      const auto value = [symbol = plane(symbols), step,
                          is_slope = slope.has_value()](Pair<double> at) {
        const Complex ahead = symbol(at.x + step.x, at.y + step.y);
        return is_slope ? (ahead - symbol(at.x - step.x, at.y - step.y)) / (2 * (step.x + step.y))
                        : ahead;
      };
      return
          [value, carrier = plane(light.carrier), middle = value(middle_frequency(light, plane))](
              double x, double y) { return value(frequency_at(carrier, x, y)) - middle; };
    });
  };
  Signal gain = field * gain_of({});
  for (const Axis axis : transverse_axes) {
    const Signal frequency = sample(
        bins_of(grid), Pattern([axis](double fx, double fy) { return axis == Axis::x ? fx : fy; }));
    gain = gain + fourier_filter(field, frequency, grid.size) * gain_of(axis);
  }
  return gain;
}

}  // namespace

bool is_paraxial(const Light& light) { return light.lowering().is_paraxial; }

double accuracy_of(const Light& light) { return light.lowering().sampler.accuracy; }

bool is_unbounded(const Light& light) {
  return light.deferred && std::ranges::all_of(ends_of(*light.deferred), [](const auto* last) {
           return engine::term_of(*last).is_unbounded == Pair<bool>(true);
         });
}

PerPlane<RayBounds> ray_bounds(const Light& light) {
  // What a step computes from the rays must follow every number that bends them.
  engine::Lowering& lowering = light.lowering();
  lowering.differenced.insert(lowering.wavefront_inputs.begin(), lowering.wavefront_inputs.end());
  return planned_rays(light);
}

Value sideways_index(const Light& light) {
  if (is_paraxial(light)) return 0.0;
  const PerPlane<RayBounds> rays = ray_bounds(light);
  const Value sideways = light.per_plane([&](const Plane& plane) {
    return plane.vacuum_wavelength() * std::hypot(plane(rays).chief.x, plane(rays).chief.y);
  });
  // The square of anything less is lost in rounding.
  return std::ranges::max(sideways.values()) < 1e-8 ? Value(0.0) : sideways;
}

Obliquity::Obliquity(const Light& light)
    : accuracy_(accuracy_of(light)), repeats_(is_period(light)) {
  if (is_paraxial(light)) return;
  const PerPlane<RayBounds> rays = planned_rays(light);
  light.per_plane([&](const Plane& plane) {
    const auto& [x, y] = plane(rays).frequencies;
    steepest_ = std::max(steepest_, plane.wavelength() * std::hypot(x.farthest(), y.farthest()));
    spread_ = std::max({spread_, x.width() / 2, y.width() / 2});
    // A wide envelope on a curved wavefront is right only as plane waves, if those are not too
    // many.
    const RayBounds& own = plane(rays);
    stray_ = std::max(stray_, plane.wavelength() * std::max(own.band.x, own.band.y) / 2);
    const double cycles = std::max(x.width() * own.lit.x.width(), y.width() * own.lit.y.width());
    needs_plane_waves_ =
        needs_plane_waves_ ||
        (plane.wavelength() * std::max(own.band.x, own.band.y) > 0.15 && cycles < 500);
    return 0;
  });
  if (steepest_ == 0 || spread_ * std::ranges::max(light.spectrum().wavelengths) > 1e-9) return;
  repeats_ = repeats_ || is_unbounded(light);
  tilts_ = light.per_plane([&](const Plane& plane) {
    return Pair<Carrier>{{plane(rays).chief.x}, {plane(rays).chief.y}};
  });
}

bool Obliquity::changes_power() const {
  return 1 - steepest_ * steepest_ < std::pow(1 - accuracy_, 2);
}

bool Obliquity::changes_intensity() const {
  return steepest_ * steepest_ > accuracy_ / (1 + accuracy_);
}

Demand Obliquity::resolving(Demand demand) const {
  if (!changes_intensity()) return demand;
  demand.needs_phase = true;
  if (needs_plane_waves_ && demand.detail == Demand::Detail::power)
    demand.detail = Demand::Detail::intensity;
  return demand;
}

/// The light with its curvature in the samples, if they resolve it.
Light Obliquity::prepared(const Light& light) const {
  // A plane wave's tilt does not repeat with the window, so it must not be in the samples.
  if (tilts_.given()) return counted_from(light, tilts_);
  const Grid& grid = light.grid();
  if (!is_curved(light) || spread_ > std::min(grid.nyquist(Axis::x), grid.nyquist(Axis::y)))
    return light;
  const auto tilts = [&](double sign) {
    return light.per_plane([&](const Plane& plane) {
      const Pair<double> tilt = middle_frequency(light, plane);
      return Pair<Carrier>{{sign * tilt.x}, {sign * tilt.y}};
    });
  };
  Light result = light.with_phase(tilts(-1)).flattened();
  result.carrier = tilts(1);
  return result;
}

/// Multiplies each plane wave by the symbol.
Signal Obliquity::applied(const Light& light, const Signal& field, const Symbol& symbol) const {
  const Grid& grid = light.grid();
  const auto symbols = light.per_plane([&](const Plane& plane) {
    const Pair<double> middle = middle_frequency(light, plane);
    const double last =
        std::hypot(middle.x, middle.y) + std::min(grid.nyquist(Axis::x), grid.nyquist(Axis::y));
    return Pattern(
        [symbol, directions = Directions{plane.wavelength(), steepest_, plane.wavelength() * last}](
            double fx, double fy) {
          const auto [sines, cosine] = directions({fx, fy});
          return symbol(sines, cosine);
        });
  });
  const Signal transfer = sample(bins_of(grid), light.per_plane([&](const Plane& plane) {
    return Pattern([own = plane(symbols), middle = middle_frequency(light, plane)](
                       double fx, double fy) { return own(middle.x + fx, middle.y + fy); });
  }));
  Signal waves = fourier_filter(field, transfer, grid.size);
  return is_curved(light) ? waves + gain_from_curvature(light, field, symbols) : waves;
}

Light Obliquity::with_axial_field(const Light& given) const {
  Light light = prepared(given);
  const Grid& grid = light.grid();
  // A bin stands for a range of directions, unless the light is made of single plane waves. Its
  // cosine is then at least the one whose inverse is about the mean of 1/cos θ over a bin at 90°.
  const double bin = std::ranges::min(light.spectrum().wavelengths) /
                     std::max(grid.width(Axis::x), grid.width(Axis::y));
  const double least = repeats_ ? 1e-3 : std::min(std::sqrt(bin) / 2, 0.1);
  const auto part = [&](Axis axis, const Signal& field) {
    return applied(light, field, [=](Pair<double> sines, Complex cosine) {
      return -sines[axis] /
             (std::abs(cosine) < least ? std::polar(least, std::arg(cosine)) : cosine);
    });
  };
  const Signal ex = component(light.envelope, 0);
  const Signal ey = component(light.envelope, 1);
  light.envelope = stack({ex, ey, part(Axis::x, ex) + part(Axis::y, ey)});
  return light;
}

Signal Obliquity::flux(const Light& given) const {
  if (!changes_power()) return intensity(given.envelope);
  const Light light = given.components() == 2 ? with_axial_field(given) : prepared(given);
  const bool is_scalar = light.components() == 1;
  const Signal field =
      is_scalar ? light.envelope : mix(components({1, 0, 0, 0, 1, 0}), light.envelope);
  // The magnetic field is s × E for each plane wave. This is its part across z, turned by 90°.
  Signal magnetic = applied(light, field, [](Pair<double>, Complex cosine) { return cosine; });
  if (!is_scalar) {
    const Signal ez = component(light.envelope, 2);
    const auto part = [&](Axis axis) {
      return applied(light, ez, [axis](Pair<double> sines, Complex) { return sines[axis]; });
    };
    magnetic = magnetic - stack({part(Axis::x), part(Axis::y)});
  }
  return sum(real(conj(field) * magnetic), {Axis::polarization});
}

Signal Obliquity::along_rays(const Light& light) const {
  if (stray_ * (steepest_ + stray_) > accuracy_ * (1 - steepest_ * steepest_)) return {};
  const PerPlane<RayBounds> rays = planned_rays(light);
  const auto sine = [&](Axis axis) {
    return light.sample(axis, [&](const Plane& plane, Axis) {
      return [wavefront = plane(rays).wavefront[axis], wavelength = plane.wavelength()](double x) {
        return wavelength * wavefront.frequency_at(x);
      };
    });
  };
  const Signal cosine = sqrt(1.0 - intensity(sine(Axis::x)) - intensity(sine(Axis::y)));
  Signal field = light.envelope;
  if (light.components() == 2) {
    const Signal ex = component(field, 0);
    const Signal ey = component(field, 1);
    field = stack({ex, ey, (ex * sine(Axis::x) + ey * sine(Axis::y)) / cosine});
  }
  return field * sqrt(cosine);
}

Light with_transverse_ez(const Light& light) {
  const auto without_ez = [](Light given) {
    given.envelope = mix(components({1, 0, 0, 1, 0, 0}), given.envelope);
    return given;
  };
  if (is_paraxial(light)) return without_ez(light);
  const auto on_grid = [](const Light& given, const Grid& grid, const Value&) {
    const Light result = Obliquity(given).with_axial_field(given);
    return grid == given.grid() ? result : engine::interpolated(result, grid);
  };
  const engine::Sampler& sampler = light.lowering().sampler;
  if (sampler.sketch != nullptr)
    return without_ez(sampler.sketch->transport ? light
                                                : transported(light, {Transport{}}, on_grid));
  const bool has_crossed = sampler.grids != nullptr && sampler.here == &sampler.grids->next;
  return has_crossed ? on_grid(light, light.grid(), 0.0)
                     : transported(light, {Transport{}}, on_grid);
}

}  // namespace undula::optics
