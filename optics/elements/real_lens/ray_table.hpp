// The rays of a pupil's samples. Most are interpolated between a few thousand that are traced.
#pragma once

#include "optics/elements/real_lens/ray_map.hpp"

namespace undula::optics {

class RayTable {
 public:
  /// A ray's place in the exit pupil, its cycles, and then the real and imaginary parts of its
  /// factors, which hold the change of area and the coatings. All are NaN if it is lost.
  using Entry = std::array<double, 15>;
  static constexpr std::size_t first_factor = 3;

  /// A cell that touches `lit` is interpolated only if its middle is right to `tolerance`, in
  /// radians. An error of the place counts as a phase, for frequencies of the exit pupil up to
  /// `band`.
  RayTable(RayMap map, std::size_t factors, const Grid& grid, const Rectangle& lit,
           double tolerance, double band);

  /// Only the first `count` numbers are sure to be set.
  Entry at(const Vec2& place, std::size_t count) const;

 private:
  static constexpr int cells = 48;
  static constexpr int order = 6;
  static constexpr int nodes = cells + order - 1;

  bool is_right(const Vec2& at, double tolerance, double band) const;
  Entry traced(const Vec2& place, std::size_t count) const;
  /// `at` is counted in cells.
  Entry interpolated(const Vec2& at, std::size_t count) const;

  RayMap map_;
  std::size_t factors_;
  Vec2 corner_;
  Vec2 cell_;
  std::vector<Entry> entries_;
  std::vector<bool> is_smooth_;
};

}  // namespace undula::optics
