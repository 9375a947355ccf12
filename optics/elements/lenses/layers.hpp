// An aplanatic objective and the plane layers behind it, for light that goes either way.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "undula/engine/light.hpp"
#include "undula/engine/material.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {

/// At one wavelength. Radius ρ in the pupil has the slant n·sin θ = ρ/f in every layer.
struct Objective {
  double focal_length = 0;
  double na = 0;
  double immersion = 1;
  double cover = 1;
  double sample = 1;
  /// The cover slip's thickness in vacuum wavelengths, if its reflections count.
  double echo_wavelengths = 0;

  double radius() const { return focal_length * na; }

  /// The amplitudes of the s and the p wave, with the apodization.
  std::pair<Complex, Complex> passed(double slant) const {
    const double weight = 1 / std::sqrt(axial_index(immersion, slant).real() / immersion);
    const Transmission first = transmission(immersion, cover, slant);
    const Transmission second = transmission(cover, sample, slant);
    const auto [s, p] = echo_wavelengths > 0 ? echo(slant) : std::pair<Complex, Complex>{};
    const Complex delay = turn(2 * echo_wavelengths * axial_index(cover, slant).real());
    return {weight * first.s * second.s / (1.0 - s * delay),
            weight * first.p * second.p / (1.0 - p * delay)};
  }

  /// What is left of an s and a p wave in the cover slip after it has met both faces.
  std::pair<Complex, Complex> echo(double slant) const {
    const Complex inside = axial_index(cover, slant);
    const auto reflected = [&](double index, bool is_p) {
      const Complex outside = axial_index(index, slant) * (is_p ? std::pow(cover / index, 2) : 1);
      return inside == outside ? 0 : (inside - outside) / (inside + outside);
    };
    return {reflected(immersion, false) * reflected(sample, false),
            reflected(immersion, true) * reflected(sample, true)};
  }

  /// The steepest slope of the first echo's phase in the pupil, in cycles a metre.
  double echo_band() const {
    if (echo_wavelengths == 0) return 0;
    return 2 * echo_wavelengths * na / (axial_index(cover, na).real() * focal_length);
  }
};

/// The layers by which a path differs from that of a perfect focus.
struct Layers {
  struct Layer {
    double index = 1;
    double wavelengths = 0;  ///< Its thickness in vacuum wavelengths; negative if it is taken away.
  };
  std::array<Layer, 4> all;

  /// The imaginary part is an evanescent wave's decay.
  Complex cycles(double slant) const {
    Complex total;
    for (const auto& [index, wavelengths] : all) {
      if (wavelengths != 0) total += wavelengths * axial_index(index, slant);
    }
    return total;
  }
};

inline double layer_index(const Plane& plane, const Material& medium, std::string_view key,
                          double fallback) {
  if (!medium.given()) return fallback;
  const Complex index = medium.index(plane.vacuum_wavelength());
  if (index.imag() != 0) throw InputError(fmt::format("{} ({}) must be real", key, medium.name()));
  return index.real();
}

inline void require_index_over_na(double index, double na, std::string_view whose) {
  if (na <= index) return;
  throw InputError(fmt::format("na is {}, and cannot be above {}, {}", na, whose, index));
}

/// The echo of a thick cover slip is far out of focus, and few of its rings lie near the focus.
inline bool has_echo(const Objective& objective, double wavelengths, double accuracy) {
  constexpr double rings_of_record = 32;
  const double cycles =
      2 * wavelengths * (objective.cover - axial_index(objective.cover, objective.na).real());
  const auto [s, p] = objective.echo(objective.na / std::numbers::sqrt2);
  const double strength = std::hypot(std::abs(s), std::abs(p)) / std::numbers::sqrt2;
  return objective.na < objective.cover && strength > accuracy / 2 &&
         strength * rings_of_record > 2 * cycles * accuracy;
}

/// From the keys that `high_na_focus` shares with the objectives that are sources.
template <class Keys>
Objective objective_of(const Keys& keys, const Light& light, const Plane& plane, double immersion) {
  Objective objective{plane(keys.focal_length), plane(keys.na), immersion,
                      layer_index(plane, keys.cover_index, "cover_index", immersion),
                      layer_index(plane, keys.sample_index, "sample_index", immersion)};
  require_index_over_na(immersion, objective.na, "the index of the medium");
  require_index_over_na(objective.cover, objective.na, "cover_index");
  if (objective.cover == immersion || objective.cover == objective.sample || !is_continuous(light))
    return objective;
  const double wavelengths = plane(keys.cover_thickness) / plane.vacuum_wavelength();
  if (has_echo(objective, wavelengths, accuracy_of(light)))
    objective.echo_wavelengths = wavelengths;
  return objective;
}

/// The same with the cover slip and the sample moved away by `stage`.
template <class Keys>
Layers layers_of(const Keys& keys, const Plane& plane, const Objective& objective, double stage) {
  const double cover = plane(keys.cover_thickness);
  const double design =
      keys.design_cover_thickness.given() ? plane(keys.design_cover_thickness) : cover;
  const double design_index =
      layer_index(plane, keys.design_cover_index, "design_cover_index", objective.cover);
  require_index_over_na(design_index, objective.na, "design_cover_index");
  const double depth = plane(keys.depth);
  const double in_sample = depth + plane(keys.defocus);
  if (objective.sample != objective.immersion && in_sample < -1e-9 * std::abs(depth)) {
    throw InputError(
        fmt::format("depth + defocus is {:g} m, which is before the sample, and must be at least 0",
                    in_sample));
  }
  Layers layers{{{{objective.immersion, design - cover - depth + stage},
                  {objective.cover, cover},
                  {design_index, -design},
                  {objective.sample, in_sample}}}};
  // Layers of one index become one, so that those that cancel leave no phase to watch.
  for (Layers::Layer& layer : layers.all) {
    layer.wavelengths /= plane.vacuum_wavelength();
    Layers::Layer& first = *std::ranges::find(layers.all, layer.index, &Layers::Layer::index);
    if (&first != &layer) first.wavelengths += std::exchange(layer.wavelengths, 0);
  }
  return layers;
}

}  // namespace undula::optics
