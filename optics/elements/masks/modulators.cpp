// Devices whose pixels or actuators lie on a grid of their own.
#include <fmt/core.h>

#include <algorithm>

#include "optics/elements/masks/dispersion.hpp"
#include "optics/elements/masks/local_sines.hpp"
#include "optics/elements/masks/panel.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/engine/placement.hpp"
#include "undula/error.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/toolkit/delays.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/smooth_phase.hpp"
#include "undula/optics/toolkit/spread.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {

using namespace optics;

namespace {

/// What one cell gives to a sample that lies at an offset from its centre.
struct Influence {
  double reach = 0;
  std::function<double(double offset)> weight;
};

/// A device's cells.
struct Cells {
  Shape shape;
  Pair<Value> pitch;
  Pair<Value> center;

  /// The bands from the cells to the light's grid, by `influence(plane, axis)`.
  template <class Function>
  PerPlane<Pair<BandedMatrix>> bands(const Light& light, const Function& influence) const {
    return light.per_plane([&](const Plane& plane) {
      const Grid own{{shape.x, shape.y}, plane(pitch), plane(center)};
      return Pair<BandedMatrix>{band(own, light.grid(), Axis::x, influence(plane, Axis::x)),
                                band(own, light.grid(), Axis::y, influence(plane, Axis::y))};
    });
  }

  static BandedMatrix band(const Grid& from, const Grid& to, Axis axis,
                           const Influence& influence) {
    const Index cells = from.size[axis];
    const double reach = influence.reach / from.pitch[axis];
    BandedMatrix band{axis, std::lround(std::min<double>(std::floor(2 * reach) + 2, cells))};
    for (Index sample = 0; sample < to.size[axis]; ++sample) {
      const double position = to.coordinate(axis, sample);
      const double nearest = (position - from.coordinate(axis, 0)) / from.pitch[axis];
      const Index first =
          std::lround(std::clamp<double>(std::floor(nearest - reach), 0, cells - band.width));
      band.first.push_back(first);
      for (Index cell = first; cell < first + band.width; ++cell) {
        band.weights.push_back(influence.weight(position - from.coordinate(axis, cell)));
      }
    }
    return band;
  }
};

Cells cells_of(const Light& light, const Map& map, std::string_view key, const Pair<Value>& pitch,
               const Pair<Value>& center) {
  const Shape shape = map.shape();
  if (shape.wavelength != 1 && shape.wavelength != light.spectrum().size()) {
    throw InputError(fmt::format("{} ({}) has {} entries along wavelength, but the light has {}",
                                 key, map.source().name(), shape.wavelength,
                                 light.spectrum().size()));
  }
  if (const auto own = placement_of(map); own && !is_record(map.source())) {
    const auto differs = [&](Axis axis) {
      return own->pitch[axis] > 0 &&
             std::abs(own->pitch[axis] / pitch[axis].values()[0] - 1) > 1e-3;
    };
    if (std::ranges::any_of(transverse_axes, differs)) {
      light.warn(fmt::format("{} ({}) has a pitch of its own, which the step's pitch replaces", key,
                             map.source().name()));
    }
  }
  return {shape, pitch, center};
}

/// The share of a pixel's side that lies on a strip of the given width.
Influence strip(double width, double pixel) {
  return {(width + pixel) / 2, [=](double offset) {
            const double from = std::max((offset - width / 2) / pixel, -0.5);
            return std::max(std::min((offset + width / 2) / pixel, 0.5) - from, 0.0);
          }};
}

/// The same as the light's grid is to show it.
Influence strip(const Light& light, Axis axis, double width) {
  const double pixel = light.grid().pitch[axis];
  if (edge_model(light) != EdgeModel::band_limited) return strip(width, pixel);
  const LowPass filter = edge_filter(light);
  return {width / 2 + static_cast<double>(filter.reach()) * pixel,
          [=](double offset) { return filter.strip(offset / pixel, width / pixel); }};
}

/// An actuator's Gaussian, which is `coupling` at its neighbours.
Influence bump(double pitch, double coupling) {
  constexpr double negligible = 1e-12;
  const double decay = std::log(coupling);
  return {pitch * std::sqrt(std::log(negligible) / decay),
          [=](double offset) { return std::exp(decay * offset * offset / (pitch * pitch)); }};
}

/// Its change from one side of a pixel to the other.
Influence across_pixel(const Influence& influence, double pixel) {
  return {influence.reach + pixel / 2, [weight = influence.weight, pixel](double offset) {
            return weight(offset + pixel / 2) - weight(offset - pixel / 2);
          }};
}

/// The nearest phase that a modulator can show. Gradients pass straight through it.
Signal shown(const Signal& asked, Index levels) {
  const Signal fixed = stop_gradient(asked);
  Signal turns = fixed / full_turn;
  turns = turns - floor(turns);
  if (const auto count = static_cast<double>(levels); count > 0) {
    const Signal level = floor(turns * count + 0.5);
    turns = level * (level < count) / count;
  }
  return turns * full_turn + (asked - fixed);
}

/// cos θ of the ray at each sample over that of the chief ray, whose n·sin θ is `sideways`. There
/// is none where the chief ray serves.
std::optional<Map> cosines_over_chief(const Light& light, const Value& sideways) {
  if (is_paraxial(light) || !is_continuous(light)) return std::nullopt;
  const PerPlane<RayBounds> rays = ray_bounds(light);
  if (std::ranges::none_of(rays.values(), is_curved)) return std::nullopt;
  return real(sampled_map(light.grid(), light.per_plane([&](const Plane& plane) {
    return Pattern(
        [own = plane(rays), wavelength = plane.wavelength(),
         chief = axial_index(1, plane(sideways) / plane.index()).real()](double x, double y) {
          const Point ray = local_sines(own, wavelength, {x, y});
          return chief > 0 ? axial_index(1, std::sqrt(dot(ray, ray))).real() / chief : 0;
        });
  })));
}

}  // namespace

ThinAction optics::panel_action(const Grid& panel, double fill_factor) {
  const Rectangle window = window_of(panel);
  return {.support = window,
          .edges = Edges{.center = {window.x.middle(), window.y.middle()},
                         .outer = std::hypot(window.x.width(), window.y.width()) / 2,
                         .bounds = window,
                         .grain = std::sqrt(std::max(fill_factor, 0.01)) *
                                  std::min(panel.pitch.x, panel.pitch.y) / 2,
                         .main_band = {panel.nyquist(Axis::x), panel.nyquist(Axis::y)}}};
}

Signal optics::band_limited_cells(const Light& light, const Signal& values, const Grid& panel) {
  const auto along = [&](Axis axis) {
    return Cells::band(panel, light.grid(), axis, strip(light, axis, panel.pitch[axis]));
  };
  return resample(resample(values, along(Axis::y)), along(Axis::x));
}

Description SpatialLightModulator::describe() {
  return {"spatial_light_modulator",
          "A phase modulator whose pixels are independent of the grid. The plane is opaque outside "
          "its panel.",
          {{"phase", MapSlot{&phase, MapSlot::Kind::real},
            "The phase of each of the modulator's pixels. It is wrapped to between 0 and 2π.",
            Unit::angle},
           {"pitch", &pitch, "The pitch of the modulator's pixels.", Unit::length, allow::positive},
           {"fill_factor", &fill_factor, "The fraction of a pixel's area that is active.",
            Unit::none, allow::fraction},
           {"gap_transmission",
            &gap_transmission,
            "The amplitude transmission of the gaps between the active areas.",
            Unit::none,
            {.lowest = -1, .highest = 1}},
           {"levels", &levels, "The number of phase levels in 2π. With 0, the phase is continuous.",
            Unit::none, allow::nonnegative},
           center_row(center),
           design_wavelength_row(design_wavelength)}};
}

Light SpatialLightModulator::lower(const Light& light) const {
  const Cells cells = cells_of(light, phase, "phase", pitch, center);
  const Pair<double> pixel = light.grid().pitch;
  const auto is_finer = [&](Axis axis) {
    return std::ranges::min(pitch[axis].values()) < pixel[axis] * (1 - 1e-9);
  };
  const auto own_grid = [&](const Plane& plane) {
    return Grid{{cells.shape.x, cells.shape.y}, plane(pitch), plane(center)};
  };
  declare(light,
          [&](const Plane& plane) { return panel_action(own_grid(plane), plane(fill_factor)); });
  if (may_alias(light) && std::ranges::any_of(transverse_axes, is_finer)) {
    light.warn(
        "the modulator's pixels are smaller than the grid's, which average them; use a finer grid");
  }
  const bool keeps_power = edge_model(light) == EdgeModel::power;
  const Map gap = each(gap_transmission, [&](double amplitude) {
    return keeps_power ? amplitude * amplitude : amplitude;
  });
  const Map over_gaps = derived({phase}, [&](const std::vector<Signal>& given) {
    const Map ratio = phase_ratio(light, design_wavelength);
    const Signal delay = exp(shown(given[0], levels) * ratio * Complex(0, 1));
    return (keeps_power ? intensity(delay) : delay) - gap;
  });
  const Map active = spread(over_gaps, cells.bands(light, [&](const Plane& plane, Axis axis) {
    return strip(light, axis, std::sqrt(plane(fill_factor)) * plane(pitch[axis]));
  }));
  const auto panel = [&](const Plane& plane, Axis axis) {
    const Grid own = own_grid(plane);
    const double middle = own.coordinate(axis, 0) + (own.width(axis) - own.pitch[axis]) / 2;
    return [middle, share = strip(light, axis, own.width(axis)).weight](double position) {
      return share(position - middle);
    };
  };
  const Signal passed =
      Signal(active) + light.sample(Axis::x, panel) * gap * light.sample(Axis::y, panel);
  return light.times(keeps_power ? sqrt(passed) : passed);
}

Description DeformableMirror::describe() {
  return {"deformable_mirror",
          "A mirror whose surface is a sum of Gaussian influence functions, one for each actuator. "
          "The path is unfolded. The mirror adds the optical path 2·h·cos θ, where h is the "
          "surface's displacement and θ is the angle of the ray there.",
          {{"displacement", MapSlot{&displacement, MapSlot::Kind::real},
            "The displacement of each actuator, positive away from the light.", Unit::length},
           {"pitch", &pitch, "The distance between neighbouring actuators.", Unit::length,
            allow::positive},
           {"coupling",
            &coupling,
            "The inter-actuator coupling: the fraction of an actuator's displacement that appears "
            "at its neighbour.",
            Unit::none,
            {.lowest = 0, .highest = 0.9, .zero_allowed = false}},
           center_row(center)}};
}

Light DeformableMirror::lower(const Light& light) const {
  const Cells cells = cells_of(light, displacement, "displacement", pitch, center);
  // Two samples to an actuator hold its Gaussian.
  declare_screen(
      light, std::min(std::ranges::min(pitch.x.values()), std::ranges::min(pitch.y.values())) / 2);
  const auto influence = [&](const Plane& plane, Axis axis) {
    return bump(plane(pitch[axis]), plane(coupling));
  };
  const auto slope = [&](Axis along) {
    return spread(displacement, cells.bands(light, [&](const Plane& plane, Axis axis) {
      return axis == along ? across_pixel(influence(plane, axis), light.grid().pitch[axis])
                           : influence(plane, axis);
    }));
  };
  // The path changes by twice the surface, and aliases past half a wavelength a pixel.
  const Map limit = light.per_plane([](const Plane& plane) { return plane.wavelength() / 4; });
  warn_where_aliased(light, max(abs(Signal(slope(Axis::x))), abs(Signal(slope(Axis::y)))) > limit);
  const Value sideways = sideways_index(light);
  const Value rate = light.per_plane([&](const Plane& plane) {
    return 2 * full_turn * axial_index(plane.index(), plane(sideways)).real() /
           plane.vacuum_wavelength();
  });
  // Neighbours that move alike add up to about twice the move of one.
  note_delay(light, around(0, 2 * values_of(light, displacement).farthest()), rate);
  const Map height = spread(displacement, cells.bands(light, influence));
  const std::optional<Map> cosines = cosines_over_chief(light, sideways);
  return light.times(phasor(cosines ? height * *cosines : height, rate));
}

}  // namespace undula
