// Zernike polynomials on the unit disc.
#pragma once

#include "undula/engine/shape.hpp"

namespace undula::optics {

/// A polynomial by its radial order n and its azimuthal order m. A positive m stands for cos mθ and
/// a negative one for sin |m|θ, with θ from +x towards +y.
struct ZernikeMode {
  int radial = 0;
  int azimuthal = 0;

  /// Noll's numbers start at 1. Even ones have the cosine, and odd ones the sine.
  static ZernikeMode noll(Index number);
  /// ANSI Z80.28's numbers, (n(n + 2) + m)/2, start at 0.
  static ZernikeMode ansi(Index number);
  /// Fringe numbers start at 1, and end with 37 for n = 12, m = 0.
  static ZernikeMode fringe(Index number);

  /// What scales a peak of 1 on the rim to an r.m.s. of 1 over the disc.
  double norm() const;
  /// The value at (x, y), in units of the radius, for an r.m.s. of 1. Stable at high orders.
  double operator()(double x, double y) const;

  bool operator==(const ZernikeMode&) const = default;
};

/// The last of Noll's numbers that is taken, which ends the radial order 100.
inline constexpr Index last_noll_number = 5151;
inline constexpr Index last_fringe_number = 37;

}  // namespace undula::optics
