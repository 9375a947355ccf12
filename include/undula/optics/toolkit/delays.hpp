// The optical paths that each beam is made of. Light interferes over their differences, and a
// smooth spectrum without a stated count takes enough samples for those.
#pragma once

#include <string>

#include "undula/engine/light.hpp"
#include "undula/optics/toolkit/interval.hpp"

namespace undula::optics {

struct MapRange {
  Interval real = nowhere;
  /// The greatest imaginary part.
  double imaginary = 0;
  /// A gradient's plan may run with other values than these.
  bool is_varied = false;
};

/// The range of a map's samples for each of its entries along an axis. It is not given for a
/// signal. A very large map gets one range, that of evenly spaced planes, which counts as varied.
PerPlane<MapRange> ranges_along(const Map& map, Axis axis);

/// The range of a map's real parts. It is zero where no spectrum needs to know, and for a signal.
Interval values_of(const Light& light, const Map& map);

/// Says that the step delays each part of the light by `rate` times one of `values`, in radians.
void note_delay(const Light& light, const Interval& values, const Value& rate);
void note_delay(const Light& light, const Map& map, const Value& rate);
/// The same for optical paths.
void note_paths(const Light& light, const Interval& paths);
/// The same for matter in place of the medium, crossed with n·sin θ = `sideways`.
void note_medium(const Light& light, Interval indices, const Interval& depths,
                 const Value& sideways = 0.0);

/// The group delays of the light, or of an arm's, as lengths beyond its z.
Interval& delays_of(const Light& light, const std::string& arm = {});

/// Says that the light and that of an arm are mixed. One of them may be dark.
void note_meeting(const Light& light, const Light& other, const std::string& arm);

}  // namespace undula::optics
