// The rims of the window and the band in which a step works on samples.
#pragma once

#include "undula/engine/light.hpp"
#include "undula/optics/toolkit/interval.hpp"

namespace undula::engine {

/// Watches, for a passage, whether light that was there `before` a transport has left the window
/// or come to its rim.
void watch_rim(const Light& before, const Light& after, Index passage);

/// Watches whether over `share` of the light lies at the end of its grid's band.
void watch_band(const Light& light, double share, Index passage);

/// What is left after a way through a medium that absorbs outside `flat`, and reflects next to
/// nothing. `spread` is the square of that way's Fresnel zone.
Light absorbed(const Light& light, const optics::Rectangle& flat, double spread);

/// The light, faded out smoothly from `flat` to the rim.
Light tapered(const Light& light, const optics::Rectangle& flat);

}  // namespace undula::engine
