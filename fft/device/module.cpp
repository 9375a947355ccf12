#include "fft/device/module.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstring>
#include <mutex>

#include "undula/error.hpp"

namespace undula::fft::cuda {
namespace {

std::mutex driver_mutex;
std::shared_ptr<Driver> current_driver;

/// Beside the library that holds this code.
std::string module_path() {
  Dl_info library{};
  const std::string file = dladdr(&driver_mutex, &library) != 0 ? library.dli_fname : "";
  return file.substr(0, file.rfind('/') + 1) + "libundula_cuda.so";
}

std::shared_ptr<Driver> load_driver() {
  // The module stays loaded: CUDA's run time cannot be unloaded safely.
  void* handle = dlopen(module_path().c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle != nullptr ? dlsym(handle, "undula_cuda_driver") : nullptr;
  if (entry == nullptr) {
    throw RunError(
        fmt::format("cannot use CUDA: {}. It needs the cuFFT library, and Undula's CUDA module, "
                    "which is built when a CUDA toolkit is found",
                    dlerror()));
  }
  Driver* loaded = reinterpret_cast<decltype(&undula_cuda_driver)>(entry)(UNDULA_VERSION);
  return {loaded, [](Driver*) {}};
}

}  // namespace

std::shared_ptr<Driver> driver() {
  const std::scoped_lock lock(driver_mutex);
  if (!current_driver) current_driver = load_driver();
  return current_driver;
}

void replace_driver(std::shared_ptr<Driver> replacement) {
  const std::scoped_lock lock(driver_mutex);
  current_driver = std::move(replacement);
}

std::shared_ptr<void> allocate(Driver& driver, Index bytes, Memory memory) {
  if (auto allocated = driver.try_allocate(memory, bytes > 0 ? bytes : 1)) return allocated;
  if (memory == Memory::pinned) {
    throw RunError(
        fmt::format("out of memory: could not pin {:.4g} MB for copies to the GPU", bytes / 1e6));
  }
  throw RunError(fmt::format(
      "out of GPU memory: could not allocate {:.4g} MB, with {:.4g} MB of {:.4g} MB free on {}",
      bytes / 1e6, driver.free_memory() / 1e6, driver.properties().memory / 1e6,
      driver.properties().name));
}

std::shared_ptr<void> upload_table(Driver& driver, const void* table, Index bytes) {
  const std::shared_ptr<void> pinned = allocate(driver, bytes, Memory::pinned);
  std::shared_ptr<void> copy = allocate(driver, bytes);
  std::memcpy(pinned.get(), table, bytes);
  driver.upload(pinned.get(), copy.get(), bytes);
  const std::unique_ptr<Event> arrived = driver.make_event();
  arrived->record(Queue::upload);
  arrived->wait();
  return copy;
}

}  // namespace undula::fft::cuda
