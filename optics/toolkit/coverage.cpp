#include "undula/optics/toolkit/coverage.hpp"

#include <algorithm>
#include <cmath>

namespace undula::optics {
namespace {

/// The area of the unit disc within the rectangle from the origin to (x, y), signed as x·y.
double corner_area(double x, double y) {
  const double width = std::min(std::abs(x), 1.0);
  const double height = std::min(std::abs(y), 1.0);
  const auto under_arc = [](double to) {
    return (to * std::sqrt(1 - to * to) + std::asin(to)) / 2;
  };
  const double flat_part = std::min(width, std::sqrt(1 - height * height));
  return std::copysign(flat_part * height + under_arc(width) - under_arc(flat_part), x * y);
}

}  // namespace

double disc_coverage(double radius, Pair<double> position, Pair<double> pitch) {
  const double x = std::abs(position.x) / radius;
  const double y = std::abs(position.y) / radius;
  const double half_x = pitch.x / radius / 2;
  const double half_y = pitch.y / radius / 2;
  const auto squared = [](double along, double across) { return along * along + across * across; };
  if (squared(x + half_x, y + half_y) <= 1) return 1;
  if (squared(std::max(x - half_x, 0.0), std::max(y - half_y, 0.0)) >= 1) return 0;
  const double area = corner_area(x + half_x, y + half_y) - corner_area(x - half_x, y + half_y) -
                      corner_area(x + half_x, y - half_y) + corner_area(x - half_x, y - half_y);
  return std::clamp(area / (4 * half_x * half_y), 0.0, 1.0);
}

}  // namespace undula::optics
