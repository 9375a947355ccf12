#include "undula/engine/shape.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "undula/error.hpp"

namespace undula {

std::string_view name_of(Axis axis) {
  constexpr std::array names{"x", "y", "z", "polarization", "wavelength", "batch"};
  return names.at(static_cast<std::size_t>(axis));
}

Shape broadcast(const Shape& first, const Shape& second) {
  if (first == second) return first;
  Shape result;
  for (const Axis axis : all_axes) {
    if (first[axis] != second[axis] && first[axis] != 1 && second[axis] != 1) {
      throw InputError(fmt::format("the {} axis cannot have both {} and {} entries", name_of(axis),
                                   first[axis], second[axis]));
    }
    result[axis] = first[axis] == 1 ? second[axis] : first[axis];
  }
  return result;
}

std::string to_string(const Shape& shape) {
  std::string text = fmt::format("x {}, y {}", shape.x, shape.y);
  for (const Axis axis : {Axis::z, Axis::polarization, Axis::wavelength, Axis::batch}) {
    if (shape[axis] != 1) text += fmt::format(", {} {}", name_of(axis), shape[axis]);
  }
  return text;
}

}  // namespace undula
