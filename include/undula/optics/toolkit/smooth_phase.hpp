#pragma once

#include "undula/engine/light.hpp"
#include "undula/optics/toolkit/interval.hpp"

namespace undula::optics {

/// A box in which a phase is as steep as it gets.
struct Region {
  Pair<double> center;
  Pair<double> half_widths;
};

/// The light times exp(2πi·cycles(x, y)), for a phase without jumps. A working grid resolves it,
/// and on any other the run warns if it is finer than the grid where there is light. Left out, the
/// regions are wherever the light is.
Light with_smooth_phase(const Light& light, const PerPlane<RealPattern>& cycles,
                        const PerPlane<Region>& regions = {});

/// The greatest frequency of a phase along x and y, within a rectangle.
Pair<double> steepest_slope(const RealPattern& cycles, const Rectangle& region);

/// That warning alone. Here the phase may be NaN, outside the element.
void warn_if_aliased(const Light& light, const PerPlane<RealPattern>& cycles,
                     const PerPlane<Region>& regions = {});

/// Warns, after a run, of light where `too_steep` is 1.
void warn_where_aliased(const Light& light, const Signal& too_steep);

}  // namespace undula::optics
