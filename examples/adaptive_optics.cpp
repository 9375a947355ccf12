// A closed adaptive-optics loop on a square pupil. In each frame the wind moves the turbulence, a
// sensor measures the phase differences between neighbouring actuators, and an integrator adds the
// least-squares correction to the mirror's commands.
#include <cmath>
#include <exception>
#include <iostream>
#include <numbers>
#include <undula/optics/toolkit.hpp>
#include <undula/undula.hpp>

using namespace undula;
using namespace undula::literals;
using std::numbers::pi;

namespace {

constexpr double wavelength = 1650_nm;
constexpr Index actuators = 17;  // Along each side.
constexpr double spacing = 0.25;
constexpr Index samples_per_spacing = 12;
constexpr double fried_parameter = 0.7;

/// Applies the matrix `entry(row, column)` along x or y.
template <class Entry>
Signal along(Axis axis, const Signal& signal, Index rows, const Entry& entry) {
  BandedMatrix matrix{axis, signal.shape()[axis], std::vector<Index>(rows, 0)};
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < matrix.width; ++column) {
      matrix.weights.push_back(entry(row, column));
    }
  }
  return resample(signal, matrix);
}

template <class Entry>
Signal along_both(const Signal& signal, const Entry& entry) {
  return along(Axis::y, along(Axis::x, signal, actuators, entry), actuators, entry);
}

/// The Laplacian of the phase at the actuators, from differences that are too small to wrap.
Signal sensed_curvature(const Signal& field) {
  const Signal points = along_both(
      field, [](Index row, Index column) { return column == row * samples_per_spacing; });
  Signal curvature = 0.0;
  for (const Axis axis : transverse_axes) {
    const auto from = [&](Index first) {
      return along(axis, points, actuators - 1,
                   [=](Index row, Index column) { return column == row + first; });
    };
    curvature = curvature +
                along(axis, arg(from(1) * conj(from(0))), actuators, [](Index row, Index column) {
                  return (column == row) - (column == row - 1);
                });
  }
  return curvature;
}

/// Solves Poisson's equation with free edges, in which each cosine is an eigenfunction.
Signal phase_from(const Signal& curvature) {
  constexpr double count = actuators;
  const auto cosine = [](Index order, Index place) {
    const double angle = pi * static_cast<double>(order) * (static_cast<double>(place) + 0.5);
    return std::sqrt((order == 0 ? 1 : 2) / count) * std::cos(angle / count);
  };
  const Grid orders{.size = actuators, .pitch = 1.0, .center = std::floor(count / 2)};
  const Signal eigenvalues =
      sample_real(orders, RealPattern([](double m, double n) {
                    return 2 * (std::cos(pi * m / count) + std::cos(pi * n / count) - 2);
                  }));
  return along_both(along_both(curvature, cosine) / eigenvalues,
                    [&](Index place, Index order) { return cosine(order, place); });
}

struct AdaptiveOptics {
  Turbulence air;
  double gain = 0;
  Index frames = 0;

  /// The sensor picks its points among the samples of the stated grid.
  static constexpr Role role = Role::discrete;

  Light lower(const Light& star) const {
    const auto frame = [&](const optics::LoopState& state, const optics::Round&) {
      const Signal& commands = state.signals[0];
      const System telescope{
          air,
          DeformableMirror{.displacement = as_map(commands), .pitch = spacing, .coupling = 0.3},
          Record{.name = "strehl", .quantity = Quantity::strehl, .every = 10}};
      const Light corrected = telescope.lower(star);
      // A reflection doubles the surface's move.
      const Signal error =
          phase_from(sensed_curvature(corrected.field())) * (wavelength / (4 * pi));
      return optics::LoopState{corrected, {commands - error * gain}};
    };
    const Signal flat = broadcast_to(0.0, {.x = actuators, .y = actuators});
    return optics::iterate({star, {flat}}, frames, frame).light;
  }
};

/// The mean Strehl ratio of four skies in the last frame.
double strehl_ratio(double gain, Index frames) {
  const Turbulence air{.fried_parameter = fried_parameter,
                       .outer_scale = 25.0,
                       .wind = {8.0, 3.0},
                       .seed = batch({1.0, 2.0, 3.0, 4.0}),
                       .time_step = 5e-4};
  const Grid pupil{.size = (actuators - 1) * samples_per_spacing + 1,
                   .pitch = spacing / samples_per_spacing};
  const System system{PlaneWave{}, AdaptiveOptics{.air = air, .gain = gain, .frames = frames}};
  const Field history = system.run(Setting{pupil, wavelength}).records.at("strehl");
  const Field late = history.slice(Axis::z, history.shape().z - 1);
  return late.sum().real() / static_cast<double>(sample_count(late.shape()));
}

}  // namespace

int main() try {
  // Kolmogorov's spectrum past the mirror's Nyquist frequency holds 0.23·(d/r₀)^(5/3) square
  // radians. The mirror cannot fit that part, and a sensor of points aliases as much again.
  const double variance = 2 * 0.23 * std::pow(spacing / fried_parameter, 5.0 / 3);
  const double open = strehl_ratio(0, 10);
  const double closed = strehl_ratio(0.4, 50);
  std::cout << "Strehl ratio with the loop open " << open << ", closed " << closed << ", in theory "
            << std::exp(-variance) << '\n';
  return open < 0.2 && std::abs(-std::log(closed) / variance - 1) < 0.15 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
