#include "engine/compile/backend.hpp"

#include "engine/cpu/kernels.hpp"
#include "engine/cuda/backend.hpp"

namespace undula::engine {

std::unique_ptr<Backend> make_backend(Device device, int threads) {
  if (device == Device::cpu) return cpu::make_backend(threads);
  return cuda::make_backend();
}

}  // namespace undula::engine
