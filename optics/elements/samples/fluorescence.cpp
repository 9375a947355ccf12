// A volume of voxels that shine independently, and equally in all directions.
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "optics/elements/samples/slices.hpp"
#include "undula/error.hpp"
#include "undula/optics/samples.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/members.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace {

constexpr Index most_draws = 10'000;

/// Steele, Lea and Flood's SplitMix64 finaliser, over `state` and one more number.
std::uint64_t scrambled(std::uint64_t state, Index number) {
  state += 0x9e3779b97f4a7c15U * (static_cast<std::uint64_t>(number) + 1);
  state = (state ^ (state >> 30U)) * 0xbf58476d1ce4e5b9U;
  state = (state ^ (state >> 27U)) * 0x94d049bb133111ebU;
  return state ^ (state >> 31U);
}

/// The voxels that shine, unless there are more than `most`.
std::optional<std::vector<Position>> lit_voxels(const Map& voxels, const Shape& volume,
                                                Index most) {
  if (voxels.shape().batch > 1 || voxels.shape().wavelength > 1) return std::nullopt;
  std::vector<Position> lit;
  for (Index z = 0; z < volume.z; ++z) {
    const Array slice = voxels.slice(Axis::z, voxels.shape().z > 1 ? z : 0)
                            .read()
                            .broadcast_to(volume.with(Axis::z, 1));
    for (Index number = 0; number < volume.x * volume.y; ++number) {
      const Position voxel{.x = number % volume.x, .y = number / volume.x};
      if (slice.at(voxel) != 0.0) lit.push_back(voxel.with(Axis::z, z));
    }
    if (std::ssize(lit) > most) return std::nullopt;
  }
  return lit;
}

/// The members of the light: each has one voxel, or else all with random phases.
struct Draws {
  Index count = 0;
  Index seed = 0;
  std::vector<Position> voxels;

  double share() const { return voxels.empty() ? 1 / static_cast<double>(count) : 1; }

  /// Factors over the voxels' indices. `serial` counts the slices through all repetitions.
  Pattern factors(Index draw, Index serial, Index slices) const {
    if (draw < 0 || draw >= count || (!voxels.empty() && voxels[draw].z != serial % slices)) {
      return [](double, double) { return 0.0; };
    }
    if (!voxels.empty()) {
      return [voxel = voxels[draw]](double x, double y) {
        return std::lround(x) == voxel.x && std::lround(y) == voxel.y ? 1.0 : 0.0;
      };
    }
    return [stream = scrambled(scrambled(scrambled(0, seed), draw), serial)](double x, double y) {
      const std::uint64_t bits = scrambled(scrambled(stream, std::lround(y)), std::lround(x));
      return turn(static_cast<double>(bits >> 11U) * 0x1p-53);
    };
  }

  Map of_slice(Pair<Index> size, const optics::MemberRange& members, Index serial,
               Index slices) const {
    std::vector<Pattern> patterns;
    patterns.reserve(members.total);
    for (Index member = 0; member < members.total; ++member)
      patterns.push_back(factors(member - members.first, serial, slices));
    // Random phases count from the centre, so that they stay when the window grows.
    const Pair<Index> middle = voxels.empty() ? Pair<Index>{} : Pair<Index>{size.x / 2, size.y / 2};
    return sampled_map({size, 1.0, {static_cast<double>(middle.x), static_cast<double>(middle.y)}},
                       batch(std::move(patterns)));
  }
};

/// Speckle has a contrast of 1/√draws, and none is left if each voxel has a member of its own.
Draws draws_of(const FluorescentVolume& source, const Light& light, const Map& voxels,
               Index slices) {
  if (source.draws > 0) return {source.draws, source.seed, {}};
  const Index needed =
      std::lround(std::min<double>(std::pow(optics::accuracy_of(light), -2), most_draws));
  const Shape volume{.x = light.grid().size.x, .y = light.grid().size.y, .z = slices};
  const auto lit =
      optics::has_varied_parameters(light) ? std::nullopt : lit_voxels(voxels, volume, needed);
  if (!lit) return {needed, source.seed, {}};
  return {std::max<Index>(std::ssize(*lit), 1), source.seed, *lit};
}

Map amplitudes(const Map& brightness, double share) {
  const auto root = [&](const std::vector<Signal>& given) { return sqrt(given[0] * share); };
  return optics::derived({brightness}, root, optics::nonnegative(brightness, "brightness"));
}

/// The voxels as points among the samples of a finer grid, each with the power that it had.
Signal as_points(Signal voxels, const Grid& coarse, const Grid& fine) {
  for (const Axis axis : transverse_axes) {
    const Index parts = std::lround(coarse.pitch[axis] / fine.pitch[axis]);
    if (parts == 1) continue;
    BandedMatrix band{axis, 1};
    for (Index sample = 0; sample < fine.size[axis]; ++sample) {
      band.first.push_back(sample / parts);
      band.weights.push_back(sample % parts == parts / 2 ? std::sqrt(parts) : 0);
    }
    voxels = resample(voxels, std::move(band));
  }
  return voxels;
}

/// Weyl's spectrum 1/w of a spherical wave, scaled so that a sample of 1 sends the power dx·dy into
/// the half space ahead. The bins at 90° share the solid angle that the others leave.
Pattern spherical_spectrum(const Grid& bins, double wavelength, double area) {
  const auto cosine = [wavelength](double fx, double fy) {
    return std::sqrt(std::max(1 - wavelength * wavelength * (fx * fx + fy * fy), 0.0));
  };
  const double least =
      std::min(std::sqrt(2 * wavelength * std::max(bins.pitch.x, bins.pitch.y)), 1.0);
  const double bin = wavelength * wavelength * bins.pitch.x * bins.pitch.y;
  double left = 2 * std::numbers::pi;
  double rim = 0;
  for (Index number = 0; number < bins.size.x * bins.size.y; ++number) {
    const double own = cosine(bins.coordinate(Axis::x, number % bins.size.x),
                              bins.coordinate(Axis::y, number / bins.size.x));
    own >= least ? left -= bin / own : rim += bin * own;
  }
  const bool holds_all =
      wavelength * std::min(bins.width(Axis::x), bins.width(Axis::y)) > 1.99 && rim > 0;
  const double at_rim = holds_all ? std::sqrt(std::max(left, 0.0) / rim) : 1 / least;
  return [=, scale = wavelength / std::sqrt(2 * std::numbers::pi * area)](double fx, double fy) {
    const double own = cosine(fx, fy);
    return scale * (own >= least ? 1 / own : own > 0 ? at_rim : 0);
  };
}

/// The wave exp(ikr)/ir in the plane of its source, with the same scale. Its evanescent waves fade
/// out by the frequency `highest`. Those near 90° make it an outgoing wave, which the window's edge
/// can cut without harm.
Pattern outgoing_wave(double wavelength, double highest, double area) {
  return [=, cutoff = 1 / wavelength](double x, double y) -> Complex {
    constexpr int nodes = 48;
    const double scale = std::sqrt(area / optics::full_turn);
    const double r = std::hypot(x, y);
    const double room = highest - cutoff;
    if (r * room > 4) return scale * turn(r * cutoff) / Complex(0, r);
    const double step = std::sqrt(highest * highest - cutoff * cutoff) / nodes;
    double evanescent = 0;
    for (int node = 0; node < nodes; ++node) {
      const double frequency = std::hypot(cutoff, (node + 0.5) * step);
      const double kept = std::erfc(4.5 * ((frequency - cutoff) / room - 0.5)) / 2;
      evanescent += optics::full_turn * step * kept * ::j0(optics::full_turn * frequency * r);
    }
    const double travelling = r > 0 ? turn(r * cutoff).imag() / r : optics::full_turn * cutoff;
    return scale * Complex(travelling, -evanescent);
  };
}

/// The pitch that holds all directions, and the evanescent waves next to them.
double pitch_for_all_waves(const Light& light) {
  const Value pitches =
      light.per_plane([](const Plane& plane) { return 0.4 * plane.wavelength(); });
  return std::ranges::min(pitches.values());
}

Signal emission_spectrum(const Light& light, Boundary boundary) {
  const Grid& grid = light.grid();
  const double pitch = std::max(grid.pitch.x, grid.pitch.y);
  if (boundary == Boundary::open && pitch <= pitch_for_all_waves(light) * (1 + 1e-9)) {
    const Grid offsets{optics::doubled(grid), grid.pitch};
    return optics::to_spectrum(sample(offsets, light.per_plane([&](const Plane& plane) {
                                 return outgoing_wave(plane.wavelength(), 0.5 / pitch,
                                                      grid.pitch.x * grid.pitch.y);
                               })),
                               offsets.size);
  }
  const Grid bins =
      optics::frequencies(grid, boundary == Boundary::periodic ? grid.size : optics::doubled(grid));
  return sample(bins, light.per_plane([&](const Plane& plane) {
    return spherical_spectrum(bins, plane.wavelength(), grid.pitch.x * grid.pitch.y);
  }));
}

/// The light at the back face, on the grid of `working`. The voxels lie on that of `stated`.
Light emitted(const FluorescentVolume& source, const Light& stated, const Map& voxels,
              Light working) {
  const Grid grid = working.grid();
  working.envelope = broadcast_to(Complex(0), {.x = grid.size.x, .y = grid.size.y});
  const Map volume =
      source.index.given() ? optics::medium_on_grid(working, source.index, "index") : Map(1.0);
  const Index count = optics::slice_count(working, volume, "index", voxels.shape().z);
  const auto drawn = std::make_shared<const Draws>(draws_of(source, stated, voxels, count));
  const optics::MemberRange members = optics::claim_members(working, drawn->count);
  working.envelope = broadcast_to(working.envelope, {.batch = members.total});

  optics::Screen refracted = [](const Light& inside, const optics::Round&) { return inside; };
  if (source.index.given())
    refracted = optics::index_screens(working, volume, source.slice_thickness);
  const Signal spectrum = emission_spectrum(working, source.boundary);
  const optics::Round repetition = optics::repetition_of(working);
  const optics::Screen shining = [&](const Light& inside, const optics::Round& slice) {
    const Signal factors = optics::per_round(working, slice.within(repetition, count),
                                             [=, size = stated.grid().size](Index serial) {
                                               return drawn->of_slice(size, members, serial, count);
                                             });
    const Signal points =
        factors * amplitudes(optics::slice_of(working, voxels, slice), drawn->share());
    Light lit = refracted(inside, slice);
    lit.envelope =
        lit.envelope + fourier_filter(as_points(points, stated.grid(), grid), spectrum, grid.size);
    return lit;
  };
  return optics::through_slices(optics::settled(working),
                                {count, source.slice_thickness, source.boundary}, shining);
}

}  // namespace

Description FluorescentVolume::describe() {
  return {
      .type = "fluorescent_volume",
      .help =
          "Voxels that shine independently and equally in all directions, seen at the volume's "
          "back face. Sum the intensity over batch for their incoherent sum.",
      .parameters =
          {{"brightness", MapSlot{&brightness, MapSlot::Kind::volume},
            "Real: the power that each voxel sends into the half space ahead, over dx·dy."},
           {"index", MapSlot{&index, MapSlot::Kind::volume},
            "What the light crosses on its way, as in multislice.", Unit::none, allow::any,
            "the medium's"},
           optics::thickness_parameter(slice_thickness),
           {"draws",
            &draws,
            "Sets of random phases, which fill the batch axis. Speckle falls as 1/√draws. "
            "With 0 there are 1/accuracy², or one member for each lit voxel if those are fewer.",
            Unit::none,
            {.lowest = 0, .highest = most_draws}},
           {"seed", &seed, "The same seed gives the same phases.", Unit::none, allow::nonnegative},
           optics::boundary_parameter(boundary)},
      .is_source = true};
}

Light FluorescentVolume::lower(const Light& light) const {
  if (is_complex(brightness.type())) {
    throw InputError(
        fmt::format("brightness ({}) is complex, and must be real", brightness.source().name()));
  }
  optics::require_isotropic(brightness, "brightness");
  const Pair<Index> size = light.grid().size;
  Light dark = light;
  dark.envelope = broadcast_to(Complex(0), {.x = size.x, .y = size.y});
  const Map voxels = dark.regridded(brightness, "brightness");
  optics::slice_count(dark, voxels, "brightness", 1);
  const auto make = [&](const Light& working) { return emitted(*this, dark, voxels, working); };
  if (boundary == Boundary::periodic) return make(light);
  return optics::on_finer_grid(light, pitch_for_all_waves(light), make);
}

}  // namespace undula
