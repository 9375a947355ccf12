// Colour maps, and the colours of light.
#pragma once

#include "io/picture/panels.hpp"

namespace undula::io::picture {

/// Neighbouring entries look equally far apart.
using ColorMap = std::vector<Color>;

/// From black through purple and orange to pale yellow, in equal steps of lightness.
const ColorMap& sequential_map();
/// From blue through white to red. Opposite entries are equally light.
const ColorMap& diverging_map();
/// For a phase from −π to π: it ends as it starts.
const ColorMap& cyclic_map();
/// From black to a middle grey, to lie under lines.
const ColorMap& backdrop_map();

/// For a sample that is not finite.
inline constexpr Color no_value{128, 128, 128};

/// The entry at `share` of the way along the map, or at its nearer end.
Color color_at(const ColorMap& map, double share);

/// The hue shows the argument of `phasor`, and its modulus, up to 1, is the saturation.
/// `lightness` is from 0 to 1.
Color phasor_color(Complex phasor, double lightness);

/// Linear sRGB. A colour that a screen cannot show has a negative channel.
using Channels = std::array<double, 3>;

inline constexpr double shortest_visible = 380e-9;
inline constexpr double longest_visible = 780e-9;

/// What the eye makes of light of one wavelength and unit intensity.
Channels channels_of(double wavelength);
/// Limits each channel to the range from 0 to 1.
Color encoded(const Channels& channels);

/// Colours that tell curves apart on white.
inline constexpr Index most_curves = 8;
Color curve_color(Index number);

}  // namespace undula::io::picture
