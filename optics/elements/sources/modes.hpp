// The special functions that beams are made of.
#pragma once

#include "undula/engine/light.hpp"

namespace undula::optics {

/// The highest order for which the functions below neither overflow nor underflow.
inline constexpr int max_order = 200;

/// A Hermite–Gauss mode along one axis, with the power of exp(−x²/waist²).
Profile hermite_gauss(int order, double center, double waist);

/// The radial part of a Laguerre–Gauss mode of unit waist, with the power of exp(−r²).
std::function<double(double radius)> laguerre_gauss(int radial_order, int charge);

/// Jₙ(x). The C library's is far quicker than std::cyl_bessel_j.
inline double bessel_j(int order, double x) { return ::jn(order, x); }

double airy_ai(double x);

/// An LP mode of a step-index fibre of unit core radius.
struct GuidedMode {
  int azimuthal_order = 0;
  double inside = 0;   ///< The wavenumber u of Jₗ(u·r) in the core.
  double outside = 0;  ///< The decay rate w of Kₗ(w·r) in the cladding.

  /// Throws InputError if a fibre with the normalized frequency `v` does not guide the mode.
  static GuidedMode solve(double v, int azimuthal_order, int radial_order);
  std::function<double(double radius)> profile() const;
};

}  // namespace undula::optics
