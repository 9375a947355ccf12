// What arrays need of a GPU. The CUDA back end defines these.
#pragma once

#include <memory>

#include "undula/engine/array.hpp"

namespace undula::engine {

/// Not initialised. Throws RunError if there is no GPU, or no room on it.
std::shared_ptr<void> allocate_on_gpu(Index bytes);

/// Copies between arrays of one shape, of which one or both are on the GPU, and waits for the end.
void copy_with_gpu(const Array& from, const Array& to);

}  // namespace undula::engine
