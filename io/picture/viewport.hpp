// From a sheet of any size to the pixels of a panel.
#pragma once

#include "io/picture/selection.hpp"

namespace undula::io::picture {

/// The most pixels that an image has along an axis.
inline constexpr Index most_pixels = 640;

/// The samples along one axis that a panel shows.
struct Stretch {
  Index first = 0;
  Index count = 1;

  /// How many samples one pixel stands for. The last pixel may have fewer.
  Index block() const { return (count + most_pixels - 1) / most_pixels; }
  Index pixels() const { return (count + block() - 1) / block(); }
};

using Viewport = Pair<Stretch>;

/// What the choice's zoom leaves of a sheet. `brightness` says where there is something to see.
/// Samples below `floor` times its peak count as black.
Viewport viewport_of(const Sheet& brightness, double floor, const Selection& selection,
                     const Choice& choice);

/// The mean of each pixel's samples.
Sheet pixels_of(const Sheet& sheet, const Viewport& viewport);

/// Runs from the outer edge of the first pixel to that of the last.
Gauge gauge_along(Axis axis, const Stretch& stretch, const Selection& selection);

/// A panel with the viewport's axes, to scale unless that would make it a thin strip.
Panel empty_panel(const Viewport& viewport, const Selection& selection);

}  // namespace undula::io::picture
