// The driver on CUDA and cuFFT: the only file of the library that calls them. It is built into a
// module of its own, which uses no symbol of the library.
#include <cuda.h>
#include <cuda_runtime.h>
#include <cufft.h>
#include <dlfcn.h>

#include <algorithm>
#include <climits>
#include <mutex>
#include <string>
#include <typeindex>
#include <unordered_map>

#include "engine/cuda/kernels/all.hpp"
#include "undula/error.hpp"

namespace undula::engine::cuda {
namespace {

void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it, so that a later launch is not blamed.
  throw RunError(std::string(status == cudaErrorMemoryAllocation ? "out of GPU memory: " : "") +
                 call + " failed: " + cudaGetErrorString(status));
}

void check(cufftResult status, const char* call) {
  if (status == CUFFT_SUCCESS) return;
  cudaGetLastError();
  const std::string failure = std::string(call) + " failed with status " + std::to_string(status);
  if (status == CUFFT_ALLOC_FAILED) throw RunError("out of GPU memory: " + failure);
  if (status == CUFFT_INVALID_SIZE) throw RunError("cuFFT cannot do this size: " + failure);
  throw RunError(failure);
}

/// A function of the NVIDIA driver's library. The module does not link to that, so that it loads
/// without one, and can say what is missing.
template <class Function>
Function* driver_function(const char* name) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  void* address = library != nullptr ? dlsym(library, name) : nullptr;
  if (address != nullptr) return reinterpret_cast<Function*>(address);
  throw RunError(std::string("cannot use CUDA: the NVIDIA driver has no ") + name);
}

/// The calls that do not start a GPU, as those of the run time may. A start takes hundreds of
/// megabytes of that GPU's memory.
struct DriverCalls {
  decltype(&cuCtxGetCurrent) get_context = driver_function<CUresult(CUcontext*)>("cuCtxGetCurrent");
  decltype(&cuCtxSetCurrent) set_context = driver_function<CUresult(CUcontext)>("cuCtxSetCurrent");
  decltype(&cuPointerGetAttribute) pointer_attribute =
      driver_function<CUresult(void*, CUpointer_attribute, CUdeviceptr)>("cuPointerGetAttribute");
};

const DriverCalls& driver_calls() {
  static const DriverCalls calls;
  return calls;
}

/// Null if the calling thread has none.
CUcontext current_context() {
  CUcontext context = nullptr;
  return driver_calls().get_context(&context) == CUDA_SUCCESS ? context : nullptr;
}

/// Makes a GPU the calling thread's current device while it lives. It restores the context and not
/// the number, since selecting a number would start a GPU that the caller may never have used.
class DeviceScope {
 public:
  explicit DeviceScope(int number) : earlier_(current_context()) {
    check(cudaSetDevice(number), "cudaSetDevice");
  }
  DeviceScope(const DeviceScope&) = delete;
  ~DeviceScope() { driver_calls().set_context(earlier_); }

 private:
  CUcontext earlier_;
};

/// For destructors, which cannot throw. A fault of the device is reported again by the next call.
template <class Release>
void release_quietly(int number, const Release& release) noexcept {
  try {
    const DeviceScope scope(number);
    release();
    cudaGetLastError();
  } catch (const RunError&) {
    return;
  }
}

/// Leaves a thread 128 registers in single precision and 255 in double, so that none spills.
template <class Body, class Real>
inline constexpr int resident_blocks = most_line_threads<Real> / most_threads<Body, Real>;

/// A block as one of its threads sees it.
struct DeviceBlock {
  template <class T>
  struct InRegisters {
    T value;
    UNDULA_ANYWHERE T& operator[](int /*thread*/) { return value; }
  };

  Index number;
  void* shared;
  int thread;

  template <class Work>
  UNDULA_ANYWHERE void each_thread(const Work& work) const {
    int own = thread;
#ifdef __CUDA_ARCH__
    // Otherwise the compiler moves twiddles and addresses out of the loops, and spills registers.
    asm volatile("" : "+r"(own));
#endif
    work(own);
  }
  UNDULA_ANYWHERE void barrier() const {
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
  }
  template <class T>
  UNDULA_ANYWHERE InRegisters<T> per_thread() const {
    return {};
  }
};

template <class Body, class Real>
__global__ void __launch_bounds__(most_threads<Body, Real>, resident_blocks<Body, Real>)
    entry(const __grid_constant__ Body body, Index first_block) {
  extern __shared__ __align__(16) unsigned char shared[];
  DeviceBlock block{first_block + blockIdx.x, shared, static_cast<int>(threadIdx.x)};
  body.template run<Real>(block);
}

template <class Body>
void start(const Launch& launch, cudaStream_t stream, int most_shared_bytes) {
  const Body& body = *static_cast<const Body*>(launch.kernel);
  const void* function = launch.is_double ? reinterpret_cast<const void*>(entry<Body, double>)
                                          : reinterpret_cast<const void*>(entry<Body, float>);
  if (body.shared_bytes() > 48 * 1024) {
    // Always the same limit, so that threads cannot lower it for each other.
    check(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               most_shared_bytes),
          "cudaFuncSetAttribute");
  }
  for (Index first = 0; first < body.blocks(); first += INT_MAX) {
    void* arguments[] = {const_cast<Body*>(&body), &first};
    const auto blocks = static_cast<unsigned>(std::min<Index>(body.blocks() - first, INT_MAX));
    check(cudaLaunchKernel(function, dim3(blocks), dim3(threads_of(body)), arguments,
                           body.shared_bytes(), stream),
          "cudaLaunchKernel");
  }
}

template <class... Bodies>
struct Starters {
  std::unordered_map<std::type_index, void (*)(const Launch&, cudaStream_t, int)> by_type{
      {typeid(Bodies), &start<Bodies>}...};
};

/// A GPU's streams. They wait for the default stream, so that they see what a caller has queued
/// there. They last as long as the process.
class Streams {
 public:
  explicit Streams(int gpu) : gpu_(gpu) {
    const DeviceScope scope(gpu_);
    for (cudaStream_t& stream : streams_) check(cudaStreamCreate(&stream), "cudaStreamCreate");
  }
  int gpu() const { return gpu_; }
  cudaStream_t operator[](Queue queue) const { return streams_[static_cast<int>(queue)]; }

 private:
  int gpu_;
  cudaStream_t streams_[3];
};

class CudaEvent : public Event {
 public:
  explicit CudaEvent(const Streams& streams) : streams_(streams) {
    const DeviceScope scope(streams_.gpu());
    check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "cudaEventCreateWithFlags");
  }
  ~CudaEvent() override {
    release_quietly(streams_.gpu(), [&] { cudaEventDestroy(event_); });
  }
  void record(Queue queue) override {
    const DeviceScope scope(streams_.gpu());
    check(cudaEventRecord(event_, streams_[queue]), "cudaEventRecord");
  }
  void hold(Queue queue) override {
    const DeviceScope scope(streams_.gpu());
    check(cudaStreamWaitEvent(streams_[queue], event_, 0), "cudaStreamWaitEvent");
  }
  void wait() override {
    const DeviceScope scope(streams_.gpu());
    check(cudaEventSynchronize(event_), "cudaEventSynchronize");
  }
  bool has_passed() const override {
    const DeviceScope scope(streams_.gpu());
    const cudaError_t status = cudaEventQuery(event_);
    if (status != cudaErrorNotReady) check(status, "cudaEventQuery");
    return status == cudaSuccess;
  }

 private:
  Streams streams_;
  cudaEvent_t event_ = nullptr;
};

class CufftPlan : public FftPlan {
 public:
  explicit CufftPlan(int gpu) : gpu_(gpu) { check(cufftCreate(&handle_), "cufftCreate"); }
  ~CufftPlan() override {
    release_quietly(gpu_, [&] {
      cudaDeviceSynchronize();
      cufftDestroy(handle_);
    });
  }

  void make(const FftDescription& fft, cudaStream_t stream) {
    type_ = fft.real_input ? (fft.is_double ? CUFFT_D2Z : CUFFT_R2C)
                           : (fft.is_double ? CUFFT_Z2Z : CUFFT_C2C);
    // The slowest axis comes first. Null embeddings would make cuFFT ignore the strides.
    long long sizes[] = {fft.rows, fft.length};
    long long input[] = {fft.rows, fft.input.row_length};
    long long output[] = {fft.rows, fft.output.row_length};
    const int skipped = fft.rows == 1 ? 1 : 0;
    check(cufftSetAutoAllocation(handle_, 0), "cufftSetAutoAllocation");
    check(
        cufftMakePlanMany64(handle_, 2 - skipped, sizes + skipped, input + skipped,
                            fft.input.stride, fft.input.distance, output + skipped,
                            fft.output.stride, fft.output.distance, type_, fft.batch, &work_bytes_),
        "cufftMakePlanMany64");
    check(cufftSetStream(handle_, stream), "cufftSetStream");
  }

  Index work_bytes() const override { return static_cast<Index>(work_bytes_); }

  void execute(const void* input, void* output, fft::Sign sign, void* work_area) override {
    const std::scoped_lock lock(mutex_);
    const DeviceScope scope(gpu_);
    if (work_bytes_ > 0) check(cufftSetWorkArea(handle_, work_area), "cufftSetWorkArea");
    void* from = const_cast<void*>(input);
    auto* to = static_cast<cufftComplex*>(output);
    auto* to_double = static_cast<cufftDoubleComplex*>(output);
    const int direction = sign == fft::Sign::minus ? CUFFT_FORWARD : CUFFT_INVERSE;
    if (type_ == CUFFT_C2C) {
      check(cufftExecC2C(handle_, static_cast<cufftComplex*>(from), to, direction), "cufftExecC2C");
    } else if (type_ == CUFFT_Z2Z) {
      check(cufftExecZ2Z(handle_, static_cast<cufftDoubleComplex*>(from), to_double, direction),
            "cufftExecZ2Z");
    } else if (type_ == CUFFT_R2C) {
      check(cufftExecR2C(handle_, static_cast<cufftReal*>(from), to), "cufftExecR2C");
    } else {
      check(cufftExecD2Z(handle_, static_cast<cufftDoubleReal*>(from), to_double), "cufftExecD2Z");
    }
  }

 private:
  int gpu_;
  std::mutex mutex_;  ///< Keeps a call together with its work area.
  cufftHandle handle_ = 0;
  cufftType type_ = CUFFT_C2C;
  std::size_t work_bytes_ = 0;
};

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

/// Says what is missing, if there is no GPU to use.
int count_gpus() {
  int version = 0;
  check(cudaDriverGetVersion(&version), "cudaDriverGetVersion");
  if (version == 0) throw RunError("cannot use CUDA: no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw RunError("cannot use CUDA: the NVIDIA driver supports CUDA " + version_text(version) +
                   ", and this build needs " + version_text(CUDART_VERSION));
  }
  if (status != cudaSuccess || count == 0) {
    throw RunError(std::string("cannot use CUDA: the NVIDIA driver offers no GPU: ") +
                   cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status));
  }
  return count;
}

Properties properties_of(int number) {
  const DeviceScope scope(number);
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, number), "cudaGetDeviceProperties");
  cudaFuncAttributes attributes{};
  const cudaError_t loaded = cudaFuncGetAttributes(&attributes, entry<Fill<Window>, float>);
  if (loaded != cudaSuccess) {
    throw RunError("cannot use CUDA: this build's kernels do not load on " + std::string(gpu.name) +
                   " (compute capability " + std::to_string(gpu.major) + "." +
                   std::to_string(gpu.minor) + "): " + cudaGetErrorString(loaded));
  }
  return {gpu.name, static_cast<Index>(gpu.totalGlobalMem),
          static_cast<Index>(gpu.sharedMemPerBlockOptin),
          std::string(gpu.uuid.bytes, sizeof(gpu.uuid.bytes))};
}

class CudaDriver : public Driver {
 public:
  explicit CudaDriver(int number) : properties_(properties_of(number)), streams_(number) {}

  const Properties& properties() const override { return properties_; }

  Index free_memory() const override {
    const DeviceScope scope(streams_.gpu());
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return static_cast<Index>(free);
  }

  std::shared_ptr<void> try_allocate(Memory memory, Index bytes) override {
    const DeviceScope scope(streams_.gpu());
    const bool is_pinned = memory == Memory::pinned;
    void* address = nullptr;
    const cudaError_t status =
        is_pinned ? cudaMallocHost(&address, bytes) : cudaMalloc(&address, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check(status, is_pinned ? "cudaMallocHost" : "cudaMalloc");
    return {address, [gpu = streams_.gpu(), is_pinned](void* held) {
              release_quietly(gpu, [&] {
                cudaDeviceSynchronize();
                is_pinned ? cudaFreeHost(held) : cudaFree(held);
              });
            }};
  }

  void upload(const void* from, void* to, Index bytes, Queue queue) override {
    const DeviceScope scope(streams_.gpu());
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, streams_[queue]),
          "cudaMemcpyAsync");
  }

  void download(const void* from, void* to, Index bytes, Queue queue) override {
    const DeviceScope scope(streams_.gpu());
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, streams_[queue]),
          "cudaMemcpyAsync");
  }

  std::unique_ptr<Event> make_event() override { return std::make_unique<CudaEvent>(streams_); }

  void launch(const Launch& launch) override {
    const DeviceScope scope(streams_.gpu());
    starters_.by_type.at (*launch.type)(launch, streams_[Queue::work],
                                        static_cast<int>(properties_.shared_bytes));
  }

  std::unique_ptr<FftPlan> make_plan(const FftDescription& description) override {
    const DeviceScope scope(streams_.gpu());
    auto plan = std::make_unique<CufftPlan>(streams_.gpu());
    plan->make(description, streams_[Queue::work]);
    return plan;
  }

 private:
  Properties properties_;
  Streams streams_;
  AllKernels<Starters> starters_;
};

class CudaRuntime : public Runtime {
 public:
  int count() const override { return count_; }

  int current() const override {
    int number = 0;
    if (current_context() != nullptr) check(cudaGetDevice(&number), "cudaGetDevice");
    return number;
  }

  int holder_of(const void* address) const override {
    int number = -1;
    const CUresult status = driver_calls().pointer_attribute(
        &number, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, reinterpret_cast<CUdeviceptr>(address));
    if (status == CUDA_SUCCESS && number >= 0) return number;
    throw InputError("an array is said to lie on a GPU, but none has its address");
  }

  std::shared_ptr<Driver> open(int number) override { return std::make_shared<CudaDriver>(number); }

 private:
  int count_ = count_gpus();
};

}  // namespace
}  // namespace undula::engine::cuda

undula::fft::cuda::Runtime* undula_cuda_runtime(const char* version) {
  if (std::string(version) != UNDULA_VERSION) {
    throw undula::RunError("cannot use CUDA: Undula's CUDA module has version " UNDULA_VERSION
                           ", and the library " +
                           std::string(version));
  }
  static auto* const runtime = new undula::engine::cuda::CudaRuntime;
  return runtime;
}
