// The direction of the ray at each place of a wavefront that is a sphere, or curved like one.
#pragma once

#include "undula/optics/toolkit/local_rays.hpp"

namespace undula::optics {

/// The sines towards x and y. They are those of the wavefront's parabola in the middle of the
/// light, but it is their tangents that grow evenly from there. `wavelength` is that in the medium.
inline Pair<double> local_sines(const RayBounds& rays, double wavelength, Pair<double> at) {
  const Pair<double> middle = local_frequency(rays, {rays.lit.x.middle(), rays.lit.y.middle()});
  const Pair<double> here = local_frequency(rays, at);
  const double square = 1 - std::pow(wavelength * std::hypot(middle.x, middle.y), 2);
  if (!(square > 0)) return {wavelength * here.x, wavelength * here.y};
  const auto rise = [&](Axis axis) {
    const double change =
        (here[axis] - middle[axis]) / (1 - std::pow(wavelength * middle[axis], 2));
    return wavelength * (middle[axis] + change);
  };
  const Pair<double> way{rise(Axis::x), rise(Axis::y)};
  const double length = std::sqrt(way.x * way.x + way.y * way.y + square);
  return {way.x / length, way.y / length};
}

}  // namespace undula::optics
