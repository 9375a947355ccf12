// The two ways to evaluate a function. Vector formulas take the ordinary values and give NaN for
// all others, which the standard library then computes one by one.
#pragma once

#include <span>

#include "undula/engine/array_math.hpp"

namespace undula::engine::math {

using detail::Function;

inline constexpr std::size_t max_operands = 3;

/// Neighbouring samples of an operand or a result. Real ones have zeros in `im`.
template <class Real>
struct alignas(64) Piece {
  static constexpr Index capacity = 256;
  std::array<Real, capacity> re{};
  std::array<Real, capacity> im{};
  bool complex = false;
};

template <class Real>
using Pieces = std::array<Piece<Real>, max_operands>;

/// Computes with the standard library those of the first `length` samples whose real part is NaN.
template <class Real>
void repair(Function function, const Pieces<Real>& operands, Index length, Piece<Real>& result);

/// Fills the dense array `result`, working in its precision. All arrays are on the CPU.
void evaluate(Function function, std::span<const Array> operands, const Array& result);

}  // namespace undula::engine::math
