// Whether a stage's grid is still enough after a gradient's parameters have moved.
#include <algorithm>
#include <cmath>

#include "optics/grids/planner.hpp"
#include "undula/optics/toolkit/low_pass.hpp"

namespace undula::grids {

bool can_keep(const StagePlan& kept, const StagePlan& fresh) {
  const WorkingGrid& old = kept.working;
  if (old.edges != fresh.working.edges || old.carrier.shape() != fresh.working.carrier.shape() ||
      old.carrier.given() != fresh.working.carrier.given() ||
      old.footprint.given() != fresh.working.footprint.given() || fresh.window.x.is_empty()) {
    return false;
  }
  if (!old.footprint.given() && !old.carrier.given()) return old.grid == fresh.working.grid;
  return std::ranges::all_of(transverse_axes, [&](Axis axis) {
    const GridAxis samples(old.grid, axis);
    const Interval& window = fresh.window[axis];
    const Interval spare = around(0, window.width() / 20);
    double drift = 0;
    for (std::size_t plane = 0; plane < old.carrier.values().size(); ++plane) {
      for (const double end : {window.low, window.high}) {
        drift = std::max(drift,
                         std::abs(old.carrier.values()[plane][axis].frequency_at(end) -
                                  fresh.working.carrier.values()[plane][axis].frequency_at(end)));
      }
    }
    return (samples.window() + spare).contains(window) &&
           (old.taper[axis].flat + spare).contains(fresh.working.taper[axis].flat & window) &&
           fresh.band[axis] + drift <=
               std::max(1.1 * kept.band[axis], optics::edge_passband * samples.nyquist());
  });
}

}  // namespace undula::grids
