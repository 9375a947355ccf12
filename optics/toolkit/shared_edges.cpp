#include "optics/toolkit/shared_edges.hpp"

#include <algorithm>

#include "engine/graph/graph.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

bool holds_edge(double share) { return share > 1e-10 && share < 1 - 1e-10; }

/// The mean of `function` over the halves of a cell, cut across the side that has more pixels.
template <class Function>
double over_halves(Point at, Point size, Point pitch, const Function& function) {
  const Axis axis = size.x / pitch.x >= size.y / pitch.y ? Axis::x : Axis::y;
  size[axis] /= 2;
  Point other = at;
  at[axis] -= size[axis] / 2;
  other[axis] += size[axis] / 2;
  return (function(at, size) + function(other, size)) / 2;
}

/// The unit vector that points into an area from the edge in a small cell, or zero.
Point inward(const AreaShare& share, Point at, Point size) {
  Point slope;
  for (const Axis axis : transverse_axes) {
    Point ahead = at;
    Point behind = at;
    ahead[axis] += size[axis] / 2;
    behind[axis] -= size[axis] / 2;
    slope[axis] = (share(ahead, size) - share(behind, size)) / size[axis];
  }
  const double length = std::hypot(slope.x, slope.y);
  return length > 0 ? Point(slope.x / length, slope.y / length) : slope;
}

/// Two areas, on a grid of this pitch.
struct AreaPair {
  AreaShare first;
  AreaShare second;
  Point pitch;

  /// The share of a cell that lies in both.
  double operator()(Point at, Point size) const {
    constexpr double finest_cell = 1.0 / 8;
    const double one = first(at, size);
    const double other = one > 0 ? second(at, size) : 0;
    const bool is_small = std::max(size.x / pitch.x, size.y / pitch.y) < 1.01 * finest_cell;
    if (!holds_edge(one) || !holds_edge(other)) return one * other;
    if (!is_small) return over_halves(at, size, pitch, *this);
    // Edges that run together leave the smaller share, or nothing if they face each other.
    const double cosine = dot(inward(first, at, size), inward(second, at, size));
    const double together = cosine > 0 ? std::min(one, other) : std::max(one + other - 1, 0.0);
    return std::lerp(one * other, together, cosine * cosine);
  }

  /// The share of a cell that lies within about a pixel of the edges of both.
  double near_both_edges(Point at, Point size) const {
    const Point wider(size.x + pitch.x / 2, size.y + pitch.y / 2);
    if (!holds_edge(first(at, wider)) || !holds_edge(second(at, wider))) return 0;
    if (size.x <= pitch.x && size.y <= pitch.y) return 1;
    return over_halves(at, size, pitch,
                       [&](Point middle, Point half) { return near_both_edges(middle, half); });
  }
};

/// Filtered edges that only cross do no harm.
bool share_edges(const ClearArea& first, const ClearArea& second, const Grid& grid,
                 EdgeModel model) {
  const Rectangle window = window_of(grid);
  const Point size(window.x.width(), window.y.width());
  const double length = AreaPair{first.share, second.share, grid.pitch}.near_both_edges(
                            {window.x.middle(), window.y.middle()}, size) *
                        size.x * size.y / std::min(grid.pitch.x, grid.pitch.y);
  const double shorter = std::min({first.perimeter, second.perimeter, size.x + size.y});
  return length > (model == EdgeModel::band_limited ? shorter / 4 : 0);
}

ClearArea common_area(const ClearArea& first, const ClearArea& second, Point pitch) {
  return {AreaPair{first.share, second.share, pitch}, std::min(first.finest, second.finest),
          first.perimeter + second.perimeter};
}

/// What the light's earlier factors pass, of those that share edges with these areas.
PerPlane<ClearArea> earlier_areas(const Light& light, const PerPlane<ClearArea>& areas) {
  PerPlane<ClearArea> all;
  if (!is_continuous(light) || is_sketch(light)) return all;
  for (const AreaFactor* factor : area_factors_in(light.envelope)) {
    const PerPlane<Index> shares = light.per_plane([&](const Plane& plane) {
      return Index{
          share_edges(plane(factor->areas()), plane(areas), light.grid(), edge_model(light))};
    });
    if (std::ranges::max(shares.values()) == 0) continue;
    all = !all.given() ? factor->areas() : light.per_plane([&](const Plane& plane) {
      return common_area(plane(all), plane(factor->areas()), light.grid().pitch);
    });
  }
  return all;
}

/// Each pixel's share of the area, or with `earlier` of the part of that which is clear there.
RealPattern pixel_shares(const ClearArea& area, const ClearArea* earlier, Point pitch,
                         EdgeModel model) {
  return [pair = AreaPair{earlier != nullptr ? earlier->share : nullptr, area.share, pitch}, model](
             double x, double y) {
    double open = pair.second({x, y}, pair.pitch);
    if (pair.first && holds_edge(open)) {
      const double before = pair.first({x, y}, pair.pitch);
      if (holds_edge(before)) open = std::min(pair({x, y}, pair.pitch) / before, 1.0);
    }
    return model == EdgeModel::power ? std::sqrt(std::max(open, 0.0)) : open;
  };
}

/// The filtered area, or with `earlier` the factor that takes that one to their filtered product.
Painter filtered_shares(const ClearArea& area, const ClearArea* earlier, Point pitch,
                        const LowPass& filter) {
  const auto filtered = [&](const ClearArea& any) {
    return band_limited(any.share, any.finest, filter);
  };
  if (earlier == nullptr) return filtered(area);
  return [own = filtered(area), before = filtered(*earlier),
          both = filtered(common_area(*earlier, area, pitch))](const Grid& grid, double* samples) {
    // Where the earlier factor is under this, it has left no light worth mending.
    constexpr double faint = 1e-3;
    std::vector<double> first(grid.size.x * grid.size.y);
    std::vector<double> common(first.size());
    own(grid, samples);
    before(grid, first.data());
    both(grid, common.data());
    for (std::size_t pixel = 0; pixel < first.size(); ++pixel) {
      samples[pixel] += (common[pixel] - first[pixel] * samples[pixel]) * first[pixel] /
                        (first[pixel] * first[pixel] + faint * faint);
    }
  };
}

}  // namespace

Signal transmission_of(const Light& light, const PerPlane<ClearArea>& areas,
                       const TableNumbers& numbers) {
  const Grid& grid = light.grid();
  const EdgeModel model = edge_model(light);
  const PerPlane<ClearArea> earlier = earlier_areas(light, areas);
  const auto for_planes = [&](const auto& make, const auto& how) {
    return light.per_plane([&](const Plane& plane) {
      return make(plane(areas), earlier.given() ? &plane(earlier) : nullptr, grid.pitch, how);
    });
  };
  Signal samples = model == EdgeModel::band_limited
                       ? painted(grid, for_planes(filtered_shares, edge_filter(light)))
                       : sample_real(grid, for_planes(pixel_shares, model));
  if (numbers && !earlier.given()) {
    samples = kept_table(light, samples, "an opening", [&](const Plane& plane) {
      std::vector<double> all = numbers(plane);
      all.insert(all.end(), {plane(areas).finest, static_cast<double>(model)});
      return all;
    });
  }
  return Map(
      std::make_shared<const AreaFactor>(engine::primitive_of<engine::Read>(samples)->map, areas));
}

}  // namespace undula::optics
