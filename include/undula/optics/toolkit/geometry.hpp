// Pixels as polygons, from which a shape's edges cut exact areas.
#pragma once

#include <array>
#include <functional>

#include "undula/engine/light.hpp"
#include "undula/engine/parameters.hpp"
#include "undula/optics/toolkit/rays.hpp"

namespace undula::optics {

using Point = Pair<double>;

inline constexpr double full_turn = 2 * std::numbers::pi;

inline double dot(Point first, Point second) { return first.x * second.x + first.y * second.y; }
inline double cross(Point first, Point second) { return first.x * second.y - first.y * second.x; }
inline Point minus(Point first, Point second) { return {first.x - second.x, first.y - second.y}; }
inline Point direction(double angle) { return {std::cos(angle), std::sin(angle)}; }

/// The whole numbers from `first` to `last`.
struct Run {
  Index first = 0;
  Index last = -1;
};

/// The whole numbers between `from` and `to` that are also in `allowed`.
Run whole_numbers_between(double from, double to,
                          Run allowed = {-(Index{1} << 52), Index{1} << 52});

/// A convex part of a pixel. Its corners run from +x towards +y.
class Patch {
 public:
  Patch() = default;
  Patch(Point first, Point second, Point third, Point fourth)
      : corners_{first, second, third, fourth}, count_(4) {}

  /// The part where normal·point ≤ offset.
  Patch cut(Point normal, double offset) const;
  /// The part with a coordinate between `from` and `to`.
  Patch between(Axis axis, double from, double to) const;
  /// The part inside the regular polygon whose sides have these normals and lie at `apothem`.
  Patch inside(std::span<const Point> normals, Point center, double apothem) const;

  double lowest(Axis axis) const;
  double highest(Axis axis) const;
  double area() const;
  /// The area that is inside an ellipse.
  double area_in_ellipse(Point radii, Point center = {}) const;

 private:
  void add(Point corner);

  // Each cut adds at most one corner, and corners past these would be within rounding of others.
  std::array<Point, 16> corners_;
  int count_ = 0;
};

/// The normals of a regular polygon's sides, the first at `angle`.
std::vector<Point> side_normals(Index sides, double angle);

/// An element's own axes: moved to its centre, and turned by its angle.
class Pose {
 public:
  Pose(const Grid& grid, Point center, double angle = 0)
      : center_(center), along_(direction(angle)), pitch_(grid.pitch) {}

  Point center() const { return center_; }
  Point pitch() const { return pitch_; }
  Point local(double x, double y) const {
    const Point offset = minus({x, y}, center_);
    return {dot(along_, offset), cross(along_, offset)};
  }
  /// The rectangle of a size about a point, in the element's axes.
  Patch cell(Point at, Point size) const;
  Patch pixel(double x, double y) const { return cell({x, y}, pitch_); }
  /// The half-widths along the grid's axes of a box with these along the element's.
  Point bounds(Point half_widths) const;

 private:
  Point center_;
  Point along_;
  Point pitch_;
};

/// Warns of a period, along the direction `angle`, that the grid cannot show. Refuses one of which
/// a pixel would hold many. It does nothing on a grid that the engine has chosen.
void require_resolved(const Light& light, std::string_view key, const Value& period,
                      const Value& angle);

// Rows that many tables share.
Parameter center_row(Pair<Value>& center);
Parameter angle_row(Value& angle);
Parameter stop_row(bool& stop);

}  // namespace undula::optics
