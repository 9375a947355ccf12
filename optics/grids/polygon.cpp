#include "optics/grids/polygon.hpp"

#include <algorithm>
#include <numbers>
#include <tuple>

namespace undula::grids {
namespace {

/// A polygon with more corners gives way to a simpler one that holds it.
constexpr std::size_t most_corners = 32;

bool turns_left(const Ray& first, const Ray& second, const Ray& third) {
  return (second.position - first.position) * (third.frequency - first.frequency) >
         (second.frequency - first.frequency) * (third.position - first.position);
}

}  // namespace

Slab Slab::before(const RayMap& map) const {
  const double slack = std::abs(a) * map.miss.position + std::abs(b) * map.miss.frequency;
  return {a * map.matrix.a + b * map.matrix.c, a * map.matrix.b + b * map.matrix.d, at(map.offset),
          range + around(0, slack)};
}

Polygon::Polygon(const Interval& positions, const Interval& frequencies, const Carrier& carrier) {
  const Interval near = positions & around(0, horizon);
  if (near.is_empty()) return;
  const double left = carrier.frequency_at(near.low);
  const double right = carrier.frequency_at(near.high);
  corners_ = {{near.low, left + frequencies.low},
              {near.high, right + frequencies.low},
              {near.high, right + frequencies.high},
              {near.low, left + frequencies.high}};
}

Polygon::Polygon(const Footprint& footprint, double tails) {
  const Ray core{std::min(footprint.extent.core, horizon), footprint.band.core};
  // The tails fill an ellipse, and this octagon holds it.
  constexpr double side = std::numbers::sqrt2 - 1;
  for (const double across : {-1, 1}) {
    for (const double up : {-1, 1}) {
      for (const Ray& corner : {Ray{1, side}, Ray{side, 1}}) {
        const double position = core.position + tails * footprint.extent.tail * corner.position;
        const double frequency = core.frequency + tails * footprint.band.tail * corner.frequency;
        corners_.push_back({footprint.center + across * position, up * frequency});
      }
    }
  }
  reduce_to_hull();
}

Interval Polygon::positions() const {
  Interval range = optics::nowhere;
  for (const Ray& corner : corners_) range.include(corner.position);
  return range;
}

Interval Polygon::frequencies(const Carrier& counted_from) const {
  Interval range = optics::nowhere;
  for (const Ray& corner : corners_) {
    range.include(corner.frequency - counted_from.frequency_at(corner.position));
  }
  return range;
}

// A convex polygon is narrowest across one of its sides.
Carrier Polygon::best_carrier() const {
  if (is_empty()) return {};
  double curvature = 0;
  Interval narrowest = frequencies();
  for (std::size_t number = 0; number < corners_.size(); ++number) {
    const Ray& from = corners_[number];
    const Ray& to = corners_[(number + 1) % corners_.size()];
    if (from.position == to.position) continue;
    const double slope = (to.frequency - from.frequency) / (to.position - from.position);
    const Interval across = frequencies({0, slope});
    if (across.width() >= narrowest.width()) continue;
    narrowest = across;
    curvature = slope;
  }
  return {narrowest.middle(), curvature};
}

double Polygon::roundness(const Carrier& carrier) const {
  const Interval across = positions();
  const double band = frequencies(carrier).farthest();
  double farthest = 0;
  for (const Ray& ray : corners_) {
    farthest =
        std::max(farthest, std::hypot(2 * (ray.position - across.middle()) / across.width(),
                                      (ray.frequency - carrier.frequency_at(ray.position)) / band));
  }
  return farthest;
}

Polygon Polygon::mapped(const RayMap& map) const {
  Polygon result = *this;
  const auto& [a, b, c, d] = map.matrix;
  for (Ray& ray : result.corners_) {
    ray = {a * ray.position + b * ray.frequency + map.offset.position,
           c * ray.position + d * ray.frequency + map.offset.frequency};
  }
  // A miss far under a wave's own uncertainty would only add corners.
  constexpr double negligible = 1e-3;
  const bool counts = map.miss.position * result.frequencies().width() > negligible ||
                      map.miss.frequency * result.positions().width() > negligible;
  return counts ? result.widened(map.miss) : result;
}

Polygon Polygon::widened(const Ray& by) const {
  if (by.position == 0 && by.frequency == 0) return *this;
  Polygon result;
  result.corners_.reserve(4 * corners_.size());
  for (const Ray& ray : corners_) {
    for (const double sign : {-1, 1}) {
      const Ray moved{ray.position + sign * by.position, ray.frequency + sign * by.frequency};
      result.corners_.push_back(moved);
      if (by.position == 0 || by.frequency == 0) continue;
      result.corners_.push_back({moved.position, ray.frequency - sign * by.frequency});
    }
  }
  result.reduce_to_hull();
  return result;
}

Polygon Polygon::within(const Slab& slab) const {
  Polygon result = *this;
  result.cut(slab, 1, slab.range.high);
  result.cut(slab, -1, -slab.range.low);
  return result;
}

void Polygon::include(const Polygon& other) {
  corners_.insert(corners_.end(), other.corners_.begin(), other.corners_.end());
  if (corners_.size() > other.corners_.size()) reduce_to_hull();
}

/// Keeps the part where sign·slab.at(ray) ≤ limit.
void Polygon::cut(const Slab& slab, double sign, double limit) {
  const auto excess = [&](const Ray& ray) { return sign * slab.at(ray) - limit; };
  if (std::ranges::all_of(corners_, [&](const Ray& ray) { return excess(ray) <= 0; })) return;
  std::vector<Ray> kept;
  kept.reserve(corners_.size() + 1);
  for (std::size_t number = 0; number < corners_.size(); ++number) {
    Ray from = corners_[number];
    Ray to = corners_[(number + 1) % corners_.size()];
    if (excess(from) <= 0) kept.push_back(from);
    if (excess(from) * excess(to) >= 0) continue;
    // Going from the nearer end keeps the digits, when the other is at the horizon.
    if (std::abs(excess(from)) > std::abs(excess(to))) std::swap(from, to);
    const double share = excess(from) / (excess(from) - excess(to));
    const double position = slab.b == 0 ? (sign * limit - slab.offset) / slab.a
                                        : from.position + share * (to.position - from.position);
    kept.push_back({position, from.frequency + share * (to.frequency - from.frequency)});
  }
  corners_ = std::move(kept);
}

/// Andrew's monotone chain.
void Polygon::reduce_to_hull() {
  if (corners_.size() < 3) return;
  std::ranges::sort(corners_, {},
                    [](const Ray& ray) { return std::tuple(ray.position, ray.frequency); });
  std::vector<Ray> hull;
  hull.reserve(corners_.size() + 1);
  for (int side = 0; side < 2; ++side) {
    const std::size_t start = hull.size();
    for (const Ray& ray : corners_) {
      while (hull.size() >= start + 2 && !turns_left(hull[hull.size() - 2], hull.back(), ray)) {
        hull.pop_back();
      }
      hull.push_back(ray);
    }
    hull.pop_back();
    std::ranges::reverse(corners_);
  }
  corners_ = std::move(hull);
  if (corners_.size() <= most_corners) return;
  // The sides of the simpler one touch this one from sixteen directions.
  const Carrier middle = best_carrier();
  const double slope = frequencies(middle).width() / positions().width();
  Polygon simpler(positions(), frequencies(middle), middle);
  for (const double steepness : {-2.4, -1.0, -0.4, 0.4, 1.0, 2.4}) {
    const double curvature = middle.curvature + steepness * slope;
    simpler = simpler.within({-curvature, 1, 0, frequencies({0, curvature})});
  }
  *this = std::move(simpler);
}

}  // namespace undula::grids
