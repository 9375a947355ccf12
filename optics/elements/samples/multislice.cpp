// Isotropic samples.
#include <fmt/core.h>

#include <cstdint>

#include "optics/elements/samples/slices.hpp"
#include "undula/engine/placement.hpp"
#include "undula/error.hpp"
#include "undula/optics/samples.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {

namespace {

using std::numbers::pi;

void require_isotropic(const Map& map, std::string_view key) {
  if (map.shape().polarization == 1) return;
  throw InputError(fmt::format("{} ({}) cannot vary with polarization", key, map.source().name()));
}

/// exp(2πi·(index − n)·thickness/λ₀) for each slice of a volume.
class IndexScreens {
 public:
  IndexScreens(const Light& light, const Map& index, const Value& thickness)
      : index_(index),
        depth_(light.per_plane([&](const Plane& plane) {
          return 2 * pi * plane(thickness) / plane.vacuum_wavelength();
        })),
        medium_(Map(light.per_plane(
            [&](const Plane& plane) { return turn(-plane(thickness) / plane.wavelength()); }))) {
    require_isotropic(index, "index");
    if (index.shape().z == 1) every_slice_ = phasor(index, depth_);
  }

  Light operator()(const Light& light, const optics::Round& slice) const {
    const Signal delay = every_slice_.given()
                             ? every_slice_
                             : phasor(optics::slice_of(light, index_, slice), depth_);
    return light.times(delay).times(medium_);
  }

 private:
  Map index_;
  Value depth_;
  Signal medium_;
  Signal every_slice_;
};

/// Steele, Lea and Flood's SplitMix64 finaliser, over `state` and one more number.
std::uint64_t scrambled(std::uint64_t state, Index number) {
  state += 0x9e3779b97f4a7c15U * (static_cast<std::uint64_t>(number) + 1);
  state = (state ^ (state >> 30U)) * 0xbf58476d1ce4e5b9U;
  state = (state ^ (state >> 27U)) * 0x94d049bb133111ebU;
  return state ^ (state >> 31U);
}

/// Phase factors that depend on the seed, the draw and the voxel's index alone.
Map random_phases(Pair<Index> size, Index seed, Index slice, Index draws) {
  std::vector<Pattern> patterns;
  patterns.reserve(draws);
  for (Index draw = 0; draw < draws; ++draw) {
    patterns.emplace_back(
        [stream = scrambled(scrambled(scrambled(0, seed), draw), slice)](double x, double y) {
          const std::uint64_t bits = scrambled(scrambled(stream, std::lround(y)), std::lround(x));
          return turn(static_cast<double>(bits >> 11U) * 0x1p-53);
        });
  }
  return sampled_map({.size = size, .pitch = 1.0}, batch(std::move(patterns)));
}

Map amplitudes(const Map& brightness, Index draws) {
  const auto root = [&](const std::vector<Signal>& given) {
    return sqrt(given[0] / static_cast<double>(draws));
  };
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

}  // namespace

Description ThinSample::describe() {
  return {"thin_sample",
          "Multiplies the field by exp(2πi·(index − n)·thickness/λ₀), where n is the medium's "
          "index.",
          {{"index", MapSlot{&index, MapSlot::Kind::complex}, "A positive imaginary part absorbs."},
           {"thickness", MapSlot{&thickness, MapSlot::Kind::real},
            "It adds nothing to the distance travelled.", Unit::length, allow::nonnegative}}};
}

Light ThinSample::lower(const Light& light) const {
  require_isotropic(index, "index");
  const std::vector maps{light.fitted(optics::medium_on_grid(light, index, "index"), "index"),
                         light.fitted(thickness, "thickness")};
  const Map medium = light.per_plane([](const Plane& plane) { return plane.index(); });
  const Map rate = light.per_plane(
      [](const Plane& plane) { return Complex(0, 2 * pi / plane.vacuum_wavelength()); });
  return optics::through_sample(light, optics::derived(maps, [&](const std::vector<Signal>& given) {
                                  return exp((given[0] - medium) * given[1] * rate);
                                }));
}

Description Multislice::describe() {
  return {"multislice",
          "A thick sample, read slice by slice. Each slice of depth d is free space over d/2, "
          "× exp(2πi·(index − n)·d/λ₀), and free space over d/2.",
          {{"index", MapSlot{&index, MapSlot::Kind::volume}, "A positive imaginary part absorbs."},
           optics::thickness_parameter(slice_thickness),
           optics::slices_parameter(slices),
           optics::boundary_parameter(boundary)}};
}

Role Multislice::role() const { return optics::role_with(boundary); }

Light Multislice::lower(const Light& light) const {
  const Map volume = optics::medium_on_grid(light, index, "index");
  const Index count = optics::slice_count(light, volume, "index", slices);
  return optics::through_slices(light,
                                {count, slice_thickness, boundary, optics::is_uniform(volume)},
                                IndexScreens(light, volume, slice_thickness));
}

Description FluorescentVolume::describe() {
  return {.type = "fluorescent_volume",
          .help =
              "Voxels that shine with random phases, seen at the volume's back face. Sum the "
              "intensity over batch for their incoherent sum.",
          .parameters = {{"brightness", MapSlot{&brightness, MapSlot::Kind::volume},
                          "Real: the intensity that each voxel adds in the middle of its slice."},
                         {"index", MapSlot{&index, MapSlot::Kind::volume},
                          "What the light crosses on its way, as in multislice.", Unit::none,
                          allow::any, "the medium's"},
                         optics::thickness_parameter(slice_thickness),
                         {"draws",
                          &draws,
                          "Sets of phases, which fill the batch axis. Speckle falls as 1/√draws.",
                          Unit::none,
                          {.lowest = 1, .highest = 10'000}},
                         {"seed", &seed, "The same seed gives the same phases.", Unit::none,
                          allow::nonnegative},
                         optics::boundary_parameter(boundary)},
          .is_source = true};
}

Light FluorescentVolume::lower(const Light& light) const {
  if (is_complex(brightness.type())) {
    throw InputError(
        fmt::format("brightness ({}) is complex, and must be real", brightness.source().name()));
  }
  require_isotropic(brightness, "brightness");
  const Pair<Index> size = light.grid().size;
  Light dark = light;
  dark.envelope = broadcast_to(Complex(0), {.x = size.x, .y = size.y, .batch = draws});
  dark = optics::settled(dark);

  const Map voxels = dark.regridded(brightness, "brightness");
  Index count = optics::slice_count(dark, voxels, "brightness", 1);
  optics::Screen refracted = [](const Light& inside, const optics::Round&) { return inside; };
  if (index.given()) {
    const Map volume = optics::medium_on_grid(dark, index, "index");
    count = optics::slice_count(dark, volume, "index", count);
    refracted = IndexScreens(light, volume, slice_thickness);
  }
  const optics::Round repetition = optics::repetition_of(light);
  const optics::Screen shining = [&](const Light& inside, const optics::Round& slice) {
    const Signal phases = optics::per_round(light, slice.within(repetition, count),
                                            [size, seed = seed, draws = draws](Index number) {
                                              return random_phases(size, seed, number, draws);
                                            });
    Light lit = refracted(inside, slice);
    lit.envelope =
        lit.envelope + phases * amplitudes(optics::slice_of(light, voxels, slice), draws);
    return lit;
  };
  return optics::through_slices(dark, {count, slice_thickness, boundary}, shining);
}

}  // namespace undula
