// What each function means, in terms of the standard library.
#include <cmath>
#include <numbers>

#include "engine/array/math/evaluate.hpp"

namespace undula::engine::math {
namespace {

/// Real operands stay real: std::complex treats x and x + 0i differently at infinities and zeros.
template <class Real>
using Number = std::variant<Real, std::complex<Real>>;

template <class Real, class T>
Number<Real> unary(Function function, T value) {
  constexpr bool is_real = std::same_as<T, Real>;
  switch (function) {
    case Function::negate:
      return -value;
    case Function::conj:
      if constexpr (is_real) {
        return value;
      } else {
        return std::conj(value);
      }
    case Function::real:
      return std::real(value);
    case Function::imag:
      return std::imag(value);
    case Function::abs:
      return std::abs(value);
    case Function::arg:
      return std::arg(std::complex<Real>(value));
    case Function::exp:
      return std::exp(value);
    case Function::log:
      return std::log(value);
    case Function::log2:
      if constexpr (is_real) {
        return std::log2(value);
      } else {
        return std::log(value) / std::numbers::ln2_v<Real>;
      }
    case Function::log10:
      return std::log10(value);
    case Function::sqrt:
      return std::sqrt(value);
    case Function::asin:
      return std::asin(value);
    case Function::acos:
      return std::acos(value);
    case Function::atan:
      return std::atan(value);
    default:
      return std::numeric_limits<Real>::quiet_NaN();
  }
}

template <class Real, class A, class B>
Number<Real> by_magnitude(bool smaller, A first, B second) {
  const Real of_first = std::abs(first);
  const Real of_second = std::abs(second);
  if (std::isnan(of_first) || (smaller ? of_first <= of_second : of_first >= of_second))
    return first;
  return second;
}

template <class Real, class A, class B>
Number<Real> binary(Function function, A first, B second) {
  switch (function) {
    case Function::add:
      return first + second;
    case Function::subtract:
      return first - second;
    case Function::multiply:
      return first * second;
    case Function::divide:
      return first / second;
    case Function::pow:
      return std::pow(first, second);
    case Function::equal:
      return static_cast<Real>(first == second);
    case Function::not_equal:
      return static_cast<Real>(first != second);
    case Function::min_by_magnitude:
      return by_magnitude<Real>(true, first, second);
    case Function::max_by_magnitude:
      return by_magnitude<Real>(false, first, second);
    default:
      return unary<Real>(function, first);
  }
}

template <class Real>
Number<Real> of_two(Function function, const Number<Real>& first, const Number<Real>& second) {
  return std::visit([&](auto a, auto b) { return binary<Real>(function, a, b); }, first, second);
}

template <class Real>
std::complex<Real> as_complex(const Number<Real>& number) {
  return std::visit([](auto value) { return std::complex<Real>(value); }, number);
}

template <class Real>
Number<Real> at_sample(Function function, const Pieces<Real>& operands, Index x) {
  const auto operand = [&](std::size_t number) -> Number<Real> {
    const Piece<Real>& piece = operands[number];
    if (piece.complex) return std::complex<Real>(piece.re[x], piece.im[x]);
    return piece.re[x];
  };
  if (function == Function::where) return operand(as_complex(operand(0)) != Real{0} ? 1 : 2);
  if (function == Function::lerp) {
    const Number<Real> rest = of_two<Real>(Function::subtract, Real{1}, operand(2));
    return of_two(Function::add, of_two(Function::multiply, rest, operand(0)),
                  of_two(Function::multiply, operand(2), operand(1)));
  }
  return of_two(function, operand(0), operand(1));
}

}  // namespace

template <class Real>
void repair(Function function, const Pieces<Real>& operands, Index length, Piece<Real>& result) {
  for (Index x = 0; x < length; ++x) {
    if (!std::isnan(result.re[x])) continue;
    const std::complex<Real> value = as_complex(at_sample(function, operands, x));
    result.re[x] = value.real();
    result.im[x] = value.imag();
  }
}

template void repair(Function, const Pieces<float>&, Index, Piece<float>&);
template void repair(Function, const Pieces<double>&, Index, Piece<double>&);

}  // namespace undula::engine::math
