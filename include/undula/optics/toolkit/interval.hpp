// Stretches of position or frequency, and the samples along one axis.
#pragma once

#include <algorithm>
#include <cmath>

#include "undula/engine/grid.hpp"

namespace undula::optics {

/// A length past the edge of any window. Unlike infinity, it may be multiplied by zero.
inline constexpr double endless = 1e30;

struct Interval {
  double low = 0;
  double high = 0;

  double middle() const { return (low + high) / 2; }
  double width() const { return high - low; }
  double farthest() const { return std::max(std::abs(low), std::abs(high)); }
  double nearest() const { return std::max({low, -high, 0.0}); }
  bool is_empty() const { return low > high; }
  bool contains(const Interval& other) const { return low <= other.low && other.high <= high; }
  Interval operator+(const Interval& other) const { return {low + other.low, high + other.high}; }
  Interval operator-(const Interval& other) const { return {low - other.high, high - other.low}; }
  Interval operator-(double value) const { return {low - value, high - value}; }
  /// What both have in common.
  Interval operator&(const Interval& other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
  void include(double value) { *this = {std::min(low, value), std::max(high, value)}; }
  void include(const Interval& other) {
    if (!other.is_empty()) *this = {std::min(low, other.low), std::max(high, other.high)};
  }
  bool operator==(const Interval&) const = default;
};

inline constexpr Interval everywhere{-endless, endless};
inline constexpr Interval nowhere{endless, -endless};

inline Interval around(double middle, double half) { return {middle - half, middle + half}; }

/// An interval along x and one along y.
using Rectangle = Pair<Interval>;

inline Rectangle around(Pair<double> middle, Pair<double> half) {
  return {around(middle.x, half.x), around(middle.y, half.y)};
}

/// One axis of a grid.
struct GridAxis {
  Index size = 1;
  double pitch = 1;
  double center = 0;

  GridAxis() = default;
  GridAxis(Index count, double step, double middle) : size(count), pitch(step), center(middle) {}
  GridAxis(const Grid& grid, Axis axis)
      : GridAxis(grid.size[axis], grid.pitch[axis], grid.center[axis]) {}

  double at(Index sample) const {
    const Index from_center = sample - size / 2;
    return center + static_cast<double>(from_center) * pitch;
  }
  /// From the first sample to the last.
  Interval span() const { return {at(0), at(size - 1)}; }
  /// The same with the outer halves of those two pixels.
  Interval window() const { return span() + around(0, pitch / 2); }
  double nyquist() const { return 0.5 / pitch; }
  bool operator==(const GridAxis&) const = default;
};

inline Grid grid_of(const Pair<GridAxis>& axes) {
  return {{axes.x.size, axes.y.size}, {axes.x.pitch, axes.y.pitch}, {axes.x.center, axes.y.center}};
}

inline Rectangle window_of(const Grid& grid) {
  return {GridAxis(grid, Axis::x).window(), GridAxis(grid, Axis::y).window()};
}

/// A grid resolves a field whose spectrum ends by this share of the Nyquist frequency.
inline constexpr double resolved_share = 0.8;

}  // namespace undula::optics
