// Lenses and mirrors from their prescriptions. docs/real-lenses.md has the conventions.
#pragma once

#include "undula/engine/system.hpp"
#include "undula/optics/toolkit/ray_tracing.hpp"

namespace undula {

/// One layer of a coating. It is a part of a RealLens, and no step of its own.
struct Film {
  Material index = {};
  Value thickness = {};

  Description describe();
  Light lower(const Light& light) const;
};

/// One row of a prescription. It is a part of a RealLens, and no step of its own.
struct Surface {
  Value radius = {};
  Value thickness = 0.0;
  Material index = {};
  Value conic = 0.0;
  List<double> even = {};
  Value quadratic = 0.0;
  bool mirror = false;
  Value focal_length = {};
  Value semi_diameter = {};
  Value obscuration = {};
  Pair<Value> aperture_center = 0.0;
  bool stop = false;
  Pair<Value> decenter = 0.0;
  Pair<Value> tilt = 0.0;
  Value rotation = 0.0;
  /// Each is a Film.
  System films = {};

  Description describe();
  Light lower(const Light& light) const;
};

enum class Coating { ideal, none };

/// Takes the light from the plane of the first vertex to the plane that lies the last thickness
/// behind the last vertex.
struct RealLens {
  /// Each is a Surface.
  System surfaces = {};
  Coating coating = Coating::ideal;
  /// Each is a Film.
  System films = {};
  Distances defocus = 0.0;
  GridRequest output = {};

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;

  /// The numbers for one wavelength and one member of a batch, without the defocus. Throws
  /// InputError, which names the surface, for what is wrong with them.
  optics::Prescription prescription(const Plane& plane) const;
};

}  // namespace undula
