#include "undula/optics/toolkit/geometry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/array/text.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

Point between_points(Point from, Point to, double share) {
  return {from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)};
}

double sector_area(Point from, Point to) { return std::atan2(cross(from, to), dot(from, to)) / 2; }

/// The signed area that the unit disc shares with the triangle from the origin to an edge.
double area_towards(Point from, Point to) {
  const Point step = minus(to, from);
  const double length_squared = dot(step, step);
  if (length_squared == 0) return 0;
  const double nearest = -dot(from, step) / length_squared;
  const Point foot = between_points(from, to, nearest);
  if (dot(foot, foot) >= 1) return sector_area(from, to);
  const double half_chord = std::sqrt((1 - dot(foot, foot)) / length_squared);
  const double enters = std::clamp(nearest - half_chord, 0.0, 1.0);
  const double leaves = std::clamp(nearest + half_chord, 0.0, 1.0);
  const Point entry = between_points(from, to, enters);
  const Point exit = between_points(from, to, leaves);
  return (enters > 0 ? sector_area(from, entry) : 0) + cross(entry, exit) / 2 +
         (leaves < 1 ? sector_area(exit, to) : 0);
}

}  // namespace

Run whole_numbers_between(double from, double to, Run allowed) {
  const double first = std::max(std::ceil(from), static_cast<double>(allowed.first));
  const double last = std::min(std::floor(to), static_cast<double>(allowed.last));
  return first <= last ? Run{static_cast<Index>(first), static_cast<Index>(last)} : Run{};
}

void Patch::add(Point corner) {
  if (count_ < std::ssize(corners_)) corners_[count_++] = corner;
}

Patch Patch::cut(Point normal, double offset) const {
  Patch kept;
  for (int number = 0; number < count_; ++number) {
    const Point from = corners_[number];
    const Point to = corners_[number + 1 < count_ ? number + 1 : 0];
    const double before = dot(normal, from) - offset;
    const double after = dot(normal, to) - offset;
    if (before <= 0) kept.add(from);
    if (before * after < 0) kept.add(between_points(from, to, before / (before - after)));
  }
  return kept;
}

Patch Patch::between(Axis axis, double from, double to) const {
  const double low = lowest(axis);
  const double high = highest(axis);
  if (low >= to || high <= from) return {};
  if (low >= from && high <= to) return *this;
  const Point up = axis == Axis::x ? Point(1, 0) : Point(0, 1);
  return cut(up, to).cut({-up.x, -up.y}, -from);
}

Patch Patch::inside(std::span<const Point> normals, Point center, double apothem) const {
  Patch kept = *this;
  for (const Point normal : normals) {
    if (kept.count_ == 0) break;
    kept = kept.cut(normal, apothem + dot(normal, center));
  }
  return kept;
}

double Patch::lowest(Axis axis) const {
  double value = endless;
  for (int number = 0; number < count_; ++number) value = std::min(value, corners_[number][axis]);
  return value;
}

double Patch::highest(Axis axis) const {
  double value = -endless;
  for (int number = 0; number < count_; ++number) value = std::max(value, corners_[number][axis]);
  return value;
}

double Patch::area() const {
  double twice = 0;
  for (int number = 2; number < count_; ++number) {
    twice += cross(minus(corners_[number - 1], corners_[0]), minus(corners_[number], corners_[0]));
  }
  return twice / 2;
}

double Patch::area_in_ellipse(Point radii, Point center) const {
  const auto scaled = [&](int number) {
    const Point corner = minus(corners_[number % count_], center);
    return Point(corner.x / radii.x, corner.y / radii.y);
  };
  const auto gap = [&](Axis axis) {
    return std::max({lowest(axis) - center[axis], center[axis] - highest(axis), 0.0}) / radii[axis];
  };
  const Point nearest(gap(Axis::x), gap(Axis::y));
  if (count_ == 0 || dot(nearest, nearest) >= 1) return 0;
  int within = 0;
  while (within < count_ && dot(scaled(within), scaled(within)) <= 1) ++within;
  if (within == count_) return area();
  double total = 0;
  for (int number = 0; number < count_; ++number) {
    total += area_towards(scaled(number), scaled(number + 1));
  }
  return total * radii.x * radii.y;
}

std::vector<Point> side_normals(Index sides, double angle) {
  std::vector<Point> normals(sides);
  for (Index side = 0; side < sides; ++side) {
    normals[side] = direction(angle + full_turn * side / sides);
  }
  return normals;
}

Patch Pose::cell(Point at, Point size) const {
  const auto [x, y] = at;
  const double right = size.x / 2;
  const double up = size.y / 2;
  return {local(x - right, y - up), local(x + right, y - up), local(x + right, y + up),
          local(x - right, y + up)};
}

Point Pose::bounds(Point half_widths) const {
  // At a right angle, the rounding of a cosine must not make an endless side count.
  const auto share = [](double cosine) { return std::abs(cosine) < 1e-12 ? 0 : std::abs(cosine); };
  const Point along(share(along_.x), share(along_.y));
  return {dot(along, half_widths), dot({along.y, along.x}, half_widths)};
}

void require_resolved(const Light& light, std::string_view key, const Value& period,
                      const Value& angle) {
  if (!may_alias(light)) return;
  constexpr double most_in_a_pixel = 16;
  const Point pitch = light.grid().pitch;
  const Value cycles_a_pixel = light.per_plane([&](const Plane& plane) {
    const Point way = direction(plane(angle));
    return std::max(std::abs(way.x) * pitch.x, std::abs(way.y) * pitch.y) / plane(period);
  });
  const double most = std::ranges::max(cycles_a_pixel.values());
  const std::string cause =
      fmt::format("{} is {}, which is under two pixels of the grid; use a finer grid", key,
                  length_text(std::ranges::min(period.values())));
  if (most > most_in_a_pixel) throw InputError(cause);
  if (most > 0.5 + 1e-9) light.warn(cause);
}

Parameter center_row(Pair<Value>& center) {
  return {"center", &center, "The element's position.", Unit::length};
}

Parameter angle_row(Value& angle) {
  return {"angle", &angle, "The element's rotation, from +x towards +y.", Unit::angle};
}

Parameter stop_row(bool& stop) {
  return {"stop", &stop, "Whether the shape is opaque and its surroundings are clear."};
}

}  // namespace undula::optics
