// Sums and extremes of a field's samples.
#include <cmath>
#include <limits>

#include "engine/array/memory.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/engine/field.hpp"
#include "undula/error.hpp"

namespace undula {
namespace {

/// Calls `visit(position, sample)` for each sample, in one fixed order.
template <class Visit>
void for_each_sample(const Array& samples, const Visit& visit) {
  if (samples.empty()) throw InputError("the field is empty");
  if (samples.device() != Device::cpu) throw InputError("the samples must be on the CPU");
  const Shape& shape = samples.shape();
  engine::with_sample_type(samples.type(), [&]<class T>(T) {
    for (Index number = 0; number < engine::row_count(shape); ++number) {
      Position at = engine::row_at(shape, number);
      const T* row = samples.data<const T>(at);
      for (; at.x < shape.x; ++at.x) visit(at, Complex(row[at.x * samples.strides().x]));
    }
  });
}

}  // namespace

Complex Field::sum() const {
  Complex total = 0;
  for_each_sample(samples_, [&](const Position&, Complex sample) { total += sample; });
  return total;
}

Field Field::sum(const std::vector<Axis>& axes) const {
  Field first = *this;
  for (const Axis axis : axes) first = first.slice(axis, 0);
  const Array totals(first.shape(), SampleType::complex128);
  const Strides strides = totals.broadcast_to(shape()).strides();
  auto* const numbers = totals.data<Complex>();
  for_each_sample(samples_, [&](const Position& at, Complex sample) {
    Index entry = 0;
    for (const Axis axis : all_axes) entry += at[axis] * strides[axis];
    numbers[entry] += sample;
  });
  const SampleType type = samples_.type();
  return {(is_complex(type) ? totals : real(totals)).to(type), first.frame()};
}

double Field::max() const {
  if (is_complex(samples_.type())) {
    throw InputError("complex samples have no greatest; take abs or real of the field first");
  }
  double most = -std::numeric_limits<double>::infinity();
  for_each_sample(samples_, [&](const Position&, Complex sample) {
    if (sample.real() > most || std::isnan(sample.real())) most = sample.real();
  });
  return most;
}

}  // namespace undula
