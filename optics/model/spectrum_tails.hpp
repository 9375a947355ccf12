// The faint ends of a smooth spectrum, which may lie past what a material or a table covers.
#pragma once

#include "undula/engine/field.hpp"

namespace undula::engine {

/// The spectrum without its shortest and its longest wavelengths, as far as those at each end hold
/// under a quarter of `accuracy` of the power. The others keep the sum of the weights.
Spectrum without_tails(const Spectrum& spectrum, double accuracy);

}  // namespace undula::engine
