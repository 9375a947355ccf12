#include "optics/propagation/scattered.hpp"

#include "fft/sizes.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/scattering.hpp"

namespace undula::optics {

ScatteredSpectrum::ScatteredSpectrum(const Grid& grid, const Grid& points,
                                     const PerPlane<Pattern>& frequencies, double tolerance)
    : gridding_(grid, tolerance),
      corrections_(gridding_.correction(Axis::x) * grid.pitch.x,
                   gridding_.correction(Axis::y) * grid.pitch.y),
      points_(gridding_.places(points, frequencies)) {}

Signal ScatteredSpectrum::operator()(const Signal& samples) const {
  Signal spectrum = samples * corrections_.x * corrections_.y;
  for (const Axis axis : {Axis::y, Axis::x}) {
    spectrum = scaled_transform(spectrum, axis, padded()[axis], -1.0 / padded()[axis]);
  }
  return engine::interpolate(spectrum, points_, gridding_.kernel);
}

std::function<Signal(const Signal&)> spectrum_at(const Grid& grid, const Grid& points,
                                                 const PerPlane<Pattern>& frequencies,
                                                 double tolerance) {
  const Signal shift =
      sample(points, each(frequencies, [&](const Pattern& frequency) {
               return Pattern([frequency, center = grid.center](double x, double y) {
                 const Complex own = frequency(x, y);
                 return turn(-own.real() * center.x - own.imag() * center.y);
               });
             }));
  return [shift, spectrum = ScatteredSpectrum(grid, points, frequencies, tolerance)](
             const Signal& samples) { return spectrum(samples) * shift; };
}

double ScatteredSpectrum::cost(Pair<Index> inputs, Pair<Index> outputs, double tolerance) {
  const auto width = static_cast<double>(gridding_kernel(tolerance).width);
  return inputs.x * fft::fft_cost(padded_size(2.0 * inputs.y)) +
         2.0 * inputs.y * fft::fft_cost(padded_size(2.0 * inputs.x)) +
         (8 * width + 200) * width * outputs.x * outputs.y;
}

}  // namespace undula::optics
