#include "optics/propagation/scattered.hpp"

#include <algorithm>

#include "fft/sizes.hpp"
#include "optics/model/sampling.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/quadrature.hpp"

namespace undula::optics {
namespace {

using engine::Interpolate;
using std::numbers::pi;

/// On a grid twice as fine, each point of width gives about one digit.
Interpolate kernel_for(double tolerance) {
  const Index width = std::clamp<Index>(std::lround(std::ceil(-std::log10(tolerance))) + 3, 4,
                                        Interpolate::max_width);
  return {width, 2.3 * static_cast<double>(width)};
}

/// Undoes the kernel's effect on sample n of `padded`, by dividing by its Fourier transform.
Profile correction(const Interpolate& kernel, Index padded, double pitch) {
  const double half = static_cast<double>(kernel.width) / 2;
  return [=, rule = gauss_legendre(48)](double n) {
    double transform = 0;
    for (const auto& [node, weight] : rule) {
      transform += weight * half * std::exp(kernel.sharpness * (std::sqrt(1 - node * node) - 1)) *
                   std::cos(2 * pi * node * half * n / static_cast<double>(padded));
    }
    return pitch / transform;
  };
}

}  // namespace

ScatteredSpectrum::ScatteredSpectrum(const Grid& grid, const Grid& points,
                                     const PerPlane<Pattern>& frequencies, double tolerance)
    : kernel_(kernel_for(tolerance)) {
  Pair<double> bins_per_frequency;
  for (const Axis axis : transverse_axes) {
    padded_[axis] = padded_size(2.0 * std::max(grid.size[axis], kernel_.width));
    corrections_[axis] =
        sample({grid.size, 1.0}, axis,
               PerPlane<Profile>(correction(kernel_, padded_[axis], grid.pitch[axis])));
    bins_per_frequency[axis] = padded_[axis] * grid.pitch[axis];
  }
  points_ = sampled_map(
      points, each(frequencies, [&](const Pattern& frequency) {
        return Pattern([=, padded = padded_](double x, double y) {
          const auto bin = [&](double value, Axis axis) {
            const Index center = padded[axis] / 2;
            return std::remainder(value * bins_per_frequency[axis], padded[axis]) + center;
          };
          const Complex here = frequency(x, y);
          return Complex(bin(here.real(), Axis::x), bin(here.imag(), Axis::y));
        });
      }));
}

Signal ScatteredSpectrum::operator()(const Signal& samples) const {
  Signal spectrum = samples * corrections_.x * corrections_.y;
  for (const Axis axis : {Axis::y, Axis::x}) {
    spectrum = scaled_transform(spectrum, axis, padded_[axis], -1.0 / padded_[axis]);
  }
  return engine::interpolate(spectrum, points_, kernel_);
}

double ScatteredSpectrum::cost(Pair<Index> inputs, Pair<Index> outputs, double tolerance) {
  const auto width = static_cast<double>(kernel_for(tolerance).width);
  return inputs.x * fft::fft_cost(padded_size(2.0 * inputs.y)) +
         2.0 * inputs.y * fft::fft_cost(padded_size(2.0 * inputs.x)) +
         (8 * width + 200) * width * outputs.x * outputs.y;
}

}  // namespace undula::optics
