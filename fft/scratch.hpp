// Laying out lines in scratch memory.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string>

#include "undula/error.hpp"

namespace undula::fft {

inline constexpr std::ptrdiff_t cache_line = 64;

constexpr std::ptrdiff_t divide_up(std::ptrdiff_t value, std::ptrdiff_t unit) {
  return (value + unit - 1) / unit;
}

/// The bytes of `count` samples, rounded up to a multiple of 256.
template <class Sample>
constexpr std::ptrdiff_t bytes_of(std::ptrdiff_t count) {
  return divide_up(count * std::ptrdiff_t{sizeof(Sample)}, 256) * 256;
}

/// How far apart to lay lines of `size` samples: an odd number of cache lines, so that the same
/// sample of neighbouring lines falls into different sets of the cache.
template <class Sample>
constexpr std::ptrdiff_t line_stride(std::ptrdiff_t size) {
  constexpr std::ptrdiff_t unit = cache_line / std::ptrdiff_t{sizeof(Sample)};
  return (divide_up(size, unit) | 1) * unit;
}

struct FreeScratch {
  void operator()(void* memory) const { std::free(memory); }
};
using Scratch = std::unique_ptr<void, FreeScratch>;

/// Not initialised. `bytes` is a multiple of 256.
inline Scratch make_scratch(std::ptrdiff_t bytes) {
  Scratch memory(std::aligned_alloc(256, bytes));
  if (!memory) {
    throw RunError("out of memory: could not allocate " + std::to_string(bytes) + " bytes");
  }
  return memory;
}

}  // namespace undula::fft
