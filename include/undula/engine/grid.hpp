#pragma once

#include <concepts>
#include <string>

#include "undula/engine/shape.hpp"

namespace undula {

/// A value for x and one for y. A single value stands for both.
template <class T>
struct Pair {
  T x{};
  T y{};

  constexpr Pair() = default;
  template <std::convertible_to<T> U>
  constexpr Pair(const U& both) : x(both), y(both) {}
  constexpr Pair(T for_x, T for_y) : x(std::move(for_x)), y(std::move(for_y)) {}

  constexpr T& operator[](Axis axis) { return axis == Axis::x ? x : y; }
  constexpr const T& operator[](Axis axis) const { return axis == Axis::x ? x : y; }
  bool operator==(const Pair&) const = default;
};

/// Where the samples of a plane lie, in metres.
struct Grid {
  Pair<Index> size;
  Pair<double> pitch;
  Pair<double> center;

  /// Sample i of n lies at center + (i − floor(n/2))·pitch.
  constexpr double coordinate(Axis axis, Index sample) const {
    const Index from_center = sample - size[axis] / 2;
    return center[axis] + static_cast<double>(from_center) * pitch[axis];
  }
  constexpr double width(Axis axis) const { return static_cast<double>(size[axis]) * pitch[axis]; }
  constexpr double nyquist(Axis axis) const { return 0.5 / pitch[axis]; }
  bool operator==(const Grid&) const = default;
};

/// For messages: "532 nm".
std::string length_text(double metres);

/// For messages: "512 × 384 at 4 um".
std::string to_string(const Grid& grid);

}  // namespace undula
