#include "optics/propagation/scheme.hpp"

namespace undula::optics {

Pair<double> Geometry::travel(Pair<double> frequency) const {
  if (distance == 0) return {};
  const double w = std::sqrt(1 / (wavelength * wavelength) - frequency.x * frequency.x -
                             frequency.y * frequency.y);
  return {distance * frequency.x / w, distance * frequency.y / w};
}

Interval Geometry::travel(Axis axis, const Pair<Interval>& frequencies) const {
  const Interval& across = frequencies[axis == Axis::x ? Axis::y : Axis::x];
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Interval range{infinity, -infinity};
  for (const double along : {frequencies[axis].low, frequencies[axis].high}) {
    for (const double other : {across.nearest(), across.farthest()}) {
      const double moved = travel({along, other}).x;
      if (!std::isfinite(moved)) return {-infinity, infinity};
      range.include(moved);
    }
  }
  return range;
}

Complex impulse_response(const Geometry& geometry, double x, double y) {
  Complex amplitude;
  double cycles = 0;
  ImpulseResponse(geometry).at(x * x + y * y, amplitude, cycles);
  return amplitude * turn(cycles);
}

}  // namespace undula::optics
