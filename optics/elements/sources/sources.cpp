#include "undula/optics/sources.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "optics/elements/sources/launch.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/engine/placement.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/inputs.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace {

/// The frame that a scene states, with its gaps filled from the samples' own.
Frame merged(Frame stated, const Frame& own, const Map& samples) {
  if (stated.grid.pitch == Pair<double>{}) stated.grid.pitch = own.grid.pitch;
  if (stated.grid.center == Pair<double>{}) stated.grid.center = own.grid.center;
  if (own.spectrum.size() == 0) return stated;
  Spectrum& spectrum = stated.spectrum;
  if (own.spectrum.size() > 1 && spectrum.size() > 0 && spectrum.size() != own.spectrum.size()) {
    throw InputError(fmt::format(
        "{} has {} wavelengths, but {} stated; leave wavelength out to take the record's own",
        samples.source().name(), own.spectrum.size(),
        spectrum.size() == 1 ? "1 is" : fmt::format("{} are", spectrum.size())));
  }
  if (spectrum.wavelengths.empty()) spectrum.wavelengths = own.spectrum.wavelengths;
  if (spectrum.size() == own.spectrum.size() && spectrum.weights.empty()) {
    spectrum.weights = own.spectrum.weights;
  }
  if (spectrum.index.empty()) {
    spectrum.index = own.spectrum.index;
    spectrum.medium = own.spectrum.medium;
  }
  stated.z = own.z;
  stated.focus = own.focus;
  return stated;
}

/// The beam with its centre and its waist as inputs of the plan, if one is varied. Partial
/// polarization would need them twice along the batch axis.
std::optional<Light> movable(const GaussianBeam& beam, const Light& light) {
  if (beam.degree_of_polarization.given()) return std::nullopt;
  const double narrowest = std::ranges::min(beam.waist.values());
  const double leeway = narrowest / 2;
  // A batch may have to be spread over the members of another source.
  const bool is_one =
      beam.waist.shape().batch * beam.center.x.shape().batch * beam.center.y.shape().batch == 1;
  const double waist_leeway = is_one || optics::is_varied(light, beam.center) ? narrowest / 8 : 0;
  const std::optional<Pair<Map>> center = optics::as_input(light, beam.center, leeway);
  const std::optional<Map> wider = optics::change_of(light, beam.waist, waist_leeway);
  if (!center && !wider) return std::nullopt;
  const auto footprints = light.per_plane([&](const Plane& plane) {
    const double spare = wider ? waist_leeway : 0;
    Pair<Footprint> both;
    for (const Axis axis : transverse_axes) {
      both[axis] = optics::mode_footprint(plane(beam.center[axis]), plane(beam.waist) - spare, 0);
      both[axis].extent = {center ? leeway : 0, plane(beam.waist) + spare};
    }
    return both;
  });
  Light result = optics::launched(light, {.footprint = footprints}, optics::launch_of(beam));
  const Map rate = 1 / (Map(beam.waist) + wider.value_or(Map(0.0)));
  for (const Axis axis : transverse_axes) {
    const Signal offset = optics::coordinates(light.grid(), axis) -
                          (center ? (*center)[axis] : Map(beam.center[axis]));
    result.envelope = result.envelope * exp(-intensity(offset * rate));
  }
  return result;
}

}  // namespace

Description PlaneWave::describe() {
  return optics::launch_table(*this, "plane_wave",
                              "A plane wave of unit amplitude, whose phase is zero at the origin.",
                              {});
}

Light PlaneWave::lower(const Light& light) const {
  const Pair<Footprint> everywhere(Footprint{.band = {.core = 0}, .has_edges = true});
  return optics::launched(light, {.footprint = everywhere}, optics::launch_of(*this));
}

Description GaussianBeam::describe() {
  return optics::launch_table(
      *this, "gaussian_beam",
      "A Gaussian beam at its waist: a plane wave times exp(−|r − center|²/waist²).",
      {optics::waist_parameter(waist), optics::center_parameter(center)});
}

Light GaussianBeam::lower(const Light& light) const {
  if (std::optional<Light> scanned = movable(*this, light)) return *scanned;
  optics::Beam beam;
  beam.profiles = light.per_plane([&](const Plane& plane) {
    const auto along = [&](Axis axis) -> Profile {
      return [middle = plane(center[axis]), radius = plane(waist)](double x) {
        return std::exp(-std::pow((x - middle) / radius, 2));
      };
    };
    return Pair<Profile>{along(Axis::x), along(Axis::y)};
  });
  beam.footprint = light.per_plane([&](const Plane& plane) {
    return Pair<Footprint>{optics::mode_footprint(plane(center.x), plane(waist), 0),
                           optics::mode_footprint(plane(center.y), plane(waist), 0)};
  });
  if (center == Pair<Value>(0.0)) {
    beam.round = light.per_plane([&](const Plane& plane) {
      constexpr double waists = 6;  // The amplitude is 2e-16 there.
      return optics::RoundFactor{{0, waists * plane(waist)}, [radius = plane(waist)](double r) {
                                   return std::exp(-std::pow(r / radius, 2));
                                 }};
    });
  }
  return optics::launched(light, beam, optics::launch_of(*this));
}

Description Load::describe() {
  return {
      "load",
      "Reads the field from a dataset. A record that Undula wrote also supplies its grid, "
      "wavelengths, weights and medium.",
      {{"samples", MapSlot{&samples, MapSlot::Kind::samples}, "The real or complex amplitudes."}},
      true,
      true};
}

Light Load::lower(const Light& light) const {
  const Shape shape = samples.shape();
  if (shape.polarization > 3) {
    throw InputError(fmt::format("{} has {} polarization components, and light has 1, 2 or 3",
                                 samples.source().name(), shape.polarization));
  }
  Light loaded = light;
  Map amplitudes = samples;
  if (is_record(samples.source())) {
    // A file's records of the field are complex, so a real one is an intensity or the like.
    if (!is_complex(samples.type()) && samples.source().in_memory() == nullptr) {
      throw InputError(samples.source().name() + " is a record that holds no amplitudes");
    }
    // What is stated replaces a record's own, and its samples stay as they are.
    amplitudes = unplaced(samples);
  }
  Grid& grid = loaded.frame.grid;
  if (const std::optional<Frame> own = samples.source().frame()) {
    loaded.frame = merged(light.frame, *own, samples);
  }
  if (grid.size == Pair<Index>{}) grid.size = size_at_pitch(amplitudes, grid.pitch);
  loaded = optics::with_checked_frame(loaded);
  loaded.envelope = loaded.fitted(amplitudes, "the dataset");
  return loaded;
}

Description ScaleToPower::describe() {
  return {"scale_to_power",
          "Scales any light to a given power, its flux through the plane. Dark planes stay dark.",
          {{"power", &power, "The power of each plane, or of the planes along `sum` together.",
            Unit::power, allow::nonnegative},
           {"sum", &sum,
            "The axes over which the power is summed: any of z, wavelength (with the weights) and "
            "batch. The planes along them keep their ratios."}}};
}

Light ScaleToPower::lower(const Light& light) const {
  const Shape shape = light.shape();
  Shape summed;
  for (const Axis axis : sum) {
    if (std::ranges::count(plane_axes, axis) == 0) {
      throw InputError(fmt::format("sum runs over z, wavelength or batch, not {}", name_of(axis)));
    }
    if (power.shape()[axis] > 1) {
      throw InputError(fmt::format("power cannot vary along {}, which sum names", name_of(axis)));
    }
    summed[axis] = shape[axis];
  }
  const optics::Obliquity obliquity(light);
  const Light all = optics::sampled(
      light, obliquity.resolving({optics::Demand::Detail::power, optics::Demand::Extent::all}));
  Signal total = broadcast_to(undula::sum(obliquity.flux(all), {Axis::x, Axis::y}), summed);
  if (std::ranges::count(sum, Axis::wavelength) > 0) {
    total = total * Map(Value({.wavelength = shape.wavelength}, light.spectrum().weights));
  }
  // The pixel's area stays in double, where its square root is taken.
  const Map wanted = optics::as_input(light, power, std::ranges::min(power.values()) / 2);
  const Signal gain = reciprocal(sqrt(undula::sum(total, sum))) *
                      sqrt(wanted / (all.grid().pitch.x * all.grid().pitch.y));
  return optics::continued(light, [gain](const Light& given) { return given.times(gain); });
}

}  // namespace undula
