// Maths on each sample of arrays, fields and maps.
//
// Operands broadcast along axes of length 1, and may be plain numbers. The result has new samples,
// and is a Field if any operand is, else a Map if any is, else an Array. It has the highest
// precision among the tensors, and is real if all operands are, so sqrt of a real −1 is NaN.
// Branch cuts, signed zeros, infinities and NaN are those of std::complex and <cmath>.
#pragma once

#include <concepts>
#include <initializer_list>
#include <type_traits>
#include <variant>

#include "undula/engine/map.hpp"

namespace undula {

namespace detail {

template <class T, class... List>
concept OneOf = (std::same_as<T, List> || ...);
template <class T>
concept Tensor = OneOf<T, Array, Field, Map>;
template <class T>
concept Number = std::is_arithmetic_v<T> || OneOf<T, Complex, std::complex<float>>;
/// Only these exact types, so that no call on signals or plain numbers ever comes here.
template <class... T>
concept Operands = (Tensor<T> || ...) && ((Tensor<T> || Number<T>) && ...);

// clang-format off
enum class Function {
  negate, conj, real, imag, abs, arg, exp, log, log2, log10, sqrt, asin, acos, atan,
  add, subtract, multiply, divide, pow, equal, not_equal, min_by_magnitude, max_by_magnitude,
  lerp, where,
};
// clang-format on

using Operand = std::variant<double, Complex, const Array*, const Field*, const Map*>;

Array compute_array(Function function, std::initializer_list<Operand> operands);
Field compute_field(Function function, std::initializer_list<Operand> operands);
Map compute_map(Function function, std::initializer_list<Operand> operands);

template <class T>
Operand operand(const T& value) {
  if constexpr (Tensor<T>) {
    return &value;
  } else {
    return static_cast<std::conditional_t<std::is_arithmetic_v<T>, double, Complex>>(value);
  }
}

template <class... T>
auto compute(Function function, const T&... values) {
  if constexpr (OneOf<Field, T...>) {
    return compute_field(function, {operand(values)...});
  } else if constexpr (OneOf<Map, T...>) {
    return compute_map(function, {operand(values)...});
  } else {
    return compute_array(function, {operand(values)...});
  }
}

}  // namespace detail

#define UNDULA_UNARY(name, function)                           \
  template <detail::Tensor T>                                  \
  T name(const T& value) {                                     \
    return detail::compute(detail::Function::function, value); \
  }
#define UNDULA_BINARY(name, function)                                  \
  template <class A, class B>                                          \
    requires detail::Operands<A, B>                                    \
  auto name(const A& first, const B& second) {                         \
    return detail::compute(detail::Function::function, first, second); \
  }

UNDULA_UNARY(operator-, negate)
UNDULA_UNARY(conj, conj)
UNDULA_UNARY(exp, exp)
UNDULA_UNARY(log, log)
UNDULA_UNARY(log2, log2)
UNDULA_UNARY(log10, log10)
UNDULA_UNARY(sqrt, sqrt)
UNDULA_UNARY(asin, asin)
UNDULA_UNARY(acos, acos)
UNDULA_UNARY(atan, atan)

// These four give real samples.
UNDULA_UNARY(real, real)
UNDULA_UNARY(imag, imag)
UNDULA_UNARY(abs, abs)
UNDULA_UNARY(arg, arg)

UNDULA_BINARY(operator+, add)
UNDULA_BINARY(operator-, subtract)
UNDULA_BINARY(operator*, multiply)
UNDULA_BINARY(operator/, divide)
UNDULA_BINARY(pow, pow)

// The sample of the smaller or larger `abs`: the first on a tie, and one whose `abs` is NaN if any.
UNDULA_BINARY(min_by_magnitude, min_by_magnitude)
UNDULA_BINARY(max_by_magnitude, max_by_magnitude)

// Real samples of 1 for true and 0 for false.
UNDULA_BINARY(equal, equal)
UNDULA_BINARY(not_equal, not_equal)

// `a += b` is `a = a + b`: it makes new samples, so views and copies of `a` keep the old ones.
#define UNDULA_COMPOUND(name, function)                                        \
  template <detail::Tensor A, class B>                                         \
    requires detail::Operands<A, B>                                            \
  A& name(A& first, const B& second) {                                         \
    return first = detail::compute(detail::Function::function, first, second); \
  }
UNDULA_COMPOUND(operator+=, add)
UNDULA_COMPOUND(operator-=, subtract)
UNDULA_COMPOUND(operator*=, multiply)
UNDULA_COMPOUND(operator/=, divide)

#undef UNDULA_COMPOUND
#undef UNDULA_UNARY
#undef UNDULA_BINARY

/// As `equal` and `not_equal`, except for maps, where these operators ask for the same source.
template <class A, class B>
  requires(detail::Operands<A, B> && !detail::OneOf<Map, A, B>)
auto operator==(const A& first, const B& second) {
  return detail::compute(detail::Function::equal, first, second);
}
template <class A, class B>
  requires(detail::Operands<A, B> && !detail::OneOf<Map, A, B>)
auto operator!=(const A& first, const B& second) {
  return detail::compute(detail::Function::not_equal, first, second);
}

/// (1 − share)·from + share·to
template <class A, class B, class C>
  requires detail::Operands<A, B, C>
auto lerp(const A& from, const B& to, const C& share) {
  return detail::compute(detail::Function::lerp, from, to, share);
}

/// `chosen` where the condition is not zero, and `otherwise` where it is. The result's type comes
/// from those two, but takes the condition's precision if both are plain numbers.
template <class A, class B, class C>
  requires detail::Operands<A, B, C>
auto where(const A& condition, const B& chosen, const C& otherwise) {
  return detail::compute(detail::Function::where, condition, chosen, otherwise);
}

}  // namespace undula
