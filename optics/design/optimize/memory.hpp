// The memory that gradients and optimisations take.
#pragma once

#include "undula/optics/optimize.hpp"

namespace undula::optics {

class Problem;

/// In bytes, on the CPU.
struct DesignMemory {
  Index gradient = 0;
  Index optimization = 0;
};

/// Plans the gradient of the loss, and computes no field. Refuses what a gradient would refuse.
DesignMemory design_memory(const System& system, const Setting& setting, const System& loss,
                           const Optimization& optimization, Options options);

/// Throws InputError if the optimiser and its plan will not fit.
void require_memory_for(const Problem& problem, Optimizer method, const Options& options);

}  // namespace undula::optics
