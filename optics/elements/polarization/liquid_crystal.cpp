// A nematic cell, crossed along the light's ray at each place. Vectors across the axis are complex
// numbers, x + iy.
#include <algorithm>

#include "optics/elements/masks/local_sines.hpp"
#include "optics/elements/polarization/jones.hpp"
#include "undula/optics/polarization.hpp"
#include "undula/optics/toolkit/delays.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace optics {
namespace {

Signal unit_vector_at(const Signal& angle) { return exp(angle * Complex(0, 1)); }

/// The Jones matrix of a nematic cell, without its mean phase.
Signal twisted_cell(const Signal& half_retardance, const Signal& angle, const Signal& twist) {
  // In axes that turn with the director the cell is uniform: cos X + sinc X·[[iβ, φ], [−φ, −iβ]].
  const auto [cosine, sinc] = cosine_and_sinc(half_retardance * half_retardance + twist * twist);
  const Signal turned = unit_vector_at(twist);
  const Signal even = cosine * real(turned) + twist * sinc * imag(turned);
  const Signal odd = cosine * imag(turned) - twist * sinc * real(turned);
  return even * unit_matrix() + odd * components({0, -1, 1, 0}) +
         reflection(unit_vector_at(angle * 2.0 + twist)) * (half_retardance * sinc * Complex(0, 1));
}

/// A cell at each pixel.
struct NematicCell {
  Signal ordinary;
  Signal extraordinary;
  Signal medium;
  /// The thickness times the vacuum wavenumber.
  Signal depth;
  Signal angle;
  Signal elevation;
  Signal twist;

  Signal along_axis() const {
    const Signal director = unit_vector_at(elevation);
    const Signal flat = real(director) / extraordinary;
    const Signal upright = imag(director) / ordinary;
    const Signal slow = reciprocal(complex_sqrt(flat * flat + upright * upright));
    const Signal mean = unit_vector_at(((slow + ordinary) * 0.5 - medium) * depth);
    return twisted_cell((slow - ordinary) * depth * 0.5, angle, twist) * mean;
  }

  /// For a ray with the vector n·sin θ. Each layer twists evenly as seen along that ray.
  Signal along_ray(const Signal& sideways, int layers) const {
    const Signal square = intensity(sideways);
    const Signal fast = complex_sqrt(ordinary * ordinary - square);
    const Signal outside = sqrt(medium * medium - square);
    // The columns of the matrix go from Ex and Ey to axes across the ray, and back.
    const Signal along =
        (reflection(sideways * sideways) + square * unit_matrix()) / ((medium + outside) * 2.0);
    const Signal onto_ray = unit_matrix() + along / outside;
    std::array columns{mix(onto_ray, components({1, 0})), mix(onto_ray, components({0, 1}))};
    const double share = 1.0 / layers;
    for (int layer = 0; layer < layers; ++layer) {
      const Signal slow = extraordinary_axial_index(sideways, (layer + 0.5) * share);
      const Signal start = director_across(sideways, layer * share);
      const Signal end = director_across(sideways, (layer + 1) * share);
      const Signal matrix =
          twisted_cell((slow - fast) * depth * (share / 2), arg(start), arg(end * conj(start))) *
          unit_vector_at(((slow + fast) * 0.5 - outside) * depth * share);
      for (Signal& column : columns) column = mix(matrix, column);
    }
    for (Signal& column : columns) column = mix(unit_matrix() - along / medium, column);
    return stack({component(columns[0], 0), component(columns[1], 0), component(columns[0], 1),
                  component(columns[1], 1)});
  }

 private:
  /// The director's part in the plane, at a share of the way through the cell.
  Signal director(double share) const {
    return unit_vector_at(angle + twist * share) * cos(elevation);
  }

  /// The same in the axes x and y, turned the shortest way onto the ray in the cell.
  Signal director_across(const Signal& sideways, double share) const {
    const Signal sines = sideways / real(ordinary);
    const Signal flat = director(share);
    return flat - sines * (real(conj(sines) * flat) / (sqrt(1.0 - intensity(sines)) + 1.0) +
                           sin(elevation));
  }

  /// The root q of nₒ²·(s² + q²) + (nₑ² − nₒ²)·(k·director)² = nₒ²·nₑ², for k = (s, q).
  Signal extraordinary_axial_index(const Signal& sideways, double share) const {
    const Signal across = ordinary * ordinary;
    const Signal excess = extraordinary * extraordinary - across;
    const Signal flat = real(conj(sideways) * director(share));
    const Signal upright = sin(elevation);
    const Signal a = across + excess * upright * upright;
    const Signal b = excess * upright * flat;
    const Signal c = across * (intensity(sideways) - across - excess) + excess * flat * flat;
    return (complex_sqrt(b * b - a * c) - b) / a;
  }
};

/// The vector n·sin θ of the wavefront's ray at each place, unless the axis serves for all of them.
/// `delay` bounds the radians by which the cell's phases change with a unit of that.
std::optional<Map> rays_through_cell(const Light& light, double delay) {
  if (is_paraxial(light) || !is_continuous(light)) return std::nullopt;
  const PerPlane<RayBounds> rays = ray_bounds(light);
  const auto sideways = [&](const Plane& plane) {
    return [own = plane(rays), wavelength = plane.wavelength(), index = plane.index()](double x,
                                                                                       double y) {
      const Pair<double> sines = local_sines(own, wavelength, {x, y});
      const Complex vector(sines.x, sines.y);
      return index * vector * std::min(0.99 / std::abs(vector), 1.0);
    };
  };
  const Value steepest = light.per_plane([&](const Plane& plane) {
    const Rectangle& lit = plane(rays).lit;
    return std::max(std::abs(sideways(plane)(lit.x.low, lit.y.low)),
                    std::abs(sideways(plane)(lit.x.high, lit.y.high)));
  });
  if (std::ranges::max(steepest.values()) * delay < accuracy_of(light) / 4) return std::nullopt;
  return sampled_map(std::ranges::any_of(rays.values(), is_curved) ? light.grid() : Grid{1, 1.0},
                     light.per_plane([&](const Plane& plane) { return Pattern(sideways(plane)); }));
}

bool may_twist(const Map& twist) {
  if (twist.shape() != Shape{}) return true;
  const PerPlane<MapRange> range = ranges_along(twist, Axis::batch);
  return !range.given() || range.values().front().is_varied ||
         range.values().front().real.farthest() > 0;
}

}  // namespace
}  // namespace optics

Description LiquidCrystal::describe() {
  return {"liquid_crystal",
          "A thin nematic cell, with or without twist. Its phase is relative to that of the same "
          "thickness of the medium, and oblique light crosses it along its local rays.",
          {{"thickness", &thickness, "The thickness of the liquid-crystal layer.", Unit::length,
            allow::nonnegative},
           {"index", &index, "The ordinary refractive index."},
           {"extraordinary_index", &extraordinary_index,
            "The extraordinary refractive index, for a field along the director."},
           {"angle", MapSlot{&angle, MapSlot::Kind::real},
            "The azimuth of the director at the entrance face, from +x towards +y.", Unit::angle},
           {"elevation", MapSlot{&elevation, MapSlot::Kind::real},
            "The tilt of the director out of the cell's plane, as a voltage sets it. At 90°, the "
            "cell has no retardance at normal incidence.",
            Unit::angle},
           {"twist", MapSlot{&twist, MapSlot::Kind::real},
            "The angle through which the director rotates from the entrance to the exit.",
            Unit::angle}}};
}

Light LiquidCrystal::lower(const Light& light) const {
  using optics::full_turn;
  std::vector maps{light.fitted(angle, "angle"), light.fitted(elevation, "elevation"),
                   light.fitted(twist, "twist")};
  const auto index_of = [&](const Material& material) {
    return Map(light.per_plane(
        [&](const Plane& plane) { return material.index(plane.vacuum_wavelength()); }));
  };
  const Map medium = light.per_plane([](const Plane& plane) { return plane.index(); });
  const Value depth = light.per_plane(
      [&](const Plane& plane) { return full_turn * plane(thickness) / plane.vacuum_wavelength(); });
  const auto excess = [&](const Material& material, const Material& over) {
    return light.per_plane([&](const Plane& plane) {
      const double wavelength = plane.vacuum_wavelength();
      const Complex other = over.given() ? over.index(wavelength) : plane.index();
      return (material.index(wavelength) - other).real() * plane(thickness) / wavelength;
    });
  };
  optics::note_delay(light, optics::around(full_turn, 0), excess(index, {}));
  optics::note_delay(light, optics::Interval{0, full_turn}, excess(extraordinary_index, index));
  const std::optional<Map> rays =
      optics::rays_through_cell(light, std::ranges::max(depth.values()) / 4);
  if (rays) maps.push_back(*rays);
  constexpr int twisted_layers = 12;
  return light.jones(optics::derived(maps, [&](const std::vector<Signal>& given) {
    const optics::NematicCell cell{
        index_of(index), index_of(extraordinary_index), medium, Map(depth), given[0], given[1],
        given[2]};
    return rays ? cell.along_ray(given[3], optics::may_twist(twist) ? twisted_layers : 1)
                : cell.along_axis();
  }));
}

}  // namespace undula
