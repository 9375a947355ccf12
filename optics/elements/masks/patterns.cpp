// Apertures of many parts: a telescope's vanes and segments, and test targets.
#include <fmt/core.h>

#include <map>

#include "undula/error.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/toolkit/geometry.hpp"

namespace undula {

using namespace optics;

namespace {

/// The part of a pixel between two rays from the origin, at most half a turn apart.
Patch wedge(const Patch& pixel, Point from, Point to) {
  return pixel.cut({from.y, -from.x}, 0).cut({-to.y, to.x}, 0);
}

/// Hexagons with their flat sides towards ±x. Cell (column, row) lies at column + row/2 spacings.
class Honeycomb {
 public:
  /// Numbers the cells ring by ring, each from +x towards +y.
  Honeycomb(Index rings, bool has_center) : rings_(rings) {
    constexpr std::array<Cell, 6> steps{{{-1, 1}, {-1, 0}, {0, -1}, {1, -1}, {1, 0}, {0, 1}}};
    if (has_center) numbers_.emplace(Cell{0, 0}, 0);
    for (Index ring = 1; ring <= rings; ++ring) {
      Cell cell{ring, 0};
      for (Index walked = 0; walked < 6 * ring; ++walked) {
        numbers_.emplace(cell, size());
        cell = {cell.first + steps[walked / ring].first, cell.second + steps[walked / ring].second};
      }
    }
  }

  Index size() const { return std::ssize(numbers_); }

  /// Adds up `value(number, middle)` over the segments, weighted by their shares of the pixel.
  template <class Function>
  Complex mean(const Patch& pixel, double width, double spacing, const Function& value) const {
    const double row_height = spacing * std::numbers::sqrt3 / 2;
    const double to_corner = width / std::numbers::sqrt3;
    const Run all{-rings_, rings_};
    const Run rows = whole_numbers_between((pixel.lowest(Axis::y) - to_corner) / row_height,
                                           (pixel.highest(Axis::y) + to_corner) / row_height, all);
    Complex total = 0;
    for (Index row = rows.first; row <= rows.last; ++row) {
      const Run columns =
          whole_numbers_between((pixel.lowest(Axis::x) - width / 2) / spacing - 0.5 * row,
                                (pixel.highest(Axis::x) + width / 2) / spacing - 0.5 * row, all);
      for (Index column = columns.first; column <= columns.last; ++column) {
        const auto found = numbers_.find({column, row});
        if (found == numbers_.end()) continue;
        const Point middle((column + 0.5 * row) * spacing, row * row_height);
        const double area = pixel.inside(normals_, middle, width / 2).area();
        if (area > 0) total += area * value(found->second, middle);
      }
    }
    return total / pixel.area();
  }

 private:
  using Cell = std::pair<Index, Index>;

  Index rings_;
  std::map<Cell, Index> numbers_;
  std::vector<Point> normals_ = side_normals(6, 0);
};

/// How each segment is set.
struct Segments {
  Honeycomb cells;
  std::vector<double> pistons;
  std::vector<Point> sines;  ///< Of the tilts.
};

std::shared_ptr<const Segments> segments_of(const SegmentedAperture& aperture, const Plane& plane) {
  Segments segments{
      {aperture.rings, aperture.central_segment}, plane(aperture.pistons), plane(aperture.tilts)};
  const Index count = segments.cells.size();
  for (const auto& [key, given] : {std::pair("pistons", std::ssize(segments.pistons)),
                                   std::pair("tilts", std::ssize(segments.sines))}) {
    if (given != 0 && aperture.stop) throw InputError(fmt::format("a stop cannot have {}", key));
    if (given == 0 || given == count) continue;
    throw InputError(fmt::format("{} has {} values, but there are {} segments", key, given, count));
  }
  segments.pistons.resize(count);
  segments.sines.resize(count);
  for (Point& tilt : segments.sines) tilt = {std::sin(tilt.x), std::sin(tilt.y)};
  return std::make_shared<const Segments>(std::move(segments));
}

void warn_of_steep_segments(const Light& light, const Segments& segments) {
  const Grid& grid = light.grid();
  double steepest = 0;
  for (const Point sines : segments.sines) {
    steepest = std::max(steepest, std::hypot(sines.x, sines.y));
  }
  for (Index number = 0; number < light.spectrum().size(); ++number) {
    const double wavelength = light.spectrum().wavelengths[number] / light.spectrum().index[number];
    if (steepest / wavelength <= std::min(grid.nyquist(Axis::x), grid.nyquist(Axis::y))) continue;
    light.warn(
        "a segment's tilt is finer than the grid, so the samples alias it; use a finer pitch");
    return;
  }
}

}  // namespace

Description Spider::describe() {
  return {"spider",
          "Blocks evenly spaced vanes that run out from the centre, the first along +x.",
          {{"width", &width, "Of each vane.", Unit::length, allow::positive},
           {"count", &count, "The number of vanes.", Unit::none, {.lowest = 1, .highest = 64}},
           center_row(center),
           angle_row(angle)}};
}

Light Spider::lower(const Light& light) const {
  // Each vane keeps to its own wedge, so that the hub is counted once.
  const double half_wedge = std::numbers::pi / std::max<Index>(count, 2);
  const auto opening = [&](const Plane& plane) {
    const auto area = [half = plane(width) / 2, vanes = side_normals(count, 0),
                       from = side_normals(count, -half_wedge),
                       to = side_normals(count, half_wedge)](const Patch& pixel) {
      double total = 0;
      for (std::size_t number = 0; number < vanes.size(); ++number) {
        const Point vane = vanes[number];
        const Patch strip = pixel.cut({-vane.y, vane.x}, half).cut({vane.y, -vane.x}, half);
        total += wedge(strip, from[number], to[number]).area();
      }
      return total;
    };
    return opening_of({light.grid(), plane(center), plane(angle)}, endless, area);
  };
  return through(light, light.per_plane(opening), true);
}

Description SegmentedAperture::describe() {
  return {
      "segmented_aperture",
      "Passes rings of hexagonal segments, each with a piston and a tilt. They are numbered from "
      "the centre outwards, and in each ring from +x towards +y.",
      {{"width", &width, "Of a segment, from flat to flat.", Unit::length, allow::positive},
       {"rings", &rings, "Around the central segment.", Unit::none, {.lowest = 1, .highest = 100}},
       {"gap", &gap, "Between neighbours.", Unit::length, allow::nonnegative},
       {"central_segment", &central_segment, "Whether there is one."},
       {"pistons", &pistons, "The optical path that each segment adds.", Unit::length, allow::any,
        "0"},
       {"tilts", &tilts, "The tilt that each segment gives the light, in the element's own axes.",
        Unit::angle, allow::any, "0"},
       center_row(center),
       angle_row(angle),
       stop_row(stop)}};
}

Light SegmentedAperture::lower(const Light& light) const {
  const auto settings =
      light.per_plane([&](const Plane& plane) { return segments_of(*this, plane); });
  const auto openings = light.per_plane([&](const Plane& plane) {
    const Pose place(light.grid(), plane(center), plane(angle));
    const double across = plane(width);
    const double spacing = across + plane(gap);
    const auto segments = settings.at({});  // All settings have the same cells.
    return Opening{place, rings * spacing + across / 2, [=](double x, double y) {
                     const auto flat = [](Index, Point) { return 1.0; };
                     return segments->cells.mean(place.pixel(x, y), across, spacing, flat).real();
                   }};
  });
  if (pistons.empty() && tilts.empty()) return through(light, openings, stop);

  for (const auto& segments : settings.values()) warn_of_steep_segments(light, *segments);
  const Signal transmission = light.sample([&](const Plane& plane) {
    return [segments = plane(settings), place = plane(openings).pose, across = plane(width),
            space = plane(gap), wavelength = plane.vacuum_wavelength(),
            index = plane.index()](double x, double y) {
      const Point at = place.local(x, y);
      const auto phase = [&](Index number, Point middle) {
        const double slope_path = index * dot(segments->sines[number], minus(at, middle));
        return turn((segments->pistons[number] + slope_path) / wavelength);
      };
      return segments->cells.mean(place.pixel(x, y), across, across + space, phase);
    };
  });
  return confined(light.times(transmission), openings);
}

Description SiemensStar::describe() {
  return {
      "siemens_star",
      "Passes the spokes of a Siemens star, the first of which is centred on +x.",
      {{"radius", &radius, "The star's radius.", Unit::length, allow::positive},
       {"count", &count, "The number of clear spokes.", Unit::none, {.lowest = 2, .highest = 360}},
       center_row(center),
       angle_row(angle),
       stop_row(stop)}};
}

Light SiemensStar::lower(const Light& light) const {
  const double half_spoke = full_turn / (4 * count);
  const auto opening = [&](const Plane& plane) {
    const auto area = [size = plane(radius), from = side_normals(count, -half_spoke),
                       to = side_normals(count, half_spoke)](const Patch& pixel) {
      const Patch near = pixel.between(Axis::x, -size, size).between(Axis::y, -size, size);
      if (near.area() == 0) return 0.0;
      double total = 0;
      for (std::size_t spoke = 0; spoke < from.size(); ++spoke) {
        total += wedge(near, from[spoke], to[spoke]).area_in_ellipse(size);
      }
      return total;
    };
    return opening_of({light.grid(), plane(center), plane(angle)}, plane(radius), area);
  };
  return through(light, light.per_plane(opening), stop);
}

Description BarTarget::describe() {
  return {"bar_target",
          "Passes one element of the 1951 USAF chart: three bars along x, and to their right three "
          "along y. Each is five times as long as it is wide.",
          {{"period", &period, "The width of a bar and a space.", Unit::length, allow::positive},
           center_row(center),
           angle_row(angle),
           stop_row(stop)}};
}

Light BarTarget::lower(const Light& light) const {
  const auto opening = [&](const Plane& plane) {
    const double unit = plane(period) / 2;
    const auto area = [unit](const Patch& pixel) {
      const auto box = [&](double left, double bottom, double across, double up) {
        return pixel.between(Axis::x, left * unit, (left + across) * unit)
            .between(Axis::y, bottom * unit, (bottom + up) * unit)
            .area();
      };
      double total = 0;
      for (const double step : {0, 2, 4})
        total += box(-6, step - 2.5, 5, 1) + box(1 + step, -2.5, 1, 5);
      return total;
    };
    return opening_of({light.grid(), plane(center), plane(angle)}, {6 * unit, 2.5 * unit}, area);
  };
  return through(light, light.per_plane(opening), stop);
}

}  // namespace undula
