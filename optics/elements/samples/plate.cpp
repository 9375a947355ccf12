#include "optics/elements/samples/plate.hpp"

#include <algorithm>

#include "optics/elements/samples/slices.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/toolkit/delays.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"
#include "undula/optics/windows.hpp"

namespace undula::optics {
namespace {

/// The range of n·sin θ over the light's rays. An edge counts with its strong waves.
PerPlane<Interval> sideways_ranges(const Light& light, const PerPlane<RayBounds>& rays) {
  const std::optional<Grid> stated = stated_grid(light);
  return light.per_plane([&](const Plane& plane) {
    Rectangle band = plane(rays).frequencies;
    for (const Axis axis : transverse_axes) {
      if (plane(rays).is_smooth) continue;
      const double fine = stated ? stated->nyquist(axis) / 3 : 32 / plane(rays).lit[axis].width();
      band[axis].include(around(plane(rays).chief[axis], std::isfinite(fine) ? fine : 0));
    }
    const double wavelength = plane.vacuum_wavelength();
    return Interval{wavelength * std::hypot(band.x.nearest(), band.y.nearest()),
                    wavelength * std::hypot(band.x.farthest(), band.y.farthest())};
  });
}

/// By how many radians the delay of a unit of thickness differs over such a range.
double delay_spread(const Plane& plane, Complex index, const Interval& sideways) {
  const auto delay = [&](double across) {
    return std::sqrt(index * index - across * across) - axial_index(plane.index(), across).real();
  };
  return full_turn * std::abs(delay(sideways.high) - delay(sideways.low)) /
         plane.vacuum_wavelength();
}

/// Whether all the light falls on the map's own samples.
bool holds_light(const Map& map, const Light& light, const PerPlane<RayBounds>& rays) {
  const Placement own = placement_of(map).value_or(Placement{});
  const Grid stated = stated_grid(light).value_or(Grid{});
  return std::ranges::all_of(transverse_axes, [&](Axis axis) {
    if (is_uniform(map)) return true;
    const GridAxis cells = own.pitch[axis] > 0
                               ? GridAxis(map.shape()[axis], own.pitch[axis], own.center[axis])
                               : GridAxis(stated, axis);
    return std::ranges::all_of(rays.values(), [&](const RayBounds& any) {
      return any.is_bounded && (cells.window() + around(0, cells.pitch)).contains(any.extent[axis]);
    });
  });
}

/// The phase and the decay of matter beyond those of the medium, as an exponent.
Signal exponent_of(const Light& light, const Signal& index, const Signal& thickness,
                   const Signal& square) {
  const Map medium = light.per_plane([](const Plane& plane) { return std::pow(plane.index(), 2); });
  const Map rate = light.per_plane(
      [](const Plane& plane) { return Complex(0, full_turn / plane.vacuum_wavelength()); });
  return (complex_sqrt(index * index - square) - sqrt(Signal(medium) - square)) * thickness * rate;
}

/// Back through the medium, and forward again through matter of another index.
Light through_slab(Light light, const Value& index, const Value& thickness) {
  const auto in_medium = [z = light.frame.z](const Spectrum& spectrum, bool is_behind) {
    return [=](Light given) {
      given.frame.spectrum = spectrum;
      if (is_behind) given.frame.z = z;
      return given;
    };
  };
  const Spectrum outside = light.spectrum();
  Spectrum inside = outside;
  for (Index line = 0; line < inside.size(); ++line)
    inside.index[line] = index.at({.wavelength = line});
  light = continued(light, [back = each(thickness, std::negate{})](const Light& given) {
    declare_reversible(given);
    return Propagate{.distance = back}.lower(given);
  });
  // Each change of medium is a step of its own, so that no free space merges across it.
  light = continued(light, in_medium(inside, false));
  light = continued(light, [thickness](const Light& given) {
    return Propagate{.distance = thickness}.lower(given);
  });
  return continued(light, in_medium(outside, true));
}

}  // namespace

Plate::Plate(const Light& light, Map index, Map thickness)
    : index_(std::move(index)), thickness_(std::move(thickness)) {
  if (is_paraxial(light) || !is_continuous(light) || is_within_continuous_step(light)) return;
  const PerPlane<RayBounds> rays = ray_bounds(light);
  const PerPlane<Interval> sideways = sideways_ranges(light, rays);
  if (greatest(sideways, std::mem_fn(&Interval::width)) <= 0) return;
  if (!holds_light(index_, light, rays) || !holds_light(thickness_, light, rays)) return;
  const PerPlane<MapRange> indices = ranges_along(index_, Axis::wavelength);
  const PerPlane<MapRange> depths = ranges_along(thickness_, Axis::batch);
  const Index lines = indices.shape().wavelength;
  if (!indices.given() || !depths.given() || (lines > 1 && lines != light.spectrum().size()))
    return;

  const auto nearest_to = [](double value, const MapRange& range) {
    return std::min(std::max(value, range.real.low), range.real.high);
  };
  const Value common_index = light.per_plane(
      [&](const Plane& plane) { return nearest_to(plane.index(), plane(indices)); });
  const Value common_depth = each(depths, [&](const MapRange& own) { return nearest_to(0, own); });
  const bool is_even_plate = is_uniform(index_) && is_uniform(thickness_);
  double of_slab = 0;
  double of_all = 0;
  bool is_slab = true;
  light.per_plane([&](const Plane& plane) {
    const MapRange& matter = plane(indices);
    const double depth = plane(depths).real.farthest();
    const auto spread = [&](Complex of) { return delay_spread(plane, of, plane(sideways)); };
    const double most = depth * std::max(spread({matter.real.low, matter.imaginary}),
                                         spread({matter.real.high, matter.imaginary}));
    const double common = std::abs(plane(common_depth)) * spread(plane(common_index));
    is_slab = is_slab && !matter.is_varied && !plane(depths).is_varied &&
              std::abs(most - common) < accuracy_of(light) / 4 && matter.real.width() == 0;
    of_slab = std::max(of_slab, plane(common_index) >= 1 ? common : 0);
    of_all = std::max(of_all, most);
    walk_ = std::max(walk_, std::min(2 * depth, most * plane.vacuum_wavelength() /
                                                    (plane(sideways).width() + 1e-12)));
    return 0;
  });
  if (is_even_plate && of_all > accuracy_of(light) && !(is_slab && of_slab > 0)) {
    slab_ = Slab::filter;
  } else if (of_slab > accuracy_of(light) && std::ranges::min(common_index.values()) >= 1) {
    slab_ = Slab::free_space;
    slab_index_ = common_index;
    slab_thickness_ = common_depth;
  }
}

Light Plate::filtered(const Light& light) const {
  const Light waves = with_tilt_alone(light);
  const auto squares = light.per_plane([](const Plane& plane) {
    return Pattern([scale = std::pow(plane.vacuum_wavelength(), 2)](double fx, double fy) {
      return scale * (fx * fx + fy * fy);
    });
  });
  Grid wider = light.grid();
  for (const Axis axis : transverse_axes)
    wider.size[axis] += std::lround(walk_ / wider.pitch[axis]);
  const Map square = sampled_map(frequencies(wider, doubled(wider)), about_tilt(waves, squares));
  const Map transfer = derived({index_, thickness_, square}, [&](const std::vector<Signal>& given) {
    return exp(exponent_of(light, given[0], given[1], real(given[2])));
  });
  return optics::filtered(waves, fourier_filter(waves.envelope, transfer, light.grid().size));
}

Light Plate::behind_slab(const Light& light) const {
  if (slab_ == Slab::none) return light;
  if (slab_ == Slab::free_space) return through_slab(light, slab_index_, slab_thickness_);
  return continued(light, [plate = *this](const Light& before) {
    return transported(
        before, {Transport{.needs_plane_waves = true, .miss = plate.walk_}},
        [&](const Light& given, const Grid& grid, const Value&) {
          return Resample{{grid.size, grid.pitch, grid.center}}.lower(plate.filtered(given));
        });
  });
}

std::optional<Map> Plate::local_rays(const Light& light) const {
  if (is_paraxial(light) || !is_continuous(light) || (is_uniform(index_) && is_uniform(thickness_)))
    return std::nullopt;
  const PerPlane<RayBounds> rays = ray_bounds(light);
  const auto is_curved = [](const RayBounds& own) {
    return own.wavefront.x.curvature != 0 || own.wavefront.y.curvature != 0;
  };
  if (std::ranges::none_of(rays.values(), is_curved)) return std::nullopt;
  return sampled_map(light.grid(), light.per_plane([&](const Plane& plane) {
    return Pattern([own = plane(rays), wavelength = plane.vacuum_wavelength()](double x, double y) {
      const auto sine = [&](Axis axis, double at) {
        const Interval& lit = own.extent[axis];
        return wavelength * own.wavefront[axis].frequency_at(std::clamp(at, lit.low, lit.high));
      };
      return std::norm(Complex(sine(Axis::x, x), sine(Axis::y, y)));
    });
  }));
}

bool Plate::is_plain(const Light& light) const { return slab_ == Slab::none && !local_rays(light); }

Signal Plate::transmission(const Light& light, const Map& index, const Map& thickness) const {
  if (slab_ == Slab::filter) return 1.0;
  const Map chief = each(sideways_index(light), [](double across) { return across * across; });
  const Map square = local_rays(light).value_or(chief);
  return derived({index, thickness, square}, [&](const std::vector<Signal>& given) {
    const Signal all = exponent_of(light, given[0], given[1], real(given[2]));
    if (slab_ == Slab::none) return exp(all);
    const Signal slab = exponent_of(light, Map(slab_index_), Map(slab_thickness_), real(given[2]));
    return exp(all - imag(slab) * Complex(0, 1));
  });
}

}  // namespace undula::optics
