// The light of points and dipoles in free space.
#include <fmt/core.h>

#include "optics/elements/sources/launch.hpp"
#include "optics/elements/sources/modes.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/error.hpp"
#include "undula/optics/sources.hpp"
#include "undula/optics/toolkit/moving_focus.hpp"
#include "undula/optics/toolkit/nominal_focus.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace {

using optics::azimuth_parameter;
using optics::Beam;
using optics::center_parameter;
using optics::moment_of;
using optics::polar_angle_parameter;
using std::numbers::pi;

using Vector = std::array<double, 3>;

double dot(const Vector& first, const Vector& second) {
  return first[0] * second[0] + first[1] * second[1] + first[2] * second[2];
}

/// A point at `distance` before the plane. If that is negative, the wave converges on the point.
struct Sphere {
  Pair<double> center;
  double distance = 0;

  /// Has the sign of `distance`.
  double path(double x, double y) const {
    return std::copysign(std::hypot(x - center.x, y - center.y, distance), distance);
  }
  /// `path` less `distance`, with all its digits however far away the point is.
  double sag(double x, double y) const {
    const Pair<double> offset{x - center.x, y - center.y};
    return (offset.x * offset.x + offset.y * offset.y) / (path(x, y) + distance);
  }
  Vector ray(double x, double y) const {
    const double length = path(x, y);
    return {(x - center.x) / length, (y - center.y) / length, distance / length};
  }
};

/// The steepest slope along an axis of the sphere's phase less a carrier, in cycles a metre.
double band_beyond(const Carrier& carrier, const Sphere& sphere, double wavelength,
                   const Grid& grid, Axis axis) {
  constexpr Index intervals = 8;
  const auto at = [&](Axis along, Index number) {
    return grid.coordinate(along, (grid.size[along] - 1) * number / intervals);
  };
  double most = 0;
  for (Index row = 0; row <= intervals; ++row) {
    for (Index column = 0; column <= intervals; ++column) {
      const Pair<double> place{at(Axis::x, column), at(Axis::y, row)};
      const double sine = (place[axis] - sphere.center[axis]) / sphere.path(place.x, place.y);
      most = std::max(most, std::abs(sine / wavelength - carrier.frequency_at(place[axis])));
    }
  }
  return most;
}

/// The parabola that touches the sphere in the middle of the window, unless the window is so wide
/// that it would leave more in the samples than it takes out.
Carrier carrier_for(const Sphere& sphere, double wavelength, const Grid& grid, Axis axis,
                    bool prefers_none) {
  const double path = sphere.path(grid.center.x, grid.center.y);
  const double sine = (grid.center[axis] - sphere.center[axis]) / path;
  const double curvature = (1 - sine * sine) / (wavelength * path);
  const Carrier parabola{sine / wavelength - curvature * grid.center[axis], curvature};
  const auto left_by = [&](const Carrier& carrier) {
    return band_beyond(carrier, sphere, wavelength, grid, axis);
  };
  const double whole = left_by({});
  const bool is_resolved = prefers_none && whole <= 0.5 * grid.nyquist(axis);
  return !is_resolved && left_by(parabola) < whole ? parabola : Carrier{};
}

PerPlane<Sphere> spheres_of(const Light& light, const Pair<Value>& center, const Value& distance) {
  return light.per_plane(
      [&](const Plane& plane) { return Sphere{plane(center), plane(distance)}; });
}

/// The phase exp(ik·path), without an amplitude.
Beam spherical_phase(const Light& light, const PerPlane<Sphere>& spheres) {
  // The carrier is the same on every working grid.
  const bool is_on_one_grid = !optics::is_continuous(light);
  const Grid grid =
      optics::stated_grid(light).value_or(Grid{2, light.spectrum().wavelengths.front()});
  Beam beam;
  beam.carrier = light.per_plane([&](const Plane& plane) {
    return Pair<Carrier>{
        carrier_for(plane(spheres), plane.wavelength(), grid, Axis::x, is_on_one_grid),
        carrier_for(plane(spheres), plane.wavelength(), grid, Axis::y, is_on_one_grid)};
  });
  beam.cycles = light.per_plane([&](const Plane& plane) {
    const double to_plane = std::remainder(plane(spheres).distance, plane.wavelength());
    return RealPattern([to_plane, sphere = plane(spheres), carrier = plane(beam.carrier),
                        wavelength = plane.wavelength()](double x, double y) {
      return (to_plane + sphere.sag(x, y)) / wavelength - carrier.x.cycles(x) - carrier.y.cycles(y);
    });
  });
  beam.footprint = light.per_plane([&](const Plane& plane) {
    const auto along = [&](Axis axis) {
      const Sphere& sphere = plane(spheres);
      const double of_phase = optics::is_sketch(light)
                                  ? 0
                                  : band_beyond(plane(beam.carrier)[axis], sphere,
                                                plane.wavelength(), light.grid(), axis);
      // The spectrum of 1/path falls as exp(−2π·frequency·distance).
      return Footprint{.band = {of_phase + 2 / std::abs(sphere.distance)}, .has_edges = true};
    };
    return Pair<Footprint>{along(Axis::x), along(Axis::y)};
  });
  return beam;
}

/// The wave with its point as an input of the plan, if that is varied. A batch of points may have
/// become one of members, and a transverse field would turn with them.
Light with_moving_point(const SphericalWave& wave, const Light& light) {
  const Shape points =
      broadcast(wave.distance.shape(), broadcast(wave.center.x.shape(), wave.center.y.shape()));
  if (wave.transverse || (points.batch > 1 && points.batch != light.shape().batch)) return light;
  const Value wavelength = light.per_plane([](const Plane& plane) { return plane.wavelength(); });
  const auto change = change_of(light, optics::Focus{&wave.distance, &wave.center, wavelength});
  if (!change) return light;
  const Map planned(wave.distance);
  const Signal amplitude =
      (change->planned_sag * (1 / planned) + 1.0) /
      ((change->planned_sag + change->sag) * (1 / (planned + change->distance)) + 1.0);
  Light moved = optics::with_input_phase(light, change->sag * (1 / Map(wavelength)));
  const Value wavenumber = light.per_plane([](const Plane& plane) { return plane.wavenumber(); });
  moved.envelope = moved.envelope * amplitude * phasor(change->distance, wavenumber);
  return moved;
}

}  // namespace

Description PointSource::describe() {
  return optics::launch_table(
      *this, "point_source",
      "A point source in the current plane that radiates uniformly into a cone. Its field is the "
      "Airy pattern 2·J₁(v)/v, with v = 2π·na·r/λ₀.",
      {{"na", &na, "The numerical aperture of the cone.", Unit::none, allow::positive},
       center_parameter(center)});
}

Light PointSource::lower(const Light& light) const {
  const Value band = light.per_plane([&](const Plane& plane) {
    if (plane(na) > plane.index()) {
      throw InputError(fmt::format("na is {}, and must be at most the medium's index, {:g}",
                                   plane(na), plane.index()));
    }
    return plane(na) / plane.vacuum_wavelength();
  });
  Beam beam;
  beam.patterns = {light.per_plane([&](const Plane& plane) {
    return Pattern([middle = plane(center), frequency = plane(band)](double x, double y) {
      const double v = 2 * pi * frequency * std::hypot(x - middle.x, y - middle.y);
      return v == 0 ? 1 : 2 * optics::bessel_j(1, v) / v;
    });
  })};
  beam.footprint = light.per_plane([&](const Plane& plane) {
    return Pair<Footprint>(Footprint{.band = {plane(band)}, .has_edges = true});
  });
  const auto spot = light.per_plane([&](const Plane& plane) {
    const auto along = [&](Axis axis) {
      return Footprint{plane(center[axis]), {1 / plane(band), 1 / plane(band)}, {plane(band)}};
    };
    return Pair<Footprint>{along(Axis::x), along(Axis::y)};
  });
  optics::warn_if_coarse(light, beam.footprint);
  Light launched = optics::launched(light, beam, optics::launch_of(*this));
  optics::declare_skirt(light, optics::for_members(launched, spot),
                        1 / (pi * pi * std::ranges::min(band.values())));
  return optics::with_focus_at(launched, 0.0);
}

Description SphericalWave::describe() {
  return {"spherical_wave",
          "The spherical wave (distance/R)·exp(ikR) of a point source. R is the distance from the "
          "point, with the sign of `distance`.",
          {{"distance", &distance,
            "The distance from the point to the current plane. If it is negative, the point lies "
            "ahead and the wave converges on it.",
            Unit::length, allow::nonzero},
           center_parameter(center),
           optics::polarization_parameter(polarization),
           optics::degree_parameter(degree_of_polarization),
           optics::transverse_parameter(transverse)},
          true};
}

Light SphericalWave::lower(const Light& light) const {
  const PerPlane<Sphere> spheres = spheres_of(light, center, distance);
  Beam beam = spherical_phase(light, spheres);
  beam.patterns = {light.per_plane([&](const Plane& plane) {
    return Pattern([sphere = plane(spheres)](double x, double y) { return sphere.ray(x, y)[2]; });
  })};
  beam.direction = light.per_plane([&](const Plane& plane) {
    return optics::Direction([sphere = plane(spheres)](double x, double y) {
      const Vector ray = sphere.ray(x, y);
      return Pair<double>{ray[0], ray[1]};
    });
  });
  const Light wave = with_moving_point(
      *this,
      optics::launched(light, beam, {0.0, polarization, degree_of_polarization, transverse}));
  return optics::with_focus_at(wave, optics::each(distance, std::negate{}));
}

Description Dipole::describe() {
  return {"dipole",
          "The three components of an electric dipole's field, including the near field. Far away "
          "and broadside to the dipole, the field is (distance/R)·exp(ikR).",
          {{"distance", &distance, "The distance from the dipole to the current plane.",
            Unit::length, allow::positive},
           center_parameter(center),
           polar_angle_parameter(polar_angle),
           azimuth_parameter(angle)},
          true};
}

Light Dipole::lower(const Light& light) const {
  const PerPlane<Sphere> spheres = spheres_of(light, center, distance);
  Beam beam = spherical_phase(light, spheres);
  for (std::size_t entry = 0; entry < 3; ++entry) {
    beam.patterns.push_back(light.per_plane([&](const Plane& plane) {
      return Pattern([entry, sphere = plane(spheres), wavenumber = plane.wavenumber(),
                      moment = moment_of(plane(polar_angle), plane(angle))](double x, double y) {
        const Vector ray = sphere.ray(x, y);
        const double along_ray = ray.at(entry) * dot(ray, moment);
        const double nearness = 1 / (wavenumber * sphere.path(x, y));
        const Complex near = (3 * along_ray - moment.at(entry)) * nearness * Complex(nearness, -1);
        return ray[2] * (moment.at(entry) - along_ray + near);
      });
    }));
  }
  return optics::with_focus_at(optics::launched(light, beam, {}),
                               optics::each(distance, std::negate{}));
}

}  // namespace undula
