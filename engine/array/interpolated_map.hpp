// A map's values between its samples.
#pragma once

#include <cmath>

#include "undula/engine/placement.hpp"

namespace undula::engine {

/// Positions that differ by less than this share of a sample are the same. Coordinates stored in
/// single precision are no better.
inline constexpr double same_position = 2e-3;

/// Where the light's samples lie along one axis, counted in the map's samples.
struct MapPositions {
  Index map_size = 1;
  Index size = 1;
  double start = 0;
  double step = 1;

  double at(Index sample) const { return start + static_cast<double>(sample) * step; }
  bool is_identity() const {
    return size == map_size && std::abs(start) < same_position &&
           std::abs(at(size - 1) - static_cast<double>(size - 1)) < same_position;
  }
};

/// The map at those positions. Each plane is computed when it is read. The direction of an axis
/// may also wrap at π.
Map interpolated_map(Map map, const Pair<MapPositions>& both, Interpolation interpolation,
                     Beyond beyond, bool is_axis);

}  // namespace undula::engine
