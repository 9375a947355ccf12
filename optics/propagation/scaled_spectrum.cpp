// The exact transfer function between two Collins integrals: to the plane of frequencies, and on to
// the output. Only the part of its phase that is not a parabola is sampled; the parabola joins the
// carrier. With a Fresnel step as the second integral, this is the scalable angular spectrum of
// Heintzmann, Loetgering and Wechsler, here for any output grid, tilt, curvature and sign of z.
#include "engine/graph/primitives.hpp"
#include "optics/propagation/scheme.hpp"
#include "undula/optics/toolkit/collins.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"

namespace undula::optics {
namespace {

constexpr RayMatrix to_frequencies{0, 1, -1, 0};
constexpr RayMatrix from_frequencies{0, -1, 1, 0};

/// The straight line that best fits travel against frequency, about the middle of the band.
struct Paraxial {
  double shift = 0;
  double slope = 0;
  double miss = 0;  ///< How far the true travel strays from it.
};

Paraxial fit(const Geometry& geometry, Axis axis, const Pair<Interval>& bands) {
  const Interval& along = bands[axis];
  const auto travel_at = [&](double frequency) {
    Pair<Interval> column = bands;
    column[axis] = {frequency, frequency};
    return geometry.travel(axis, column);
  };
  if (!std::isfinite(geometry.travel(axis, bands).width())) return {.miss = infinity};
  const double slope =
      (travel_at(along.high).middle() - travel_at(along.low).middle()) / along.width();
  Interval left = travel_at(along.middle());
  constexpr int intervals = 16;
  for (int point = 0; point <= intervals; ++point) {
    const double offset = along.width() * (static_cast<double>(point) / intervals - 0.5);
    const Interval stray = travel_at(along.middle() + offset) - slope * offset;
    left.include(stray.low);
    left.include(stray.high);
  }
  return {left.middle(), slope, left.width() / 2};
}

/// Both integrals along one axis.
struct IntegralPair {
  CollinsIntegral in;
  Paraxial paraxial;
  CollinsIntegral out;

  /// The spectrum as the second integral takes it.
  PhaseSpaceBox corrected() const {
    PhaseSpaceBox box = in.result();
    const double middle = box.lit.middle();
    box.carrier.frequency += paraxial.slope * middle - paraxial.shift;
    box.carrier.curvature -= paraxial.slope;
    box.phase = middle * (paraxial.shift - paraxial.slope * middle / 2);
    constexpr double margin = 1.05;
    box.band = box.reach = box.smooth_band = margin * (box.reach + paraxial.miss);
    return box;
  }

  /// Samples the band with `size` frequencies.
  void sample_with(Index size, Scheme::Kind kind) {
    const Interval band = in.result().lit;
    in.to = {size, band.width() / static_cast<double>(size), band.middle()};
    out.from = corrected();
    out.via_spectrum = kind == Scheme::Kind::scalable;
    // At a focus the Fresnel step has no far field to go through.
    if (out.via_spectrum && out.can_be_direct() && out.padded() > 4 * size)
      out.via_spectrum = false;
  }

  Index least_size(Scheme::Kind kind) const {
    const PhaseSpaceBox box = corrected();
    const double room = 4 + in.from.room_for_tails(0);
    if (kind == Scheme::Kind::scalable) return padded_size(2 * box.reach * box.lit.width() + room);
    const double spread = box.reach + box.sweep();
    const double wanted = (out.to.span() - -box.tilt()).farthest();
    return padded_size(
        std::max(spread + std::min(spread, wanted), 2 * box.reach) * box.lit.width() + room);
  }
};

/// The first integral. A curved wavefront goes through its spectrum if that leaves less to sample.
CollinsIntegral hop_in(const PhaseSpaceBox& box) {
  CollinsIntegral integral{box, to_frequencies, {2, 2 * box.sampling.nyquist(), box.tilt()}};
  integral.to.pitch *= 2;  // All of the band is wanted.
  integral.via_spectrum = !integral.can_be_direct();
  return integral;
}

Pair<IntegralPair> pairs(const Geometry& geometry) {
  Pair<IntegralPair> both{{hop_in(geometry.from.x)}, {hop_in(geometry.from.y)}};
  const Pair<Interval> bands{both.x.in.result().lit, both.y.in.result().lit};
  for (const Axis axis : transverse_axes) {
    both[axis].paraxial = fit(geometry, axis, bands);
    both[axis].out = {.matrix = from_frequencies, .to = {geometry.to, axis}};
  }
  return both;
}

}  // namespace

Estimate estimate_scaled_spectrum(const Geometry& geometry, Scheme::Kind kind) {
  if (geometry.from.x.half() == 0 || geometry.from.y.half() == 0) return {};
  Pair<IntegralPair> both = pairs(geometry);
  bool leaves_aliased = false;
  double widest = 0;
  for (const Axis axis : transverse_axes) {
    IntegralPair& pair = both[axis];
    if (!std::isfinite(pair.paraxial.miss)) return {};
    pair.sample_with(pair.least_size(kind), kind);
    leaves_aliased = leaves_aliased || pair.out.result().smooth_band > geometry.to.nyquist(axis);
    if (pair.out.via_spectrum) widest = std::max<double>(widest, pair.out.padded());
  }
  const Pair<double> size{1.0 * both.x.in.to.size, 1.0 * both.y.in.to.size};
  // Unlike the fused filter, each transform is a pass over memory.
  constexpr double unfused = 1.5;
  const double cost = unfused * (geometry.from.y.sampling.size * both.x.in.cost() +
                                 size.x * (both.y.in.cost() + both.y.out.cost()) +
                                 geometry.to.size.y * both.x.out.cost()) +
                      20 * size.x * size.y;
  return {
      {kind}, leaves_aliased ? cost * aliasing_penalty : cost, size.x * std::max(size.y, widest)};
}

Propagated through_scaled_spectrum(const Light& light, const Scheme& scheme,
                                   const PerPlane<Geometry>& geometries) {
  const auto unsampled = each(geometries, pairs);
  Propagated propagated{light.envelope};
  for (const Axis axis : transverse_axes) {
    propagated.padded[axis] =
        kept_padding(light, greatest(unsampled, [&](const Pair<IntegralPair>& both) {
                       return both[axis].least_size(scheme.kind);
                     }));
  }
  const auto all = each(unsampled, [&](Pair<IntegralPair> both) {
    for (const Axis axis : transverse_axes)
      both[axis].sample_with(propagated.padded[axis], scheme.kind);
    return both;
  });
  const auto integrals = [&](Axis axis, CollinsIntegral IntegralPair::* integral) {
    return each(all, [&](const Pair<IntegralPair>& both) { return both[axis].*integral; });
  };

  for (const Axis axis : transverse_axes) {
    propagated.envelope = apply(propagated.envelope, axis, integrals(axis, &IntegralPair::in));
  }
  const auto corrections = tabulate(geometries.shape(), [&](const Position& plane) {
    const auto along = [&](const IntegralPair& pair) {
      return engine::FreeSpaceAxis{pair.in.to.center, pair.in.to.pitch, pair.paraxial.shift,
                                   pair.paraxial.slope};
    };
    const Geometry& geometry = geometries.at(plane);
    return engine::FreeSpacePlane{1 / geometry.wavelength, geometry.distance,
                                  geometry.carrier_cycles(), along(all.at(plane).x),
                                  along(all.at(plane).y)};
  });
  propagated.envelope =
      propagated.envelope * engine::free_space(propagated.padded, compressed(corrections));
  for (const Axis axis : {Axis::y, Axis::x}) {
    propagated.envelope = apply(propagated.envelope, axis, integrals(axis, &IntegralPair::out));
  }
  propagated.boxes = each(all, [](const Pair<IntegralPair>& both) {
    return Pair<PhaseSpaceBox>{both.x.out.result(), both.y.out.result()};
  });
  return propagated;
}

}  // namespace undula::optics
