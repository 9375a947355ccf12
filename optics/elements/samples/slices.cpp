#include "optics/elements/samples/slices.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "undula/engine/placement.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

Value scaled(const Light& light, const Value& value, double factor) {
  return light.per_plane([&](const Plane& plane) { return factor * plane(value); });
}

/// What a plane wave gains over a distance.
Signal phase_of_wave(const Light& wave, const Value& distance) {
  return Map(wave.per_plane([&](const Plane& plane) {
    const double cutoff = 1 / plane.wavelength();
    const double sideways =
        std::hypot(plane(wave.carrier).x.frequency, plane(wave.carrier).y.frequency);
    const Complex axial = std::sqrt(Complex((cutoff - sideways) * (cutoff + sideways)));
    return turn(plane(distance) * axial.real()) *
           std::exp(-2 * std::numbers::pi * plane(distance) * axial.imag());
  }));
}

/// The light with other samples, which are counted from the carrier of `like`.
Light with_samples(const Light& like, const Signal& envelope) {
  Light light = like;
  light.envelope = envelope;
  return anywhere(light);
}

/// A slice's screen, and then free space to the middle of the next slice or to the back face.
using Onward =
    std::function<LoopState(const LoopState& state, const Round& slice, const Value& distance)>;

LoopState through_all(LoopState start, const Slices& slices, const Value& half,
                      const Onward& onward) {
  const Index last = slices.count - 1;
  const auto to_next_middle = [&](const LoopState& state, const Round& slice) {
    return onward(state, slice, slices.thickness);
  };
  return onward(iterate(std::move(start), last, to_next_middle, {.keeps_scale = false}), {last},
                half);
}

Light through_window(const Light& light, const Slices& slices, const Screen& screen) {
  const Propagate half{.distance = scaled(light, slices.thickness, 0.5),
                       .boundary = slices.boundary};
  // The discrete model's open window loses light at each face between slices, so there two halves
  // are not a whole.
  const bool joins =
      slices.boundary == Boundary::periodic || (is_continuous(light) && !slices.is_discrete);
  const auto onward = [&](const LoopState& state, const Round& slice,
                          const Value& distance) -> LoopState {
    const Light inside = anywhere(screen(state.light, slice));
    if (!joins && distance != half.distance) return {half.lower(anywhere(half.lower(inside)))};
    return {Propagate{.distance = distance, .boundary = slices.boundary}.lower(inside)};
  };
  return through_all({half.lower(light)}, slices, half.distance, onward).light;
}

/// A plane wave goes on without bounds. Only what the sample scatters lies in the window, and a
/// sample that is the same everywhere scatters nothing but changes the wave.
Light around_sample(const Light& wave, const Slices& slices, const Screen& screen,
                    const Distances& z) {
  const Value half = scaled(wave, slices.thickness, 0.5);
  const Signal half_way = phase_of_wave(wave, half);
  const Signal whole_way = phase_of_wave(wave, slices.thickness);
  const auto onward = [&](const LoopState& state, const Round& slice,
                          const Value& distance) -> LoopState {
    const Signal& middle = state.signals.front();
    const Signal& phase = distance == half ? half_way : whole_way;
    if (slices.is_uniform)
      return {state.light, {screen(with_samples(wave, middle), slice).envelope * phase}};
    const Signal scattered = counted_from(state.light, wave.carrier).envelope;
    const Signal all = screen(with_samples(wave, scattered + middle), slice).envelope;
    return {anywhere(Propagate{distance}.lower(with_samples(wave, all - middle))),
            {middle * phase}};
  };
  LoopState end = through_all({with_samples(wave, wave.envelope * 0.0), {wave.envelope * half_way}},
                              slices, half, onward);
  end.light.frame.z = z;
  Light passed = with_samples(wave, end.signals.front());
  passed.frame.z = z;
  return slices.is_uniform ? as_plane_wave(passed)
                           : deferred_sum(as_plane_wave(passed), end.light).value();
}

}  // namespace

Light through_slices(const Light& light, const Slices& slices, const Screen& screen) {
  const Distances z = light.per_plane([&](const Plane& plane) {
    return plane(light.frame.z) + static_cast<double>(slices.count) * plane(slices.thickness);
  });
  if (slices.boundary == Boundary::open && is_plane_wave(light))
    return around_sample(light, slices, screen, z);
  Light result = through_window(light, slices, screen);
  if (slices.only_scatters) {
    const Light passed =
        through_window(light, slices, [](const Light& given, const Round&) { return given; });
    result.envelope = result.envelope - counted_from(passed, result.carrier).envelope;
  }
  result.frame.z = z;
  return result;
}

Rectangle bounds_of(const Light& light, const Map& medium) {
  const std::optional<Placement> place = placement_of(medium);
  const std::optional<Grid> stated = stated_grid(light);
  Rectangle bounds = everywhere;
  for (const Axis axis : transverse_axes) {
    const Index size = medium.shape()[axis];
    if (size == 1) continue;
    bounds[axis] = stated ? window_of(*stated)[axis] : nowhere;
    if (place && place->pitch[axis] > 0)
      bounds[axis] = GridAxis(size, place->pitch[axis], place->center[axis]).window();
  }
  return bounds;
}

double finest_pitch(const Light& light) {
  const Spectrum& spectrum = light.spectrum();
  return 0.4 * std::ranges::min(spectrum.wavelengths) / std::ranges::max(spectrum.index);
}

Interior interior_of(const Light& light, const Map& volume, const Value& thickness, Index asked) {
  Interior interior{
      .depth = scaled(light, thickness, static_cast<double>(std::max(volume.shape().z, asked))),
      .scatters = is_uniform(volume) ? nowhere : bounds_of(light, volume)};
  const Pair<double> own = placement_of(volume).value_or(Placement{}).pitch;
  for (const Axis axis : transverse_axes) {
    if (volume.shape()[axis] > 1 && own[axis] > 0)
      interior.pitch[axis] = std::max(own[axis], finest_pitch(light));
  }
  return interior;
}

Screen surrounded(Screen screen, const Light& light, const Rectangle& bounds) {
  Signal filling;
  for (const Axis axis : transverse_axes) {
    const GridAxis samples(light.grid(), axis);
    if (!is_continuous(light) || bounds[axis].contains(samples.span())) continue;
    const Signal along = sample(
        light.grid(), axis, Profile([inside = bounds[axis], pitch = samples.pitch](double x) {
          return std::max((around(x, pitch / 2) & inside).width() / pitch, 0.0);
        }));
    filling = filling.given() ? filling * along : along;
  }
  if (!filling.given()) return screen;
  return [screen = std::move(screen), filling](const Light& before, const Round& slice) {
    Light after = screen(before, slice);
    const Signal unchanged = counted_from(before, after.carrier).envelope;
    after.envelope = unchanged + (after.envelope - unchanged) * filling;
    return after;
  };
}

void note_indices(const Light& light, const Slices& slices, const Interval& indices) {
  const double depth =
      static_cast<double>(slices.count) * std::ranges::max(slices.thickness.values());
  note_medium(light, indices, {slices.is_uniform ? depth : 0, depth});
}

Map medium_on_grid(const Light& light, const Map& medium, std::string_view key) {
  return light.regridded(medium, key, Beyond::edge);
}

Index slice_count(const Light& light, const Map& volume, std::string_view key, Index asked) {
  const Index own = volume.shape().z;
  if (own > 1 && asked > 1 && own != asked) {
    throw InputError(fmt::format("{} ({}) has {} slices, but {} are wanted", key,
                                 volume.source().name(), own, asked));
  }
  // The slices of a file are alike in shape, and their samples are checked as they are read.
  const Index to_check = volume.source().in_memory() != nullptr ? own : 1;
  for (Index number = 0; number < to_check; ++number) {
    light.fitted(own == 1 ? volume : volume.slice(Axis::z, number),
                 own == 1 ? key : fmt::format("slice {} of {}", number, key));
  }
  return std::max(own, asked);
}

Map slice_of(const Light& light, const Map& volume, const Round& slice) {
  if (volume.shape().z == 1) return volume;
  return per_round(light, slice, [volume](Index number) { return volume.slice(Axis::z, number); });
}

Parameter thickness_parameter(Value& slice_thickness) {
  return {"slice_thickness", &slice_thickness, "The thickness of one slice.", Unit::length,
          allow::positive};
}

Parameter slices_parameter(Index& slices) {
  return {"slices",
          &slices,
          "The number of identical slices, if the sample is given by a constant or by a map "
          "without a z axis.",
          Unit::none,
          slice_counts,
          {},
          Counts::slices};
}

Parameter boundary_parameter(Boundary& boundary) {
  return {"boundary", Choice(&boundary, {"open", "periodic"}),
          "The transverse boundary. With open, the medium surrounds the sample. With periodic, the "
          "window repeats, which is several times as fast."};
}

}  // namespace undula::optics
