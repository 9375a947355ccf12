// Cuts along z through a stack of planes.
#include <algorithm>
#include <cmath>

#include "io/picture/shading.hpp"
#include "io/picture/views.hpp"
#include "undula/error.hpp"

namespace undula::io::picture {
namespace {

/// Columns of equal width along z, each of which shows the nearest plane.
struct Columns {
  double low = 0;
  double high = 0;
  std::vector<Index> planes;
};

Columns columns_of(const Selection& selection) {
  const Index count = selection.shape().z;
  std::vector<std::pair<double, Index>> sorted(count);
  for (Index plane = 0; plane < count; ++plane)
    sorted[plane] = {selection.coordinate(Axis::z, plane), plane};
  std::ranges::sort(sorted);
  const double first = sorted.front().first;
  const double last = sorted.back().first;
  if (first == last) throw InputError("a section needs planes at different z, and all are at one");
  const double step = (last - first) / static_cast<double>(count - 1);
  bool is_even = true;
  for (Index plane = 0; plane < count; ++plane) {
    is_even = is_even && std::abs(sorted[plane].first - first - plane * step) <= 1e-3 * step;
  }

  const double margin = is_even ? step / 2 : 0;
  Columns columns{first - margin, last + margin, {}};
  const Index width = is_even ? std::min(count, most_pixels) : most_pixels;
  Index nearest = 0;
  for (Index column = 0; column < width; ++column) {
    const double z = std::lerp(columns.low, columns.high, (column + 0.5) / width);
    while (nearest + 1 < count && sorted[nearest + 1].first - z < z - sorted[nearest].first)
      ++nearest;
    columns.planes.push_back(sorted[nearest].second);
  }
  return columns;
}

/// Keeps the axis `kept` of each column's plane, as y.
Sheet cut(const Selection& selection, const Columns& columns, Axis kept) {
  Sheet section({std::ssize(columns.planes), selection.shape()[kept]});
  Sheet plane(0);
  for (Index column = 0; column < section.size.x; ++column) {
    if (column == 0 || columns.planes[column] != columns.planes[column - 1]) {
      plane = selection.with(Axis::z, columns.planes[column]).values();
    }
    Pair<Index> at(selection.index(Axis::x), selection.index(Axis::y));
    for (at[kept] = 0; at[kept] < section.size.y; ++at[kept]) {
      section.at(column, at[kept]) = plane.at(at.x, at.y);
    }
  }
  return section;
}

/// The brightest of each row of a section, laid along `kept` as in a plane.
Sheet outline_of(const Sheet& section, Axis kept) {
  Sheet outline(kept == Axis::x ? Pair<Index>(section.size.y, 1) : Pair<Index>(1, section.size.y));
  for (Index row = 0; row < section.size.y; ++row) {
    for (Index column = 0; column < section.size.x; ++column) {
      outline.values[row] = std::max(outline.values[row], std::abs(section.at(column, row)));
    }
  }
  return outline;
}

Picture section_view(const Selection& selection, const Choice& choice, Axis kept, Axis across) {
  if (!selection.is_free(Axis::z))
    throw InputError("a section needs several planes along z, and shows them all");
  if (selection.shape()[kept] == 1) {
    throw InputError("it has only one sample along " + std::string(name_of(kept)));
  }
  const Columns columns = columns_of(selection);
  const Sheet section = cut(selection, columns, kept);
  const Stretch rows =
      viewport_of(outline_of(section, kept), black_below(choice), selection, choice)[kept];
  const Sheet pixels = pixels_of(section, {{0, section.size.x}, rows});

  const bool adds_components =
      selection.content() == Content::field && selection.is_free(Axis::polarization);
  Panel panel{.title = adds_components ? "" : selection.text(Axis::polarization),
              .x = linear_gauge(selection.meaning(Axis::z), columns.low, columns.high).scale,
              .y = gauge_along(kept, rows, selection).scale,
              .aspect = 0.6};
  paint(panel, pixels, shading_for(pixels, selection, choice));
  return {.caption = selection.text(across) + ", " + selection.caption({Axis::z}),
          .panels = {std::move(panel)}};
}

}  // namespace

Picture xz_view(const Selection& selection, const Choice& choice) {
  return section_view(selection, choice, Axis::x, Axis::y);
}

Picture yz_view(const Selection& selection, const Choice& choice) {
  return section_view(selection, choice, Axis::y, Axis::x);
}

}  // namespace undula::io::picture
