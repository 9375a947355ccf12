// The flux of a wide wavefront, from the direction of the one ray at each point. No grid need
// resolve the wavefront, which at steep angles is far from a parabola.
#include <algorithm>

#include "optics/elements/measurement/measures.hpp"
#include "undula/optics/toolkit/distant_light.hpp"
#include "undula/optics/toolkit/free_space.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"

namespace undula::optics {
namespace {

Light with_output(const Light& light, const Grid& grid) {
  return on_other_plane(light, 0.0, {grid.size, grid.pitch, grid.center});
}

/// The light at the points of a grid, with its whole phase.
Light field_at_points(const Light& light, const Grid& grid) {
  const Light points =
      is_unbounded(light) ? sampled(light, {.grid = grid}) : sampled(with_output(light, grid));
  return points.flattened();
}

/// Each ray's direction follows from the field a quarter of a wavelength to the side.
Light flux_at_points(const Light& light, const Grid& grid, double shortest) {
  Light points = field_at_points(light, grid);
  const Signal field = points.envelope;
  const double step = shortest / 4;
  const Map scale =
      light.per_plane([&](const Plane& plane) { return 1 / (plane.wavenumber() * step); });
  Pair<Signal> sines;
  for (const Axis axis : transverse_axes) {
    Grid beside = grid;
    beside.center[axis] += step;
    const Signal there = field_at_points(light, beside).envelope;
    sines[axis] = arg(sum(conj(field) * there, {Axis::polarization})) * scale;
  }
  const Signal cosine = sqrt(1.0 - sines.x * sines.x - sines.y * sines.y);
  Signal flux = intensity(field) * cosine;
  if (light.components() == 2)
    flux = flux + intensity(component(field, 0) * sines.x + component(field, 1) * sines.y) / cosine;
  points.envelope = sqrt(flux);
  return points;
}

}  // namespace

Light seen_within(const Light& light, const Grid& grid) {
  return is_unbounded(light) && stated_grid(light) != grid ? with_output(light, grid) : light;
}

std::optional<Light> flux_along_rays(const Light& light, const Grid& cells) {
  // The rays that meet in a point may differ by this sine, and the planner does better while it
  // needs no more than these samples across the window.
  constexpr double most_stray = 0.1;
  constexpr double few_samples = 512;
  const std::optional<double> band = band_of_intensity(light);
  if (!band || has_varied_parameters(light)) return std::nullopt;
  const Value wavelengths = light.per_plane([](const Plane& plane) { return plane.wavelength(); });
  const auto [shortest, longest] = std::ranges::minmax(wavelengths.values());
  const double phase_band =
      greatest(ray_bounds(seen_within(light, cells)),
               [](const RayBounds& own) { return std::max(own.band.x, own.band.y); });
  if (*band * longest > most_stray || phase_band < 3 * *band ||
      4 * phase_band * std::max(cells.width(Axis::x), cells.width(Axis::y)) < few_samples)
    return std::nullopt;
  const double pitch = std::max(cells.pitch.x, cells.pitch.y);
  const Index parts = std::lround(std::ceil(2 * *band * pitch / edge_passband)) | 1;
  const Grid grid = subdivided(cells, parts);
  if (std::sqrt(static_cast<double>(grid.size.x) * static_cast<double>(grid.size.y)) >
      static_cast<double>(*sampling_of(light).grid_limit))
    return std::nullopt;
  Light flux = flux_at_points(light, grid, shortest);
  flux.footprint = Pair<Footprint>(Footprint{.band = {*band / 2}, .has_travelled = true});
  return flux;
}

}  // namespace undula::optics
