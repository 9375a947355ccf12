#include "optics/elements/sources/emitters.hpp"

#include <algorithm>

#include "undula/error.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/quadrature.hpp"

namespace undula::optics {
namespace {

std::vector<std::pair<double, double>> rule_for(SourceShape shape, Index count) {
  if (shape == SourceShape::gaussian) return gaussian_rule(count);
  auto rule = gauss_legendre(static_cast<int>(count));
  for (auto& [node, weight] : rule) weight /= 2;
  return rule;
}

/// Part `number` of `count` equal parts from −1 to 1.
Interval part_of_side(Index number, Index count) {
  const double width = 2 / static_cast<double>(count);
  return {width * static_cast<double>(number) - 1, width * static_cast<double>(number + 1) - 1};
}

/// The centroid and the power of a picture within a rectangle.
Emitter emitter_within(const Array& picture, const Rectangle& cell) {
  const Shape size = picture.shape();
  const auto pixels = [&](Axis axis) {
    const double half = static_cast<double>(size[axis]) / 2;
    return whole_numbers_between((cell[axis].low + 1) * half - 1, (cell[axis].high + 1) * half,
                                 {0, size[axis] - 1});
  };
  Emitter total;
  for (Index y = pixels(Axis::y).first; y <= pixels(Axis::y).last; ++y) {
    for (Index x = pixels(Axis::x).first; x <= pixels(Axis::x).last; ++x) {
      const Rectangle part{cell.x & part_of_side(x, size.x), cell.y & part_of_side(y, size.y)};
      if (std::min(part.x.width(), part.y.width()) < 1e-12) continue;
      const double radiance = picture.at({.x = x, .y = y}).real();
      if (!(radiance >= 0) || std::isinf(radiance))
        throw InputError("radiance must be finite and at least 0 everywhere");
      const double power = radiance * part.x.width() * part.y.width();
      total = {{total.place.x + power * part.x.middle(), total.place.y + power * part.y.middle()},
               total.share + power};
    }
  }
  if (total.share > 0) total.place = {total.place.x / total.share, total.place.y / total.share};
  return total;
}

}  // namespace

Emitters::Emitters(SourceShape shape, Pair<Index> points) {
  const auto columns = rule_for(shape, points.x);
  const auto rows = rule_for(shape, points.y);
  const auto spokes = static_cast<double>(points.y);
  for (Index row = 0; row < points.y; ++row) {
    const Point way = direction(full_turn * (static_cast<double>(row) + 0.5) / spokes);
    for (const auto& [x, share] : columns) {
      const double radius = std::sqrt((1 + x) / 2);
      all_.push_back(shape == SourceShape::disc
                         ? Emitter{{radius * way.x, radius * way.y}, share / spokes}
                         : Emitter{{x, rows[row].first}, share * rows[row].second});
    }
  }
}

Emitters::Emitters(const Map& radiance, Pair<Index> cells) {
  if (sample_count(radiance.shape()) != radiance.shape().x * radiance.shape().y) {
    throw InputError("radiance is one picture, with no axes but x and y");
  }
  const Array picture = radiance.read();
  double total = 0;
  for (Index number = 0; number < cells.x * cells.y; ++number) {
    const Emitter emitter = emitter_within(picture, {part_of_side(number % cells.x, cells.x),
                                                     part_of_side(number / cells.x, cells.y)});
    if (emitter.share > 0) all_.push_back(emitter);
    total += emitter.share;
  }
  if (all_.empty()) throw InputError("radiance is 0 everywhere");
  for (Emitter& emitter : all_) emitter.share /= total;
}

Emitter Emitters::at(Index number, double obscuration) const {
  const auto& [place, share] = all_[number];
  if (obscuration == 0) return {place, share};
  const double scale =
      std::sqrt(std::lerp(obscuration * obscuration, 1.0, dot(place, place)) / dot(place, place));
  return {{scale * place.x, scale * place.y}, share};
}

Pair<Index> points_to_resolve(SourceShape shape, bool is_picture, Pair<double> phase) {
  const auto count = [](double wanted) {
    return std::lround(std::clamp(std::ceil(wanted), 12.0, 1e6));
  };
  // A wave of v radians over the half-width has harmonics up to this order.
  const auto order = [](double v) { return v + 2 * std::cbrt(v) + 3; };
  if (shape == SourceShape::disc && !is_picture) {
    const double highest = order(std::max(phase.x, phase.y));
    return {count(highest / 3.5), 2 * ((count(highest) + 1) / 2)};
  }
  const auto along = [&](double v) {
    if (is_picture) return count(2 * v + 14);
    return count(shape == SourceShape::gaussian ? v + 7 : order(v) / 2);
  };
  return {along(phase.x), along(phase.y)};
}

}  // namespace undula::optics
