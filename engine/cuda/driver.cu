// The driver on CUDA and cuFFT: the only file of the library that calls them. It is built into a
// module of its own, which uses no symbol of the library.
#include <cuda_runtime.h>
#include <cufft.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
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

/// UNDULA_GPU counts round the visible GPUs, so that ranks can share them out by their numbers.
int chosen_gpu() {
  static const int chosen = [] {
    const char* number = std::getenv("UNDULA_GPU");
    int count = 0;
    if (number == nullptr || cudaGetDeviceCount(&count) != cudaSuccess || count == 0) return 0;
    return static_cast<int>(std::strtoul(number, nullptr, 10) % static_cast<unsigned long>(count));
  }();
  return chosen;
}

/// The current device belongs to the calling thread, so every entry point sets it.
void select_device() { check(cudaSetDevice(chosen_gpu()), "cudaSetDevice"); }

/// Before something is released. A destructor cannot throw, and a fault of the device is reported
/// again by the next call.
void wait_quietly() noexcept {
  if (cudaSetDevice(chosen_gpu()) != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess)
    cudaGetLastError();
}

template <class Body, class Real>
__global__ void __launch_bounds__(block_threads) entry(const __grid_constant__ Body body) {
  extern __shared__ __align__(16) unsigned char shared[];
  for (Index block = blockIdx.x; block < body.blocks(); block += gridDim.x) {
    for (int phase = 0; phase < body.phases(); ++phase) {
      body.template run<Real>(Thread{block, static_cast<int>(threadIdx.x)}, phase, shared);
      if (body.phases() > 1) __syncthreads();
    }
  }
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
  void* arguments[] = {const_cast<Body*>(&body)};
  const auto blocks = static_cast<unsigned>(std::min<Index>(body.blocks(), INT_MAX));
  check(cudaLaunchKernel(function, dim3(blocks), dim3(block_threads), arguments,
                         body.shared_bytes(), stream),
        "cudaLaunchKernel");
}

template <class... Bodies>
struct Starters {
  std::unordered_map<std::type_index, void (*)(const Launch&, cudaStream_t, int)> by_type{
      {typeid(Bodies), &start<Bodies>}...};
};

/// They wait for the default stream, so that they see what a caller has queued there.
class Streams {
 public:
  Streams() {
    for (cudaStream_t& stream : streams_) check(cudaStreamCreate(&stream), "cudaStreamCreate");
  }
  cudaStream_t operator[](Queue queue) const { return streams_[static_cast<int>(queue)]; }

 private:
  cudaStream_t streams_[3];
};

class CudaEvent : public Event {
 public:
  explicit CudaEvent(const Streams& streams) : streams_(streams) {
    check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "cudaEventCreateWithFlags");
  }
  ~CudaEvent() override {
    if (cudaEventDestroy(event_) != cudaSuccess) cudaGetLastError();
  }
  void record(Queue queue) override {
    select_device();
    check(cudaEventRecord(event_, streams_[queue]), "cudaEventRecord");
  }
  void hold(Queue queue) override {
    select_device();
    check(cudaStreamWaitEvent(streams_[queue], event_, 0), "cudaStreamWaitEvent");
  }
  void wait() override { check(cudaEventSynchronize(event_), "cudaEventSynchronize"); }

 private:
  const Streams& streams_;
  cudaEvent_t event_ = nullptr;
};

class CufftPlan : public FftPlan {
 public:
  CufftPlan() { check(cufftCreate(&handle_), "cufftCreate"); }
  ~CufftPlan() override {
    wait_quietly();
    if (cufftDestroy(handle_) != CUFFT_SUCCESS) cudaGetLastError();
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
    select_device();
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
  cufftHandle handle_ = 0;
  cufftType type_ = CUFFT_C2C;
  std::size_t work_bytes_ = 0;
};

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

/// Says what is missing, if there is no GPU to use.
Properties find_gpu() {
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
  select_device();
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, chosen_gpu()), "cudaGetDeviceProperties");
  cudaFuncAttributes attributes{};
  const cudaError_t loaded = cudaFuncGetAttributes(&attributes, entry<Fill<Window>, float>);
  if (loaded != cudaSuccess) {
    throw RunError("cannot use CUDA: this build's kernels do not load on " + std::string(gpu.name) +
                   " (compute capability " + std::to_string(gpu.major) + "." +
                   std::to_string(gpu.minor) + "): " + cudaGetErrorString(loaded));
  }
  return {gpu.name, static_cast<Index>(gpu.totalGlobalMem),
          static_cast<Index>(gpu.sharedMemPerBlockOptin)};
}

class CudaDriver : public Driver {
 public:
  const Properties& properties() const override { return properties_; }

  Index free_memory() const override {
    select_device();
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return static_cast<Index>(free);
  }

  std::shared_ptr<void> try_allocate(Memory memory, Index bytes) override {
    select_device();
    const bool is_pinned = memory == Memory::pinned;
    void* address = nullptr;
    const cudaError_t status =
        is_pinned ? cudaMallocHost(&address, bytes) : cudaMalloc(&address, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check(status, is_pinned ? "cudaMallocHost" : "cudaMalloc");
    return {address, [is_pinned](void* held) {
              wait_quietly();
              if ((is_pinned ? cudaFreeHost(held) : cudaFree(held)) != cudaSuccess) {
                cudaGetLastError();
              }
            }};
  }

  void upload(const void* from, void* to, Index bytes) override {
    select_device();
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, streams_[Queue::upload]),
          "cudaMemcpyAsync");
  }

  void download(const void* from, void* to, Index bytes) override {
    select_device();
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, streams_[Queue::download]),
          "cudaMemcpyAsync");
  }

  std::unique_ptr<Event> make_event() override {
    select_device();
    return std::make_unique<CudaEvent>(streams_);
  }

  void launch(const Launch& launch) override {
    select_device();
    starters_.by_type.at (*launch.type)(launch, streams_[Queue::work],
                                        static_cast<int>(properties_.shared_bytes));
  }

  std::unique_ptr<FftPlan> make_plan(const FftDescription& description) override {
    select_device();
    auto plan = std::make_unique<CufftPlan>();
    plan->make(description, streams_[Queue::work]);
    return plan;
  }

 private:
  Properties properties_ = find_gpu();
  Streams streams_;
  AllKernels<Starters> starters_;
};

}  // namespace
}  // namespace undula::engine::cuda

undula::fft::cuda::Driver* undula_cuda_driver(const char* version) {
  if (std::string(version) != UNDULA_VERSION) {
    throw undula::RunError("cannot use CUDA: Undula's CUDA module has version " UNDULA_VERSION
                           ", and the library " +
                           std::string(version));
  }
  static auto* const driver = new undula::engine::cuda::CudaDriver;
  return driver;
}
