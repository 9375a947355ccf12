#include "optics/elements/real_lens/rim_waves.hpp"

#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

/// The directions are taken in so many overlapping sectors, each with its own side of the beam.
constexpr int sectors = 16;

Vec2 way_of(double sector) { return vec(direction(full_turn * sector / sectors)); }

/// About 1 if the outline has this normal on the arc, and about 0 if it has it elsewhere.
double share_of(const RimArc& arc, const Vec2& normal) {
  constexpr double sharpness = 30;
  const auto nearness = [&](const std::vector<Vec2>& normals) {
    double total = 0;
    for (const Vec2& own : normals) total += std::exp(sharpness * (own.dot(normal) - 1));
    return total;
  };
  const double of_arc = nearness(arc.normals);
  return of_arc > 0 ? of_arc / (of_arc + nearness(arc.other_normals)) : 0;
}

/// Passes the arc's waves whose direction, or its opposite, lies in a sector.
Pattern sector_filter(const RimArc& arc, int sector) {
  return [arc, middle = way_of(sector), edge = way_of(1).x()](double fx, double fy) {
    const Vec2 frequency(fx, fy);
    const double along = frequency.dot(middle);
    if (along * along <= edge * edge * frequency.squaredNorm()) return 0.0;
    const Vec2 normal = frequency / std::copysign(frequency.norm(), along);
    const double angle = std::acos(std::min(normal.dot(middle), 1.0));
    const double lobes = frequency.norm() * arc.field.map.radius / 2;
    return std::pow(std::cos(angle * sectors / 4), 2) * share_of(arc, normal) *
           -std::expm1(-lobes * lobes);
  };
}

/// Rises from 0 to 1 across the middle of the beam, towards the side that faces a sector.
Pattern side_mask(const RimArc& arc, int sector) {
  const Vec2 half = half_widths(arc.beam);
  const Vec2 rate = way_of(sector) / way_of(sector).cwiseProduct(half).norm();
  return [rate, middle = middle_of(arc.beam)](double x, double y) {
    const double share = std::clamp(0.5 + rate.dot(Vec2(x, y) - middle), 0.0, 1.0);
    return share * share * (3 - 2 * share);
  };
}

}  // namespace

Signal waves_of_arcs(const Light& light, const PerPlane<RimArc>& arcs) {
  const Grid& grid = light.grid();
  const Grid bins =
      frequencies(grid, {padded_size(1.25 * grid.size.x), padded_size(1.25 * grid.size.y)});
  Signal total;
  for (int sector = 0; sector < sectors; ++sector) {
    const double most = greatest(arcs, [&](const RimArc& arc) {
      return std::max(share_of(arc, way_of(sector - 0.5)), share_of(arc, way_of(sector + 0.5)));
    });
    if (most < 0.1) continue;
    const auto table = [&](const Grid& at, const auto& pattern) {
      return sample(at, each(arcs, [&](const RimArc& arc) { return pattern(arc, sector); }));
    };
    const Signal term = fourier_filter(light.envelope, table(bins, sector_filter), grid.size) *
                        table(grid, side_mask);
    total = total.given() ? total + term : term;
  }
  return total;
}

}  // namespace undula::optics
