// The derivatives of array maths.
#pragma once

#include <span>

#include "undula/engine/array_math.hpp"

namespace undula::engine::math {

/// What the cotangent of a function's result adds to that of operand `number`. It has the result's
/// shape, and is zero at a pole or a branch point, as the gradients of signals are.
Array operand_cotangent(detail::Function function, std::span<const Array> operands,
                        std::size_t number, const Array& cotangent);

}  // namespace undula::engine::math
