// The stand-in's kernels and transforms.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "cuda/stand_in.hpp"
#include "engine/array/memory.hpp"
#include "engine/cuda/kernels/all.hpp"

namespace undula::testing {
namespace {

using namespace fft::cuda;

/// A block whose threads run one after another.
struct HostBlock {
  Index number = 0;
  void* shared = nullptr;
  int threads = 0;
  bool is_backwards = false;
  AccessCounter* counter = nullptr;

  template <class Work>
  void each_thread(const Work& work) const {
    for (int turn = 0; turn < threads; ++turn) {
      const int thread = is_backwards ? threads - 1 - turn : turn;
      if (counter != nullptr) counter->begin_thread(thread);
      work(thread);
    }
    if (counter != nullptr) counter->end_warp();
  }
  void barrier() const {
    if (counter != nullptr) counter->pass_barrier();
  }
  template <class T>
  std::vector<T> per_thread() const {
    std::vector<T> storage(threads);
    spoil(storage.data(), threads * Index{sizeof(T)});
    return storage;
  }
};

/// A launch, in the form that does not depend on its kernel's type.
struct HostLaunch {
  Index blocks = 0;
  int threads = 0;
  Index shared_bytes = 0;
  std::function<void(HostBlock&)> run;
};

LaunchCounts run_blocks(const HostLaunch& launch, const StandIn::Settings& settings,
                        const AccessCounter::Holds& is_on_device) {
  std::vector<Number<double>> shared(divide_up<Index>(launch.shared_bytes, sizeof(Number<double>)));
  std::optional<AccessCounter> counter;
  if (settings.watches) counter.emplace(shared.data(), launch.shared_bytes, is_on_device);
  const Index runs = settings.sampled_blocks > 0
                         ? std::min<Index>(settings.sampled_blocks, launch.blocks)
                         : launch.blocks;
  for (Index number = 0; number < runs; ++number) {
    if (!shared.empty()) spoil(shared.data(), launch.shared_bytes);
    const Index turn = settings.contrary ? runs - 1 - number : number;
    HostBlock block{(2 * turn + 1) * launch.blocks / (2 * runs), shared.data(), launch.threads,
                    settings.contrary, counter ? &*counter : nullptr};
    launch.run(block);
    if (counter) counter->end_block();
  }
  return counter ? counter->counts(launch.blocks) : LaunchCounts{};
}

using HostRun = std::function<LaunchCounts(const StandIn::Settings&, const AccessCounter::Holds&)>;

HostRun checked(HostLaunch launch, int most_threads, const StandIn::Settings& settings) {
  require(launch.blocks > 0, "a launch has blocks");
  require(launch.threads > 0 && launch.threads <= most_threads,
          "a block keeps to its launch bounds");
  require(launch.shared_bytes <= settings.shared_bytes, "a block fits into shared memory");
  return std::bind_front(run_blocks, std::move(launch));
}

template <class Real, class Body>
HostRun run_of(const Launch& launch, const StandIn::Settings& settings) {
  const Body& body = *static_cast<const Body*>(launch.kernel);
  const auto run = [body](HostBlock& block) { body.template run<Real>(block); };
  return checked({body.blocks(), threads_of(body), body.shared_bytes(), run},
                 most_threads<Body, Real>, settings);
}

template <class... Bodies>
struct Launcher {
  template <class Real>
  static HostRun find(const Launch& launch, const StandIn::Settings& settings) {
    HostRun found;
    ((*launch.type == typeid(Bodies) && (found = run_of<Real, Bodies>(launch, settings))) || ...);
    return found;
  }
};

Index address_of(const FftLayout& layout, Index transform, Index y, Index x) {
  return transform * layout.distance + (y * layout.row_length + x) * layout.stride;
}

Index bins_of(const FftDescription& fft) {
  return fft.real_input ? fft.length / 2 + 1 : fft.length;
}

/// Transforms each line of a dense tensor that has `length` samples, `stride` apart.
void transform_lines(std::vector<Complex>& samples, Index length, Index stride, fft::Sign sign) {
  const fft::LinePlan<double> plan(length, sign, false);
  const auto memory = [&] { return engine::allocate_on_host(length * Index{sizeof(Complex)}); };
  const std::shared_ptr<void> buffers[] = {memory(), memory()};
  auto* line = static_cast<Complex*>(buffers[0].get());
  auto* spectrum = static_cast<Complex*>(buffers[1].get());
  for (Index number = 0; number < std::ssize(samples) / length; ++number) {
    Complex* first = &samples[number / stride * stride * length + number % stride];
    for (Index sample = 0; sample < length; ++sample) line[sample] = first[sample * stride];
    plan(line, spectrum);
    for (Index sample = 0; sample < length; ++sample) first[sample * stride] = spectrum[sample];
  }
}

}  // namespace

std::function<LaunchCounts()> host_launch(const Launch& launch, const StandIn::Settings& settings,
                                          const AccessCounter::Holds& is_on_device) {
  using All = engine::cuda::AllKernels<Launcher>;
  const HostRun run =
      launch.is_double ? All::find<double>(launch, settings) : All::find<float>(launch, settings);
  require(run != nullptr, "every kernel is listed in kernels/all.hpp");
  return [=, name = launch.type->name()] {
    LaunchCounts counts = run(settings, is_on_device);
    counts.kernel = name;
    return counts;
  };
}

void check_description(const FftDescription& fft) {
  require(fft.length > 1 && fft.rows > 0 && fft.batch > 0, "positive sizes, and a length above 1");
  for (const FftLayout& layout : {fft.input, fft.output}) {
    require(layout.stride > 0 && layout.distance > 0, "positive strides and distances");
  }
  require(fft.input.row_length >= fft.length && fft.output.row_length >= bins_of(fft),
          "an embedding is no smaller than its transform");
}

void host_transform(const FftDescription& fft, const void* input, void* output, fft::Sign sign) {
  const Tensor from{.data = const_cast<void*>(input), .format = {fft.is_double, !fft.real_input}};
  const Tensor to{.data = output, .format = {fft.is_double, true}};
  for (const void* address : {from.data, to.data}) {
    require(reinterpret_cast<std::uintptr_t>(address) % to.format.bytes() == 0,
            "cuFFT's data are aligned to a complex sample");
  }
  require(!fft.real_input || sign == fft::Sign::minus, "real input goes forward");
  require(input != output || (!fft.real_input && fft.input == fft.output),
          "a transform in place has one layout");

  std::vector<Complex> samples(fft.batch * fft.rows * fft.length);
  const auto for_each = [&](Index width, const auto& visit) {
    for (Index row = 0; row < fft.batch * fft.rows; ++row) {
      for (Index x = 0; x < width; ++x) {
        visit(samples[row * fft.length + x], row / fft.rows, row % fft.rows, x);
      }
    }
  };
  for_each(fft.length, [&](Complex& sample, Index transform, Index y, Index x) {
    const auto [real, imag] = from.load<double>(address_of(fft.input, transform, y, x));
    sample = {real, imag};
  });
  transform_lines(samples, fft.length, 1, sign);
  if (fft.rows > 1) transform_lines(samples, fft.rows, fft.length, sign);
  for_each(bins_of(fft), [&](const Complex& bin, Index transform, Index y, Index x) {
    to.store(address_of(fft.output, transform, y, x), Number<double>{bin.real(), bin.imag()});
  });
}

}  // namespace undula::testing
