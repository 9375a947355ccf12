// Steps that act on each plane wave of the light. docs/lenses.md has their conventions.
#pragma once

#include <functional>

#include "undula/engine/element.hpp"
#include "undula/optics/propagate.hpp"

namespace undula {

/// Free space to a plane that is not parallel to the input's.
struct TiltedPlane {
  Pair<Value> tilt = {};
  Distances distance = 0.0;
  GridRequest output = {};

  Description describe();
  Light lower(const Light& light) const;
};

/// Adds the Ez that makes each plane wave transverse.
struct LongitudinalField {
  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

/// A flat boundary to another medium.
struct Interface {
  Material index = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

/// Multiplies the light's spectrum by one of `transfer`, `matrix` and `function`.
struct TransferFunction {
  /// Entry i of n belongs to the frequency (i − floor(n/2))/(n·pitch).
  Map transfer = {};
  /// Likewise, with four entries on the polarization axis, row by row.
  Map matrix = {};
  /// Of frequencies in cycles a metre and the vacuum wavelength. Several threads call it at once.
  std::function<Complex(double fx, double fy, double wavelength)> function = {};
  /// For `function`: the padded window, in sizes of the input's. 1 makes the boundary periodic.
  /// With 0, nothing wraps around.
  double padding = 0;
  Boundary boundary = Boundary::open;

  Role role() const;
  Description describe();
  Light lower(const Light& light) const;
};

}  // namespace undula
