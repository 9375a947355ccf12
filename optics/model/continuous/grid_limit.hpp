// The limits on working grids, and the warnings for light that does not fit them.
#pragma once

#include "optics/model/continuous/terms.hpp"

namespace undula::engine {

/// For deferred light.
grids::Limits limits_of(const Light& light);

/// The cure for a working grid that is past the limit.
std::string cure_for(double wanted_samples);

/// Warns that a step stays on the stated grid, unless `wanted_samples` is 0.
void warn_if_too_large(const Light& light, double wanted_samples);

/// Warns of a term that misses the accuracy. One whose smooth light does not fit goes on the stated
/// grids, where the elements watch for themselves.
void warn_of_limit(Term& term, double accuracy);

}  // namespace undula::engine
