// The response of free space for samples that fill their band. The band's sharp end gives it tails
// that no padding holds, so it is found on a far longer period and cropped to the two windows. That
// is cheap, because it is nearly a row times a column, and what is left has no tails to speak of.
#pragma once

#include "optics/propagation/scheme.hpp"

namespace undula::optics {

/// The least padded size along an axis, which is infinite if the scheme cannot serve. `geometry` is
/// between two grids of one pitch, and has no curvature.
double cropped_period(const Geometry& geometry, Axis axis);

/// The factor that turns the sampled transfer function into that of the cropped response.
Signal cropping(const Light& light, const PerPlane<Geometry>& geometries, Pair<Index> padded);

}  // namespace undula::optics
