// What the tests of the elements' default models share.
#pragma once

#include <numbers>

#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/undula.hpp"

namespace undula::defaults_test {

using namespace literals;
using std::numbers::pi;

inline constexpr double green = 550_nm;
inline constexpr double wavenumber = 2 * pi / green;
inline constexpr Grid bench{.size = {97, 80}, .pitch = {10_um, 12_um}};

/// The record "out" of a run, which must not warn.
inline Field result_of(const System& system, const Input& input) {
  return system.run(input, {}, {.threads = 1, .strict = true, .final_field = false})
      .records.at("out");
}

/// One quantity at the end of the steps.
inline Field measure(const System& steps, const Input& input, Quantity quantity,
                     const std::vector<Axis>& sum = {}) {
  return result_of({steps, Record{"out", quantity, sum}}, input);
}

inline double number(const System& steps, const Input& input, Quantity quantity,
                     const std::vector<Axis>& sum = {}) {
  return measure(steps, input, quantity, sum).at({}).real();
}

inline double error_from(const Field& got, const Pattern& expected) {
  return testing::relative_error(got.samples(), testing::sampled(got.grid(), expected));
}

inline void check_near(double got, double expected, double margin) {
  CHECK_THAT(got, WithinAbs(expected, margin));
}

}  // namespace undula::defaults_test
