#include "engine/array/band_end.hpp"

#include <limits>
#include <span>

#include "engine/array/memory.hpp"

namespace undula::engine {
namespace {

/// The zeros before each line and column of a plane, which the sixth difference spans.
constexpr Index margin = 6;

/// The power of the sixth difference between numbers `step` apart. It passes a wave of frequency f
/// with the gain sin⁶(πf/2f_Nyquist).
template <class Real>
double power_of_difference(std::span<const Real> numbers, Index step) {
  const Real* first = numbers.data();
  const Index count = std::ssize(numbers) - margin * step;
  Real total = 0;
#pragma omp simd reduction(+ : total)
  for (Index place = 0; place < count; ++place) {
    const auto at = [&](Index tap) { return first[place + tap * step]; };
    const Real difference = at(0) + at(6) - 6 * (at(1) + at(5)) + 15 * (at(2) + at(4)) - 20 * at(3);
    total += difference * difference;
  }
  return total / (64.0 * 64.0);
}

/// `padded` is dense, and has one plane with its margins.
template <class Real>
bool has_little_detail(const Array& padded, double share) {
  const Index parts = is_complex(padded.type()) ? 2 : 1;
  const auto* first = static_cast<const Real*>(padded.address());
  const Index count = sample_count(padded.shape()) * parts;
  Real power = 0;
#pragma omp simd reduction(+ : power)
  for (Index place = 0; place < count; ++place) power += first[place] * first[place];
  const std::span numbers(first, count);
  // This much may have been lost to underflow.
  const double unseen = static_cast<double>(count) * std::numeric_limits<Real>::min();
  const double detail = power_of_difference<Real>(numbers, parts) +
                        power_of_difference<Real>(numbers, padded.shape().x * parts) + unseen;
  return std::isfinite(power) && detail < share * share * power;
}

}  // namespace

bool is_dark_at_band_end(const Array& samples, double share) {
  const Shape shape = samples.shape();
  const Shape plane{.x = shape.x, .y = shape.y, .polarization = shape.polarization};
  const Array padded(plane.with(Axis::x, shape.x + margin).with(Axis::y, shape.y + 2 * margin),
                     samples.type());
  const bool is_single = samples.precision() == Precision::float32;
  for (Index number = 0; number < plane_count(shape); ++number) {
    padded.region({.x = margin, .y = margin}, plane)
        .assign(samples.region(plane_at(shape, number), plane));
    if (!(is_single ? has_little_detail<float>(padded, share)
                    : has_little_detail<double>(padded, share)))
      return false;
  }
  return true;
}

}  // namespace undula::engine
