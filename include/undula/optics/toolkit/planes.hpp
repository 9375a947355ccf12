// Working with values for each plane.
#pragma once

#include <limits>

#include "undula/engine/light.hpp"

namespace undula::optics {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// `function(value)` for each plane.
template <class T, class Function>
auto each(const PerPlane<T>& values, const Function& function) {
  std::vector<std::decay_t<std::invoke_result_t<Function, const T&>>> results;
  results.reserve(values.values().size());
  for (const T& value : values.values()) results.push_back(function(value));
  return PerPlane<typename decltype(results)::value_type>(values.shape(), std::move(results));
}

/// `function(position)` for each plane of `shape`.
template <class Function>
auto tabulate(const Shape& shape, const Function& function) {
  std::vector<std::decay_t<std::invoke_result_t<Function, const Position&>>> results;
  results.reserve(plane_count(shape));
  for (Index number = 0; number < plane_count(shape); ++number) {
    results.push_back(function(plane_at(shape, number)));
  }
  return PerPlane<typename decltype(results)::value_type>(shape, std::move(results));
}

/// The same values without the axes along which they do not change, so that planes share the work.
template <class T>
PerPlane<T> compressed(const PerPlane<T>& values) {
  Shape shape;
  for (Index number = 0; number < plane_count(values.shape()); ++number) {
    const Position plane = plane_at(values.shape(), number);
    for (const Axis axis : plane_axes) {
      if (!(values.at(plane) == values.at(plane.with(axis, 0)))) shape[axis] = values.shape()[axis];
    }
  }
  return tabulate(shape, [&](const Position& plane) { return values.at(plane); });
}

/// The greatest `function(value)` of any plane.
template <class T, class Function>
auto greatest(const PerPlane<T>& values, const Function& function) {
  auto most = function(values.values().front());
  for (const T& value : values.values()) most = std::max(most, function(value));
  return most;
}

}  // namespace undula::optics
