// From intensity to photoelectrons, and from those to counts.
#include <fmt/core.h>

#include <algorithm>

#include "optics/elements/measurement/measures.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/loops.hpp"
#include "undula/optics/toolkit/noise.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula {
namespace {

/// Planck's constant times the speed of light, in joule metres.
constexpr double planck_times_light_speed = 6.62607015e-34 * 299792458.0;
constexpr Index most_pixels = 65536;

Grid pixels_of(const GridRequest& request, const Grid& light) {
  Grid pixels = request.or_else(light);
  for (const Axis axis : transverse_axes) {
    const double fitting = std::floor(light.width(axis) / pixels.pitch[axis] + 1e-9);
    const double count = request.size ? pixels.size[axis] : std::max(fitting, 1.0);
    if (count > most_pixels) {
      throw InputError(fmt::format("output has {:g} pixels along {}, past the limit of {}", count,
                                   name_of(axis), most_pixels));
    }
    pixels.size[axis] = std::lround(count);
  }
  return pixels;
}

/// Weighs each sample by the share of its cell that lies in the sensitive part of a pixel.
BandedMatrix integration(Axis axis, const Grid& light, const Grid& pixels, double fill_factor) {
  const auto cells = static_cast<double>(light.size[axis]);
  const double span = std::sqrt(fill_factor) * pixels.pitch[axis] / light.pitch[axis];
  BandedMatrix band{.axis = axis, .width = std::lround(std::min(std::ceil(span) + 1, cells))};
  for (Index pixel = 0; pixel < pixels.size[axis]; ++pixel) {
    // Cell n runs from n to n + 1.
    const double middle =
        (pixels.coordinate(axis, pixel) - light.coordinate(axis, 0)) / light.pitch[axis] + 0.5;
    const double low = std::clamp(middle - span / 2, 0.0, cells);
    const double high = std::clamp(middle + span / 2, 0.0, cells);
    band.first.push_back(std::lround(std::floor(low)));
    for (Index tap = 0; tap < band.width; ++tap) {
      const double cell = std::floor(low) + static_cast<double>(tap);
      band.weights.push_back(std::max(std::min(high, cell + 1) - std::max(low, cell), 0.0));
    }
  }
  return band;
}

/// For each of the cells from `first` on, its weight in the integral up to `place` of a smooth
/// density. The integrals up to the cells' borders are known, and a polynomial joins them.
std::vector<double> weights_up_to(double place, Index cells, Index first, Index count) {
  const Index nodes = std::min<Index>(8, cells + 1);
  const Index start =
      std::clamp(std::lround(std::floor(place)) + 1 - nodes / 2, Index{0}, cells + 1 - nodes);
  std::vector<double> weights(count);
  for (Index node = start; node < start + nodes; ++node) {
    double share = 1;
    for (Index other = start; other < start + nodes; ++other) {
      if (other != node)
        share *= (place - static_cast<double>(other)) / static_cast<double>(node - other);
    }
    for (Index cell = first; cell < std::min(node, first + count); ++cell)
      weights[cell - first] += share;
  }
  return weights;
}

/// As `integration`, for cells that hold their integrals of a smooth density.
BandedMatrix between_cells(Axis axis, const Grid& light, const Grid& pixels, double fill_factor) {
  constexpr Index reach = 8;
  const Index cells = light.size[axis];
  const double span = std::sqrt(fill_factor) * pixels.pitch[axis] / light.pitch[axis];
  const auto within = [&](double place) {
    return std::clamp(place, 0.0, static_cast<double>(cells));
  };
  BandedMatrix band{.axis = axis, .width = std::lround(within(span)) + 2 * reach + 2};
  for (Index pixel = 0; pixel < pixels.size[axis]; ++pixel) {
    const double middle =
        (pixels.coordinate(axis, pixel) - light.coordinate(axis, 0)) / light.pitch[axis] + 0.5;
    const Index first = std::lround(std::floor(within(middle - span / 2))) - reach;
    band.first.push_back(first);
    std::ranges::transform(weights_up_to(within(middle + span / 2), cells, first, band.width),
                           weights_up_to(within(middle - span / 2), cells, first, band.width),
                           std::back_inserter(band.weights), std::minus());
  }
  return band;
}

/// The same for the band-limited intensity that the samples stand for.
BandedMatrix smooth_integration(Axis axis, const Light& light, const Grid& pixels,
                                double fill_factor) {
  const Grid& grid = light.grid();
  const double cells_a_pixel = pixels.pitch[axis] / grid.pitch[axis];
  // With two cells to a pixel the margin holds a longer filter, which speckle needs.
  const optics::LowPass filter(cells_a_pixel > 1.9 ? 0.9 : optics::edge_passband, 1e-3);
  const double span = std::sqrt(fill_factor) * cells_a_pixel;
  const double reach = span / 2 + static_cast<double>(filter.reach());
  const auto cells = static_cast<double>(grid.size[axis]);
  BandedMatrix band{.axis = axis, .width = std::lround(std::min(std::ceil(2 * reach) + 1, cells))};
  for (Index pixel = 0; pixel < pixels.size[axis]; ++pixel) {
    const double middle =
        (pixels.coordinate(axis, pixel) - grid.coordinate(axis, 0)) / grid.pitch[axis];
    band.first.push_back(std::lround(std::clamp(std::ceil(middle - reach), 0.0, cells)));
    for (Index tap = 0; tap < band.width; ++tap) {
      band.weights.push_back(
          filter.strip(static_cast<double>(band.first.back() + tap) - middle, span));
    }
  }
  return band;
}

/// The light on the sensor, and in a margin from which it is interpolated.
Light on_sensor(const Light& light, Grid pixels, double fill_factor) {
  constexpr Index margin = 24;
  const double side = std::sqrt(fill_factor) * std::min(pixels.pitch.x, pixels.pitch.y);
  pixels.size = {pixels.size.x + 2 * margin, pixels.size.y + 2 * margin};
  return optics::sampled_as_flux(
      light, {.detail = optics::Demand::Detail::intensity, .grid = pixels, .pixel = side});
}

/// The sums of a rate on the light's grid over the sensitive parts of pixels.
Signal collected_on(const Grid& pixels, double fill_factor, Signal rate, const Light& light) {
  const bool is_smooth = optics::resolves_intensity(light);
  for (const Axis axis : transverse_axes) {
    rate = resample(rate, is_smooth ? smooth_integration(axis, light, pixels, fill_factor)
                                    : integration(axis, light.grid(), pixels, fill_factor));
  }
  return is_smooth ? max(rate, 0.0) : rate;
}

/// A point spread function whose samples have the mean flux of their cells, however fine it is.
Light spread_over(const Grid& cells, const Light& given) {
  Light light = on_sensor(given, cells, 1);
  const Grid& fine = light.grid();
  if (fine == cells && !optics::resolves_intensity(light)) return light;
  const double share = fine.pitch.x * fine.pitch.y / (cells.pitch.x * cells.pitch.y);
  light.envelope = sqrt(collected_on(cells, 1, intensity(light.envelope), light) * share);
  light.frame.grid = cells;
  return light;
}

/// Into how many parts along each axis the cells are divided to resolve the image of an object.
/// There is no such number if the points of the object lie too far apart for a smooth image.
std::optional<Index> parts_for_image(const Light& light, const Grid& cells) {
  if (!optics::is_continuous(light)) return std::nullopt;
  // The cycles in a cell of the image's finest detail. The bounds take in a beam's faint tails.
  const double cycles =
      optics::greatest(optics::ray_bounds(light), [&](const optics::RayBounds& own) {
        return (own.is_smooth ? 0.7 : 1) * std::max(own.frequencies.x.width() * cells.pitch.x,
                                                    own.frequencies.y.width() * cells.pitch.y);
      });
  if (cycles > 1.25) return std::nullopt;
  return cycles > 0.35 ? 3 : 1;
}

/// The light with weights that turn the intensity of one sample into electrons a second.
Light weighted_as_electrons(Light light, const std::vector<double>& efficiencies) {
  Spectrum& spectrum = light.frame.spectrum;
  if (efficiencies.size() > 1 && std::ssize(efficiencies) != spectrum.size()) {
    throw InputError(fmt::format("quantum_efficiency has {} values, but there are {} wavelengths",
                                 efficiencies.size(), spectrum.size()));
  }
  const double area = light.grid().pitch.x * light.grid().pitch.y;
  for (Index line = 0; line < spectrum.size(); ++line) {
    spectrum.weights[line] *= area * spectrum.wavelengths[line] / planck_times_light_speed;
    if (!efficiencies.empty()) spectrum.weights[line] *= efficiencies[line % efficiencies.size()];
  }
  return light;
}

/// The electrons a second in each pixel of a sensor.
struct SensorRate {
  Grid pixels;
  Signal electrons;
  /// As the sensor has sampled it.
  Light light;
};

SensorRate rate_of_light(const Camera& camera, const Light& given, const Grid& stated,
                         const std::vector<Axis>& summed_axes) {
  const Grid pixels = pixels_of(camera.output, stated);
  const Light light = on_sensor(given, pixels, camera.fill_factor);
  const Signal rate =
      optics::summed(intensity(light.envelope),
                     weighted_as_electrons(light, camera.quantum_efficiency), summed_axes);
  return {pixels, collected_on(pixels, camera.fill_factor, rate, light), light};
}

SensorRate rate_of_image(const Camera& camera, const Light& given, const Grid& stated,
                         const std::vector<Axis>& summed_axes) {
  const bool cuts_cells = camera.fill_factor < 1 || camera.output.center ||
                          camera.output.pitch.value_or(stated.pitch) != stated.pitch;
  const std::optional<Index> smooth = cuts_cells ? parts_for_image(given, stated) : std::nullopt;
  const Index parts = smooth.value_or(1);
  Grid cells = optics::spread_grid(given, camera.object).value_or(stated);
  for (const Axis axis : transverse_axes) {
    cells.size[axis] *= parts;
    cells.pitch[axis] /= static_cast<double>(parts);
  }
  const Light light = spread_over(cells, given);
  const optics::Measurement image =
      optics::image_of(weighted_as_electrons(light, camera.quantum_efficiency), camera.object,
                       stated.size, camera.focal_stack, summed_axes, parts);
  const Grid& fine = image.frame.grid;
  Grid of_object{{fine.size.x / parts, fine.size.y / parts}, stated.pitch};
  for (const Axis axis : transverse_axes)
    of_object.center[axis] = fine.coordinate(axis, of_object.size[axis] / 2 * parts + parts / 2);
  const Grid pixels = pixels_of(camera.output, of_object);
  Signal rate = image.samples;
  for (const Axis axis : transverse_axes)
    rate = resample(rate,
                    (smooth ? between_cells : integration)(axis, fine, pixels, camera.fill_factor));
  return {pixels, smooth ? max(rate, 0.0) : rate, light};
}

bool is_zero(const Value& value) {
  return std::ranges::all_of(value.values(), [](double entry) { return entry == 0; });
}

Signal counts_of(const Camera& camera, const Light& light, const Signal& electrons_per_second,
                 Shape shape) {
  const Value& well = camera.full_well;
  // Every frame draws its own noise, whichever parameter sets it apart from the others.
  for (const Value& value : {well, camera.read_noise, camera.gain, camera.offset}) {
    shape = broadcast(shape, value.shape());
  }
  const auto seed = static_cast<std::uint64_t>(camera.seed);
  Signal electrons =
      broadcast_to((electrons_per_second + Map(camera.dark_current)) * Map(camera.exposure), shape);
  if (camera.shot_noise) electrons = optics::RandomStream{seed, 0}.poisson(light, electrons);
  if (well.given()) electrons = min(electrons, Map(well));
  if (!is_zero(camera.read_noise)) {
    const Signal deviation = broadcast_to(Map(camera.read_noise), electrons.shape());
    electrons = electrons + optics::RandomStream{seed, 1}.normal(light, deviation);
  }
  Signal counts = electrons * Map(camera.gain) + Map(camera.offset);
  if (camera.bits == 0) return counts;
  return min(max(floor(counts + 0.5), 0.0), std::exp2(static_cast<double>(camera.bits)) - 1);
}

}  // namespace

Description Camera::describe() {
  return {
      "camera",
      "Stores the counts of a sensor's pixels. It takes the flux to be in W/m², and adds the "
      "wavelengths with their weights. The light passes on unchanged.",
      {{"name", &name, "The record's name in the result."},
       {"output", &output, "The sensor's grid of pixels: size, pitch and center.", Unit::length,
        allow::any, "the light's pitch and center, and as many pixels as its window holds"},
       {"fill_factor",
        &fill_factor,
        "The fraction of a pixel's area, at its centre, that is sensitive.",
        Unit::none,
        {.lowest = 0, .highest = 1, .zero_allowed = false}},
       {"sum", &sum, "The axes, z or batch, over which the light is added into one exposure."},
       optics::object_parameter(&object, "the camera sees the light itself"),
       optics::focal_stack_parameter(&focal_stack),
       {"exposure", &exposure, "The exposure time.", Unit::time, allow::nonnegative},
       {"quantum_efficiency", &quantum_efficiency,
        "The number of electrons per photon: one value, or one for each wavelength.", Unit::none,
        allow::fraction, "1"},
       {"dark_current", &dark_current, "The dark current, in electrons per second per pixel.",
        Unit::none, allow::nonnegative},
       {"shot_noise", &shot_noise,
        "Whether the number of electrons, including those of the dark current, is drawn from a "
        "Poisson distribution."},
       {"full_well", &full_well, "The full-well capacity of a pixel, in electrons.", Unit::none,
        allow::positive, "no limit"},
       {"read_noise", &read_noise,
        "The standard deviation of the Gaussian read noise, in electrons.", Unit::none,
        allow::nonnegative},
       {"gain", &gain, "The conversion gain, in counts per electron.", Unit::none, allow::positive},
       {"offset", &offset, "The bias that is added to every pixel, in counts."},
       {"bits",
        &bits,
        "The bit depth. The counts are rounded, and clipped to between 0 and 2^bits − 1. With 0, "
        "they are neither rounded nor clipped.",
        Unit::none,
        {.lowest = 0, .highest = 24}},
       {"seed", &seed, "The seed of the noise.", Unit::none, allow::nonnegative},
       optics::every_parameter(&every)}};
}

Light Camera::lower(const Light& given) const {
  if (!optics::makes_records(given)) return given;
  optics::require_plane_axes(sum);
  if (focal_stack && !object.given()) throw InputError("focal_stack needs an object");
  std::vector<Axis> summed_axes = sum;
  if (!optics::has_axis(sum, Axis::wavelength)) summed_axes.push_back(Axis::wavelength);

  Grid stated = optics::stated_grid(given).value_or(output.or_else({}));
  if (stated.size == Pair<Index>{} || stated.pitch == Pair<double>{})
    stated = optics::sampled(given).grid();
  const auto [pixels, collected, light] =
      (object.given() ? rate_of_image : rate_of_light)(*this, given, stated, summed_axes);
  Shape frames{.z = light.shape().z, .batch = light.shape().batch};
  for (const Axis axis : summed_axes) frames[axis] = 1;

  optics::Measurement picture(counts_of(*this, light, collected, frames), light, "1");
  picture.frame.grid = pixels;
  picture.keep(light, name, "counts", summed_axes, every);
  return given;
}

}  // namespace undula
