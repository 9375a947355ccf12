#include "io/picture/viewport.hpp"

#include <algorithm>
#include <cmath>

namespace undula::io::picture {
namespace {

/// The smallest box around the samples above `floor` times the peak. All, if there are none.
Viewport lit_box(const Sheet& brightness, double floor) {
  const auto [low, high] = range_with_zero(brightness.values);
  const double least = floor * std::max(-low, high);
  Pair<Index> first = brightness.size;
  Pair<Index> last = -1;
  for (Index y = 0; y < brightness.size.y; ++y) {
    for (Index x = 0; x < brightness.size.x; ++x) {
      if (std::abs(brightness.at(x, y)) <= least) continue;
      first = {std::min(first.x, x), std::min(first.y, y)};
      last = {std::max(last.x, x), y};
    }
  }
  if (last.x < 0) return {{0, brightness.size.x}, {0, brightness.size.y}};
  return {{first.x, last.x - first.x + 1}, {first.y, last.y - first.y + 1}};
}

/// About `wanted` of `size` samples, as nearly around `middle` as the ends allow.
Stretch stretch_around(Index middle, double wanted, Index size) {
  const Index count = std::lround(std::clamp(wanted, 1.0, static_cast<double>(size)));
  return {std::clamp(middle - count / 2, Index{0}, size - count), count};
}

Viewport zoomed(const Sheet& brightness, const Selection& selection, double zoom) {
  const Viewport lit = lit_box(brightness, 0.01);
  Viewport viewport;
  for (const Axis axis : transverse_axes) {
    const Index size = brightness.size[axis];
    const Index middle =
        selection.is_free(axis) ? lit[axis].first + lit[axis].count / 2 : selection.index(axis);
    viewport[axis] = stretch_around(middle, static_cast<double>(size) / zoom, size);
  }
  return viewport;
}

}  // namespace

Viewport viewport_of(const Sheet& brightness, double floor, const Selection& selection,
                     const Choice& choice) {
  if (choice.zoom) return zoomed(brightness, selection, *choice.zoom);
  constexpr double with_margins = 1.2;
  constexpr double fewest_samples = 32;
  const Viewport lit = lit_box(brightness, floor);
  const Pair<double>& pitch = selection.frame().grid.pitch;
  const double width = with_margins * std::max(lit.x.count * pitch.x, lit.y.count * pitch.y);
  Viewport square;
  for (const Axis axis : transverse_axes) {
    square[axis] =
        stretch_around(lit[axis].first + lit[axis].count / 2,
                       std::max(width / pitch[axis], fewest_samples), brightness.size[axis]);
  }
  const bool is_worth_it = 2 * square.x.count * square.y.count < std::ssize(brightness.values);
  return is_worth_it ? square : Viewport{{0, brightness.size.x}, {0, brightness.size.y}};
}

Sheet pixels_of(const Sheet& sheet, const Viewport& viewport) {
  Sheet means({viewport.x.pixels(), viewport.y.pixels()});
  const Pair<Index> block(viewport.x.block(), viewport.y.block());
  for (Index y = 0; y < viewport.y.count; ++y) {
    const Index rows = std::min(block.y, viewport.y.count - y / block.y * block.y);
    for (Index pixel = 0; pixel < means.size.x; ++pixel) {
      const Index columns = std::min(block.x, viewport.x.count - pixel * block.x);
      double sum = 0;
      for (Index x = pixel * block.x; x < pixel * block.x + columns; ++x) {
        sum += sheet.at(viewport.x.first + x, viewport.y.first + y);
      }
      means.at(pixel, y / block.y) += sum / static_cast<double>(rows * columns);
    }
  }
  return means;
}

Gauge gauge_along(Axis axis, const Stretch& stretch, const Selection& selection) {
  const double pitch = selection.frame().grid.pitch[axis];
  const double low = selection.coordinate(axis, stretch.first) - pitch / 2;
  return linear_gauge(selection.meaning(axis), low,
                      low + pitch * static_cast<double>(stretch.pixels() * stretch.block()));
}

Panel empty_panel(const Viewport& viewport, const Selection& selection) {
  const Gauge x = gauge_along(Axis::x, viewport.x, selection);
  const Gauge y = gauge_along(Axis::y, viewport.y, selection);
  const auto width = [](const Gauge& gauge) {
    return (gauge.scale.high - gauge.scale.low) * gauge.unit;
  };
  return {.x = x.scale, .y = y.scale, .aspect = std::clamp(width(y) / width(x), 0.25, 4.0)};
}

}  // namespace undula::io::picture
