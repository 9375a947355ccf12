// Gratings, zone plates and spiral plates. A pixel that holds a step takes the mean of its parts.
#include <algorithm>

#include "optics/elements/masks/dispersion.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/toolkit/coverage.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/smooth_phase.hpp"

namespace undula {

using namespace optics;

namespace {

/// A grating's grooves, as a level from 0 to 1.
struct Grooves {
  Pose place;
  GratingProfile profile;
  double period;
  double duty_cycle;

  /// The mean of `transmission(level)` over the pixel about (x, y).
  template <class Function>
  Complex mean(double x, double y, const Function& transmission) const {
    const double periods = place.local(x, y).x / period;
    if (profile == GratingProfile::sinusoidal) return transmission((1 + turn(periods).real()) / 2);
    const Patch pixel = place.pixel(x, y);
    const Run near = whole_numbers_between(pixel.lowest(Axis::x) / period - 0.5,
                                           pixel.highest(Axis::x) / period + 0.5);
    const double half = profile == GratingProfile::binary ? duty_cycle / 2 : 0.5;
    Complex total = 0;
    double covered = 0;
    for (Index tooth = near.first; tooth <= near.last; ++tooth) {
      const double share =
          pixel.between(Axis::x, (tooth - half) * period, (tooth + half) * period).area() /
          pixel.area();
      // A ramp is continued to the pixel's centre, so that ramps of a whole turn join exactly.
      total += share * transmission(profile == GratingProfile::binary ? 1 : periods - tooth + 0.5);
      covered += share;
    }
    return total + (1 - covered) * transmission(0);
  }
};

template <class Grating>
Grooves grooves_of(const Grating& grating, const Light& light, const Plane& plane) {
  return {{light.grid(), plane(grating.center), plane(grating.angle)},
          grating.profile,
          plane(grating.period),
          plane(grating.duty_cycle)};
}

template <class Grating>
std::vector<Parameter> grating_rows(Grating& grating, const Parameter& depth) {
  return {{"period", &grating.period, "Along x.", Unit::length, allow::positive},
          {"profile", Choice(&grating.profile, {"binary", "sinusoidal", "blazed"}),
           "A crest lies on the centre, or the middle of a ramp that rises towards +x."},
          depth,
          {"duty_cycle", &grating.duty_cycle, "The share of a binary period that is high.",
           Unit::none, allow::fraction},
          center_row(grating.center),
          angle_row(grating.angle)};
}

/// The rings at which the path to a focus has grown by each further half wave.
struct FresnelZones {
  Pose place;
  double focal_length;
  double wavelength;

  double cycles_at(double radius) const {
    return radius * radius / (std::hypot(radius, focal_length) + focal_length) / wavelength;
  }
  double radius_of(Index edge) const {
    const double path = edge * wavelength / 2;
    return std::sqrt(path * (2 * focal_length + path));
  }

  /// The share of a pixel in the central zone, the third, the fifth, and so on.
  double odd_share(double x, double y) const {
    constexpr Index most_edges = 32;
    const Point at = place.local(x, y);
    const double radius = std::hypot(at.x, at.y);
    const double reach = std::hypot(place.pitch().x, place.pitch().y) / 2;
    const double inner = std::floor(2 * cycles_at(std::max(radius - reach, 0.0)));
    const Run edges = whole_numbers_between(inner + 1, 2 * cycles_at(radius + reach));
    if (edges.last - edges.first > most_edges) return 0.5;
    const double outermost = std::max(inner, static_cast<double>(edges.last));
    double share = std::fmod(outermost, 2) == 0 ? 1 : 0;
    for (Index edge = edges.first; edge <= edges.last; ++edge) {
      share += (edge % 2 == 1 ? 1 : -1) * disc_coverage(radius_of(edge), at, place.pitch());
    }
    return share;
  }
};

struct Spiral {
  Pose place;
  double charge;

  Complex at_point(double x, double y) const {
    const Point at = place.local(x, y);
    const double turns = std::atan2(at.y, at.x) / full_turn;
    return turn(charge * (turns < 0 ? turns + 1 : turns));
  }

  /// The phase has no value on the axis, so the pixel there takes its mean.
  Complex at_core(double x, double y) const {
    constexpr int parts = 32;
    Complex total = 0;
    for (int row = 0; row < parts; ++row) {
      for (int column = 0; column < parts; ++column) {
        total += at_point(x + ((column + 0.5) / parts - 0.5) * place.pitch().x,
                          y + ((row + 0.5) / parts - 0.5) * place.pitch().y);
      }
    }
    return total / double{parts * parts};
  }

  Complex operator()(double x, double y) const {
    const Point offset = minus({x, y}, place.center());
    if (std::max(std::abs(offset.x) / place.pitch().x, std::abs(offset.y) / place.pitch().y) <
        0.499) {
      return at_core(x, y);
    }
    const Point at = place.local(x, y);
    if (at.x <= 0) return at_point(x, y);
    const Patch pixel = place.pixel(x, y);
    const double before_step = pixel.between(Axis::y, -endless, 0).area() / pixel.area();
    return turn(charge * std::atan2(at.y, at.x) / full_turn) *
           (1 - before_step + before_step * turn(charge));
  }
};

}  // namespace

Description SpiralPlate::describe() {
  return {"spiral_plate",
          "Multiplies by exp(i·charge·θ), with θ from 0 to 2π. Its step lies along +x.",
          {{"charge", &charge, "The turns of phase around the axis. It need not be whole."},
           center_row(center),
           angle_row(angle),
           design_wavelength_row(design_wavelength),
           relief_index_row(index)}};
}

Light SpiralPlate::lower(const Light& light) const {
  const Value ratio = phase_ratio(light, design_wavelength, index);
  return light.times(light.sample([&](const Plane& plane) {
    return Spiral{{light.grid(), plane(center), plane(angle)}, plane(charge) * plane(ratio)};
  }));
}

Description ZonePlate::describe() {
  return {"zone_plate",
          "A Fresnel zone plate with a clear centre. Put an aperture before it to give it a rim.",
          {{"focal_length", &focal_length, "Of the first order.", Unit::length, allow::positive},
           {"zones", Choice(&zones, {"amplitude", "phase"}),
            "Every second zone is opaque, or delays by half a wave."},
           center_row(center),
           design_wavelength_row(design_wavelength),
           relief_index_row(index)}};
}

Light ZonePlate::lower(const Light& light) const {
  const Value ratio = phase_ratio(light, design_wavelength, index);
  const auto rings = light.per_plane([&](const Plane& plane) {
    return FresnelZones{{light.grid(), plane(center)},
                        plane(focal_length),
                        design_wavelength_in_medium(light, plane, design_wavelength)};
  });
  warn_if_aliased(light, light.per_plane([&](const Plane& plane) {
    return RealPattern([plate = plane(rings)](double x, double y) {
      const Point at = plate.place.local(x, y);
      return plate.cycles_at(std::hypot(at.x, at.y));
    });
  }));
  return light.times(light.sample([&](const Plane& plane) {
    const Complex even = zones == Zones::phase ? turn(plane(ratio) / 2) : 0;
    return [plate = plane(rings), even](double x, double y) {
      return even + (1.0 - even) * plate.odd_share(x, y);
    };
  }));
}

Description AmplitudeGrating::describe() {
  return {"amplitude_grating", "A grating of lines along y that absorb.",
          grating_rows(*this, {"depth", &depth, "The amplitude runs from 1 − depth to 1.",
                               Unit::none, allow::fraction})};
}

Light AmplitudeGrating::lower(const Light& light) const {
  require_resolved(light, "period", period, angle);
  return light.times(sample_real(light.grid(), light.per_plane([&](const Plane& plane) {
    return RealPattern(
        [grooves = grooves_of(*this, light, plane), dip = plane(depth)](double x, double y) {
          const auto amplitude = [&](double level) { return 1 - dip * (1 - level); };
          return std::clamp(grooves.mean(x, y, amplitude).real(), 1 - dip, 1.0);
        });
  })));
}

Description PhaseGrating::describe() {
  std::vector<Parameter> rows =
      grating_rows(*this, {"depth", &depth, "The phase runs from 0 to this.", Unit::angle,
                           allow::any, "180°, or 360° if blazed"});
  rows.push_back(design_wavelength_row(design_wavelength));
  rows.push_back(relief_index_row(index));
  return {"phase_grating", "A grating of lines along y that delay.", rows};
}

Light PhaseGrating::lower(const Light& light) const {
  require_resolved(light, "period", period, angle);
  const Value ratio = phase_ratio(light, design_wavelength, index);
  const double usual = profile == GratingProfile::blazed ? 1 : 0.5;
  const Value turns = light.per_plane([&](const Plane& plane) {
    return plane(ratio) * (depth.given() ? plane(depth) / full_turn : usual);
  });
  if (profile != GratingProfile::binary) {
    // The steepest part of the profile, continued as a plane.
    const double slope = profile == GratingProfile::blazed ? 1 : std::numbers::pi;
    warn_if_aliased(light, light.per_plane([&](const Plane& plane) {
      return RealPattern(
          [way = direction(plane(angle)), frequency = slope * plane(turns) / plane(period)](
              double x, double y) { return frequency * dot(way, {x, y}); });
    }));
  }
  return light.times(light.sample([&](const Plane& plane) {
    return [grooves = grooves_of(*this, light, plane), cycles = plane(turns)](double x, double y) {
      return grooves.mean(x, y, [&](double level) { return turn(cycles * level); });
    };
  }));
}

}  // namespace undula
