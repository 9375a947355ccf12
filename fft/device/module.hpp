// Finding the driver, and getting memory from it.
#pragma once

#include "fft/device/driver.hpp"

namespace undula::fft::cuda {

/// Loads the module on first use. Throws RunError, saying what is missing.
std::shared_ptr<Driver> driver();

/// For test programs: makes `driver` return this one. Null goes back to the module.
void replace_driver(std::shared_ptr<Driver> replacement);

/// Throws RunError if there is not enough memory.
std::shared_ptr<void> allocate(Driver& driver, Index bytes, Memory memory = Memory::device);

/// A copy on the device of a small table, complete on return.
std::shared_ptr<void> upload_table(Driver& driver, const void* table, Index bytes);

/// Rounds up to the alignment of allocations.
constexpr Index aligned(Index bytes) { return (bytes + 255) / 256 * 256; }

}  // namespace undula::fft::cuda
