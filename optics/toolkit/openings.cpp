#include "undula/optics/toolkit/openings.hpp"

#include <algorithm>

#include "optics/toolkit/shared_edges.hpp"
#include "undula/optics/toolkit/coverage.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

bool is_finite(double half_width) { return half_width < endless / 1e15; }

struct RingShare {
  Point center;
  double radius = 0;
  double inner_radius = 0;

  double operator()(Point at, Point size) const {
    const Point offset = minus(at, center);
    return disc_coverage(radius, offset, size) -
           (inner_radius > 0 ? disc_coverage(inner_radius, offset, size) : 0);
  }
};

/// All that tells the openings from any others, if they are rings.
TableNumbers numbers_of(const PerPlane<Opening>& openings, bool stop) {
  const auto ring_of = [](const Opening& opening) { return opening.share.target<RingShare>(); };
  if (!std::ranges::all_of(openings.values(), ring_of)) return {};
  return [&openings, ring_of, stop](const Plane& plane) {
    const auto& [center, radius, inner_radius] = *ring_of(plane(openings));
    return std::vector{center.x, center.y, radius, inner_radius, stop ? 1.0 : 0.0};
  };
}

ClearArea clear_area(const Opening& opening, bool stop) {
  const auto rest = [share = opening.share](Point at, Point size) { return 1 - share(at, size); };
  return {stop ? AreaShare(rest) : opening.share,
          std::min(opening.outline.finest, opening.outline.grain), opening.outline.perimeter};
}

}  // namespace

Opening opening_of(const Pose& pose, Point half_widths, const Outline& outline,
                   std::function<double(const Patch&)> area) {
  const auto share = [pose, area = std::move(area)](Point at, Point size) {
    const Patch cell = pose.cell(at, size);
    return std::clamp(area(cell) / cell.area(), 0.0, 1.0);
  };
  return {pose, half_widths, share, outline};
}

Opening ring(const Pose& pose, double radius, double inner_radius) {
  return {pose,
          radius,
          RingShare{pose.center(), radius, inner_radius},
          {.grain = radius - inner_radius,
           .perimeter = full_turn * (radius + inner_radius),
           .crossings = inner_radius > 0 ? full_turn : std::numbers::pi,
           .inner = inner_radius > 0 ? inner_radius : radius,
           .outer = radius,
           .finest = inner_radius > 0 ? inner_radius : radius}};
}

ThinAction action_of(const Opening& opening, bool stop) {
  const Outline& outline = opening.outline;
  const Point half = opening.pose.bounds(opening.half_widths);
  Edges edges{
      .center = opening.pose.center(),
      .inner = outline.inner,
      .outer = std::min(outline.outer, std::hypot(opening.half_widths.x, opening.half_widths.y)),
      .grain = stop ? endless : outline.grain,
      .perimeter = outline.perimeter,
      .crossings = outline.crossings};
  for (const Axis axis : transverse_axes) {
    if (is_finite(half[axis]))
      edges.bounds[axis] = around(edges.center[axis], std::min(half[axis], edges.outer));
    edges.diffracts[axis] = is_finite(half[axis]) || !is_finite(std::min(half.x, half.y));
  }
  return {.support = stop ? Rectangle(everywhere) : edges.bounds, .edges = edges};
}

Light through(const Light& light, const PerPlane<Opening>& openings, bool stop) {
  if (stop) {
    // By Babinet's principle, a stop passes the light less what its shape would.
    const Point half = openings.values().front().half_widths;
    if (is_finite(std::min(half.x, half.y))) declare_parts(light, 0, 1);
    if (const std::optional<Index> part = part_of(light)) {
      return *part == 0 ? light : through(light, openings, false).times(-1.0);
    }
  }
  declare(light, [&](const Plane& plane) { return action_of(plane(openings), stop); });
  const auto areas =
      each(openings, [&](const Opening& opening) { return clear_area(opening, stop); });
  const Light passed = light.clipped(transmission_of(light, areas, numbers_of(openings, stop)));
  return stop ? passed : confined(passed, openings);
}

Light confined(const Light& light, const PerPlane<Opening>& openings) {
  Light result = light;
  result.footprint = light.per_plane([&](const Plane& plane) {
    const Opening& opening = plane(openings);
    const Point bounds = opening.pose.bounds(opening.half_widths);
    Pair<Footprint> footprint = plane(light.footprint);
    for (const Axis axis : transverse_axes) {
      const Reach reach{bounds[axis] + light.grid().pitch[axis]};
      if (reach.core > std::min(footprint[axis].extent.at(1e-6), light.grid().width(axis)))
        continue;
      footprint[axis].center = opening.pose.center()[axis];
      footprint[axis].extent = reach;
    }
    return footprint;
  });
  return result;
}

}  // namespace undula::optics
