#include "optics/toolkit/gridding.hpp"

#include <algorithm>

#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/quadrature.hpp"

namespace undula::optics {

engine::Interpolate gridding_kernel(double tolerance) {
  const Index width = std::clamp<Index>(std::lround(std::ceil(-std::log10(tolerance))) + 3, 4,
                                        engine::Interpolate::max_width);
  return {width, 2.3 * static_cast<double>(width)};
}

Gridding::Gridding(const Grid& samples, double tolerance)
    : grid(samples), kernel(gridding_kernel(tolerance)) {
  for (const Axis axis : transverse_axes)
    padded[axis] = padded_size(2.0 * std::max(grid.size[axis], kernel.width));
}

Signal Gridding::correction(Axis axis) const {
  const double half = static_cast<double>(kernel.width) / 2;
  const Profile inverse = [half, sharpness = kernel.sharpness, size = padded[axis],
                           rule = gauss_legendre(48)](double n) {
    double transform = 0;
    for (const auto& [node, weight] : rule) {
      transform += weight * half * std::exp(sharpness * (std::sqrt(1 - node * node) - 1)) *
                   std::cos(2 * std::numbers::pi * node * half * n / static_cast<double>(size));
    }
    return 1 / transform;
  };
  return sample({grid.size, 1.0}, axis, PerPlane<Profile>(inverse));
}

Map Gridding::places(const Grid& points, const PerPlane<Pattern>& frequencies) const {
  return sampled_map(
      points, each(frequencies, [&](const Pattern& frequency) {
        return Pattern([frequency, size = padded, pitch = grid.pitch](double x, double y) {
          const auto bin = [&](double value, Axis axis) {
            const Index center = size[axis] / 2;
            return std::remainder(value * size[axis] * pitch[axis], size[axis]) + center;
          };
          const Complex here = frequency(x, y);
          return Complex(bin(here.real(), Axis::x), bin(here.imag(), Axis::y));
        });
      }));
}

Signal sum_of_plane_waves(const Signal& amplitudes, const Grid& points,
                          const PerPlane<Pattern>& frequencies, const Grid& output,
                          double tolerance) {
  const Gridding gridding(output, tolerance);
  Signal field = engine::scatter(amplitudes, gridding.places(points, frequencies), gridding.kernel,
                                 gridding.padded);
  for (const Axis axis : transverse_axes)
    field = scaled_transform(field, axis, output.size[axis], 1.0 / gridding.padded[axis]);
  return field * gridding.correction(Axis::x) * gridding.correction(Axis::y);
}

}  // namespace undula::optics
