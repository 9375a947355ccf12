// The band's sharp end has long tails along x and along y. Fresnel's integral is a product of those
// two directions, so it can follow them cheaply, and what free space does beyond it moves the light
// little. A curved wavefront has no such split, so its tails get samples.
#include "optics/propagation/full_band.hpp"

#include <algorithm>

#include "engine/graph/primitives.hpp"
#include "optics/model/continuous/link.hpp"
#include "optics/model/continuous/rim.hpp"
#include "undula/optics/toolkit/collins.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/resampling.hpp"

namespace undula::optics {
namespace {

Rectangle spectrum_of(const Geometry& geometry) {
  const auto along = [](const PhaseSpaceBox& box) {
    return around(box.tilt(), box.sampling.nyquist() + box.sweep());
  };
  return {along(geometry.from.x), along(geometry.from.y)};
}

/// The greatest phase that Fresnel's integral leaves out, in radians.
double aberration_of(const Geometry& geometry) {
  const Rectangle spectrum = spectrum_of(geometry);
  const double sine =
      geometry.wavelength * std::hypot(spectrum.x.farthest(), spectrum.y.farthest());
  return std::numbers::pi * std::abs(geometry.distance) * std::pow(sine, 4) /
         (4 * geometry.wavelength);
}

/// How far that phase moves the light, in samples.
double stray_of(const Geometry& geometry, Axis axis) {
  const Rectangle spectrum = spectrum_of(geometry);
  const Interval exact = geometry.travel(axis, spectrum);
  const double slope = geometry.wavelength * geometry.distance;
  const auto [low, high] = std::minmax({slope * spectrum[axis].low, slope * spectrum[axis].high});
  return std::max(std::abs(exact.low - low), std::abs(exact.high - high)) /
         geometry.from[axis].sampling.pitch;
}

/// Flat light after what free space does beyond Fresnel's integral, on a window with these margins.
Light with_aberration(Light light, const PerPlane<Geometry>& geometries, Pair<Index> margin) {
  Grid wide = light.grid();
  for (const Axis axis : transverse_axes) {
    if (wide.size[axis] == 1) continue;
    wide.size[axis] =
        kept_padding(light, padded_size(static_cast<double>(wide.size[axis] + 2 * margin[axis])));
  }
  const auto planes = each(geometries, [&](const Geometry& geometry) {
    const double slope = geometry.wavelength * geometry.distance;
    const auto along = [&](Axis axis) {
      const PhaseSpaceBox& box = geometry.from[axis];
      return engine::FreeSpaceAxis{
          box.tilt(), 1 / wide.width(axis),
          slope * box.tilt() + wide.coordinate(axis, 0) - box.sampling.at(0), slope};
    };
    return engine::FreeSpacePlane{1 / geometry.wavelength, geometry.distance,
                                  geometry.carrier_cycles(), along(Axis::x), along(Axis::y)};
  });
  const auto of_tilts = compressed(each(geometries, [](const Geometry& geometry) {
    const double square = std::norm(Complex(geometry.from.x.tilt(), geometry.from.y.tilt()));
    return turn(geometry.wavelength * geometry.distance * square / 2);
  }));
  if (of_tilts != PerPlane<Complex>(1.0)) light.envelope = light.envelope * Map(of_tilts);
  light.envelope =
      fourier_filter(light.envelope, engine::free_space(wide.size, compressed(planes)), wide.size);
  light.frame.grid = wide;
  light.footprint = Pair<Footprint>(Footprint{});
  return light;
}

Light by_fresnel(const Light& light, const Request& request, const PerPlane<Geometry>& geometries,
                 const Value& cycles) {
  const auto matrices = each(geometries, [](const Geometry& geometry) {
    return Pair<RayMatrix>(RayMatrix{.b = geometry.wavelength * geometry.distance});
  });
  return through_matrices(light, matrices, request.output, cycles, request.distance,
                          "angular_spectrum", request.tolerance);
}

/// The samples beside the window from which tails may reach the output.
double tails_wanted(const Geometry& geometry, Axis axis) {
  const PhaseSpaceBox& box = geometry.from[axis];
  const double spread = geometry.wavelength * geometry.distance;
  const double scale = 1 + spread * box.carrier.curvature;
  const double end = box.lit.middle() + spread * box.tilt();
  const double reach = (GridAxis(geometry.to, axis).span() - end).farthest() +
                       std::abs(spread) * box.sampling.nyquist() +
                       3 * std::sqrt(std::abs(spread * scale));
  // Far out, a curved wavefront is too steep to be worth its faint tails.
  const double gently_curved = 2 * box.sampling.nyquist() / std::abs(box.carrier.curvature);
  return std::min(reach / std::max(std::abs(scale), 1e-9) - box.half(), gently_curved) /
         box.sampling.pitch;
}

/// The light as resolved samples at half the pitch, with the tails that count fading in a margin.
std::optional<Light> through_finer_grid(const Light& light, const Request& request,
                                        const PerPlane<Geometry>& geometries) {
  // Where the waves at the band's end die away, so do its tails.
  const auto end_travels = [&](const Geometry& geometry) {
    const auto& [x, y] = geometry.from;
    return geometry.wavelength * std::min(x.sampling.nyquist(), y.sampling.nyquist()) < 1;
  };
  if (std::ranges::none_of(geometries.values(), end_travels)) return std::nullopt;
  Grid fine = light.grid();
  Rectangle flat = everywhere;
  for (const Axis axis : transverse_axes) {
    const GridAxis own(light.grid(), axis);
    if (own.size == 1) continue;
    const double wanted = greatest(
        geometries, [&](const Geometry& geometry) { return tails_wanted(geometry, axis); });
    // The farther tails have under a ten-thousandth of the light.
    const double most = std::max(300 - static_cast<double>(own.size) / 4, 0.25 * own.size);
    constexpr double fading = 16;
    const double tails = std::clamp(wanted, 0.0, most);
    flat[axis] = own.window() + around(0, tails * own.pitch);
    fine.size[axis] = kept_padding(light, 2 * own.size + 4 * std::lround(tails + fading));
    fine.pitch[axis] /= 2;
  }
  const engine::Sampler& sampler = light.lowering().sampler;
  if (grids::samples_in(fine) >
      std::max(std::pow(sampler.grid_limit, 2), 4 * grids::samples_in(light.grid()))) {
    light.warn(
        "the light fills the band of its samples, and its tails do not fit on a working grid, so "
        "it may be off by some per cent; raise grid_limit, or give it two samples to a grain");
    return std::nullopt;
  }
  Light resolved = engine::tapered(engine::interpolated(light, fine), flat);
  const auto along = [&](Axis axis) {
    return Footprint{.band = {1.2 * light.grid().nyquist(axis)}, .has_travelled = true};
  };
  resolved.footprint = Pair<Footprint>{along(Axis::x), along(Axis::y)};
  grids::WorkingGrid here{fine};
  const engine::Scoped is_resolved(light.lowering().sampler.here, &here);
  return through_open_space(resolved, request, Method::automatic);
}

}  // namespace

bool misses_band_end(const Geometry& geometry, const Scheme& scheme) {
  if (geometry.from.x.wrap_error == 0) return false;
  const bool is_filter = scheme.kind == Scheme::Kind::angular_spectrum ||
                         scheme.kind == Scheme::Kind::cropped_spectrum;
  return std::ranges::any_of(transverse_axes, [&](Axis axis) {
    const PhaseSpaceBox& box = geometry.from[axis];
    if (box.sampling.size == 1) return false;
    if (is_filter)
      return scheme.refinement[axis] > 1 || !is_aligned(box.sampling, {geometry.to, axis});
    // Far within its rays, the band's end leaves only faint ripples.
    const double spread = geometry.wavelength * geometry.distance;
    const double scale = std::abs(1 + spread * box.carrier.curvature);
    const double end = box.lit.middle() + spread * box.tilt();
    const double inside = std::abs(spread) * box.sampling.nyquist() - scale * box.half() -
                          (GridAxis(geometry.to, axis).span() - end).farthest();
    return std::sqrt(std::abs(spread) * scale) >
               std::numbers::pi * std::abs(inside) * box.wrap_error ||
           (inside < 0 && scale > 1e-3);
  });
}

std::optional<Light> through_full_band(const Light& light, const Request& request,
                                       const PerPlane<Geometry>& geometries) {
  const double allowed = geometries.values().front().from.x.wrap_error;
  if (greatest(geometries, aberration_of) < allowed) {
    return by_fresnel(light, request, geometries,
                      each(geometries, [](const Geometry& of) { return of.carrier_cycles(); }));
  }
  const bool is_flat = std::ranges::all_of(light.carrier.values(), [](const Pair<Carrier>& of) {
    return of.x.curvature == 0 && of.y.curvature == 0;
  });
  Pair<Index> margin;
  bool strays_little = is_flat;
  for (const Axis axis : transverse_axes) {
    const double stray =
        greatest(geometries, [&](const Geometry& geometry) { return stray_of(geometry, axis); });
    const auto size = static_cast<double>(light.grid().size[axis]);
    strays_little = strays_little && stray < std::max(size, 512.0);
    if (strays_little) margin[axis] = std::lround(stray + std::min(3 * stray, 100.0)) + 16;
  }
  if (!strays_little) return through_finer_grid(light, request, geometries);
  return by_fresnel(with_aberration(light, geometries, margin), request, geometries, 0.0);
}

}  // namespace undula::optics
