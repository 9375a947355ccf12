// The detail that a nonlinear step adds to the light, which no ray foretells.
#pragma once

#include "undula/engine/light.hpp"

namespace undula::engine {

class Passage;

/// Whether `result` follows from `start` linearly, over the complex numbers.
bool is_linear(const Signal& result, const Signal& start);

/// Every third row. No filament can hide between those.
Signal sparse_rows(const Signal& signal);

/// The detail at the scale of a sample, in the sparse rows. `rows` are those of the signal, and may
/// have a constant added. It is not given for a grid of a few samples.
Signal fine_part(const Signal& signal, const Signal& rows);

/// A Gaussian beam has this share of its power in that part at a waist of about two samples, and so
/// has a smooth phase that steps by 2.2 radians. A hard-edged beam stays under it.
inline constexpr double collapsed_share = 0.02;

/// Watches whether a thin step that is not linear makes its light too fine for the passage's grid.
void watch_harmonics(const Light& input, const Light& result, const Passage& passage);

}  // namespace undula::engine
