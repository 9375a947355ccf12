// The light of points and dipoles, in free space and through an objective.
#include <fmt/core.h>

#include "optics/elements/sources/launch.hpp"
#include "optics/elements/sources/modes.hpp"
#include "undula/error.hpp"
#include "undula/optics/sources.hpp"
#include "undula/optics/toolkit/openings.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace {

using optics::Beam;
using optics::center_parameter;
using std::numbers::pi;

using Vector = std::array<double, 3>;

double dot(const Vector& first, const Vector& second) {
  return first[0] * second[0] + first[1] * second[1] + first[2] * second[2];
}

Vector moment_of(double polar_angle, double angle) {
  return {std::sin(polar_angle) * std::cos(angle), std::sin(polar_angle) * std::sin(angle),
          std::cos(polar_angle)};
}

Parameter polar_angle_parameter(Value& polar_angle) {
  return {"polar_angle", &polar_angle, "The angle between the dipole and +z.", Unit::angle};
}

Parameter azimuth_parameter(Value& angle) {
  return {"angle", &angle, "The dipole's direction about z, from +x towards +y.", Unit::angle};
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

/// An aplanatic objective with a point near its focus, at one wavelength.
struct Objective {
  double focal_length = 0;
  double na = 0;
  double index = 0;
  Pair<double> pitch;

  double pupil_radius() const { return focal_length * na; }

  /// The direction in which the light of a pupil's pixel left the focus. Pixels whose centres lie
  /// outside take that of the rim.
  Vector ray(double x, double y) const {
    const double scale = na / index / std::max(std::hypot(x, y), pupil_radius());
    return {x * scale, y * scale, std::sqrt(1 - (x * x + y * y) * scale * scale)};
  }
  double amplitude(double x, double y) const { return 1 / std::sqrt(ray(x, y)[2]); }
};

template <class Source>
PerPlane<Objective> objectives_of(const Light& light, const Source& source) {
  return light.per_plane([&](const Plane& plane) {
    const Complex index =
        source.index.given() ? source.index.index(plane.vacuum_wavelength()) : plane.index();
    if (index.imag() != 0) throw InputError("index is complex, and must be real");
    if (plane(source.na) >= index.real()) {
      throw InputError(fmt::format("na is {}, and must be below the index around the point, {:g}",
                                   plane(source.na), index.real()));
    }
    return Objective{plane(source.focal_length), plane(source.na), index.real(),
                     light.grid().pitch};
  });
}

/// The phase exp(ik·ray·(−center, defocus)) in the pupil, without an amplitude.
Beam pupil_phase(const Light& light, const PerPlane<Objective>& objectives,
                 const Pair<Value>& center, const Value& defocus) {
  Beam beam;
  beam.carrier = light.per_plane([&](const Plane& plane) {
    const Objective& objective = plane(objectives);
    const double per_frequency = plane.vacuum_wavelength() * objective.focal_length;
    const double curvature =
        -plane(defocus) / (per_frequency * objective.index * objective.focal_length);
    return Pair<Carrier>{{-plane(center.x) / per_frequency, curvature},
                         {-plane(center.y) / per_frequency, curvature}};
  });
  const auto waves_of_defocus = [&](const Plane& plane) {
    return plane(defocus) * plane(objectives).index / plane.vacuum_wavelength();
  };
  beam.cycles = light.per_plane([&](const Plane& plane) {
    return RealPattern(
        [objective = plane(objectives), waves = waves_of_defocus(plane)](double x, double y) {
          const double cosine = objective.ray(x, y)[2];
          return waves * (cosine + (1 - cosine * cosine) / 2);
        });
  });
  beam.footprint = light.per_plane([&](const Plane& plane) {
    const Objective& objective = plane(objectives);
    const Vector rim = objective.ray(objective.pupil_radius(), 0);
    const double steepest = std::abs(waves_of_defocus(plane)) * (rim[0] / rim[2] - rim[0]) /
                            (objective.index * objective.focal_length);
    const auto along = [&](Axis axis) {
      return Footprint{0, {objective.pupil_radius() + objective.pitch[axis]}, {steepest}, true};
    };
    return Pair<Footprint>{along(Axis::x), along(Axis::y)};
  });
  return beam;
}

/// The light within the pupils' rims. A batch of partly polarized light has two members for each.
Light within_pupils(const Light& light, PerPlane<Objective> objectives, bool has_two_members) {
  if (has_two_members) objectives = optics::repeated(objectives, 2);
  const auto discs = light.per_plane([&](const Plane& plane) {
    return optics::ring({light.grid(), {}}, plane(objectives).pupil_radius());
  });
  // The amplitude rises towards the rim, and has a kink there.
  optics::declare(light, [&](const Plane& plane) {
    const double band = 24 / plane(objectives).pupil_radius();
    return optics::ThinAction{
        .deflection = [band](const optics::Rectangle&) { return Pair<double>(band); }};
  });
  return optics::through(light, discs, false);
}

template <class Source>
std::vector<Parameter> objective_parameters(Source& source, std::initializer_list<Parameter> rest) {
  std::vector<Parameter> parameters{
      {"focal_length", &source.focal_length,
       "The catalogue value, so that the pupil's radius is focal_length·na.", Unit::length,
       allow::positive},
      {"na", &source.na, "The numerical aperture.", Unit::none, allow::positive},
      {"index", &source.index, "The medium around the point.", Unit::none, allow::any,
       "the scene's medium"},
      {"center", &source.center, "The point's position across the axis.", Unit::length},
      {"defocus", &source.defocus, "How much further than the focus it is from the objective.",
       Unit::length}};
  parameters.insert(parameters.end(), rest);
  return parameters;
}

}  // namespace

Description PointSource::describe() {
  return optics::launch_table(
      *this, "point_source",
      "A point in the plane itself, which shines evenly into a cone: 2·J₁(v)/v, with v = "
      "2π·na·r/λ₀.",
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
  optics::declare_skirt(light, degree_of_polarization.given() ? optics::repeated(spot, 2) : spot,
                        1 / (pi * pi * std::ranges::min(band.values())));
  optics::warn_if_coarse(light, beam.footprint);
  return optics::launched(light, beam, optics::launch_of(*this));
}

Description SphericalWave::describe() {
  return {"spherical_wave",
          "The wave (distance/R)·exp(ikR) of a point. R is the path from it, with the sign of the "
          "distance.",
          {{"distance", &distance,
            "How far before the plane the point is. If negative, the wave converges on it.",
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
  return optics::launched(light, beam, {0.0, polarization, degree_of_polarization, transverse});
}

Description Dipole::describe() {
  return {"dipole",
          "The three components of an electric dipole's field, near field included. Far away and "
          "across the dipole it is (distance/R)·exp(ikR).",
          {{"distance", &distance, "How far before the plane the dipole is.", Unit::length,
            allow::positive},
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
  return optics::launched(light, beam, {});
}

Description ObjectivePoint::describe() {
  return {"objective_point",
          "The pupil of an aplanatic objective, lit by a point near its focus. The amplitude is "
          "1/√cos θ.",
          objective_parameters(*this, {optics::polarization_parameter(polarization),
                                       optics::degree_parameter(degree_of_polarization)}),
          true};
}

Light ObjectivePoint::lower(const Light& light) const {
  const PerPlane<Objective> objectives = objectives_of(light, *this);
  Beam beam = pupil_phase(light, objectives, center, defocus);
  beam.patterns = {light.per_plane([&](const Plane& plane) {
    return Pattern(
        [objective = plane(objectives)](double x, double y) { return objective.amplitude(x, y); });
  })};
  return within_pupils(optics::launched(light, beam, {0.0, polarization, degree_of_polarization}),
                       objectives, degree_of_polarization.given());
}

Description ObjectiveDipole::describe() {
  return {
      "objective_dipole",
      "The two components in the pupil of an aplanatic objective, lit by a dipole near its "
      "focus.",
      objective_parameters(*this, {polar_angle_parameter(polar_angle), azimuth_parameter(angle)}),
      true};
}

Light ObjectiveDipole::lower(const Light& light) const {
  const PerPlane<Objective> objectives = objectives_of(light, *this);
  Beam beam = pupil_phase(light, objectives, center, defocus);
  for (std::size_t entry = 0; entry < 2; ++entry) {
    beam.patterns.push_back(light.per_plane([&](const Plane& plane) {
      return Pattern([entry, objective = plane(objectives),
                      moment = moment_of(plane(polar_angle), plane(angle))](double x, double y) {
        // The objective turns each ray, and its field with it, parallel to the axis.
        const Vector ray = objective.ray(x, y);
        const double turned = (dot(ray, moment) + moment[2]) / (1 + ray[2]);
        return objective.amplitude(x, y) * (moment.at(entry) - ray.at(entry) * turned);
      });
    }));
  }
  return within_pupils(optics::launched(light, beam, {}), objectives, false);
}

}  // namespace undula
