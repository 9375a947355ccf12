#include "optics/elements/full_wave/reach.hpp"

#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {

Interval medium_wavelengths(const Light& light) {
  Interval wavelengths = nowhere;
  light.per_plane([&](const Plane& plane) {
    wavelengths.include(plane.wavelength());
    return 0;
  });
  return wavelengths;
}

Fade fade_around(const Light& light, const Rectangle& bounds, double depth) {
  const double wavelength = medium_wavelengths(light).high;
  double start = 1.5 * depth + 12 * wavelength;
  if (const std::optional<Grid> stated = stated_grid(light)) {
    const Rectangle window = window_of(*stated);
    const double corner =
        std::hypot((window.x - bounds.x).farthest(), (window.y - bounds.y).farthest());
    start = std::clamp(corner, start, 2 * start);
  }
  return {start, std::max(8 * wavelength, start / 5)};
}

}  // namespace undula::optics
