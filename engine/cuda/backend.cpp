#include "engine/cuda/backend.hpp"

#include <algorithm>
#include <mutex>

#include "engine/array/device_memory.hpp"
#include "engine/cuda/operations.hpp"
#include "engine/cuda/staging.hpp"

namespace undula::engine::cuda {
namespace {

/// Large enough to hide the cost of a launch, and small beside the card's memory.
Index block_bytes_of(const Driver& driver) {
  return std::clamp<Index>(driver.properties().memory / 256, 1024, Index{32} << 20);
}

/// Pinning memory is slow, so the last back end's buffers wait here for the next.
class IdleStaging {
 public:
  std::unique_ptr<Staging> borrow(const std::shared_ptr<Driver>& driver) {
    const std::scoped_lock lock(mutex_);
    if (staging_ && driver_ == driver.get()) return std::move(staging_);
    // Each way holds two blocks.
    return std::make_unique<Staging>(driver, 2 * block_bytes_of(*driver) / Staging::slots_each_way);
  }

  void give_back(const Driver* driver, std::unique_ptr<Staging> staging) {
    const std::scoped_lock lock(mutex_);
    driver_ = driver;
    staging_ = std::move(staging);
  }

 private:
  std::mutex mutex_;
  const Driver* driver_ = nullptr;
  std::unique_ptr<Staging> staging_;
};

IdleStaging& idle_staging() {
  // Never destroyed: at exit, CUDA's run time may be gone first.
  static auto* const idle = new IdleStaging;
  return *idle;
}

class CudaBackend : public Backend {
 public:
  CudaBackend(const std::shared_ptr<Driver>& driver, bool column_pass)
      : context_{driver, std::make_shared<Transforms>(driver),
                 column_pass ? driver->properties().shared_bytes : 0},
        staging_(idle_staging().borrow(driver)) {}

  ~CudaBackend() override {
    staging_->abandon();
    idle_staging().give_back(context_.driver.get(), std::move(staging_));
  }

  Device device() const override { return Device::cuda; }

  Index free_memory() const override {
    // cuFFT keeps tables of its own, and allocations are rounded up.
    const Index usable = context_.driver->free_memory() / 16 * 15;
    return std::max<Index>(usable - staging_->unclaimed_bytes(), 0);
  }

  Index block_planes(Index plane_bytes) const override {
    return block_bytes_of(*context_.driver) / plane_bytes;
  }

  std::shared_ptr<void> allocate(Index bytes) override {
    return fft::cuda::allocate(*context_.driver, bytes);
  }

  std::unique_ptr<Kernel> prepare(const Task& task) override {
    return std::visit([&](const auto& operation) { return make_kernel(operation, task, context_); },
                      task.operation);
  }

  void copy(const Array& from, const Array& to) override {
    if (from.device() == Device::cpu) return staging_->upload(from, to);
    if (to.device() == Device::cpu) return staging_->download(from, to);
    copy_on_device(*context_.driver, from, to);
  }

  void fetch(const Array& from, const Array& to) override { staging_->download(from, to, true); }
  void end_block() override { staging_->end_block(); }
  void finish() override { staging_->finish(); }
  void abandon() noexcept override { staging_->abandon(); }

 private:
  Context context_;
  std::unique_ptr<Staging> staging_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(bool column_pass) {
  return std::make_unique<CudaBackend>(driver(), column_pass);
}

}  // namespace undula::engine::cuda

namespace undula::engine {

std::shared_ptr<void> allocate_on_gpu(Index bytes) { return cuda::make_backend()->allocate(bytes); }

void copy_with_gpu(const Array& from, const Array& to) {
  const std::unique_ptr<Backend> backend = cuda::make_backend();
  backend->copy(from, to);
  backend->finish();
}

}  // namespace undula::engine
