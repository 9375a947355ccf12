// The views that colour a plane.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "io/picture/colors.hpp"
#include "io/picture/shading.hpp"
#include "io/picture/views.hpp"
#include "undula/error.hpp"

namespace undula::io::picture {
namespace {

/// Says so if a pixel stands for several samples.
Picture plane_picture(std::vector<Panel> panels, const Viewport& viewport,
                      const Selection& selection) {
  std::string caption = selection.caption();
  if (viewport.x.block() > 1 || viewport.y.block() > 1) {
    caption += fmt::format(", means of {} × {} samples", viewport.x.block(), viewport.y.block());
  }
  const Index columns = panels.size() == 4 ? 2 : std::min<Index>(std::ssize(panels), 3);
  return {.caption = caption, .panels = std::move(panels), .columns = columns};
}

/// For a caption, where no colour bar shows the logarithmic scale.
std::string lightness_text(const Choice& choice) {
  return fmt::format(", lightness spans {:g} decades of intensity", choice.decades);
}

/// The entries of the polarization axis, each of which gets a panel.
std::vector<Selection> panel_entries(const Selection& selection) {
  constexpr Index most_panels = 16;
  if (selection.is_free(Axis::polarization) && selection.shape().polarization > most_panels) {
    throw InputError("it has too many entries to show at once; choose one along polarization");
  }
  return selection.along(Axis::polarization);
}

/// Phases of different wavelengths do not add, so this takes one of them.
Selection coherent_part(const Selection& selection) {
  if (selection.content() != Content::field)
    throw InputError("this view needs a record of the field");
  return selection.with(Axis::wavelength, selection.index(Axis::wavelength));
}

/// Pixels of the mean field, and of the mean modulus.
struct ComplexPixels {
  Sheet real;
  Sheet imaginary;
  Sheet modulus;

  ComplexPixels(std::vector<Sheet> parts, const Viewport& viewport)
      : real(pixels_of(parts[0], viewport)), imaginary(pixels_of(parts[1], viewport)), modulus(0) {
    std::ranges::transform(parts[0].values, parts[1].values, parts[0].values.begin(),
                           [](double re, double im) { return std::sqrt(re * re + im * im); });
    modulus = pixels_of(parts[0], viewport);
  }

  /// Shorter than 1 where the phase changes within the pixel.
  Complex phasor(std::size_t at) const {
    if (modulus.values[at] == 0) return 0;
    return Complex(real.values[at], imaginary.values[at]) / modulus.values[at];
  }
};

/// A panel for each component. `color_of` takes a phasor, and its modulus as a share of the peak.
template <class ColorOf>
Picture component_picture(const Selection& light, double floor, const Choice& choice,
                          const ColorOf& color_of) {
  const Viewport viewport = viewport_of(light.values(), floor, light, choice);
  const std::vector<Selection> entries = panel_entries(light);
  std::vector<ComplexPixels> components;
  double peak = std::numeric_limits<double>::min();
  for (const Selection& entry : entries) {
    components.emplace_back(entry.parts(), viewport);
    peak = std::max(peak, range_with_zero(components.back().modulus.values).second);
  }
  ColorBar bar{phase_gauge().scale, ColorMap(cyclic_map().size())};
  for (std::size_t step = 0; step < bar.colors.size(); ++step) {
    const double share = static_cast<double>(step) / static_cast<double>(bar.colors.size() - 1);
    bar.colors[step] =
        color_of(std::polar(1.0, std::lerp(bar.scale.low, bar.scale.high, share)), 1.0);
  }

  std::vector<Panel> panels(entries.size(), empty_panel(viewport, light));
  for (std::size_t number = 0; number < panels.size(); ++number) {
    const ComplexPixels& pixels = components[number];
    Image image{pixels.modulus.size, ColorMap(pixels.modulus.values.size())};
    for (std::size_t at = 0; at < image.pixels.size(); ++at) {
      image.pixels[at] = color_of(pixels.phasor(at), pixels.modulus.values[at] / peak);
    }
    panels[number].title = entries[number].text(Axis::polarization);
    panels[number].image = std::move(image);
    panels[number].bar = bar;
  }
  return plane_picture(std::move(panels), viewport, light);
}

/// A record of the phase: a pixel has the argument of its samples' mean phasor.
Picture recorded_phase_view(const Selection& selection, const Choice& choice) {
  const Shape& shape = selection.shape();
  const Viewport viewport = viewport_of(Sheet({shape.x, shape.y}), 0, selection, choice);
  std::vector<Panel> panels;
  for (const Selection& entry : panel_entries(selection)) {
    std::vector<Sheet> parts(2, entry.values());
    for (double& value : parts[0].values) value = std::cos(value);
    for (double& value : parts[1].values) value = std::sin(value);
    ComplexPixels pixels(std::move(parts), viewport);
    Sheet& phase = pixels.real;
    for (std::size_t at = 0; at < phase.values.size(); ++at)
      phase.values[at] = std::arg(pixels.phasor(at));
    panels.push_back(empty_panel(viewport, selection));
    panels.back().title = entry.text(Axis::polarization);
    paint(panels.back(), phase, shading_for(phase, entry, choice));
  }
  return plane_picture(std::move(panels), viewport, selection);
}

/// Each of `entries` in a panel of its own, with a scale of its own.
Picture entries_picture(const std::vector<Selection>& entries, const Choice& choice) {
  const Selection& first = entries.front();
  std::vector<Sheet> sheets;
  sheets.reserve(entries.size());
  for (const Selection& entry : entries) sheets.push_back(entry.values());
  const Viewport viewport = viewport_of(largest_of(sheets), black_below(choice), first, choice);
  std::vector<Panel> panels(entries.size(), empty_panel(viewport, first));
  for (std::size_t number = 0; number < panels.size(); ++number) {
    const Selection& entry = entries[number];
    const Sheet pixels = pixels_of(sheets[number], viewport);
    if (!entry.is_free(Axis::polarization)) panels[number].title = entry.text(Axis::polarization);
    paint(panels[number], pixels, shading_for(pixels, entry, choice));
  }
  return plane_picture(std::move(panels), viewport, first);
}

std::vector<Sheet> stokes_of(const Selection& selection) {
  const bool has_vectors =
      selection.content() == Content::field || selection.quantity() == "ellipse";
  if (selection.content() != Content::stokes &&
      (!has_vectors || selection.shape().polarization < 2)) {
    throw InputError("this view needs polarized light: a record of its field, stokes or ellipse");
  }
  if (!selection.is_free(Axis::polarization)) {
    throw InputError("this view shows all components; choose none along polarization");
  }
  return selection.stokes();
}

/// Adds the figure that the polarized part of the light traces. `radius` is for a whole `peak`.
void add_ellipse(std::vector<Curve>& curves, const std::array<double, 4>& stokes, double peak,
                 Pair<double> center, Pair<double> radius) {
  const double polarized = std::hypot(stokes[1], stokes[2], stokes[3]);
  if (!(polarized > 0.02 * peak) || !std::isfinite(polarized)) return;
  const double circularity = std::clamp(stokes[3] / polarized, -1.0, 1.0);
  const double ellipticity = std::asin(circularity) / 2;
  // Faint light would be too small to read if the size followed the amplitude itself.
  const Complex major =
      std::polar(std::pow(polarized / peak, 0.25), std::atan2(stokes[2], stokes[1]) / 2);
  Curve& curve = curves[std::abs(circularity) < 0.05 ? 1 : circularity > 0 ? 0 : 2];
  constexpr int corners = 32;
  for (int corner = 0; corner <= corners; ++corner) {
    const double angle = 2 * std::numbers::pi * corner / corners;
    const Complex point = major * Complex(std::cos(ellipticity) * std::cos(angle),
                                          std::sin(ellipticity) * std::sin(angle));
    curve.x.push_back(center.x + radius.x * point.real());
    curve.y.push_back(center.y + radius.y * point.imag());
  }
  curve.x.push_back(NAN);
  curve.y.push_back(NAN);
}

}  // namespace

Picture values_view(const Selection& selection, const Choice& choice) {
  if (selection.content() == Content::field) throw InputError("this view needs real samples");
  if (selection.quantity() == "phase") return recorded_phase_view(selection, choice);
  return entries_picture(panel_entries(selection), choice);
}

Picture intensity_view(const Selection& selection, const Choice& choice) {
  if (selection.content() == Content::measure) {
    throw InputError(R"(it holds no intensity; the view "values" shows it as it is)");
  }
  const bool is_stokes = selection.content() == Content::stokes;
  return entries_picture({is_stokes ? selection.with(Axis::polarization, 0) : selection}, choice);
}

Picture phase_view(const Selection& selection, const Choice& choice) {
  if (selection.quantity() == "phase") return recorded_phase_view(selection, choice);
  // Below this share of the peak, a field in single precision has errors as large as itself.
  constexpr double least_amplitude = 1e-4;
  return component_picture(
      coherent_part(selection), black_below(choice), choice, [](Complex phasor, double amplitude) {
        if (amplitude < least_amplitude) return Color{};
        return color_at(cyclic_map(), 0.5 + std::arg(phasor) / (2 * std::numbers::pi));
      });
}

Picture complex_view(const Selection& selection, const Choice& choice) {
  const Gauge intensity = logarithmic_gauge({}, 1, choice.decades);
  const double floor = choice.log ? black_below(choice) : 0.1 * black_below(choice);
  Picture picture = component_picture(
      coherent_part(selection), floor, choice, [&](Complex phasor, double amplitude) {
        return phasor_color(phasor,
                            choice.log ? intensity.share(amplitude * amplitude) : amplitude);
      });
  picture.caption += choice.log ? lightness_text(choice) : ", lightness is amplitude";
  return picture;
}

Picture stokes_view(const Selection& selection, const Choice& choice) {
  const std::vector<Sheet> stokes = stokes_of(selection);
  const Viewport viewport = viewport_of(stokes[0], black_below(choice), selection, choice);
  const Sheet intensity = pixels_of(stokes[0], viewport);
  const double peak = range_with_zero(intensity.values).second;
  const double reach = peak > 0 ? peak : 1;
  std::vector<Panel> panels(4, empty_panel(viewport, selection));
  panels[0].title = "S0, intensity";
  panels[1].title = "S1, along x or y";
  panels[2].title = "S2, diagonal";
  panels[3].title = "S3, circular";
  paint(panels[0], intensity, shading_for(intensity, Meaning{"S0"}, choice));
  for (const int entry : {1, 2, 3}) {
    paint(panels[entry], pixels_of(stokes[entry], viewport),
          {linear_gauge({fmt::format("S{}", entry)}, -reach, reach), &diverging_map()});
  }
  return plane_picture(std::move(panels), viewport, selection);
}

Picture ellipses_view(const Selection& selection, const Choice& choice) {
  const std::vector<Sheet> stokes = stokes_of(selection);
  const double floor = choice.log ? black_below(choice) : 0.02;
  const Viewport viewport = viewport_of(stokes[0], floor, selection, choice);
  const Sheet intensity = pixels_of(stokes[0], viewport);
  Panel panel = empty_panel(viewport, selection);
  paint(panel, intensity, {shading_for(intensity, Meaning{"S0"}, choice).gauge, &backdrop_map()});
  panel.curves = {
      {"S3 > 0", {255, 130, 80}}, {"linear", {235, 235, 170}}, {"S3 < 0", {80, 180, 255}}};

  // A lattice of square cells, of which the longer side has this many.
  const double cell = std::max(1.0, panel.aspect) / 17;
  const Pair<double> step(cell, cell / panel.aspect);
  const Pair<Index> reach(std::lround(std::floor(0.5 / step.x - 0.49)),
                          std::lround(std::floor(0.5 / step.y - 0.49)));
  const Pair<double> width(panel.x.high - panel.x.low, panel.y.high - panel.y.low);
  const double peak = range_with_zero(stokes[0].values).second;
  const auto sample_at = [](double share, const Stretch& stretch) {
    return stretch.first + static_cast<Index>(share * static_cast<double>(stretch.count));
  };
  for (Index row = -reach.y; row <= reach.y; ++row) {
    for (Index column = -reach.x; column <= reach.x; ++column) {
      const Pair<double> share(0.5 + column * step.x, 0.5 + row * step.y);
      const Index x = sample_at(share.x, viewport.x);
      const Index y = sample_at(share.y, viewport.y);
      add_ellipse(panel.curves,
                  {stokes[0].at(x, y), stokes[1].at(x, y), stokes[2].at(x, y), stokes[3].at(x, y)},
                  peak, {panel.x.low + share.x * width.x, panel.y.low + share.y * width.y},
                  {0.45 * step.x * width.x, 0.45 * step.y * width.y});
    }
  }
  return plane_picture({std::move(panel)}, viewport, selection);
}

Picture true_color_view(const Selection& selection, const Choice& choice) {
  const Spectrum& spectrum = selection.frame().spectrum;
  if (selection.content() == Content::measure || selection.shape().wavelength < spectrum.size()) {
    throw InputError("this view needs the field or the intensity at each wavelength, not summed");
  }
  const Selection light =
      selection.content() == Content::stokes ? selection.with(Axis::polarization, 0) : selection;
  std::vector<Sheet> channels(3, Sheet({light.shape().x, light.shape().y}));
  bool is_visible = false;
  for (const Selection& line : light.along(Axis::wavelength)) {
    const Index number = line.index(Axis::wavelength);
    const double wavelength = spectrum.wavelengths[number];
    if (wavelength < shortest_visible || wavelength > longest_visible) continue;
    is_visible = true;
    const Sheet intensity = line.values();
    for (const int channel : {0, 1, 2}) {
      const double weight = spectrum.weights[number] * channels_of(wavelength)[channel];
      std::ranges::transform(channels[channel].values, intensity.values,
                             channels[channel].values.begin(),
                             [&](double sum, double value) { return sum + weight * value; });
    }
  }
  if (!is_visible) throw InputError("the eye sees none of its wavelengths; it needs 380 to 780 nm");

  const Viewport viewport = viewport_of(largest_of(channels), black_below(choice), light, choice);
  for (Sheet& channel : channels) channel = pixels_of(channel, viewport);
  Panel panel = empty_panel(viewport, light);
  paint_true_color(panel, channels, choice);
  Picture picture = plane_picture({std::move(panel)}, viewport, light);
  if (choice.log) picture.caption += lightness_text(choice);
  return picture;
}

}  // namespace undula::io::picture
