// The transfer function of a Rayleigh–Sommerfeld convolution: the spectrum of the impulse response,
// cut off where no input sample reaches an output sample. Nothing wraps, however far light travels.
#pragma once

#include "optics/propagation/scheme.hpp"

namespace undula::optics {

/// How finely the response must be sampled, and whether it must be split. `geometry` is between two
/// grids of one pitch, and has no curvature.
Scheme response_sampling(const Geometry& geometry);

/// Whether the plain sum over the input's samples is right. The response can undo a curvature that
/// the samples alone would alias, as it does near a lens's focus.
bool is_sum_resolved(const Geometry& geometry);

/// The least padded size along an axis.
double response_period(const Geometry& geometry, const Scheme& scheme, Axis axis);

Signal response_transfer(const PerPlane<Geometry>& geometries, const Scheme& scheme,
                         Pair<Index> padded);

}  // namespace undula::optics
