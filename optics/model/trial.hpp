// Planning a few of a job's planes, so that a job that cannot fit is refused at once.
#pragma once

#include "undula/engine/system.hpp"

namespace undula::engine {

/// Planning takes tens of microseconds for each plane of each step. So if there are many, this
/// plans the job with only two entries of each long axis and the first few slices or repetitions,
/// and throws MemoryRefusal if even that does not fit. Warnings and the faults that only planning
/// finds are left to the whole plan.
void try_few_planes(const System& system, const Input& input, const std::vector<Output>& outputs,
                    const Options& options);

/// The job with only two entries of each long axis.
std::pair<System, Input> with_few_planes(const System& system, const Input& input);

}  // namespace undula::engine
