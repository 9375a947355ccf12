// The rays on which the samples ride. Most are interpolated between a few thousand that are traced.
#pragma once

#include "optics/elements/real_lens/field_points.hpp"

namespace undula::optics {

class RayTable {
 public:
  /// A ray's place in the exit pupil, its cycles, and then the real and imaginary parts of its
  /// factors, which hold the change of area and the coatings. All are NaN if it is lost.
  using Entry = std::array<double, 15>;
  static constexpr std::size_t first_factor = 3;

  /// A cell that touches the beam is interpolated only if its middle is right to `tolerance`, in
  /// radians. An error of the place counts as a phase, for frequencies of the exit pupil up to
  /// `band`.
  RayTable(FieldPoints field, std::size_t factors, const Grid& grid, double tolerance, double band);

  /// Only the first `count` numbers are sure to be set.
  Entry at(const Vec2& place, std::size_t count) const;

 private:
  static constexpr int cells = 48;
  static constexpr int order = 6;
  static constexpr int nodes = cells + order - 1;

  /// A cell deep in an obscuration's shadow is left dark if its rays would have to be traced.
  enum class Cell : std::uint8_t { smooth, rough, dark };

  bool is_obscured(const Vec2& at) const;
  bool is_right(const Vec2& at, double tolerance, double band) const;
  Entry traced(const Vec2& place, std::size_t count) const;
  /// The Gouy phase, which changes by a quarter turn where the rays fold over in the exit pupil.
  double focal_cycles(const Vec2& place, const Mat2& magnification) const;
  /// `at` is counted in cells.
  Entry interpolated(const Vec2& at, std::size_t count) const;

  FieldPoints field_;
  /// The inverse of the chief ray's magnification, and its Gouy phase.
  Mat2 to_chief_;
  double focal_cycles_;
  std::size_t factors_;
  Vec2 corner_;
  Vec2 cell_;
  std::vector<Entry> entries_;
  std::vector<Cell> kinds_;
};

}  // namespace undula::optics
