// Blocks of planes.
#pragma once

#include <algorithm>

#include "undula/engine/shape.hpp"

namespace undula::engine {

/// `shape` with its lengths along z, wavelength and batch limited to those of `planes`.
constexpr Shape limited(Shape shape, const Shape& planes) {
  for (const Axis axis : plane_axes) shape[axis] = std::min(shape[axis], planes[axis]);
  return shape;
}

constexpr Shape planes_of(const Shape& shape) {
  return {.z = shape.z, .wavelength = shape.wavelength, .batch = shape.batch};
}

/// `first`, moved along z, wavelength and batch.
constexpr Position offset(Position first, const Position& by) {
  for (const Axis axis : plane_axes) first[axis] += by[axis];
  return first;
}

/// A range along each of z, wavelength and batch.
struct Box {
  Position first;
  Shape count;

  /// The planes that a tensor of `shape` has for this box, as it repeats along axes of length 1.
  constexpr Box within(const Shape& shape) const {
    Box result = *this;
    for (const Axis axis : plane_axes) {
      if (shape[axis] == 1) result = {result.first.with(axis, 0), result.count.with(axis, 1)};
    }
    return result;
  }

  /// Whether this is the first box since `start` to reach its planes of a tensor of `shape`.
  constexpr bool is_first_for(const Shape& shape, const Position& start = {}) const {
    return std::ranges::all_of(
        plane_axes, [&](Axis axis) { return shape[axis] > 1 || first[axis] == start[axis]; });
  }

  bool operator==(const Box&) const = default;
};

/// Cuts `whole` into boxes of at most `block`, and visits them with z fastest.
template <class Visit>
void for_each_box(const Box& whole, const Shape& block, const Visit& visit) {
  Shape blocks;
  for (const Axis axis : plane_axes) {
    blocks[axis] = (whole.count[axis] + block[axis] - 1) / block[axis];
  }
  for (Index number = 0; number < plane_count(blocks); ++number) {
    Box box{plane_at(blocks, number), {}};
    for (const Axis axis : plane_axes) {
      const Index skipped = box.first[axis] * block[axis];
      box.first[axis] = whole.first[axis] + skipped;
      box.count[axis] = std::min(block[axis], whole.count[axis] - skipped);
    }
    visit(box);
  }
}

/// The largest box of at most `block` that starts at plane `first` of `whole`, counted as by
/// `plane_at`, and whose planes follow each other and stop before `end`.
constexpr Box box_from(const Box& whole, const Shape& block, Index first, Index end) {
  Box box{plane_at(whole.count, first), {}};
  Index room = end - first;
  for (const Axis axis : plane_axes) {
    box.count[axis] = std::min({block[axis], whole.count[axis] - box.first[axis], room});
    room = box.count[axis] == whole.count[axis] ? room / whole.count[axis] : 1;
    box.first[axis] += whole.first[axis];
  }
  return box;
}

}  // namespace undula::engine
