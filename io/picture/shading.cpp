#include "io/picture/shading.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace undula::io::picture {
namespace {

ColorBar spectrum_bar() {
  constexpr double from = 400e-9;
  constexpr double to = 700e-9;
  ColorBar bar{linear_gauge({"wavelength", "m"}, from, to).scale, {}};
  for (const double wavelength : linspace(from, to, 256)) {
    Channels channels = channels_of(wavelength);
    for (double& channel : channels) channel /= 2;
    bar.colors.push_back(encoded(channels));
  }
  return bar;
}

}  // namespace

Shading shading_for(const Sheet& pixels, const Meaning& meaning, const Choice& choice) {
  const auto [low, high] = range_with_zero(pixels.values);
  if (choice.log) return {logarithmic_gauge(meaning, high, choice.decades), &sequential_map()};
  // Noise about zero is not worth half of the map.
  if (-low <= 0.2 * high) return {linear_gauge(meaning, low, high), &sequential_map()};
  const double reach = std::max(-low, high);
  return {linear_gauge(meaning, -reach, reach), &diverging_map()};
}

Shading shading_for(const Sheet& pixels, const Selection& selection, const Choice& choice) {
  if (selection.quantity() == "phase") return {phase_gauge(), &cyclic_map()};
  const Meaning meaning = selection.values_meaning();
  if (selection.quantity() == "ellipse") {
    const bool is_azimuth = selection.index(Axis::polarization) == 0;
    const double reach = std::numbers::pi / (is_azimuth ? 2 : 4);
    return {linear_gauge(meaning, -reach, reach), is_azimuth ? &cyclic_map() : &diverging_map()};
  }
  return shading_for(pixels, meaning, choice);
}

double black_below(const Choice& choice) {
  return choice.log ? std::pow(10.0, -choice.decades) : 1e-3;
}

Sheet largest_of(const std::vector<Sheet>& sheets) {
  Sheet largest(sheets.front().size);
  for (const Sheet& sheet : sheets) {
    std::ranges::transform(
        largest.values, sheet.values, largest.values.begin(),
        [](double most, double value) { return std::max(most, std::abs(value)); });
  }
  return largest;
}

void paint(Panel& panel, const Sheet& pixels, const Shading& shading) {
  Image image{pixels.size, std::vector<Color>(pixels.values.size())};
  std::ranges::transform(pixels.values, image.pixels.begin(), [&](double value) {
    return std::isfinite(value) ? color_at(*shading.map, shading.gauge.share(value)) : no_value;
  });
  panel.image = std::move(image);
  panel.bar = ColorBar{shading.gauge.scale, *shading.map};
}

void paint_true_color(Panel& panel, const std::vector<Sheet>& channels, const Choice& choice) {
  double peak = std::numeric_limits<double>::min();
  for (const Sheet& channel : channels)
    peak = std::max(peak, range_with_zero(channel.values).second);
  const Gauge decades = logarithmic_gauge({}, 1, choice.decades);
  Image image{channels[0].size, std::vector<Color>(channels[0].values.size())};
  for (std::size_t at = 0; at < image.pixels.size(); ++at) {
    Channels color{channels[0].values[at] / peak, channels[1].values[at] / peak,
                   channels[2].values[at] / peak};
    const double brightest = std::ranges::max(color);
    if (choice.log && brightest > 0) {
      // Lightness goes as the cube root of what a screen emits.
      const double gain = std::pow(decades.share(brightest), 3) / brightest;
      for (double& channel : color) channel *= gain;
    }
    image.pixels[at] = encoded(color);
  }
  panel.image = std::move(image);
  panel.bar = spectrum_bar();
}

}  // namespace undula::io::picture
