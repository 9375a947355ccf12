#pragma once

#include "undula/engine/signal.hpp"
#include "undula/optics/toolkit/phase_space.hpp"

namespace undula::optics {

/// Whether every sample of `to` falls on the lattice of `from`.
bool is_aligned(const GridAxis& from, const GridAxis& to);

/// How many samples to each side `interpolation` reads.
Index interpolation_reach(double tolerance);

/// A windowed sinc that takes a resolved field from one sampling to another, within the tolerance.
BandedMatrix interpolation(Axis axis, const GridAxis& from, const GridAxis& to, double tolerance);

/// The same window with `refinement` times as many samples, from the same first one.
GridAxis refined(const GridAxis& sampling, Index refinement);

/// The light's envelope on such samplings, or on parts of them.
Signal refined_envelope(const Light& light, const Pair<GridAxis>& fine, double tolerance);

}  // namespace undula::optics
