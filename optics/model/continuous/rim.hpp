// The rims of the window and the band in which a step works on samples.
#pragma once

#include "undula/engine/light.hpp"
#include "undula/optics/toolkit/interval.hpp"

namespace undula::engine {

/// Watches, for a passage, whether light that was there `before` a transport has left the window
/// or come to its rim.
void watch_rim(const Light& before, const Light& after, const Grid& grid, Index passage);

/// Watches whether over `share` of the light lies between two shares of the Nyquist frequency.
/// The light goes on past the window, unless it `ends` there.
void watch_band(const Light& light, const optics::Interval& band, double share, Index passage,
                bool ends = false);

/// The grid on which `watch_aliases` needs the light too.
Grid staggered(Grid grid);

/// Watches whether the light on a grid fails to tell what lies `between` its samples.
void watch_aliases(const Light& light, const Light& between, Index passage);

/// The grid from which `low_passed` takes the light to this one. It has half the pitch.
Grid before_low_pass(const Grid& grid, double accuracy);

/// The waves that the grid can carry, without the aliases of finer ones.
Light low_passed(Light fine, const Grid& grid);

/// What is left after a way through a medium that absorbs outside `flat`, and reflects next to
/// nothing. `spread` is the square of that way's Fresnel zone.
Light absorbed(const Light& light, const optics::Rectangle& flat, double spread);

/// The light, faded out smoothly from `flat` to the rim.
Light tapered(const Light& light, const optics::Rectangle& flat);

}  // namespace undula::engine
