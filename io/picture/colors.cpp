// The maps are curves through Oklab, Björn Ottosson's colour space in which equal distances look
// equally large.
#include "io/picture/colors.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace undula::io::picture {
namespace {

using std::numbers::pi;

struct Oklab {
  double lightness = 0;
  Complex chroma;  ///< a + ib, whose argument is the hue.
};

Oklab shade(double lightness, double chroma, double hue_in_degrees) {
  return {lightness, std::polar(chroma, hue_in_degrees * pi / 180)};
}

Channels linear_channels(const Oklab& color) {
  const auto cone = [&](double by_a, double by_b) {
    const double root = color.lightness + by_a * color.chroma.real() + by_b * color.chroma.imag();
    return root * root * root;
  };
  const double l = cone(0.3963377774, 0.2158037573);
  const double m = cone(-0.1055613458, -0.0638541728);
  const double s = cone(-0.0894841775, -1.2914855480);
  return {4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s,
          -1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s,
          -0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s};
}

/// Gives up as much chroma as a screen needs, and keeps the lightness and the hue.
Color shown(Oklab color) {
  const auto is_outside = [](double channel) { return channel < -1e-4 || channel > 1 + 1e-4; };
  while (std::norm(color.chroma) > 1e-8 &&
         std::ranges::any_of(linear_channels(color), is_outside)) {
    color.chroma *= 0.99;
  }
  return encoded(linear_channels(color));
}

/// An odd number, so that a diverging map has a middle.
constexpr int map_length = 255;

ColorMap tabulated(Oklab (*color_of)(double share)) {
  ColorMap map(map_length);
  for (int entry = 0; entry < map_length; ++entry) {
    map[entry] = shown(color_of(entry / (map_length - 1.0)));
  }
  return map;
}

/// Screens show nothing darker than this apart from black.
constexpr double darkest = 0.1;

/// A circle of hues, tilted so that yellow is light and blue is dark, as they are on a screen.
/// Phase 0 is yellow.
Oklab on_wheel(Complex phasor) {
  return {0.68 + 0.19 * phasor.real(), phasor * shade(0, 0.135, 100).chroma};
}

/// A Gaussian with different widths below and above its peak, all in nanometres.
double lobe(double wavelength, double peak, double below, double above) {
  const double distance = (wavelength * 1e9 - peak) / (wavelength * 1e9 < peak ? below : above);
  return std::exp(-distance * distance / 2);
}

}  // namespace

const ColorMap& sequential_map() {
  static const ColorMap map = tabulated([](double share) {
    const double chroma = 0.02 + 0.05 * share + 0.15 * std::sin(pi * share);
    return shade(std::lerp(darkest, 0.98, share), chroma, 275 + 190 * std::pow(share, 1.25));
  });
  return map;
}

const ColorMap& diverging_map() {
  static const ColorMap map = tabulated([](double share) {
    const double away = std::abs(2 * share - 1);
    const double chroma = 0.165 * std::sin(0.6 * pi * away) * (0.6 + 0.4 * away);
    return shade(std::lerp(0.97, 0.45, away), chroma, share < 0.5 ? 258 : 27);
  });
  return map;
}

const ColorMap& cyclic_map() {
  static const ColorMap map =
      tabulated([](double share) { return on_wheel(std::polar(1.0, 2 * pi * share - pi)); });
  return map;
}

const ColorMap& backdrop_map() {
  static const ColorMap map =
      tabulated([](double share) { return shade(std::lerp(darkest, 0.55, share), 0, 0); });
  return map;
}

Color color_at(const ColorMap& map, double share) {
  if (std::isnan(share)) return no_value;
  return map[std::lround(std::clamp(share, 0.0, 1.0) * static_cast<double>(map.size() - 1))];
}

Color phasor_color(Complex phasor, double lightness) {
  if (!std::isfinite(std::norm(phasor) + lightness)) return no_value;
  // The wheel lies level here, so that lightness shows the amplitude alone. No hue leaves the
  // screen's range at this lightness and chroma, or at any fraction of both.
  const Oklab color{0.75 * lightness, phasor * lightness * shade(0, 0.127, 100).chroma};
  return encoded(linear_channels(color));
}

Channels channels_of(double wavelength) {
  // The CIE 1931 observer, by the multi-lobe fit of Wyman, Sloan and Shirley (2013).
  const double x = 1.056 * lobe(wavelength, 599.8, 37.9, 31.0) +
                   0.362 * lobe(wavelength, 442.0, 16.0, 26.7) -
                   0.065 * lobe(wavelength, 501.1, 20.4, 26.2);
  const double y =
      0.821 * lobe(wavelength, 568.8, 46.9, 40.5) + 0.286 * lobe(wavelength, 530.9, 16.3, 31.1);
  const double z =
      1.217 * lobe(wavelength, 437.0, 11.8, 36.0) + 0.681 * lobe(wavelength, 459.0, 26.0, 13.8);
  // The matrix to sRGB, with each row scaled so that a flat spectrum, x = y = z, is white.
  const auto channel = [&](double by_x, double by_y, double by_z) {
    return (by_x * x + by_y * y + by_z * z) / (by_x + by_y + by_z);
  };
  return {channel(3.2406, -1.5372, -0.4986), channel(-0.9689, 1.8758, 0.0415),
          channel(0.0557, -0.2040, 1.0570)};
}

Color encoded(const Channels& channels) {
  if (std::isnan(channels[0] + channels[1] + channels[2])) return no_value;
  Color color;
  std::ranges::transform(channels, color.begin(), [](double channel) {
    const double linear = std::clamp(channel, 0.0, 1.0);
    const double coded =
        linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
    return static_cast<std::uint8_t>(std::lround(255 * coded));
  });
  return color;
}

Color curve_color(Index number) {
  // They differ in lightness too, for eyes that confuse some hues.
  constexpr std::array<double, most_curves> lightness{0.5, 0.7, 0.6, 0.52, 0.62, 0.76, 0.78, 0.35};
  constexpr std::array<double, most_curves> hue{255, 58, 150, 22, 315, 215, 100, 290};
  return shown(shade(lightness[number % most_curves], 0.16, hue[number % most_curves]));
}

}  // namespace undula::io::picture
