// Points and weights for integrals.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "undula/engine/shape.hpp"

namespace undula::optics {

/// The nodes and weights of Gauss–Legendre quadrature on [−1, 1].
inline std::vector<std::pair<double, double>> gauss_legendre(int count) {
  std::vector<std::pair<double, double>> rule;
  for (int number = 0; number < count; ++number) {
    double node = std::cos(std::numbers::pi * (number + 0.75) / (count + 0.5));
    double slope = 0;
    for (int newton_step = 0; newton_step < 6; ++newton_step) {
      const double value = std::legendre(count, node);
      slope = count * (node * value - std::legendre(count - 1, node)) / (node * node - 1);
      node -= value / slope;
    }
    rule.emplace_back(node, 2 / ((1 - node * node) * slope * slope));
  }
  return rule;
}

/// Equally spaced nodes for the density exp(−2u²), with weights that add up to 1. The spacing
/// balances the tails that are left out against the detail that is missed.
inline std::vector<std::pair<double, double>> gaussian_rule(Index count) {
  constexpr double widest_span = 6;
  const auto size = static_cast<double>(count);
  const double step = std::min(std::sqrt(std::numbers::pi / size), widest_span / size);
  std::vector<std::pair<double, double>> rule;
  double total = 0;
  for (Index number = 0; number < count; ++number) {
    const double node = (static_cast<double>(number) - (size - 1) / 2) * step;
    rule.emplace_back(node, std::exp(-2 * node * node));
    total += rule.back().second;
  }
  for (auto& [node, weight] : rule) weight /= total;
  return rule;
}

}  // namespace undula::optics
