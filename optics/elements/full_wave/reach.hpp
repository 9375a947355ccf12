// How far from a scatterer its waves are kept, on a plane just before or behind it.
#pragma once

#include "undula/engine/light.hpp"
#include "undula/optics/toolkit/interval.hpp"

namespace undula::optics {

/// The field is exact out to a distance, and then fades too gently to diffract. What it loses are
/// waves that nearly graze the plane.
struct Fade {
  double start = 0;
  double width = 0;

  double end() const { return start + width; }
  /// The scale of its error function.
  double softness() const { return width / 5; }
  double operator()(double distance) const {
    return std::erfc((distance - start - width / 2) / softness()) / 2;
  }
};

/// For a scatterer within `bounds`. It covers the stated window too, unless that is far wider.
Fade fade_around(const Light& light, const Rectangle& bounds, double depth);

/// The least and the greatest wavelength in the medium.
Interval medium_wavelengths(const Light& light);

}  // namespace undula::optics
