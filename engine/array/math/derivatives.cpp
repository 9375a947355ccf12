#include "engine/array/math/derivatives.hpp"

#include <numbers>
#include <stdexcept>

namespace undula::engine::math {
namespace {

using detail::Function;

Array constant(Complex value) { return Map(value).read(); }

/// The derivative by one operand, for the functions that are holomorphic in it.
Array derivative(Function function, std::span<const Array> operands, std::size_t number) {
  const Array& z = operands[0];
  switch (function) {
    case Function::negate:
      return constant(-1);
    case Function::exp:
      return exp(z);
    case Function::log:
      return 1 / z;
    case Function::log2:
      return std::numbers::log2e / z;
    case Function::log10:
      return std::numbers::log10e / z;
    case Function::sqrt:
      return 0.5 / sqrt(z);
    case Function::asin:
      return 1 / sqrt(1 - z * z);
    case Function::acos:
      return -1 / sqrt(1 - z * z);
    case Function::atan:
      return 1 / (1 + z * z);
    case Function::add:
      return constant(1);
    case Function::subtract:
      return constant(number == 0 ? 1 : -1);
    case Function::multiply:
      return operands[1 - number];
    case Function::divide:
      return number == 0 ? 1 / operands[1] : -z / operands[1] / operands[1];
    case Function::pow: {
      // A negative base has a logarithm if the power is complex.
      const Array base = is_complex(operands[1].type()) ? z * Complex(1) : z;
      return number == 0 ? operands[1] * pow(base, operands[1] - 1)
                         : pow(base, operands[1]) * log(base);
    }
    case Function::equal:
    case Function::not_equal:
      return constant(0);
    case Function::min_by_magnitude:
    case Function::max_by_magnitude: {
      const Array takes_first = equal(detail::compute(function, z, operands[1]), z);
      return number == 0 ? takes_first : 1 - takes_first;
    }
    case Function::lerp:
      return number == 0 ? 1 - operands[2] : number == 1 ? operands[2] : operands[1] - z;
    case Function::where:
      return number == 0 ? constant(0) : number == 1 ? not_equal(z, 0) : equal(z, 0);
    default:
      throw std::logic_error("a function of arrays has no derivative");
  }
}

/// Only a finite number times zero is zero.
Array times_finite(const Array& cotangent, const Array& factor) {
  return cotangent * where(equal(factor * 0, 0), factor, 0);
}

}  // namespace

Array operand_cotangent(Function function, std::span<const Array> operands, std::size_t number,
                        const Array& cotangent) {
  const Array& z = operands[0];
  switch (function) {
    case Function::conj:
      return conj(cotangent);
    case Function::real:
      return cotangent;
    case Function::imag:
      return cotangent * Complex(0, 1);
    case Function::abs:
      return times_finite(cotangent, z / abs(z));
    case Function::arg:
      return times_finite(cotangent, Complex(0, 1) / conj(z));
    default:
      return times_finite(cotangent, conj(derivative(function, operands, number)));
  }
}

}  // namespace undula::engine::math
