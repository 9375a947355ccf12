#include "undula/optics/toolkit/low_pass.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace undula::optics {
namespace {

using std::numbers::pi;

constexpr Index entries_a_sample = 16;

double reach_for(double passband, double ripple) {
  return std::ceil(-2 * std::log(ripple) / (pi * (1 - passband)));
}

/// The window's integral from −1 to sin(angle). In that angle, the integrand is smooth.
double window_area(double angle, double sharpness) {
  constexpr int intervals = 96;
  const double step = (angle + pi / 2) / intervals;
  double sum = 0;
  for (int point = 0; point <= intervals; ++point) {
    const double cosine = std::cos(point * step - pi / 2);
    const int simpson = point == 0 || point == intervals ? 1 : 2 + 2 * (point % 2);
    sum += simpson * cosine * std::exp(sharpness * (cosine - 1));
  }
  return sum * step / 3;
}

}  // namespace

double soft_step(double t, double sharpness) {
  if (std::abs(t) >= 1) return t > 0 ? 1 : 0;
  const double tail = window_area(-std::asin(std::abs(t)), sharpness) / window_area(0, sharpness);
  return t < 0 ? tail / 2 : 1 - tail / 2;
}

double edge_blur(double accuracy) { return reach_for(edge_passband, ripple_for(accuracy)); }

LowPass::LowPass(double passband, double ripple)
    : passband_(passband), ripple_(ripple), reach_(std::lround(reach_for(passband, ripple))) {
  constexpr double interval = 1.0 / entries_a_sample;
  steps_.push_back(0);
  slopes_.push_back(impulse(0));
  for (Index entry = 1; entry <= reach_ * entries_a_sample; ++entry) {
    const double end = static_cast<double>(entry) * interval;
    const double start = slopes_.back();
    slopes_.push_back(impulse(end));
    steps_.push_back(steps_.back() +
                     (start + 4 * impulse(end - interval / 2) + slopes_.back()) * interval / 6);
  }
  scale_ = 0.5 / steps_.back();
}

double LowPass::impulse(double offset) const {
  const double t = offset / static_cast<double>(reach_);
  if (std::abs(t) >= 1) return 0;
  const double band = (1 + passband_) / 2;
  const double sinc = offset == 0 ? band : std::sin(pi * band * offset) / (pi * offset);
  return scale_ * sinc * std::exp(-std::log(ripple_) * (std::sqrt(1 - t * t) - 1));
}

double LowPass::step(double offset) const {
  const double place = std::abs(offset) * entries_a_sample;
  if (place >= static_cast<double>(steps_.size() - 1)) return offset > 0 ? 1 : 0;
  const auto entry = static_cast<std::size_t>(place);
  const double t = place - static_cast<double>(entry);
  // Hermite's cubic through the two entries and their slopes.
  const double rise = steps_[entry + 1] - steps_[entry];
  const double bend = (1 - t) * (slopes_[entry] / entries_a_sample - rise) -
                      t * (slopes_[entry + 1] / entries_a_sample - rise);
  return 0.5 + std::copysign(scale_ * (steps_[entry] + t * (rise + (1 - t) * bend)), offset);
}

double LowPass::gain(double frequency) const {
  return soft_step((1 + passband_ - 4 * std::abs(frequency)) / (1 - passband_), -std::log(ripple_));
}

}  // namespace undula::optics
