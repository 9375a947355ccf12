#include "undula/optics/toolkit/rings.hpp"

#include <algorithm>
#include <numbers>

#include "optics/toolkit/gridding.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

using std::numbers::pi;

/// A profile is interpolated as a periodic function, so it fades out over its last radii.
constexpr Index fading_radii = 40;

/// J₀ to about 1e-6, for arguments near the positive real axis.
Complex bessel_j0(Complex z) {
  if (z.real() > 20) {
    const Complex inverse = 1.0 / z;
    const Complex even = 1.0 - 9.0 / 128 * inverse * inverse;
    const Complex odd = (1.0 - 75.0 / 128 * inverse * inverse) * inverse / 8.0;
    return std::sqrt(2 / pi * inverse) * (even * std::cos(z - pi / 4) + odd * std::sin(z - pi / 4));
  }
  constexpr int nodes = 10;
  Complex total;
  for (int node = 0; node < nodes; ++node)
    total += std::cos(z * std::sin(pi / 2 * (node + 0.5) / nodes));
  return total / static_cast<double>(nodes);
}

Signal row_of(const Signal& signal, Index row) {
  return resample(signal, {Axis::y, 1, {row}, {1}});
}

/// A signal of one row, among `count` rows that are otherwise zero.
Signal as_row(const Signal& signal, Index row, Index count) {
  BandedMatrix place{Axis::y, 1, std::vector<Index>(count), std::vector<double>(count)};
  place.weights[row] = 1;
  return resample(signal, std::move(place));
}

}  // namespace

RingSum::RingSum(double highest, double farthest)
    : step_(0.4 / highest), last_radius_(std::lround(farthest / step_) + 1 + fading_radii) {
  // The frequency is highest·sin θ, so a spectrum may also end abruptly there, as the waves that
  // travel do at 90°. The path of θ leaves the real axis at 0 and returns to it at π/2. J₀ grows by
  // e^2.5 at its depth, and with this spacing the rule's aliases fall by e^−7.
  const double cycles = highest * static_cast<double>(last_radius_ + fading_radii) * step_;
  const double depth = 2.5 / (2 * pi * cycles);
  const double count = std::ceil(pi / 2 * cycles / 0.26);
  const double spacing = pi / 2 / count;
  for (Index node = 0; node < std::lround(count); ++node) {
    const double along = (static_cast<double>(node) + 0.5) * spacing;
    const double left = std::tanh(along / (5 * depth));
    const double right = std::tanh((pi / 2 - along) / (5 * depth));
    const Complex angle(along, -depth * left * right);
    const Complex rate(1, ((left * left - 1) * right - (right * right - 1) * left) / 5);
    frequencies_.push_back(highest * std::sin(angle));
    weights_.push_back(2 * pi * frequencies_.back() * highest * std::cos(angle) * rate * spacing);
  }
}

Signal RingSum::sample(const PerPlane<std::function<Complex(Complex)>>& functions) const {
  const Index count = std::ssize(frequencies_);
  const auto profiles = each(functions, [&](const std::function<Complex(Complex)>& function) {
    return Profile([function, path = frequencies_, middle = count / 2](double node) {
      return function(path[std::lround(node) + middle]);
    });
  });
  return undula::sample({{count, 1}, 1.0}, Axis::x, profiles);
}

Signal RingSum::profiles(const Signal& spectra) const {
  BandedMatrix real_part{Axis::x, std::ssize(frequencies_), std::vector<Index>(last_radius_ + 1)};
  BandedMatrix imaginary_part = real_part;
  for (Index number = 0; number <= last_radius_; ++number) {
    const double left = std::min(static_cast<double>(last_radius_ - number) / fading_radii, 1.0);
    const double kept = left - std::sin(2 * pi * left) / (2 * pi);
    const double rate = 2 * pi * static_cast<double>(number) * step_;
    for (std::size_t node = 0; node < frequencies_.size(); ++node) {
      const Complex weight = kept * weights_[node] * bessel_j0(rate * frequencies_[node]);
      real_part.weights.push_back(weight.real());
      imaginary_part.weights.push_back(weight.imag());
    }
  }
  return resample(spectra, std::move(real_part)) +
         resample(spectra, std::move(imaginary_part)) * Complex(0, 1);
}

std::vector<Signal> RingSum::fields(const std::vector<Signal>& spectra, const Grid& grid) const {
  const Index count = std::ssize(spectra);
  Signal rows = as_row(spectra.front(), 0, count);
  for (Index row = 1; row < count; ++row) rows = rows + as_row(spectra[row], row, count);

  const Index size = 2 * last_radius_ + 1;
  BandedMatrix mirrored{Axis::x, 1, {}, std::vector<double>(size, 1 / static_cast<double>(size))};
  for (Index number = -last_radius_; number <= last_radius_; ++number)
    mirrored.first.push_back(std::abs(number));
  // A non-uniform FFT sums each profile's Fourier series at the radii of the grid's points.
  const Gridding gridding({{size, 1}, 1 / (static_cast<double>(size) * step_)}, 1e-3);
  Signal series = scaled_transform(resample(profiles(rows), std::move(mirrored)), Axis::x, size,
                                   -1 / static_cast<double>(size)) *
                  gridding.correction(Axis::x) * gridding.correction(Axis::y);
  series = scaled_transform(series, Axis::x, gridding.padded.x, 1.0 / gridding.padded.x);
  const Map radii =
      gridding.places(grid, Pattern([](double x, double y) { return std::hypot(x, y); }));
  std::vector<Signal> all;
  all.reserve(count);
  for (Index row = 0; row < count; ++row) {
    const Signal plane =
        scaled_transform(row_of(series, row), Axis::y, gridding.padded.y, 1.0 / gridding.padded.y);
    all.push_back(engine::interpolate(plane, radii, gridding.kernel));
  }
  return all;
}

}  // namespace undula::optics
