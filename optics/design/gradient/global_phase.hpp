// The phase that all samples of a table's plane share.
//
// A distance d turns that phase by 2πd/λ, which can be 10¹⁰ times faster than it changes the rest
// of the table. No one step resolves both, so their derivatives are found apart. Most losses do not
// depend on the global phase at all, and its rounding errors must then stay out of the gradient.
#pragma once

#include <vector>

#include "engine/graph/primitives.hpp"

namespace undula::engine {

/// The angle by which `other` is turned from `table`. Zero if turning does not make them alike.
/// Both are dense and in complex128.
double relative_phase(const Array& table, const Array& other);

/// Whether the form of the graph proves that no root depends on the global phase of `table`.
/// `order` is all that the roots need, each signal after its inputs.
bool has_idle_phase(const Signal& table, const std::vector<Signal>& order,
                    const std::vector<Signal>& roots);

/// The derivative of the loss by the table's global phase. If that is known to be idle, or is no
/// more than rounding, this returns zero and takes the rounding out of `cotangent`.
double take_phase_derivative(const Array& cotangent, const Array& table, Precision precision,
                             bool is_idle);

}  // namespace undula::engine
