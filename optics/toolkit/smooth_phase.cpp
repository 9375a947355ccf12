#include "undula/optics/toolkit/smooth_phase.hpp"

namespace undula::optics {
namespace {

/// The phase's change over one pixel along an axis, in cycles. Past a half, it aliases.
double slope(const RealPattern& cycles, const Grid& grid, Axis axis, double x, double y) {
  const double half_x = axis == Axis::x ? grid.pitch.x / 2 : 0;
  const double half_y = axis == Axis::y ? grid.pitch.y / 2 : 0;
  return std::abs(cycles(x + half_x, y + half_y) - cycles(x - half_x, y - half_y));
}

/// Whether the phase is half as steep as may be, on a coarse lattice that includes the edges.
bool nears_limit(const RealPattern& cycles, const Grid& grid, const Region& region) {
  constexpr int intervals = 8;
  for (int row = -intervals; row <= intervals; ++row) {
    for (int column = -intervals; column <= intervals; ++column) {
      const double x = region.center.x + region.half_widths.x * column / intervals;
      const double y = region.center.y + region.half_widths.y * row / intervals;
      for (const Axis axis : transverse_axes) {
        if (slope(cycles, grid, axis, x, y) > 0.25) return true;
      }
    }
  }
  return false;
}

Region window_of(const Grid& grid) {
  Region window;
  for (const Axis axis : transverse_axes) {
    window.half_widths[axis] = (grid.width(axis) - grid.pitch[axis]) / 2;
    window.center[axis] = grid.coordinate(axis, 0) + window.half_widths[axis];
  }
  return window;
}

}  // namespace

Light with_smooth_phase(const Light& light, const PerPlane<RealPattern>& cycles,
                        const PerPlane<Region>& regions) {
  warn_if_aliased(light, cycles, regions);
  return light.times(light.sample([&](const Plane& plane) {
    return [phase = plane(cycles)](double x, double y) { return turn(phase(x, y)); };
  }));
}

void warn_if_aliased(const Light& light, const PerPlane<RealPattern>& cycles,
                     const PerPlane<Region>& regions) {
  const Grid grid = light.grid();
  bool may_alias = false;
  light.per_plane([&](const Plane& plane) {
    const Region region = regions.given() ? plane(regions) : window_of(grid);
    const RealPattern& phase = plane(cycles);
    may_alias = may_alias || nears_limit(phase, grid, region);
    return 0;
  });
  if (!may_alias) return;

  const Signal too_steep = sample_real(grid, light.per_plane([&](const Plane& plane) {
    return RealPattern([phase = plane(cycles), grid](double x, double y) {
      const bool aliases =
          slope(phase, grid, Axis::x, x, y) > 0.5 || slope(phase, grid, Axis::y, x, y) > 0.5;
      return aliases ? 1.0 : 0.0;
    });
  }));
  warn_where_aliased(light, too_steep);
}

void warn_where_aliased(const Light& light, const Signal& too_steep) {
  light.warn_if(light.envelope * too_steep, Light::harmless_share,
                "the element's phase is finer than the grid where there is light, so the samples "
                "alias it; use a finer pitch");
}

}  // namespace undula::optics
