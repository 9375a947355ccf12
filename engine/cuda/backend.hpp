// The CUDA back end. It is plain C++: all that touches CUDA is behind fft/cuda/driver.hpp.
#pragma once

#include "engine/compile/backend.hpp"

namespace undula::engine::cuda {

/// Throws RunError, saying what is missing, if there is no GPU to use. Only the first call is slow.
/// Without `column_pass`, filters leave all their transforms to cuFFT.
std::unique_ptr<Backend> make_backend(bool column_pass = true);

}  // namespace undula::engine::cuda
