// What a thin element does to a plane wave, for the tests of such elements.
#pragma once

#include <numbers>

#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/engine/system.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/sources.hpp"
#include "undula/units.hpp"

namespace undula::masks_test {

using namespace literals;
using std::numbers::pi;

inline constexpr Grid oblong{.size = {61, 48}, .pitch = {2_um, 2.5_um}, .center = {3_um, -1_um}};
inline constexpr double vacuum = 600_nm;
inline constexpr double medium = 1.2;
inline constexpr double wavelength = vacuum / medium;

struct Outcome {
  Array samples;
  std::string warnings;
};

inline Outcome outcome_of(const Element& element, const Grid& grid = oblong,
                          Sampling sampling = Sampling::automatic) {
  Outcome outcome;
  const Setting setting{grid, Spectrum(vacuum).in_medium(medium), Precision::float64, sampling};
  const Options options{.threads = 1,
                        .on_warning = [&](const std::string& text) { outcome.warnings += text; }};
  outcome.samples = System{PlaneWave{}, element}(setting, options).samples();
  return outcome;
}

inline Array transmission(const Element& element, const Grid& grid = oblong) {
  const Outcome outcome = outcome_of(element, grid);
  CHECK(outcome.warnings.empty());
  return outcome.samples;
}

inline double error_from(const Element& element, const Pattern& expected) {
  return testing::relative_error(transmission(element), testing::sampled(oblong, expected));
}

/// ∫ transmission·weight, in square micrometres.
inline Complex integral(const Element& element, const Pattern& weight, const Grid& grid = oblong) {
  const Array samples = transmission(element, grid);
  Complex total = 0;
  for (Index y = 0; y < grid.size.y; ++y) {
    for (Index x = 0; x < grid.size.x; ++x) {
      total += samples.at({.x = x, .y = y}) *
               weight(grid.coordinate(Axis::x, x), grid.coordinate(Axis::y, y));
    }
  }
  return total * grid.pitch.x * grid.pitch.y * 1e12;
}

/// Through one small pixel.
inline Complex value_at(const Element& element, double x, double y) {
  return outcome_of(element, {.size = 1, .pitch = 0.1_um, .center = {x, y}}).samples.at({});
}

inline bool near(Complex got, Complex expected, double tolerance = 1e-9) {
  UNSCOPED_INFO("got " << got << ", expected " << expected);
  return std::abs(got - expected) <= tolerance;
}

}  // namespace undula::masks_test
