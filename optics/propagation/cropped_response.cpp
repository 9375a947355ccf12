#include "optics/propagation/cropped_response.hpp"

#include "engine/graph/primitives.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"

namespace undula::optics {
namespace {

/// The long period is this many times the span of the response and the windows.
constexpr double oversampling = 8;

/// With more samples of travel, the band's end no longer shows within the windows.
constexpr double farthest_travel = 30'000;

/// How far the band's waves go along an axis, in samples, at the given frequencies across it.
Interval travel_in_samples(const Geometry& geometry, Axis axis, const Interval& along,
                           double across) {
  Rectangle frequencies;
  frequencies[axis] = along;
  frequencies[other_than(axis)] = around(geometry.from[other_than(axis)].tilt(), across);
  const Interval travel = geometry.travel(axis, frequencies);
  const double pitch = geometry.from[axis].sampling.pitch;
  return {travel.low / pitch, travel.high / pitch};
}

/// The same for all of the band, from the first input sample to the first output sample.
double reach_of(const Geometry& geometry, Axis axis) {
  const PhaseSpaceBox& box = geometry.from[axis];
  const double shift = (geometry.to.coordinate(axis, 0) - box.sampling.at(0)) / box.sampling.pitch;
  return (travel_in_samples(geometry, axis, around(box.tilt(), box.sampling.nyquist()), 0) - shift)
      .farthest();
}

/// The transfer function along one axis, through the middle of the band.
Signal transfer_along(const PerPlane<Geometry>& geometries, Axis axis, Index size) {
  Pair<Index> line = 1;
  line[axis] = size;
  return engine::free_space(line, compressed(each(geometries, [&](const Geometry& geometry) {
                              const GridAxis& from = geometry.from[axis].sampling;
                              engine::FreeSpacePlane plane{1 / geometry.wavelength,
                                                           geometry.distance,
                                                           0,
                                                           {geometry.from.x.tilt()},
                                                           {geometry.from.y.tilt()}};
                              engine::FreeSpaceAxis& along = axis == Axis::x ? plane.x : plane.y;
                              along.step = 1 / (static_cast<double>(size) * from.pitch);
                              along.shift = geometry.to.coordinate(axis, 0) - from.at(0);
                              return plane;
                            })));
}

Signal cropping_along(const Light& light, const PerPlane<Geometry>& geometries, Axis axis,
                      Index padded) {
  const double reach =
      greatest(geometries, [&](const Geometry& geometry) { return reach_of(geometry, axis); });
  const Index period =
      kept_padding(light, padded_size(oversampling * (reach + static_cast<double>(padded))));
  // The offsets from input to output samples lie about this one.
  const Geometry& any = geometries.values().front();
  const Index middle = (any.to.size[axis] - any.from[axis].sampling.size) / 2;
  const auto ramp = [&](Index size, double cycles, double scale) -> Signal {
    if (cycles == 0) return scale;
    return sample({size, 1.0}, axis,
                  PerPlane<Profile>([=](double bin) { return scale * turn(bin * cycles); }));
  };
  const double fine = 1 / static_cast<double>(period);
  const double coarse = 1 / static_cast<double>(padded);
  const Signal response =
      scaled_transform(transfer_along(geometries, axis, period) *
                           ramp(period, static_cast<double>(middle) * fine, fine),
                       axis, padded, fine);
  return scaled_transform(response, axis, padded, -coarse) *
         ramp(padded, -static_cast<double>(middle) * coarse, 1) *
         conj(transfer_along(geometries, axis, padded));
}

}  // namespace

double cropped_period(const Geometry& geometry, Axis axis) {
  const PhaseSpaceBox& box = geometry.from[axis];
  if (box.wrap_error == 0 || !(reach_of(geometry, axis) < farthest_travel)) return infinity;
  // The part that is no row times a column moves the light this far.
  double rest = 0;
  for (const double end :
       {box.tilt() - box.sampling.nyquist(), box.tilt() + box.sampling.nyquist()}) {
    const double across = geometry.from[other_than(axis)].sampling.nyquist();
    const Interval all = travel_in_samples(geometry, axis, {end, end}, across);
    if (!std::isfinite(all.width())) return infinity;
    rest = std::max(rest,
                    (all - travel_in_samples(geometry, axis, {end, end}, 0).middle()).farthest());
  }
  const auto windows = static_cast<double>(box.sampling.size + geometry.to.size[axis]);
  // That matters only between the windows' far ends, which few pairs of samples span, and which
  // the light may not reach at all.
  const bool is_harmless =
      rest < box.wrap_error * windows || reach_of(geometry, axis) + 4 * rest < 0.4 * windows;
  return is_harmless ? windows : windows + 2 * std::floor(2 * rest + 0.5);
}

Signal cropping(const Light& light, const PerPlane<Geometry>& geometries, Pair<Index> padded) {
  return cropping_along(light, geometries, Axis::x, padded.x) *
         cropping_along(light, geometries, Axis::y, padded.y);
}

}  // namespace undula::optics
