// The light through a lens, or through a part of one, along exact rays or paraxial ones.
#pragma once

#include <memory>

#include "undula/engine/light.hpp"
#include "undula/engine/parameters.hpp"
#include "undula/optics/toolkit/ray_tracing.hpp"

namespace undula::optics {

struct LensPart {
  PerPlane<std::shared_ptr<const Prescription>> lenses;
  /// −1 if the light arrives towards −z.
  double heading = 1;
  Distances defocus = 0.0;
  GridRequest output = {};
  /// Whether polarized light leaves with its Ez, where that matters.
  bool may_add_ez = false;

  const Prescription& any() const { return *lenses.values().front(); }
  /// The medium behind it, and the sum of its thicknesses.
  Spectrum spectrum_behind(const Light& light) const;
  Value length() const;
};

/// The light behind it, or else the surface at which it must first be cut in two, since an
/// aperture there lies near a focus.
std::variant<Light, std::size_t> along_exact_rays(const Light& light, const LensPart& part);

/// Ex and Ey of polarized light.
Light without_ez(const Light& light);

/// For a part without apertures, in a paraxial scene.
Light along_paraxial_rays(const Light& light, const LensPart& part);

}  // namespace undula::optics
