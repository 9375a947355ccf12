#include "undula/optics/toolkit/quadrature.hpp"

#include <algorithm>
#include <boost/math/special_functions/legendre.hpp>
#include <cmath>
#include <numbers>

namespace undula::optics {

std::vector<std::pair<double, double>> gauss_legendre(int count) {
  const std::vector<double> zeros = boost::math::legendre_p_zeros<double>(count);  // From 0 up.
  std::vector<std::pair<double, double>> rule(count);
  for (int number = 0; number < std::ssize(zeros); ++number) {
    const double node = zeros[zeros.size() - 1 - number];
    const double slope = boost::math::legendre_p_prime(count, node);
    rule[number] = {node, 2 / ((1 - node * node) * slope * slope)};
    rule[count - 1 - number] = {-node, rule[number].second};
  }
  return rule;
}

std::vector<std::pair<double, double>> gaussian_rule(Index count) {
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
