#include "optics/elements/samples/point_waves.hpp"

#include <algorithm>

#include "optics/elements/full_wave/lattice.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/quadrature.hpp"
#include "undula/optics/toolkit/resampling.hpp"

namespace undula::optics {
namespace {

/// A wave exp(ikR)/R has the power 2π in a half space.
double unit_power_scale() { return 1 / std::sqrt(full_turn); }

/// The frequency from which the evanescent waves fade.
double start_of_fade(const PointWave& wave) {
  return std::max(1 / wave.wavelength, resolved_share * wave.highest);
}

/// The share of an evanescent wave's amplitude that stays.
double evanescent_share(const PointWave& wave, double frequency) {
  const double start = start_of_fade(wave);
  return std::erfc(4.5 * ((frequency - start) / (wave.highest - start) - 0.5)) / 2;
}

/// Calls `visit(place, weight)` for a rule from 0 to `end`, which integrates so many cycles.
template <class Visit>
void for_each_node(double end, double cycles, const Visit& visit) {
  static const auto rule = gauss_legendre(28);
  const Index panels = 1 + std::lround(cycles / 7);
  const double width = end / static_cast<double>(panels);
  for (Index panel = 0; panel < panels; ++panel) {
    for (const auto& [node, weight] : rule)
      visit(width * (static_cast<double>(panel) + (1 + node) / 2), weight * width / 2);
  }
}

/// The decay constant, in cycles, of the fastest evanescent wave that is left after going `back`.
double fastest_decay(const PointWave& wave, double back) {
  const double cutoff = 1 / wave.wavelength;
  const double most = std::sqrt(wave.highest * wave.highest - cutoff * cutoff);
  return back > 0 ? std::min(most, 1.5 / (wave.depth + back)) : most;
}

/// Sommerfeld's integral for the wave, as rings of plane waves with their frequencies.
std::vector<std::pair<double, Complex>> sommerfeld_rings(const PointWave& wave, double back,
                                                         double radius) {
  const double cutoff = 1 / wave.wavelength;
  const double ahead = wave.depth - back;
  std::vector<std::pair<double, Complex>> rings;
  for_each_node(
      full_turn / 4, 1.5 * std::hypot(radius, ahead) * cutoff, [&](double angle, double weight) {
        const double sideways = cutoff * std::sin(angle);
        rings.emplace_back(sideways, weight * sideways * turn(ahead * cutoff * std::cos(angle)));
      });
  const double last = fastest_decay(wave, back);
  // The fade takes a few nodes of its own.
  const double cycles = 4 + radius * last * last / std::hypot(cutoff, last);
  for_each_node(last, cycles, [&](double decay, double weight) {
    const double frequency = std::hypot(cutoff, decay);
    rings.emplace_back(frequency, Complex(0, -weight) * evanescent_share(wave, frequency) *
                                      std::exp(-full_turn * decay * (wave.depth + back)));
  });
  return rings;
}

/// The field at the radii (n − 1)·step, up to two steps past `radius`.
std::vector<Complex> near_field_table(const PointWave& wave, double radius, double step,
                                      double back = 0) {
  const auto rings = sommerfeld_rings(wave, back, radius);
  std::vector<Complex> table(static_cast<std::size_t>(radius / step) + 4);
  for (std::size_t entry = 0; entry < table.size(); ++entry) {
    const double at = (static_cast<double>(entry) - 1) * step;
    for (const auto& [frequency, weight] : rings)
      table[entry] += full_turn * unit_power_scale() * weight * ::j0(full_turn * frequency * at);
  }
  return table;
}

/// Lagrange's cubic through the four entries about `place` + 1.
Complex between_entries(const std::vector<Complex>& table, double place) {
  const auto first = static_cast<std::size_t>(place);
  const double t = place - std::floor(place);
  return (table[first + 3] * (t + 1) - table[first] * (t - 2)) * (t * (t - 1) / 6) +
         (table[first + 1] * (t - 1) - table[first + 2] * t) * ((t + 1) * (t - 2) / 2);
}

}  // namespace

Pattern PointWave::field() const {
  const double cutoff = 1 / wavelength;
  const double room = highest - start_of_fade(*this);
  // The waves that are left out have cancelled past this radius, or decayed at this depth.
  const double slowest_decay = std::sqrt(std::pow(highest - 2 * room / 3, 2) - cutoff * cutoff);
  const double near = depth * slowest_decay < 1 ? 4 / room : 0;
  const double step = 1 / (20 * highest);
  const auto table = std::make_shared<const std::vector<Complex>>(
      near > 0 ? near_field_table(*this, near, step) : std::vector<Complex>{});
  return [=, z = depth, scale = unit_power_scale()](double x, double y) {
    const double square = x * x + y * y;
    if (square < near * near) return between_entries(*table, std::sqrt(square) / step);
    const double path = std::sqrt(square + z * z);
    return turn(path * cutoff) * Complex(0, -scale / path);
  };
}

Pattern PointWave::field_after(double distance, double radius) const {
  if (distance >= 0) return PointWave{wavelength, highest, depth + distance}.field();
  const double step = 1 / (16 * std::hypot(1 / wavelength, fastest_decay(*this, -distance)));
  const OnDemand<std::vector<Complex>> table(
      [=, wave = *this] { return near_field_table(wave, radius, step, -distance); });
  return [=](double x, double y) {
    return between_entries(*table, std::min(std::hypot(x, y), radius) / step);
  };
}

Complex PointWave::spectrum(double frequency, double bin) const {
  const auto axial = [&](double at) { return axial_index(1 / wavelength, at); };
  const Complex own = axial(frequency);
  const double kept = own.imag() > 0 ? evanescent_share(*this, frequency) *
                                           std::exp(-full_turn * depth * own.imag())
                                     : 1;
  return unit_power_scale() * kept * turn(depth * own.real()) * 2.0 /
         (axial(frequency - bin / 2) + axial(frequency + bin / 2));
}

Complex PointWave::spectrum(Complex frequency) const {
  // The share is continued off the real axis by the parabola through three of its values.
  const auto share = [&](double steps) {
    return evanescent_share(*this, frequency.real() + steps * frequency.imag());
  };
  const Complex kept(2 * share(0) - (share(1) + share(-1)) / 2, (share(1) - share(-1)) / 2);
  const Complex axial = std::sqrt(1 / (wavelength * wavelength) - frequency * frequency);
  return unit_power_scale() * kept * std::exp(Complex(0, full_turn * depth) * axial) / axial;
}

Pattern travelling_spectrum(const Grid& bins, double wavelength) {
  const auto cosine = [wavelength](double fx, double fy) {
    return std::sqrt(std::max(1 - wavelength * wavelength * (fx * fx + fy * fy), 0.0));
  };
  const double least =
      std::min(std::sqrt(2 * wavelength * std::max(bins.pitch.x, bins.pitch.y)), 1.0);
  const double bin = wavelength * wavelength * bins.pitch.x * bins.pitch.y;
  double left = full_turn;
  double rim = 0;
  for (Index number = 0; number < bins.size.x * bins.size.y; ++number) {
    const double own = cosine(bins.coordinate(Axis::x, number % bins.size.x),
                              bins.coordinate(Axis::y, number / bins.size.x));
    own >= least ? left -= bin / own : rim += bin * own;
  }
  const bool holds_all =
      wavelength * std::min(bins.width(Axis::x), bins.width(Axis::y)) > 1.99 && rim > 0;
  const double at_rim = holds_all ? std::sqrt(std::max(left, 0.0) / rim) : 1 / least;
  return [=, scale = wavelength * unit_power_scale()](double fx, double fy) {
    const double own = cosine(fx, fy);
    return scale * (own >= least ? 1 / own : own > 0 ? at_rim : 0);
  };
}

Signal fourier_sum(Signal samples, const Grid& from, const Grid& to, const Value& rate) {
  const auto ramp = [&](const Grid& grid, Axis axis, double origin, double other) {
    return sample(grid, axis, each(rate, [=](double own) {
                    return Profile([=](double x) { return turn(own * other * (x - origin)); });
                  }));
  };
  for (const Axis axis : {Axis::y, Axis::x}) {
    if (to.center[axis] != 0)
      samples = samples * ramp(from, axis, from.center[axis], to.center[axis]);
    samples = scaled_transform(samples, axis, to.size[axis], each(rate, [&](double own) {
                                 return own * from.pitch[axis] * to.pitch[axis];
                               }));
    if (from.center[axis] != 0) samples = samples * ramp(to, axis, 0, from.center[axis]);
  }
  return samples;
}

Signal faded_outside(const Grid& grid, const Rectangle& flat, double width) {
  const auto along = [&](Axis axis) {
    return sample(grid, axis, Profile([inner = flat[axis], width](double x) {
                    const double t =
                        std::clamp(std::max(inner.low - x, x - inner.high) / width, 0.0, 1.0);
                    return 1 - t + std::sin(full_turn * t) / full_turn;
                  }));
  };
  return along(Axis::x) * along(Axis::y);
}

bool shares_lattice(const Grid& points, const Grid& output) {
  return output.pitch == points.pitch && std::ranges::all_of(transverse_axes, [&](Axis axis) {
           return is_aligned({points, axis}, {output, axis});
         });
}

WaveSum::WaveSum(const Grid& points, const Grid& output, double pitch)
    : points_(points), output_(output) {
  // On the points' own lattice the sum is a discrete convolution, which needs no finer samples.
  // Elsewhere the waves are interpolated, so they must end smoothly.
  constexpr double fading_samples = 24;
  const bool is_discrete = shares_lattice(points, output);
  margin_ = is_discrete ? 0 : fading_samples * pitch;
  offsets_.pitch = is_discrete ? points.pitch : Pair<double>(pitch);
  for (const Axis axis : transverse_axes) {
    const double step = offsets_.pitch[axis];
    reach_[axis] = GridAxis(output, axis).span() - GridAxis(points, axis).span();
    offsets_.size[axis] = padded_size((reach_[axis].width() + 2 * margin_) / step + 0.5);
    offsets_.center[axis] = reach_[axis].low - margin_ - offsets_.coordinate(axis, 0);
  }
  bins_ = frequencies(offsets_, offsets_.size);
}

Signal WaveSum::kernel(const Signal& wave) const {
  return fourier_sum(margin_ > 0 ? wave * faded_outside(offsets_, reach_, margin_) : wave, offsets_,
                     bins_, -1.0) *
         (1 / static_cast<double>(bins_.size.x * bins_.size.y));
}

Signal WaveSum::spectrum(const Signal& amplitudes, const Signal& kernel) const {
  return fourier_sum(amplitudes, points_, bins_, -1.0) * kernel;
}

Signal WaveSum::field(const Signal& spectrum) const {
  return fourier_sum(spectrum, bins_, output_, 1.0);
}

}  // namespace undula::optics
