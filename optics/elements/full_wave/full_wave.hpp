// Maxwell's equations in a sample, or Helmholtz's for scalar light.
#pragma once

#include "optics/elements/full_wave/green.hpp"
#include "optics/elements/full_wave/scatterer.hpp"
#include "optics/elements/samples/models.hpp"

namespace undula::optics {

/// The light on the back face. `voxels` makes the sample, which `interior` describes for rays.
Light by_full_wave(const Light& light, const ModelKeys& keys, const Interior& interior,
                   const std::function<Scatterer(const Light&, const Resolution&)>& voxels);

/// Solves for the polarization of a sample's voxels, from the field that they would have if empty.
Signal polarization_in(const Light& light, const Scatterer& sample, const Green& green,
                       const std::function<Signal()>& incident, const ModelKeys& keys);

}  // namespace undula::optics
