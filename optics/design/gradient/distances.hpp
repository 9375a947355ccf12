// The exact derivative of free space by its distance, for a loss that cannot see the global phase.
// It needs no table to be sampled on the host.
#pragma once

#include <array>
#include <optional>

#include "engine/graph/primitives.hpp"

namespace undula::engine {

/// Σ weight·distance in each plane, if all three are free space that differs in nothing else.
std::optional<Value> distance_change(const std::array<Signal, 3>& tables,
                                     const std::array<double, 3>& weights);

/// (∂H/∂distance)/H for the free space H, less that of its central wave.
Signal axial_rate(const Signal& free_space);

}  // namespace undula::engine
