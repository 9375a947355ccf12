// The CPU's memory.
#pragma once

#include <memory>

#include "undula/engine/array.hpp"

namespace undula::engine {

/// Not initialised, and aligned to 256 bytes.
std::shared_ptr<void> allocate_on_host(Index bytes);

/// The machine's memory, or its control group's limit if that is lower.
Index host_memory();

/// The bytes of a dense tensor. Throws InputError for an empty axis, or a size past any memory.
Index dense_bytes(const Shape& shape, SampleType type);

/// A dense array whose samples are not yet set. Throws InputError if it cannot fit.
Array uninitialised_array(const Shape& shape, SampleType type, Device device = Device::cpu);

/// Copies between arrays of one shape on the CPU, converting the type.
void copy_on_host(const Array& from, const Array& to);

/// Calls `function` with a zero of the C++ type that `type` names.
template <class Function>
decltype(auto) with_sample_type(SampleType type, const Function& function) {
  if (type == SampleType::float32) return function(float{});
  if (type == SampleType::float64) return function(double{});
  if (type == SampleType::complex64) return function(std::complex<float>{});
  return function(Complex{});
}

/// The position of row `number`, counting y fastest and batch slowest.
inline Position row_at(const Shape& shape, Index number) {
  Position position;
  for (const Axis axis : {Axis::y, Axis::z, Axis::polarization, Axis::wavelength, Axis::batch}) {
    position[axis] = number % shape[axis];
    number /= shape[axis];
  }
  return position;
}

inline Index row_count(const Shape& shape) { return sample_count(shape.with(Axis::x, 1)); }

/// A loop over fewer samples than this is not worth waking other threads for.
inline constexpr Index least_parallel_samples = 1 << 14;

}  // namespace undula::engine
