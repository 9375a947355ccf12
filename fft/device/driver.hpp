// The thin layer that holds every call into CUDA. The loadable module implements it, and so does a
// stand-in on the host for tests. Nothing above it includes a CUDA header.
#pragma once

#include <compare>
#include <cstddef>
#include <memory>
#include <string>
#include <typeinfo>

#include "fft/line_plan.hpp"

namespace undula::fft::cuda {

using Index = std::ptrdiff_t;

/// Each queue works in order. Only events order one against another.
enum class Queue { work, upload, download };

/// A point in a queue. Waiting for one that was never recorded does nothing.
class Event {
 public:
  virtual ~Event() = default;
  /// Moves the event to the present end of `queue`. Earlier waits keep the earlier point.
  virtual void record(Queue queue) = 0;
  /// Makes all later work of `queue` wait for the event.
  virtual void hold(Queue queue) = 0;
  /// Blocks the calling thread.
  virtual void wait() = 0;
  /// Whether `wait` would return at once.
  virtual bool has_passed() const = 0;
};

/// One run of a kernel on the work queue. kernel.hpp says what a kernel is.
struct Launch {
  const std::type_info* type = nullptr;
  const void* kernel = nullptr;  ///< Copied before the launch returns.
  bool is_double = false;
};

/// Sample (y, x) of transform b lies at b·distance + (y·row_length + x)·stride.
struct FftLayout {
  Index stride = 1;
  Index row_length = 1;
  Index distance = 1;
  auto operator<=>(const FftLayout&) const = default;
};

/// The arguments of a cuFFT plan. With `rows` of 1 it has rank 1, and otherwise rank 2.
struct FftDescription {
  Index length = 1;
  Index rows = 1;
  Index batch = 1;
  FftLayout input;
  FftLayout output;
  bool is_double = false;
  /// Forward only, giving bins 0 to length/2 of each row.
  bool real_input = false;
  auto operator<=>(const FftDescription&) const = default;
};

class FftPlan {
 public:
  virtual ~FftPlan() = default;
  virtual Index work_bytes() const = 0;
  /// Unnormalised, on the work queue. Both addresses must be aligned to a complex sample. Any
  /// thread may call it.
  virtual void execute(const void* input, void* output, Sign sign, void* work_area) = 0;
};

struct Properties {
  std::string name;
  Index memory = 0;
  Index shared_bytes = 0;  ///< The most shared memory that one block can have.
  std::string uuid;        ///< The same in every process, whatever number the card has there.
};

enum class Memory { device, pinned };

/// One GPU. Any thread may call it, and keeps its own current device. Failures throw RunError.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual const Properties& properties() const = 0;
  virtual Index free_memory() const = 0;

  /// Not initialised, and aligned to 256 bytes. Null if there is not enough memory. Releasing it
  /// first waits for all queues.
  virtual std::shared_ptr<void> try_allocate(Memory memory, Index bytes) = 0;
  /// From pinned memory to the device.
  virtual void upload(const void* from, void* to, Index bytes, Queue queue) = 0;
  /// From the device to pinned memory.
  virtual void download(const void* from, void* to, Index bytes, Queue queue) = 0;

  virtual std::unique_ptr<Event> make_event() = 0;
  virtual void launch(const Launch& launch) = 0;
  /// The plan allocates no work area of its own.
  virtual std::unique_ptr<FftPlan> make_plan(const FftDescription& description) = 0;
};

/// The GPUs that the process can see, under CUDA's numbers.
class Runtime {
 public:
  virtual ~Runtime() = default;
  /// At least 1.
  virtual int count() const = 0;
  /// The calling thread's current device.
  virtual int current() const = 0;
  /// The GPU whose memory this is. Throws InputError if there is none.
  virtual int holder_of(const void* address) const = 0;
  virtual std::shared_ptr<Driver> open(int number) = 0;
};

}  // namespace undula::fft::cuda

/// The module's one entry point. The result is never destroyed. Throws RunError, saying what is
/// missing, if there is no GPU to use or `version` is not the module's own.
extern "C" __attribute__((visibility("default"))) undula::fft::cuda::Runtime* undula_cuda_runtime(
    const char* version);
