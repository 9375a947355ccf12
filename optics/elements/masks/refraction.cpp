// Lenses, prisms and cones.
#include <fmt/core.h>

#include <algorithm>

#include "optics/elements/masks/dispersion.hpp"
#include "optics/elements/masks/lens_phase.hpp"
#include "optics/elements/masks/local_sines.hpp"
#include "undula/error.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/toolkit/openings.hpp"
#include "undula/optics/toolkit/redirection.hpp"
#include "undula/optics/toolkit/smooth_phase.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {

using namespace optics;

namespace {

constexpr Range wedge_angles{.lowest = -1.5, .highest = 1.5};
constexpr std::string_view totally_reflected =
    "the light is totally reflected at the second face; make the angle smaller";

Parameter focal_length_row(Value& focal_length) {
  return {"focal_length", &focal_length,
          "The focal length, which is positive for a converging lens.", Unit::length,
          allow::nonzero};
}

/// The wavelength in the medium that a lens of unchanged focal length would see, to have the phase
/// that this one has.
template <class Lens>
Value apparent_wavelength(const Light& light, const Lens& lens) {
  if (!lens.design_wavelength.given() && !lens.index.given()) {
    return light.per_plane([](const Plane& plane) { return plane.wavelength(); });
  }
  const Value ratio = phase_ratio(light, lens.design_wavelength, lens.index);
  return light.per_plane([&](const Plane& plane) {
    return design_wavelength_in_medium(light, plane, lens.design_wavelength) / plane(ratio);
  });
}

/// Snell's law at a face square to the axis, and then at one that rises by `apex` along `way`.
auto wedge_law(double relative_index, double apex, Point way) {
  return [=](Point sines) {
    const double inside = std::sqrt(relative_index * relative_index - dot(sines, sines));
    const double normal = inside * std::cos(apex) - dot(sines, way) * std::sin(apex);
    const double bend =
        (normal - std::sqrt(1 - relative_index * relative_index + normal * normal)) *
        std::sin(apex);
    return Point(sines.x + bend * way.x, sines.y + bend * way.y);
  };
}

/// The frequency that a wedge gives to light along the axis.
double wedge_frequency(const Light& light, const Plane& plane, const Material& index, double apex) {
  const double excess = index_step(index, plane) / plane.index();
  const double sine =
      is_paraxial(light) ? excess * std::tan(apex) : wedge_law(1 + excess, apex, {1, 0})({}).x;
  if (std::isnan(sine)) throw InputError(std::string(totally_reflected));
  return sine / plane.wavelength();
}

/// A cone whose tip lies on the light's plane, as does its flat face.
struct Cone {
  double relative_index = 1;
  double base_angle = 0;
  Point tip;
  double wavelength = 0;
  RayBounds rays;

  /// The optical path that it adds at a point. Each pass follows a ray back to the cone and on to
  /// the plane, and by Fermat's principle what that ray misses counts only in second order.
  double path_to(Point end) const {
    const auto moved = [](Point from, Point way, double length) {
      return Point(from.x + length * way.x, from.y + length * way.y);
    };
    const auto sines_at = [&](Point at) { return local_sines(rays, wavelength, at); };
    const double slope = std::tan(base_angle);
    Point hit = minus(end, tip);
    Point start = end;
    double path = 0;
    for (int pass = 0; pass < 5; ++pass) {
      const Point sines = sines_at(start);
      const double radius = std::sqrt(dot(hit, hit));
      const double z = -radius * slope;
      const Point leaving =
          wedge_law(relative_index, base_angle, {-hit.x / radius, -hit.y / radius})(sines);
      const double inside = std::sqrt(relative_index * relative_index - dot(sines, sines));
      const double outside = std::sqrt(1 - dot(leaving, leaving));
      const Point on_cone = moved(tip, hit, 1);
      start = moved(on_cone, sines, -z / inside);
      const Point mean = moved(moved({}, sines_at(start), 0.5), sines_at(end), 0.5);
      const Point last_leg = minus(end, on_cone);
      path = dot(mean, minus(start, end)) + z * relative_index * relative_index / inside -
             std::copysign(std::sqrt(dot(last_leg, last_leg) + z * z), z);
      hit = moved(minus(end, tip), leaving, z / outside);
    }
    return path;
  }
};

/// The way to a point from the nearest node of a lattice that has a row along x.
Point from_nearest_node(Point at, double pitch, Lattice lattice) {
  if (lattice == Lattice::square) return {std::remainder(at.x, pitch), std::remainder(at.y, pitch)};
  const double two_rows = pitch * std::numbers::sqrt3;
  const Point even(std::remainder(at.x, pitch), std::remainder(at.y, two_rows));
  const Point odd(std::remainder(at.x - pitch / 2, pitch),
                  std::remainder(at.y - two_rows / 2, two_rows));
  return dot(even, even) <= dot(odd, odd) ? even : odd;
}

/// The area of a pixel that lies in discs about the nodes of such a lattice.
double area_in_discs(const Patch& pixel, double radius, double pitch, Lattice lattice) {
  const double row_height = lattice == Lattice::square ? pitch : pitch * std::numbers::sqrt3 / 2;
  const Run rows = whole_numbers_between((pixel.lowest(Axis::y) - radius) / row_height,
                                         (pixel.highest(Axis::y) + radius) / row_height);
  double total = 0;
  for (Index row = rows.first; row <= rows.last; ++row) {
    const double shift = lattice == Lattice::square ? 0 : 0.5 * row;
    const Run columns = whole_numbers_between((pixel.lowest(Axis::x) - radius) / pitch - shift,
                                              (pixel.highest(Axis::x) + radius) / pitch - shift);
    for (Index column = columns.first; column <= columns.last; ++column) {
      total += pixel.area_in_ellipse(radius, {(column + shift) * pitch, row * row_height});
    }
  }
  return total;
}

}  // namespace

Description ThinLens::describe() {
  return {"thin_lens",
          "A thin lens. The grid need not resolve its phase.",
          {focal_length_row(focal_length), profile_row(profile), center_row(center),
           design_wavelength_row(design_wavelength), relief_index_row(index)}};
}

Light ThinLens::lower(const Light& light) const {
  return focused_by(light, {apparent_wavelength(light, *this), focal_length, center, profile},
                    focal_length, center);
}

Description CylindricalLens::describe() {
  return {
      "cylindrical_lens",
      "A thin lens that focuses along x alone. If its angle is a multiple of 90°, the grid need "
      "not resolve its phase.",
      {focal_length_row(focal_length), center_row(center), angle_row(angle),
       design_wavelength_row(design_wavelength), relief_index_row(index), profile_row(profile)}};
}

Light CylindricalLens::lower(const Light& light) const {
  return focused_by(light,
                    {apparent_wavelength(light, *this), focal_length, center, profile, angle},
                    focal_length, center);
}

Description MicrolensArray::describe() {
  return {
      "microlens_array",
      "An infinite array of thin lenslets. One lenslet lies on the centre, and one row runs along "
      "x.",
      {focal_length_row(focal_length),
       {"pitch", &pitch, "The centre-to-centre distance between neighbouring lenslets.",
        Unit::length, allow::positive},
       {"lattice", Choice(&lattice, {"square", "hexagonal"}), "The arrangement of the lenslets."},
       {"radius", &radius,
        "The radius of a circular aperture on each lenslet. The array is opaque outside these "
        "apertures.",
        Unit::length, allow::positive, "the lenslets fill the plane"},
       center_row(center),
       angle_row(angle),
       design_wavelength_row(design_wavelength),
       relief_index_row(index),
       profile_row(profile)}};
}

Light MicrolensArray::lower(const Light& light) const {
  require_resolved(light, "pitch", pitch, angle);
  const Value wavelengths = apparent_wavelength(light, *this);
  const auto offsets = [&](const Plane& plane) {
    return [place = Pose(light.grid(), plane(center), plane(angle)), step = plane(pitch),
            packing = lattice](double x, double y) {
      return from_nearest_node(place.local(x, y), step, packing);
    };
  };
  const auto openings = [&](const Plane& plane) {
    if (2 * plane(radius) > plane(pitch)) throw InputError("radius must be at most half the pitch");
    return opening_of(
        {light.grid(), plane(center), plane(angle)}, endless, {.grain = plane(radius)},
        [size = plane(radius), step = plane(pitch), packing = lattice](const Patch& pixel) {
          return area_in_discs(pixel, size, step, packing);
        });
  };
  const auto cycles = light.per_plane([&](const Plane& plane) {
    return RealPattern([offset = offsets(plane), wavelength = plane(wavelengths),
                        f = plane(focal_length),
                        ideal = is_ideal(light, profile)](double x, double y) {
      const Point at = offset(x, y);
      return -lens_sag(dot(at, at), f, ideal) / wavelength;
    });
  });
  const auto lenslet = [&](const Plane& plane) { return Region{plane(center), plane(pitch) / 2}; };
  // The kinks between the lenslets send light past their steepest rays.
  declare(light, [&](const Plane& plane) {
    const double steepest = plane(pitch) / (2 * std::abs(plane(wavelengths) * plane(focal_length)));
    return ThinAction{.deflection = [band = 1.5 * steepest + 6 / plane(pitch)](const Rectangle&) {
      return Point(band);
    }};
  });
  const Light passed = radius.given() ? through(light, light.per_plane(openings), false) : light;
  return with_smooth_phase(passed, cycles, light.per_plane(lenslet));
}

Description Prism::describe() {
  return {
      "prism",
      "A wedge that thickens towards +x, and so bends the light that way by Snell's law. Its first "
      "face is perpendicular to the axis, and neither face reflects.",
      {{"apex_angle", &apex_angle, "The angle between the two faces.", Unit::angle, wedge_angles},
       {"index", &index, "The refractive index of the prism."},
       angle_row(angle)}};
}

Light Prism::lower(const Light& light) const {
  if (is_paraxial(light)) {
    const auto tilts = light.per_plane([&](const Plane& plane) {
      const double frequency = wedge_frequency(light, plane, index, plane(apex_angle));
      const Point way = direction(plane(angle));
      return Pair<Carrier>({.frequency = frequency * way.x}, {.frequency = frequency * way.y});
    });
    return continued(light, [tilts](const Light& given) { return given.with_phase(tilts); });
  }
  const auto laws = light.per_plane([&](const Plane& plane) {
    return RayLaw(wedge_law(1 + index_step(index, plane) / plane.index(), plane(apex_angle),
                            direction(plane(angle))));
  });
  const Redirection bend(light, laws, totally_reflected);
  if (bend.error() > accuracy_of(light)) {
    light.warn(fmt::format(
        "the light meets the prism in too many directions for a working grid, so the result may be "
        "off by {:.2g} %; make the prism a real_lens with a tilted surface",
        100 * std::min(bend.error(), 1.0)));
  }
  return bend(light);
}

Description Axicon::describe() {
  return {"axicon",
          "A thin cone, which bends light by Snell's law, and so makes a Bessel beam.",
          {{"base_angle", &base_angle,
            "The angle between the conical surface and the flat face. It is negative for a concave "
            "cone.",
            Unit::angle, wedge_angles},
           {"index", &index, "The refractive index of the cone."},
           center_row(center)}};
}

Light Axicon::lower(const Light& light) const {
  // The tip sends a little light past the cone of rays.
  declare(light, [&](const Plane& plane) {
    const double frequency = wedge_frequency(light, plane, index, plane(base_angle));
    return ThinAction{.deflection = [frequency](const Rectangle& lit) {
      const double across = std::min(lit.x.width(), lit.y.width());
      return Point(std::min(std::abs(frequency) / 2, 8 * std::sqrt(std::abs(frequency) / across)) +
                   std::min(16 / across, 16 * std::abs(frequency)));
    }};
  });
  const PerPlane<RayBounds> rays = is_paraxial(light) ? RayBounds{} : ray_bounds(light);
  return with_smooth_phase(light, light.per_plane([&](const Plane& plane) {
    const double frequency = wedge_frequency(light, plane, index, plane(base_angle));
    const double wavelength = plane.wavelength();
    const Point chief(plane(rays).chief.x * wavelength, plane(rays).chief.y * wavelength);
    const Point middle = plane(center);
    const auto along_axis = [=](double x, double y) {
      return -frequency * std::hypot(x - middle.x, y - middle.y);
    };
    if (dot(chief, chief) < 1e-20 && !is_curved(plane(rays))) return RealPattern(along_axis);
    const Cone cone{1 + index_step(index, plane) / plane.index(), plane(base_angle), middle,
                    wavelength, plane(rays)};
    return RealPattern([=](double x, double y) {
      const double path = cone.path_to({x, y});
      return std::isnan(path) ? along_axis(x, y) : path / wavelength;
    });
  }));
}

}  // namespace undula
