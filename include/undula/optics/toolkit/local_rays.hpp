// The direction of the light at each place, for thin elements that treat each ray by its angle.
#pragma once

#include "undula/optics/toolkit/obliquity.hpp"

namespace undula::optics {

/// The frequency of the ray that is normal to the wavefront at a point. Past the light it stays as
/// it is at the rim.
inline Pair<double> local_frequency(const RayBounds& rays, Pair<double> at) {
  const auto along = [&](Axis axis) {
    const Interval& lit = rays.extent[axis];
    return rays.wavefront[axis].frequency_at(std::clamp(at[axis], lit.low, lit.high));
  };
  return {along(Axis::x), along(Axis::y)};
}

/// Whether that differs from place to place.
inline bool is_curved(const RayBounds& rays) {
  return rays.wavefront.x.curvature != 0 || rays.wavefront.y.curvature != 0;
}

}  // namespace undula::optics
