// What the models of a bead share.
#pragma once

#include "undula/optics/samples.hpp"
#include "undula/optics/toolkit/interval.hpp"

namespace undula::optics {

/// Of the bead in all planes.
Rectangle bounds_of(const Light& light, const Bead& bead);

/// The 3 × 3 matrix that keeps the field along the optic axis.
Signal axis_projector(const Bead& bead);

}  // namespace undula::optics
