#pragma once

#include "cuda/comparisons.hpp"

namespace undula::testing {

/// Prints the times of Undula and of plain cuFFT, and returns how well their results agree. It runs
/// the jobs in whose names the regular expression `wanted` is found.
std::vector<Comparison> benchmark(const char* wanted);

}  // namespace undula::testing
