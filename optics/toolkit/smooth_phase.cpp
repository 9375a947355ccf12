#include "undula/optics/toolkit/smooth_phase.hpp"

#include "engine/graph/graph.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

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

Region region_of(const Grid& grid) {
  Region window;
  for (const Axis axis : transverse_axes) {
    window.half_widths[axis] = (grid.width(axis) - grid.pitch[axis]) / 2;
    window.center[axis] = grid.coordinate(axis, 0) + window.half_widths[axis];
  }
  return window;
}

/// The phase at the grid's centre is one number of its own. It may follow a distance a million
/// times faster than the rest does, and a gradient must be able to leave it out.
Signal sampled_phasor(const Grid& grid, const PerPlane<RealPattern>& cycles) {
  const auto at_center = [&](const RealPattern& phase) {
    return phase(grid.center.x, grid.center.y);
  };
  const Signal rest =
      sample_real(grid, each(cycles, [&](const RealPattern& phase) {
                    return RealPattern([phase, common = at_center(phase)](double x, double y) {
                      return phase(x, y) - common;
                    });
                  }));
  const Map common = each(cycles, [&](const RealPattern& phase) { return turn(at_center(phase)); });
  return phasor(engine::primitive_of<engine::Read>(rest)->map, full_turn) * common;
}

}  // namespace

Pair<double> steepest_slope(const RealPattern& cycles, const Rectangle& region) {
  constexpr int intervals = 12;
  const Pair<double> step{region.x.width() / 1024, region.y.width() / 1024};
  Pair<double> steepest;
  for (int row = 0; row <= intervals; ++row) {
    for (int column = 0; column <= intervals; ++column) {
      const double x = region.x.low + region.x.width() * column / intervals;
      const double y = region.y.low + region.y.width() * row / intervals;
      const double here = cycles(x, y);
      // A slope that is NaN does not count.
      steepest = {std::max(steepest.x, std::abs(cycles(x + step.x, y) - here) / step.x),
                  std::max(steepest.y, std::abs(cycles(x, y + step.y) - here) / step.y)};
    }
  }
  return steepest;
}

Light with_smooth_phase(const Light& light, const PerPlane<RealPattern>& cycles,
                        const PerPlane<Region>& regions) {
  declare(light, [&](const Plane& plane) {
    const auto own = regions.given() ? std::optional(plane(regions)) : std::nullopt;
    return ThinAction{.deflection = [phase = plane(cycles), own](const Rectangle& lit) {
      // The window may yet grow a little, and the steepest place lie between those that are tried.
      const auto wider = [&](Axis axis) { return lit[axis] + around(0, lit[axis].width() / 40); };
      const Pair<double> slope =
          steepest_slope(phase, own ? around(own->center, own->half_widths)
                                    : Rectangle(wider(Axis::x), wider(Axis::y)));
      return Pair<double>(1.1 * slope.x, 1.1 * slope.y);
    }};
  });
  warn_if_aliased(light, cycles, regions);
  return light.times(sampled_phasor(light.grid(), cycles));
}

void warn_if_aliased(const Light& light, const PerPlane<RealPattern>& cycles,
                     const PerPlane<Region>& regions) {
  if (!may_alias(light)) return;
  const Grid grid = light.grid();
  bool may_show = false;
  light.per_plane([&](const Plane& plane) {
    const Region region = regions.given() ? plane(regions) : region_of(grid);
    const RealPattern& phase = plane(cycles);
    may_show = may_show || nears_limit(phase, grid, region);
    return 0;
  });
  if (!may_show) return;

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
