// A propagator that the library does not have: a rod whose index falls off as 1 − g²r²/2, by the
// paraxial split-step method. A matched beam keeps its width in it, and swings about the axis.
#include <cmath>
#include <exception>
#include <iostream>
#include <numbers>
#include <undula/optics/toolkit.hpp>
#include <undula/undula.hpp>

using namespace undula;
using namespace undula::literals;

namespace {

struct GradedIndexRod {
  double gradient = 0;  ///< g, in radians a metre.
  double length = 0;
  Index slices = 400;

  Light lower(const Light& light) const {
    const double dz = length / static_cast<double>(slices);
    const Grid& grid = light.grid();
    const auto chirp = [](double rate) {
      return Pattern([rate](double x, double y) { return turn(-rate * (x * x + y * y)); });
    };
    const auto diffraction = [&](const Plane& plane) { return chirp(plane.wavelength() * dz / 2); };
    const Signal transfer =
        sample(optics::frequencies(grid, grid.size), light.per_plane(diffraction));
    const Signal half_lens = light.sample([&](const Plane& plane) {
      return chirp(gradient * gradient * dz / (4 * plane.wavelength()));
    });
    const auto slice = [&](const optics::LoopState& state, const optics::Round&) {
      const Signal field = fourier_filter(state.light.envelope * half_lens, transfer, grid.size);
      return optics::LoopState{optics::filtered(state.light, field * half_lens)};
    };
    Light result = optics::iterate({optics::without_carrier(light)}, slices, slice).light;
    result.frame.z =
        light.per_plane([&](const Plane& plane) { return plane(light.frame.z) + length; });
    return result;
  }
};

}  // namespace

int main() try {
  constexpr double wavelength = 1064_nm;
  constexpr double index = 1.6;
  constexpr double gradient = 330;
  constexpr double length = 7_mm;
  constexpr double offset = 60_um;
  const double waist = std::sqrt(wavelength / (std::numbers::pi * index * gradient));

  const System system{GaussianBeam{.waist = waist, .center = {offset, 0.0}},
                      GradedIndexRod{.gradient = gradient, .length = length}};
  const Field beam =
      system({.size = {128, 96}, .pitch = 3_um}, Spectrum(wavelength).in_medium(index));

  const double center = beam.measure(Quantity::centroid).at({}).real();
  const double width = beam.measure(Quantity::width).at({}).real();
  const double expected = offset * std::cos(gradient * length);
  std::cout << "centre " << center << " m, in theory " << expected << " m\n"
            << "width " << width << " m, in theory " << waist << " m\n";
  return std::abs(center / expected - 1) < 1e-4 && std::abs(width / waist - 1) < 1e-4 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
