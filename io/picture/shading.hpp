// From the values of pixels to their colours.
#pragma once

#include "io/picture/colors.hpp"
#include "io/picture/viewport.hpp"

namespace undula::io::picture {

struct Shading {
  Gauge gauge;
  const ColorMap* map = nullptr;
};

/// From zero to the peak. Where negative values matter, about zero with the diverging map.
Shading shading_for(const Sheet& pixels, const Meaning& meaning, const Choice& choice);
/// The same for a selection's `values`, except that an angle which wraps gets the cyclic map.
Shading shading_for(const Sheet& pixels, const Selection& selection, const Choice& choice);

/// The share of the peak below which `shading_for` shows nothing.
double black_below(const Choice& choice);

/// The largest modulus among the sheets at each sample.
Sheet largest_of(const std::vector<Sheet>& sheets);

/// Each gives the panel its image and its colour bar.
void paint(Panel& panel, const Sheet& pixels, const Shading& shading);
void paint_true_color(Panel& panel, const std::vector<Sheet>& channels, const Choice& choice);

}  // namespace undula::io::picture
