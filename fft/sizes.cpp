#include "fft/sizes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

namespace undula::fft {
namespace {

/// With constant divisors, since the planner asks some hundred times for each plane.
template <int... Primes>
bool is_product_of(std::ptrdiff_t number) {
  const auto remove = [&](auto prime) {
    while (number % prime == 0) number /= prime;
  };
  (remove(std::integral_constant<int, Primes>{}), ...);
  return number == 1;
}

/// The time per point and level, relative to a power of two. FFTW's vector code does best on a
/// large power of two times a small odd factor, and poorly on sizes that 4 does not divide.
double slowness(std::ptrdiff_t size) {
  if (size <= 16) return 1;
  const std::ptrdiff_t odd = size >> std::countr_zero(static_cast<std::size_t>(size));
  if (!is_product_of<3, 5, 7, 11, 13>(odd)) return 6;
  if (size % 4 != 0) return 2.5;
  if (odd == 1) return 1;
  if (odd == 5) return 1.05;
  if (odd == 3 || odd == 15 || odd == 25) return 1.25;
  return 1.6;
}

/// What the loops around the transforms cost for each sample that they touch.
constexpr double pass_cost = 2;
/// One complex multiply-add of a matrix product.
constexpr double product_cost = 3.5;

/// The whole number that `step` is the reciprocal of, up to its own rounding. Zero if none.
std::ptrdiff_t period_of(double step) {
  const double period = std::round(1 / std::abs(step));
  const bool is_exact =
      std::abs(period * std::abs(step) - 1) <= 4 * std::numeric_limits<double>::epsilon();
  return is_exact && period < 0x1p40 ? static_cast<std::ptrdiff_t>(period) : 0;
}

}  // namespace

std::ptrdiff_t fast_size(std::ptrdiff_t least) {
  constexpr std::array odd_factors{1, 3, 5, 9, 15, 25, 27, 45, 75, 81, 125, 135};
  constexpr std::ptrdiff_t largest = std::numeric_limits<std::ptrdiff_t>::max() / 2;
  std::ptrdiff_t best = least;
  double least_cost = std::numeric_limits<double>::infinity();
  const double fewest_levels = std::log2(static_cast<double>(least));
  const auto bits_of = [](std::ptrdiff_t size) {
    return static_cast<int>(std::bit_width(static_cast<std::size_t>(size)));
  };
  const int wanted_bits = bits_of(std::clamp<std::ptrdiff_t>(least, 0, largest));
  for (std::ptrdiff_t size : odd_factors) {
    size <<= std::max(wanted_bits - bits_of(size), 0);
    if (size < least && size < largest) size *= 2;
    if (static_cast<double>(size) * static_cast<double>(size) * fewest_levels > least_cost)
      continue;
    // A longer side of a plane means longer lines one way, and more of them the other way.
    const double cost = static_cast<double>(size) * fft_cost(size);
    if (size >= least && cost < least_cost) {
      best = size;
      least_cost = cost;
    }
  }
  return best;
}

double fft_cost(std::ptrdiff_t size) {
  const auto points = static_cast<double>(size);
  return points * std::max(1.0, std::log2(points)) * slowness(size);
}

ScaledRoute scaled_route(std::ptrdiff_t inputs, std::ptrdiff_t outputs, double step) {
  ScaledRoute best{ScaledRoute::Kind::matrix, 0, product_cost * inputs * outputs};
  const auto consider = [&](ScaledRoute::Kind kind, std::ptrdiff_t length, int transforms) {
    const double cost =
        transforms * (fft_cost(length) + pass_cost * length) + pass_cost * (inputs + outputs);
    if (cost < best.cost) best = {kind, length, cost};
  };
  consider(ScaledRoute::Kind::chirp_z, fast_size(inputs + outputs - 1), 2);
  if (const std::ptrdiff_t period = period_of(step)) consider(ScaledRoute::Kind::fft, period, 1);
  return best;
}

}  // namespace undula::fft
