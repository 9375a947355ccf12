// Hard edges as they are after a LowPass, so that a grid can hold them without aliases.
#pragma once

#include "undula/engine/light.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/low_pass.hpp"

namespace undula::optics {

/// The share of a rectangle, about a point and of a size, that lies in a shape.
using AreaShare = std::function<double(Pair<double> at, Pair<double> size)>;

/// Paints the filtered shape. `finest` is the width of its narrowest part.
Painter band_limited(AreaShare shape, double finest, const LowPass& filter);

/// The filtered pattern, for one that is smooth apart from a point, about which its phase goes
/// round `charge` times. It may jump along the ray at the angle `cut` from there.
Pattern band_limited_about(Pair<double> point, double charge, double cut, Pattern pattern,
                           const Grid& grid, const LowPass& filter);

}  // namespace undula::optics
