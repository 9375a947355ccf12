#include "optics/elements/samples/plate.hpp"

#include <algorithm>

#include "optics/elements/samples/other_medium.hpp"
#include "optics/elements/samples/slices.hpp"
#include "optics/elements/samples/steep_slab.hpp"
#include "undula/engine/placement.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/toolkit/delays.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/free_space.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/local_rays.hpp"
#include "undula/optics/toolkit/members.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/radiation.hpp"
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

double nearest_to(double value, const MapRange& range) {
  return std::min(std::max(value, range.real.low), range.real.high);
}

/// How a plate delays the rays of one plane.
struct Survey {
  /// Of the slab.
  double index = 0;
  /// The radians by which their delays differ, in the whole plate and in its slab.
  double spread = 0;
  double slab_spread = 0;
  /// A bound on how far a ray moves sideways.
  double walk = 0;
  /// Whether the plate has one index, and no gradient moves it or the thickness.
  bool is_fixed = false;
};

Survey survey_of(const Plane& plane, const MapRange& matter, const MapRange& depths,
                 const Interval& sideways) {
  const auto spread = [&](Complex index) { return delay_spread(plane, index, sideways); };
  const double depth = depths.real.farthest();
  const double index = nearest_to(plane.index(), matter);
  const double most = depth * std::max(spread({matter.real.low, matter.imaginary}),
                                       spread({matter.real.high, matter.imaginary}));
  return {
      .index = index,
      .spread = most,
      .slab_spread = std::abs(nearest_to(0, depths)) * spread(index),
      .walk = std::min(2 * depth, most * plane.vacuum_wavelength() / (sideways.width() + 1e-12)),
      .is_fixed = !matter.is_varied && !depths.is_varied && matter.real.width() == 0};
}

/// How far the plate displaces the steepest ray of any plane.
double greatest_walk(const Light& light, const Map& index, const Map& thickness,
                     const PerPlane<Interval>& sideways) {
  const PerPlane<MapRange> indices = ranges_along(index, Axis::wavelength);
  const PerPlane<MapRange> depths = ranges_along(thickness, Axis::batch);
  if (!indices.given() || !depths.given()) return 0;
  const double across = greatest(sideways, std::mem_fn(&Interval::high));
  const auto slope = [&](double medium) {
    const double along = axial_index(medium, across).real();
    return along > 0 ? across / along : 0;
  };
  const double outside = slope(light.spectrum().index.front());
  return greatest(depths, [](const MapRange& own) { return own.real.farthest(); }) *
         greatest(indices, [&](const MapRange& own) {
           return std::max(std::abs(slope(own.real.low) - outside),
                           std::abs(slope(own.real.high) - outside));
         });
}

/// Where a map has its samples. It is endless along an axis that it lacks.
Rectangle window_of_map(const Map& map, const Light& light) {
  const Placement own = placement_of(map).value_or(Placement{});
  const std::optional<Grid> stated = stated_grid(light);
  Rectangle window = everywhere;
  for (const Axis axis : transverse_axes) {
    if (map.shape()[axis] > 1 && own.pitch[axis] > 0) {
      window[axis] = GridAxis(map.shape()[axis], own.pitch[axis], own.center[axis]).window();
    } else if (stated && !is_uniform(map) && !placement_of(map)) {
      window[axis] = GridAxis(*stated, axis).window();
    }
  }
  return window;
}

/// Where the plate lies, or everywhere if no light that counts passes beside it.
Rectangle block_of(const Map& index, const Map& thickness, const Light& light,
                   const PerPlane<RayBounds>& rays) {
  // An index with a place of its own goes on past its edge.
  const Rectangle matter =
      placement_of(index) ? Rectangle(everywhere) : window_of_map(index, light);
  Rectangle block = window_of_map(thickness, light);
  bool holds_light = true;
  for (const Axis axis : transverse_axes) {
    block[axis] = block[axis] & matter[axis];
    for (const RayBounds& any : rays.values()) {
      // A beam has faded to below the accuracy at this share of the way from its core to its end.
      constexpr double share = 2.0 / 3;
      const Interval beam{std::lerp(any.lit[axis].low, any.extent[axis].low, share),
                          std::lerp(any.lit[axis].high, any.extent[axis].high, share)};
      const Interval spare = around(0, block[axis].width() / 100);
      holds_light = holds_light && any.is_bounded && (block[axis] + spare).contains(beam);
    }
  }
  return holds_light ? Rectangle(everywhere) : block;
}

/// The light that falls on a block, or with `beside` the rest.
Light part_at_block(const Light& light, const Rectangle& block, bool beside) {
  return continued(light, [=](const Light& given) {
    return RectangularAperture{.width = {block.x.width(), block.y.width()},
                               .center = {block.x.middle(), block.y.middle()},
                               .stop = beside}
        .lower(given);
  });
}

/// 1 at the samples that lie in a block, and else 0.
Map filling_of(const Grid& grid, const Rectangle& block) {
  return sampled_map(grid, Pattern([block](double x, double y) {
                       return block.x.contains({x, x}) && block.y.contains({y, y}) ? 1.0 : 0.0;
                     }));
}

/// The phase and the decay of matter beyond those of the medium, as an exponent.
Signal exponent_of(const Light& light, const Signal& index, const Signal& thickness,
                   const Signal& square) {
  const Map medium = light.per_plane([](const Plane& plane) { return std::pow(plane.index(), 2); });
  const Map rate = light.per_plane(
      [](const Plane& plane) { return Complex(0, full_turn / plane.vacuum_wavelength()); });
  return (complex_sqrt(index * index - square) - sqrt(Signal(medium) - square)) * thickness * rate;
}

/// Back through the medium, and forward through matter of another index. The order does not change
/// the result, but only the plane in between.
Light through_slab(const Light& light, const Value& index, const Value& thickness,
                   bool is_matter_first) {
  const Value back = each(thickness, std::negate{});
  const Light behind = is_matter_first
                           ? on_other_plane(through_other_medium(light, index, thickness), back)
                           : through_other_medium(on_other_plane(light, back), index, thickness);
  // The two ways leave z as it was, but for rounding.
  return continued(behind, [z = light.frame.z](Light given) {
    given.frame.z = z;
    return given;
  });
}

}  // namespace

Plate::Plate(const Light& light, Map index, Map thickness)
    : index_(std::move(index)), thickness_(std::move(thickness)) {
  if (is_paraxial(light) || !is_continuous(light) || is_within_continuous_step(light)) return;
  const PerPlane<RayBounds> rays = ray_bounds(light);
  const PerPlane<Interval> sideways = sideways_ranges(light, rays);
  if (!arms_of(light).empty())
    note_shear(light, greatest_walk(light, index_, thickness_, sideways));
  if (greatest(sideways, std::mem_fn(&Interval::width)) <= 0) return;
  const PerPlane<MapRange> indices = ranges_along(index_, Axis::wavelength);
  const PerPlane<MapRange> depths = ranges_along(thickness_, Axis::batch);
  const Index lines = indices.shape().wavelength;
  if (!indices.given() || !depths.given() || (lines > 1 && lines != light.spectrum().size()))
    return;

  const PerPlane<Survey> surveys = light.per_plane([&](const Plane& plane) {
    return survey_of(plane, plane(indices), plane(depths), plane(sideways));
  });
  // Even for light that fills its band, the error is under 0.4 of the spread.
  const double harmless = 2 * accuracy_of(light);
  // Free space cannot stand for an index below that of air, as a metal has.
  const bool is_rare =
      std::ranges::any_of(surveys.values(), [](const Survey& own) { return own.index < 1; });
  const bool has_rest =
      is_rare || greatest(surveys, [&](const Survey& own) {
                   return own.is_fixed ? std::abs(own.spread - own.slab_spread) : endless;
                 }) > harmless / 8;
  if (is_uniform(index_) && is_uniform(thickness_) && has_rest) {
    if (greatest(surveys, std::mem_fn(&Survey::spread)) > harmless) slab_ = Slab::filter;
    walk_ = greatest(surveys, std::mem_fn(&Survey::walk));
  } else if (!is_rare && greatest(surveys, std::mem_fn(&Survey::slab_spread)) > harmless) {
    slab_ = Slab::free_space;
    slab_index_ = each(surveys, [](const Survey& own) { return own.index; });
    slab_thickness_ = each(depths, [](const MapRange& own) { return nearest_to(0, own); });
    block_ = block_of(index_, thickness_, light, rays);
    // Steep rays spread far less in the denser medium.
    constexpr double steep = 0.7;
    const double medium = light.spectrum().index.front();
    is_matter_first_ = slab_index_.values().front() > medium &&
                       greatest(sideways, std::mem_fn(&Interval::high)) > steep * medium;
  }
}

Map Plate::transfer(const Light& light, const Map& sideways) const {
  return derived({index_, thickness_, sideways}, [&](const std::vector<Signal>& given) {
    return exp(exponent_of(light, given[0], given[1], intensity(given[2])));
  });
}

Light Plate::filtered(const Light& light) const {
  const Light waves = with_tilt_alone(light);
  const auto sideways = light.per_plane([](const Plane& plane) {
    return Pattern([scale = plane.vacuum_wavelength()](double fx, double fy) {
      return Complex(fx, fy) * scale;
    });
  });
  Grid wider = light.grid();
  for (const Axis axis : transverse_axes)
    wider.size[axis] += std::lround(walk_ / wider.pitch[axis]);
  const Map factors =
      transfer(light, sampled_map(frequencies(wider, doubled(wider)), about_tilt(waves, sideways)));
  return optics::filtered(waves, fourier_filter(waves.envelope, factors, light.grid().size));
}

Light Plate::behind_slab(const Light& light) const {
  if (slab_ == Slab::none) return light;
  if (slab_ == Slab::free_space) {
    Light crossed = suits_steep_slab(light, slab_thickness_)
                        ? through_steep_slab(light, slab_index_, slab_thickness_)
                        : through_slab(light, slab_index_, slab_thickness_, is_matter_first_);
    if (block_ == Rectangle(everywhere)) return crossed;
    Light within = part_at_block(crossed, block_, false);
    const Light beside = part_at_block(light, block_, true);
    if (std::optional<Light> both = deferred_sum(within, beside)) return *both;
    within.envelope = within.envelope + counted_from(beside, within.carrier).envelope;
    return anywhere(within);
  }
  return continued(light, [plate = *this](const Light& before) {
    declare_response(before, [plate, before](const Grid& grid, const Value& rate) -> Signal {
      return plate.transfer(before, sideways_indices(before.spectrum(), grid, rate));
    });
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
  if (std::ranges::none_of(rays.values(), is_curved)) return std::nullopt;
  return sampled_map(light.grid(), light.per_plane([&](const Plane& plane) {
    return Pattern([own = plane(rays), wavelength = plane.vacuum_wavelength()](double x, double y) {
      const Pair<double> ray = local_frequency(own, {x, y});
      return std::norm(wavelength * Complex(ray.x, ray.y));
    });
  }));
}

bool Plate::is_plain(const Light& light) const { return slab_ == Slab::none && !local_rays(light); }

Signal Plate::transmission(const Light& light, const Map& index, const Map& thickness) const {
  if (slab_ == Slab::filter) return 1.0;
  const Map chief = each(sideways_index(light), [](double across) { return across * across; });
  const Map square = local_rays(light).value_or(chief);
  const Map filling = block_ == Rectangle(everywhere) ? Map(1.0) : filling_of(light.grid(), block_);
  return derived({index, thickness, square, filling}, [&](const std::vector<Signal>& given) {
    const Signal all = exponent_of(light, given[0], given[1], real(given[2]));
    if (slab_ == Slab::none) return exp(all);
    const Signal slab = exponent_of(light, Map(slab_index_), Map(slab_thickness_), real(given[2]));
    return exp(all - imag(slab) * real(given[3]) * Complex(0, 1));
  });
}

}  // namespace undula::optics
