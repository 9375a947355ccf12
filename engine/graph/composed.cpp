// The functions of signals that need no primitive of their own.
#include <cmath>

#include "engine/graph/scale.hpp"

namespace undula {
namespace {

constexpr Complex imaginary_unit(0, 1);

/// By squaring, which is exact at zero and right for negative and complex samples.
Signal whole_power(const Signal& base, Index exponent) {
  if (exponent == 0) return broadcast_to(1.0, base.shape());
  if (exponent == 1) return base;
  const Signal root = whole_power(base, exponent / 2);
  return exponent % 2 == 0 ? root * root : root * root * base;
}

}  // namespace

Signal operator-(const Signal& signal) { return signal * -1.0; }
Signal operator-(const Signal& first, const Signal& second) { return first + -second; }
Signal operator/(const Signal& first, const Signal& second) { return first * reciprocal(second); }

Signal imag(const Signal& signal) { return real(signal * -imaginary_unit); }

Signal sin(const Signal& signal) {
  if (signal.is_real()) return imag(exp(signal * imaginary_unit));
  return (exp(signal * imaginary_unit) - exp(signal * -imaginary_unit)) * (-imaginary_unit / 2.0);
}

Signal cos(const Signal& signal) {
  if (signal.is_real()) return real(exp(signal * imaginary_unit));
  return (exp(signal * imaginary_unit) + exp(signal * -imaginary_unit)) * 0.5;
}

Signal complex_sqrt(const Signal& signal) {
  return sqrt(abs(signal)) * exp(arg(signal) * (imaginary_unit / 2.0));
}

Signal complex_log(const Signal& signal) { return log(abs(signal)) + arg(signal) * imaginary_unit; }

Signal pow(const Signal& base, double exponent) {
  constexpr double greatest_whole = 1024;
  if (exponent != std::round(exponent) || std::abs(exponent) > greatest_whole) {
    // The second term is zero, or NaN where the base is.
    return engine::gate(exp(log(base) * exponent), base) + real(base) * 0.0;
  }
  const Signal power = whole_power(base, std::lround(std::abs(exponent)));
  return exponent < 0 ? reciprocal(power) : power;
}

Signal min(const Signal& first, const Signal& second) { return -max(-first, -second); }

Signal operator>(const Signal& first, const Signal& second) {
  return engine::gate(1.0, first - second);
}
Signal operator<(const Signal& first, const Signal& second) { return second > first; }
Signal operator>=(const Signal& first, const Signal& second) {
  const Signal difference = engine::mantissa_of(first - second);
  // The first comparison is there to fail for NaN.
  return (difference > -1.0) * (1.0 - (difference < 0.0));
}
Signal operator<=(const Signal& first, const Signal& second) { return second >= first; }

Signal where(const Signal& condition, const Signal& then, const Signal& otherwise) {
  const Signal holds = engine::gate(1.0, abs(condition));
  return engine::gate(then, holds) + engine::gate(otherwise, 1.0 - holds);
}

}  // namespace undula
