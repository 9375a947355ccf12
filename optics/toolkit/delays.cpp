#include "undula/optics/toolkit/delays.hpp"

#include <span>

#include "engine/array/varied_maps.hpp"
#include "optics/model/lowering.hpp"
#include "undula/engine/placement.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/volumes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

/// A continuous step is lowered again for each of its parts and working grids, and counts once.
bool counts_delays(const Light& light) {
  const engine::Lowering& lowering = light.lowering();
  return lowering.interference.counts_fringes && !lowering.is_trial &&
         lowering.sampler.grids == nullptr && !part_of(light);
}

Interval product(const Interval& first, const Interval& second) {
  const auto [least, most] = std::minmax({first.low * second.low, first.low * second.high,
                                          first.high * second.low, first.high * second.high});
  return {least, most};
}

/// The slopes of a rate by the vacuum wavenumber, across the spectrum.
Interval slopes_of(const Value& rate, const Spectrum& spectrum) {
  const Index last = spectrum.size() - 1;
  const double band = full_turn * (1 / spectrum.wavelengths[0] - 1 / spectrum.wavelengths[last]);
  if (band == 0) return {};
  Interval slopes = nowhere;
  for (Index batch = 0; batch < rate.shape().batch; ++batch) {
    slopes.include((rate.at({.batch = batch}) - rate.at({.wavelength = last, .batch = batch})) /
                   band);
  }
  return slopes;
}

/// It reads one plane in every `stride`. The others may hold any value, as a varied map may.
PerPlane<MapRange> read_ranges(const Map& map, const Shape& kept, Index stride = 1) {
  std::vector<MapRange> ranges(plane_count(kept), {.is_varied = stride > 1 || may_change(map)});
  for (Index number = 0; number < plane_count(map.shape()); number += stride) {
    const Position at = plane_at(map.shape(), number);
    const Position entry = engine::within(at, kept);
    MapRange& range = ranges[entry.z + entry.wavelength + entry.batch];
    const std::optional<Array> plane = preview(map, at);
    if (!plane) return {};
    for (const Complex value :
         std::span(plane->data<const Complex>(), sample_count(plane->shape()))) {
      range.real.include(value.real());
      range.imaginary = std::max(range.imaginary, value.imag());
    }
  }
  return {kept, std::move(ranges)};
}

}  // namespace

PerPlane<MapRange> ranges_along(const Map& map, Axis axis) {
  constexpr Index most_samples = Index{1} << 24;
  const Index stride = (sample_count(map.shape()) + most_samples - 1) / most_samples;
  if (stride > 1) return read_ranges(map, {}, stride);
  return read_ranges(map, Shape{}.with(axis, map.shape()[axis]));
}

Interval values_of(const Light& light, const Map& map) {
  if (!counts_delays(light)) return {};
  const PerPlane<MapRange> all = read_ranges(map, {});
  return all.given() ? all.values().front().real : Interval{};
}

void note_paths(const Light& light, const Interval& paths) {
  if (!counts_delays(light)) return;
  const engine::Lowering::Rounds& rounds = light.lowering().rounds;
  const double times = rounds.step != 0 ? static_cast<double>(rounds.loop->counter()->count) : 1;
  delays_of(light) = delays_of(light) + product(paths, {times, times});
}

void note_delay(const Light& light, const Interval& values, const Value& rate) {
  note_paths(light, product(values, slopes_of(rate, light.spectrum())));
}

void note_delay(const Light& light, const Map& map, const Value& rate) {
  Interval values = values_of(light, map);
  // A map with a place of its own is zero around it.
  if (placement_of(map)) values.include(0);
  note_delay(light, values, rate);
}

void note_medium(const Light& light, Interval indices, const Interval& depths,
                 const Value& sideways) {
  const auto axial = [across = std::ranges::max(sideways.values())](double index) {
    return axial_index(index, across).real();
  };
  const double medium = axial(light.spectrum().index.front());
  note_paths(light, product({axial(indices.low) - medium, axial(indices.high) - medium}, depths));
}

Interval& delays_of(const Light& light, const std::string& arm) {
  return light.lowering().interference.delays[arm];
}

void note_meeting(const Light& light, const Light& other, const std::string& arm) {
  Interval& own = delays_of(light);
  Interval& theirs = delays_of(light, arm);
  if (!light.envelope.given() || !other.envelope.given()) {
    own = theirs = light.envelope.given() ? own : theirs;
    return;
  }
  Interval widest = nowhere;
  double lead = 0;
  light.per_plane([&](const Plane& plane) {
    const double ahead = plane.index() * (plane(light.frame.z) - plane(other.frame.z));
    Interval both = theirs - ahead;
    both.include(own);
    if (both.width() > widest.width()) std::tie(widest, lead) = std::pair(both, ahead);
    return 0;
  });
  own = widest;
  theirs = widest - -lead;
}

}  // namespace undula::optics
