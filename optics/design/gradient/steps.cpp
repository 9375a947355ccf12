#include "optics/design/gradient/steps.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include "undula/optics/toolkit/planes.hpp"

namespace undula::engine {
namespace {

/// A radian, or less where a tilt of that size would be a thousand waves across the widest grid.
double scale_of_angles(const Lowered& lowered) {
  constexpr double waves = 1000;
  double scale = 1;
  for (const StepReport& step : lowered.lowering.report.steps) {
    const double width =
        std::max(step.working_grid.width(Axis::x), step.working_grid.width(Axis::y));
    if (width > 0)
      scale = std::min(scale, waves * std::ranges::min(lowered.spectrum.wavelengths) / width);
  }
  return scale;
}

double scale_of(const Variable& variable, double magnitude, double angle_scale) {
  const bool has_own_scale = variable.range.lowest == 0 && magnitude > 0;
  if (variable.unit == Unit::angle)
    return has_own_scale ? std::min(magnitude, angle_scale) : angle_scale;
  return has_own_scale ? magnitude : std::max(magnitude, variable.unit == Unit::length ? 1e-5 : 1);
}

/// `share` of a number's scale. No two numbers get the same, and the sum with each is exact.
double step_for(const Variable& variable, const Array& values, const Position& at, double share,
                double angle_scale) {
  const double value = std::abs(values.at(at).real());
  const auto number = values.data<const double>(at) - values.data<const double>();
  const double step = share * scale_of(variable, value, angle_scale) *
                      (1 + std::fmod(number * std::numbers::phi, 1) / 2);
  const double grain = 4 * (std::nextafter(value + step, INFINITY) - (value + step));
  return std::ceil(step / grain) * grain;
}

void add_steps(const Array& numbers, const Direction& direction, double steps) {
  for (Index number = 0; number < plane_count(direction.steps.shape()); ++number) {
    *numbers.data<double>(direction.entry_for(plane_at(direction.steps.shape(), number))) +=
        steps * direction.steps.values()[number];
  }
}

}  // namespace

Steps::Steps(const Variables& variables, Arrays values, const Lowered& lowered)
    : variables_(&variables), values_(std::move(values)), angle_scale_(scale_of_angles(lowered)) {}

Direction Steps::direction(const std::string& name, const Position& first, const Shape& planes,
                           double share) const {
  return {name, first, optics::tabulate(planes, [&](const Position& plane) {
            return step_for(variables_->at(name), values(name), offset(first, plane), share,
                            angle_scale_);
          })};
}

Arrays Steps::moved(const Direction& direction, double steps) const {
  Arrays all = values_;
  add_steps(all[direction.name] = values(direction.name).clone(), direction, steps);
  return all;
}

Arrays Steps::nudged(const std::string& name, double share) const {
  Arrays all = values_;
  const Array& numbers = all[name] = values(name).clone();
  const Shape shape = numbers.shape();
  for (Position first; first.y < shape.y; ++first.y) {
    for (first.x = 0; first.x < shape.x; ++first.x)
      add_steps(numbers, direction(name, first, planes_of(shape), share), 1);
  }
  const double highest = variables_->at(name).range.highest;
  for (double& number : std::span(numbers.data<double>(), sample_count(shape))) {
    if (number > highest) number = 2 * highest - number;
  }
  return all;
}

}  // namespace undula::engine
