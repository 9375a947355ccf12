// The phase of a thin lens, for all elements that focus.
#pragma once

#include "undula/optics/masks.hpp"

namespace undula::optics {

/// Whether the profile is the ideal one, which a paraxial scene does not have.
bool is_ideal(const Light& light, LensProfile profile);

/// How much shorter a lens makes the path at a radius: √(r² + f²) − f if it is ideal, else r²/2f.
inline double lens_sag(double radius_squared, double focal_length, bool is_ideal) {
  const double slant = is_ideal ? std::sqrt(1 + radius_squared / (focal_length * focal_length)) : 1;
  return radius_squared / (focal_length * (1 + slant));
}

/// A lens whose phase is −2π·sag/wavelength.
struct LensPhase {
  Value wavelength;
  Value focal_length;
  Pair<Value> center = 0.0;
  LensProfile profile = LensProfile::ideal;
  /// If given, the lens is a cylinder that focuses along this direction.
  Value angle = {};
};

/// The light behind it. The parabola is carried as numbers, and only the rest is sampled.
Light focused_by(const Light& light, const LensPhase& lens);
/// The same for an element with these members, which are inputs of the plan if they are varied.
Light focused_by(const Light& light, const LensPhase& lens, const Value& focal_length,
                 const Pair<Value>& center);

Parameter profile_row(LensProfile& profile);

}  // namespace undula::optics
