// For a Source that solves a problem of its own during the run, as that of a resonator's modes
// does.
#pragma once

#include "undula/engine/light.hpp"

namespace undula::optics {

/// Whether `result` follows from `start` linearly, over the complex numbers.
bool is_linear(const Signal& result, const Signal& start);

/// Counts memory on the CPU that the step will take by itself, in the prediction and the limit.
void reserve_memory(const Light& light, Index bytes);

/// Gives `on_progress` its turn while a system is planned, and passes on what that throws.
void poll_progress(const Light& light);

// These two are for `Source::read`, and belong to the run that has called it.

/// The bytes that the limit leaves beyond all that was predicted.
Index spare_memory();

/// Gives `on_progress` its turn, and passes on what that throws. It is cheap enough for any loop.
void poll_progress();

}  // namespace undula::optics
