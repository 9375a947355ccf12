#include "optics/elements/samples/models.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "optics/elements/full_wave/full_wave.hpp"
#include "optics/elements/full_wave/reach.hpp"
#include "optics/elements/paths/superposition.hpp"
#include "optics/elements/samples/layers.hpp"
#include "optics/elements/samples/slices.hpp"
#include "undula/error.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/working_grids.hpp"
#include "undula/optics/windows.hpp"

namespace undula::optics {
namespace {

/// Sines in the medium: of the chief ray, and of the r.m.s. angle between it and the others.
struct Angles {
  double chief = 0;
  double spread = 0;
};

Angles angles_of(const Light& light) {
  const PerPlane<RayBounds> rays = ray_bounds(light);
  Angles angles;
  light.per_plane([&](const Plane& plane) {
    const RayBounds& own = plane(rays);
    angles.chief =
        std::max(angles.chief, plane.wavelength() * std::hypot(own.chief.x, own.chief.y));
    for (const Axis axis : transverse_axes) {
      // The samples of a plane wave have no edge but the window's, which a period lacks.
      const Footprint& samples = plane(light.footprint)[axis];
      const bool is_plane = !light.deferred && samples.band == Reach{0} &&
                            std::isinf(samples.extent.core) &&
                            plane(light.carrier)[axis].curvature == 0;
      if (is_plane || light.grid().size[axis] == 1) continue;
      // The bounds on the rays take in a beam's faint tails.
      const double share = own.is_smooth ? 0.35 : 0.7;
      angles.spread =
          std::max(angles.spread, share * plane.wavelength() * own.frequencies[axis].width() / 2);
    }
    return 0;
  });
  return {std::min(angles.chief, 1.0), std::min(angles.spread, 1.0)};
}

/// The survey's reflection for s-polarized light at an angle. Its step is taken to lead from the
/// medium towards either end of the indices, and light that one of those turns back counts whole.
double reflection_at(const SampleSurvey& survey, double medium, double sine) {
  const double sideways = medium * sine;
  if (sideways > 0 && sideways >= survey.indices.low) return 1;
  const double ratio = (1 + survey.reflection) / std::max(1 - survey.reflection, 1e-6);
  const Complex outside = axial_index(medium, sideways);
  double most = survey.reflection;
  for (const double index : {survey.indices.low, survey.indices.high}) {
    const Complex inside = axial_index(std::clamp(index, medium / ratio, medium * ratio), sideways);
    most = std::max(most, std::abs(outside - inside) / std::abs(outside + inside));
  }
  return most;
}

/// The error that a screen in the middle of each slice makes, in place of matter all through it.
double slicing_error(const SampleSurvey& survey, const Angles& angles, double k, double medium,
                     double depth, double thickness) {
  if (survey.curvature == 0) return 0;
  // What detail of the wavenumber q scatters goes out of step with the light across a slice.
  const double q = survey.curvature / survey.slope;
  const double slip = thickness * q * (q / (2 * k) + angles.chief + angles.spread);
  const double scattered = std::min(k * survey.slope / (q * medium), 1.0);
  const double bending = k * std::pow(survey.slope * thickness / medium, 2) / (24 * depth);
  return scattered * std::min(slip * slip / 24, 1.0) + bending;
}

/// Evenly spaced contrasts over the sample's range, and zero.
std::vector<double> contrasts_for(const Interval& range, double pieces) {
  // Rounding keeps them where they are while a voxel changes a little.
  constexpr double unit = 1.0 / 256;
  const Interval whole{std::floor(range.low / unit + 0.01) * unit,
                       std::ceil(range.high / unit - 0.01) * unit};
  std::vector<double> contrasts = linspace(whole.low, whole.high, std::lround(pieces) + 1);
  const double near = std::max(unit / 2, whole.width() / (4 * pieces));
  std::erase_if(contrasts, [&](double contrast) { return std::abs(contrast) < near; });
  // An optimiser may start from the medium's index.
  if (contrasts.empty()) contrasts.push_back(8 * unit);
  contrasts.push_back(0);
  std::ranges::sort(contrasts);
  contrasts.erase(std::ranges::unique(contrasts).begin(), contrasts.end());
  return contrasts;
}

OneWay planned_way(const Light& light, const Angles& angles, const SampleSurvey& survey,
                   double depth, Index slices) {
  constexpr double most_steps = 32;
  constexpr double most_pieces = 8;
  const double accuracy = accuracy_of(light);
  const double medium = light.spectrum().index.front();
  const double k = full_turn / medium_wavelengths(light).low;
  // Rays that are steeper than total reflection allows leave the matter that bends them.
  const double bent = std::min(
      survey.slope / medium,
      std::sqrt(2 * survey.indices.width() / medium + 2 * survey.contrast * survey.contrast));
  const double spread = std::hypot(angles.spread, bent);
  const double about_chief = spread * (angles.chief + spread / 2);
  const double retardance = k * depth * survey.birefringence / medium;
  const double slicing =
      slicing_error(survey, angles, k, medium, depth, depth / static_cast<double>(slices));

  OneWay way{.reflection = reflection_at(
                 survey, medium, std::min(std::hypot(angles.chief, angles.spread / 2), 0.999))};
  way.split_error = (k * survey.path / medium + 2 * retardance) *
                        (angles.chief * angles.chief / 2 + about_chief) +
                    survey.curvature / (2 * k * medium) + slicing;
  // These two are fitted to Mie's series: what sharp detail scatters twice at steep angles, and the
  // change of polarization in scattering.
  const double twice =
      0.06 * std::min(bent, 10 * survey.curvature / k) * std::min(k * survey.path / medium, 1.0);
  const double turning =
      light.components() == 1 ? 0 : survey.curvature / (k * medium) * (0.65 + 2 * angles.chief);
  // In a period, what sharp detail sends along the slices meets the next period, and never leaves.
  const double sharpness = std::min(1.5 * std::pow(survey.finest_detail / k, 2), 1.0);
  const double grazing =
      0.8 * sharpness * survey.curvature / (k * medium) * std::sqrt(survey.coverage);
  way.wide_error = retardance * about_chief + std::hypot(twice, turning, grazing);
  if (!std::isfinite(way.split_error)) return {};
  const double steps = std::clamp(std::ceil(std::sqrt(2 * slicing / accuracy)), 1.0, most_steps);
  way.steps = std::lround(steps);
  // Between two contrasts the step is a mean of two phases, and so loses a little light.
  const double lag = k * depth * survey.indices.width() / medium * about_chief;
  // Only at small angles is that phase linear in 1/index, as the weights are.
  const double sag =
      k * survey.path * survey.indices.width() * std::pow(angles.spread, 4) / (4 * medium * medium);
  const double pieces =
      std::ceil(std::max(lag / std::sqrt(4 * accuracy * steps * static_cast<double>(slices)),
                         std::sqrt(sag / accuracy)));
  way.contrasts = contrasts_for(survey.indices - medium, std::clamp(pieces, 1.0, most_pieces));
  return way;
}

OneWay kept_way(const Light& light, SampleModel model, const std::function<OneWay()>& plan) {
  std::optional<OneWay>& kept = kept_choice<OneWay>(light, "one-way model");
  if (!kept) kept = plan();
  OneWay way = *kept;
  way.is_wide = model == SampleModel::wide_angle || way.split_error > accuracy_of(light) / 2;
  if (!way.is_wide) way.steps = 1;
  return way;
}

/// As a flip of x, but the sample that would leave an even window comes in from its other side.
Light flipped_period(Light light) {
  const Index size = light.grid().size.x;
  BandedMatrix band{.weights = std::vector(size, 1.0)};
  for (Index sample = 0; sample < size; ++sample)
    band.first.push_back((size / 2 * 2 - sample) % size);
  std::vector<Complex> signs(light.components(), 1);
  if (light.components() > 1) signs.front() = -1;
  light.envelope = resample(light.envelope, std::move(band)) * components(signs);
  light.frame.grid.center.x = 0 - light.grid().center.x;
  light.carrier = each(light.carrier, [](Pair<Carrier> tilt) {
    tilt.x.frequency = -tilt.x.frequency;
    return tilt;
  });
  return light;
}

/// The power in the last tenth of a period's band, where those waves still travel.
Signal power_in_last_orders(const Light& light) {
  const auto is_last = light.per_plane([&](const Plane& plane) {
    return Pattern([grid = light.grid(), tilt = plane(light.carrier),
                    cutoff = 1 / plane.wavelength()](double x, double y) {
      const double share =
          std::max(std::abs(x) / grid.nyquist(Axis::x), std::abs(y) / grid.nyquist(Axis::y));
      const bool travels = std::hypot(x + tilt.x.frequency, y + tilt.y.frequency) < cutoff;
      return share > 0.9 && travels ? 1.0 : 0.0;
    });
  });
  return sum(intensity(spectral_part(light, is_last)), {Axis::x, Axis::y});
}

/// Light that is scattered many times spreads to the end of the band, and folds over it. The error
/// is then about the amplitude that the last orders have gained.
void watch_last_orders(const Light& entering, const Light& leaving) {
  if (entering.deferred || leaving.deferred) return;
  const Signal gain = power_in_last_orders(leaving) - power_in_last_orders(entering);
  leaving.warn_if(sqrt(max(gain, 0.0)), std::pow(accuracy_of(leaving), 2),
                  "the sample sends light into orders that the grid lacks; use a finer pitch");
}

/// A grid that resolves all waves, over a sample and a margin beside it.
Grid grid_around(const Light& light, const Rectangle& bounds, double margin) {
  Grid grid{{}, finest_pitch(light), {bounds.x.middle(), bounds.y.middle()}};
  for (const Axis axis : transverse_axes)
    grid.size[axis] = padded_size((bounds[axis].width() + 2 * margin) / grid.pitch[axis]);
  return grid;
}

/// The light with samples that fade out beside a sample, unless those would be too many.
Light near_sample(const Light& light, const Interior& interior) {
  constexpr double most_samples = 1024 * 1024;
  const Fade fade = near_fade(light, std::ranges::max(interior.depth.values()));
  const Rectangle& bounds = interior.scatters;
  const Grid fresh = grid_around(light, bounds, fade.end());
  if (static_cast<double>(fresh.size.x) * static_cast<double>(fresh.size.y) > most_samples)
    return light;
  // The samples stay while a gradient moves the sample a little.
  std::optional<Grid>& kept = kept_choice<Grid>(light, "light near a sample");
  const auto holds = [&](Axis axis) {
    return window_of(*kept)[axis].contains(bounds[axis] + around(0, 0.8 * fade.end()));
  };
  if (!kept || !std::ranges::all_of(transverse_axes, holds)) kept = fresh;
  const Grid grid = *kept;
  Signal samples = sampled(light, {.grid = grid, .needs_phase = true}).flattened().envelope;
  for (const Axis axis : transverse_axes) {
    const double width = 20 * grid.pitch[axis];
    const Fade rim{grid.width(axis) / 2 - width, width};
    samples = samples * sample(grid, axis, Profile([rim, middle = grid.center[axis]](double x) {
                                 return rim(std::abs(x - middle));
                               }));
  }
  // In a scene without a grid, this one stands in while the light crosses the sample.
  return stated_grid(light) ? scattered_light(light, grid, samples)
                            : scattered_samples(light, grid, samples);
}

std::string percent(double share) { return fmt::format("{:.2g} %", 100 * std::min(share, 0.99)); }

constexpr std::string_view cure_for_one_way =
    R"(use model = "full_wave", or "wide_angle" to accept that)";

/// Each of two faces takes the share r²/2 from the field, and their echo adds r².
double lost_by_reflection(const OneWay& way) { return 2 * way.reflection * way.reflection; }

void report_method(const Light& light, SampleModel model, const OneWay& way) {
  light.report({way.is_wide ? "wide_angle" : "split_step",
                model == SampleModel::automatic
                    ? fmt::format("the split step's error is about {}", percent(way.split_error))
                    : "it was asked for",
                light.grid().size, light.spectrum().size()});
}

}  // namespace

void ModelKeys::check() const {
  if (model == SampleModel::full_wave) return;
  const auto refuse = [](std::string_view key) {
    throw InputError(fmt::format(
        "{} needs model = \"full_wave\", since the other models go one way, slice by slice", key));
  };
  if (!reflected.empty()) refuse("reflected");
  if (!inside.empty()) refuse("inside");
  if (voxel_size) refuse("voxel_size");
  if (max_iterations != default_max_iterations) refuse("max_iterations");
}

Light further(Light light, const Value& depth) {
  light.frame.z =
      light.per_plane([&](const Plane& plane) { return plane(light.frame.z) + plane(depth); });
  return light;
}

Light turned_back(const Light& light, Boundary boundary) {
  return continued(light, [boundary](const Light& given) {
    const Light flipped =
        boundary == Boundary::periodic ? flipped_period(given) : Flip{}.lower(given);
    return given.components() == 3 ? flipped.times(components({1, 1, -1})) : flipped;
  });
}

void send_back(const Light& turned, const ModelKeys& keys) {
  const std::string& arm = keys.reflected;
  std::optional<Light>& held = arms_of(turned).try_emplace(arm, darkness(turned)).first->second;
  if (!held) throw InputError(fmt::format("the arm \"{}\" is named among its own steps", arm));
  const Light waiting = is_dark(*held) ? *held : at_hand(*held);
  note_meeting(turned, waiting, arm);
  held = added(turned, waiting);
}

OneWay one_way_for(const Light& light, SampleModel model, const SampleSurvey& survey, double depth,
                   Index slices) {
  return kept_way(light, model,
                  [&] { return planned_way(light, angles_of(light), survey, depth, slices); });
}

OneWay one_way_from_within(const Light& light, const SampleSurvey& survey, double depth,
                           Index slices) {
  return kept_way(light, SampleModel::automatic,
                  [&] { return planned_way(light, {.spread = 0.9}, survey, depth, slices); });
}

void report_choice(const Light& light, SampleModel model, const OneWay& way) {
  report_method(light, model, way);
  if (model != SampleModel::automatic || is_paraxial(light)) return;
  const double lost = lost_by_reflection(way);
  if (lost > accuracy_of(light)) {
    light.warn(
        fmt::format("the sample reflects, which changes the light by some {} and is left out; {}",
                    percent(lost), cure_for_one_way));
  } else if (way.is_wide && way.wide_error > accuracy_of(light)) {
    light.warn(fmt::format(
        "the light is too steep in the sample for a one-way model, which may be off by {}; {}",
        percent(way.wide_error), cure_for_one_way));
  }
}

void report_choice(const WaveAndRest& parts, const Rectangle& bounds, SampleModel model,
                   const OneWay& way) {
  const Light& rest = parts.rest;
  report_method(rest, model, way);
  const double error = std::max(lost_by_reflection(way), way.is_wide ? way.wide_error : 0);
  if (model != SampleModel::automatic || is_paraxial(rest) || error <= accuracy_of(rest)) return;
  const Demand at_sample{.grid = grid_around(rest, bounds, 0), .needs_phase = true};
  sampled(parts.wave, at_sample)
      .warn_if(sampled(rest, at_sample).envelope, std::pow(accuracy_of(rest) / error, 2),
               fmt::format("an earlier sample scatters bright light onto this one, and a one-way "
                           "model may take that part with an error of {}; {}",
                           percent(error), cure_for_one_way));
}

Interval bounce_paths(const Light& light, const SampleSurvey& survey, double depth) {
  return {0, 2 * depth * survey.densest * round_trips(light, survey)};
}

void warn_of_metal(const Light& light, const SampleSurvey& survey, const ModelKeys& keys) {
  if (!survey.is_metallic || light.components() == 1 || keys.voxel_size) return;
  light.warn(
      "voxels do poorly on the surface of a metal, so what it scatters may be off by 30 %; set "
      "voxel_size, and lower it until the result stays");
}

Light one_way_through(const Light& light, const ModelKeys& keys, const Interior& interior,
                      const OneWay& way,
                      const std::function<Light(const Light&, const OneWay&)>& by_slices) {
  const auto sliced = [&](const Light& part, const OneWay& own) {
    return on_samples(part, interior, [&](const Light& given) { return by_slices(given, own); });
  };
  const bool is_bounded = std::ranges::all_of(transverse_axes, [&](Axis axis) {
    return !interior.scatters[axis].is_empty() && interior.scatters[axis].width() < endless;
  });
  if (is_bounded && has_scattered_waves(light)) {
    const std::optional<WaveAndRest> parts = apart_from_wave(light);
    const Light& rest = parts ? parts->rest : light;
    OneWay scattering = way;
    scattering.only_scatters = true;
    const Light passed = continued(rest, [depth = interior.depth](const Light& given) {
      return Propagate{.distance = depth}.lower(given);
    });
    const Light all = deferred_sum(passed, sliced(near_sample(rest, interior), scattering)).value();
    return parts ? deferred_sum(sliced(parts->wave, way), all).value() : all;
  }
  Light result = sliced(light, way);
  if (keys.boundary == Boundary::periodic && keys.model == SampleModel::automatic &&
      is_continuous(light) && !is_dark(light))
    watch_last_orders(light, result);
  return result;
}

Light through_volume(const Light& light, const Volume& volume, const ModelKeys& keys,
                     const Interior& interior,
                     const std::function<Light(const Light&, const OneWay&)>& by_slices) {
  const auto sliced = [&](const OneWay& way) {
    return one_way_through(light, keys, interior, way, by_slices);
  };
  if (keys.model == SampleModel::split_step || is_dark(light)) return sliced({.is_discrete = true});
  const SampleSurvey survey = survey_of(light, volume);
  const double depth = std::ranges::max(interior.depth.values());
  if (keys.model == SampleModel::full_wave) {
    note_medium(light, survey.indices, {0, depth});
    note_paths(light, bounce_paths(light, survey, depth));
    if (is_uniform(volume.map) && keys.inside.empty())
      return through_layers(light, volume, survey, keys);
    if (!is_uniform(volume.map)) warn_of_metal(light, survey, keys);
    return by_full_wave(light, keys, interior,
                        [&](const Light& given, const Resolution& resolution) {
                          return voxels_of(given, volume, survey, resolution);
                        });
  }
  OneWay way = one_way_for(light, keys.model, survey, depth, volume.count);
  const bool is_exact = way.is_wide && is_uniform(volume.map);
  if (is_exact) way.wide_error = 0;
  report_choice(light, keys.model, way);
  if (!is_exact) return sliced(way);
  note_medium(light, survey.indices + around(0, survey.birefringence), {depth, depth});
  return through_layers(light, volume, survey, keys);
}

}  // namespace undula::optics
