// Maths on maps that are not in memory yet.
#pragma once

#include "undula/engine/array_math.hpp"

namespace undula::engine {

/// The operands as maps. Throws InputError for one that has no samples.
std::vector<Map> maps_of(std::initializer_list<detail::Operand> operands);

/// The function's values: in memory if all operands are, and else computed when they are read.
/// No gradient passes through them.
Map values_of(detail::Function function, std::initializer_list<detail::Operand> operands);

}  // namespace undula::engine
