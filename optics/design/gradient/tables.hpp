// The numbers that lowering puts into a graph: sampled coefficients, transfer functions, the steps
// of transforms and the weights of bands. They are how a parameter reaches the light.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "engine/graph/primitives.hpp"

namespace undula::engine {

/// The planes that a signal's table has. None if it has no table.
std::optional<Shape> table_planes(const Signal& signal);

/// One plane of the table, dense and in complex128.
Array table_of(const Signal& signal, const Position& plane);

/// Whether two signals surely have the same table. It computes neither.
bool have_same_table(const Signal& first, const Signal& second);

/// For each of `order`, which is all that `roots` need, the signal in its place in the graph of
/// `other_roots`. None if the graphs differ in anything but their tables.
std::optional<std::vector<Signal>> counterparts(const std::vector<Signal>& order,
                                                const std::vector<Signal>& roots,
                                                const std::vector<Signal>& other_roots);

}  // namespace undula::engine
