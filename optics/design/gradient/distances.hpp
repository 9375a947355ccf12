// Distances of free space: their exact derivative, for a loss that cannot see the global phase, and
// new values for a plan that stays.
#pragma once

#include <array>
#include <optional>

#include "engine/runtime/executor.hpp"

namespace undula::engine {

/// Σ weight·distance in each plane, if all three are free space that differs in nothing else.
std::optional<Value> distance_change(const std::array<Signal, 3>& tables,
                                     const std::array<double, 3>& weights);

/// (∂H/∂distance)/H for the free space H, less that of its central wave.
Signal axial_rate(const Signal& free_space);

/// A graph's roots, and the values that one parameter had in it.
struct GraphAt {
  std::vector<Signal> roots;
  Array distances;
};

/// What turns a plan of the first graph, forward and backward, into one of the second. None unless
/// they differ only in steps of free space whose distances are the parameter's.
std::optional<std::vector<Move>> moves_between(const GraphAt& first, const GraphAt& second);

}  // namespace undula::engine
