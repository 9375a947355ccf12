// Random draws with no state, in one body for the CPU and the GPU.
#pragma once

#include <cmath>
#include <cstdint>

#include "engine/graph/primitives.hpp"
#include "fft/device/tensor.hpp"

namespace undula::engine::random {

struct Words {
  std::uint32_t a = 0, b = 0, c = 0, d = 0;
};

/// Philox-4×32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits for each counter and key.
UNDULA_ANYWHERE Words philox(Words counter, std::uint64_t key) {
  const auto low = [](std::uint64_t both) { return static_cast<std::uint32_t>(both); };
  std::uint32_t first_key = low(key);
  std::uint32_t second_key = low(key >> 32);
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * counter.a;
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * counter.c;
    counter = {low(second >> 32) ^ counter.b ^ first_key, low(second),
               low(first >> 32) ^ counter.d ^ second_key, low(first)};
    first_key += 0x9E3779B9;
    second_key += 0xBB67AE85;
  }
  return counter;
}

/// Two independent numbers between 0 and 1, which are never 0 or 1.
struct Uniforms {
  double first = 0;
  double second = 0;
};

UNDULA_ANYWHERE Uniforms uniforms(const Draw& draw, Index sample, std::uint32_t attempt) {
  const Words words = philox({static_cast<std::uint32_t>(sample),
                              static_cast<std::uint32_t>(sample >> 32), attempt, draw.stream},
                             draw.seed);
  const auto fraction = [](std::uint64_t high, std::uint64_t low) {
    return (static_cast<double>(high << 20 | low >> 12) + 0.5) * 0x1p-52;
  };
  return {fraction(words.a, words.b), fraction(words.c, words.d)};
}

/// By the method of Box and Muller.
UNDULA_ANYWHERE double standard_normal(Uniforms pair) {
  return std::sqrt(-2 * std::log(pair.first)) * std::cos(fft::cuda::two_pi * pair.second);
}

/// The logarithm of Poisson's probability, in a form that keeps its digits at any mean.
UNDULA_ANYWHERE double log_probability(double count, double mean) {
  if (count < 20) {
    double factorial = 1;
    for (int factor = 2; factor <= count; ++factor) factorial *= factor;
    return count * std::log(mean) - mean - std::log(factorial);
  }
  const double excess = count - mean;
  const double inverse_square = 1 / (count * count);
  const double stirling = (1.0 / 12 - inverse_square * (1.0 / 360 - inverse_square / 1260)) / count;
  return excess - count * std::log1p(excess / mean) - stirling -
         0.5 * std::log(fft::cuda::two_pi * count);
}

/// Walks up the cumulative law, which suits small means.
UNDULA_ANYWHERE double poisson_by_search(double mean, double uniform) {
  double count = 0;
  double probability = std::exp(-mean);
  // Rounding may leave a remainder that no term takes up.
  while (uniform > probability && (count < mean || probability > 1e-18)) {
    uniform -= probability;
    probability *= mean / ++count;
  }
  return count;
}

/// Hörmann's transformed rejection with squeeze (1993), for means from 10. The letters are his.
UNDULA_ANYWHERE double poisson_by_rejection(const Draw& draw, Index sample, double mean) {
  const double b = 0.931 + 2.53 * std::sqrt(mean);
  const double a = 0.02483 * b - 0.059;
  const double always_accepted = 0.9277 - 3.6224 / (b - 2);
  const double hat_area = 1.1239 + 1.1328 / (b - 3.4);
  for (std::uint32_t attempt = 0;; ++attempt) {
    const Uniforms pair = uniforms(draw, sample, attempt);
    const double u = pair.first - 0.5;
    const double from_edge = 0.5 - std::fabs(u);
    const double count = std::floor((2 * a / from_edge + b) * u + mean + 0.43);
    if (from_edge >= 0.07 && pair.second <= always_accepted) return count;
    if (count < 0) continue;
    const double height = pair.second * hat_area / (a / (from_edge * from_edge) + b);
    if (std::log(height) <= log_probability(count, mean)) return count;
  }
}

/// The draw of sample number `sample`, where the input is `parameter`.
UNDULA_ANYWHERE double drawn(const Draw& draw, Index sample, double parameter) {
  if (draw.law == Draw::Law::normal) return parameter * standard_normal(uniforms(draw, sample, 0));
  if (parameter <= 0) return 0;
  if (parameter < 10) return poisson_by_search(parameter, uniforms(draw, sample, 0).first);
  // Past this the noise is below the last digit. NaN and infinity pass on too.
  return parameter < 1e36 ? poisson_by_rejection(draw, sample, parameter) : parameter;
}

}  // namespace undula::engine::random
