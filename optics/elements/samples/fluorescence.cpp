// A volume of voxels that shine independently, and equally in all directions.
#include <fmt/core.h>

#include <cstdint>

#include "optics/elements/samples/slices.hpp"
#include "undula/error.hpp"
#include "undula/optics/samples.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/members.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planning.hpp"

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
  return optics::derived(
      {brightness}, root, [name = brightness.source().name()](const Array& plane) {
        for (const Complex value :
             std::span(plane.data<const Complex>(), sample_count(plane.shape()))) {
          if (!(value.real() < 0)) continue;
          throw InputError(
              fmt::format("brightness ({}) holds {}, and must be at least 0", name, value.real()));
        }
      });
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

Signal emission_spectrum(const Light& light, Boundary boundary) {
  const Grid& grid = light.grid();
  const Grid bins =
      optics::frequencies(grid, boundary == Boundary::periodic ? grid.size : optics::doubled(grid));
  return sample(bins, light.per_plane([&](const Plane& plane) {
    return spherical_spectrum(bins, plane.wavelength(), grid.pitch.x * grid.pitch.y);
  }));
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
            "Real: the power that each voxel sends into the half space ahead, over dx·dy. The grid "
            "carries only the directions within its band."},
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
  const Map volume = index.given() ? optics::medium_on_grid(dark, index, "index") : Map(1.0);
  const Index count = optics::slice_count(dark, volume, "index",
                                          optics::slice_count(dark, voxels, "brightness", 1));
  const auto drawn = std::make_shared<const Draws>(draws_of(*this, light, voxels, count));
  const optics::MemberRange members = optics::claim_members(light, drawn->count);
  dark.envelope = broadcast_to(dark.envelope, {.batch = members.total});

  optics::Screen refracted = [](const Light& inside, const optics::Round&) { return inside; };
  if (index.given()) refracted = optics::index_screens(light, volume, slice_thickness);
  const Signal spectrum = emission_spectrum(light, boundary);
  const optics::Round repetition = optics::repetition_of(light);
  const optics::Screen shining = [&](const Light& inside, const optics::Round& slice) {
    const Signal factors = optics::per_round(
        light, slice.within(repetition, count),
        [=](Index serial) { return drawn->of_slice(size, members, serial, count); });
    const Signal points =
        factors * amplitudes(optics::slice_of(light, voxels, slice), drawn->share());
    Light lit = refracted(inside, slice);
    lit.envelope = lit.envelope + fourier_filter(points, spectrum, size);
    return lit;
  };
  return optics::through_slices(optics::settled(dark), {count, slice_thickness, boundary}, shining);
}

}  // namespace undula
