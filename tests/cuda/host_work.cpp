// The stand-in's kernels and transforms.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "cuda/stand_in.hpp"
#include "engine/array/memory.hpp"
#include "engine/cuda/kernels/all.hpp"

namespace undula::testing {
namespace {

using namespace fft::cuda;

template <class Real, class Body>
void run_blocks(const Body& body, bool backwards) {
  const auto in_order = [&](auto number, auto count) {
    return backwards ? count - 1 - number : number;
  };
  std::vector<Number<Real>> shared(body.shared_bytes() / sizeof(Number<Real>));
  for (Index block = 0; block < body.blocks(); ++block) {
    std::ranges::fill(shared, Number<Real>{NAN, NAN});
    for (int phase = 0; phase < body.phases(); ++phase) {
      for (int thread = 0; thread < block_threads; ++thread) {
        body.template run<Real>({in_order(block, body.blocks()), in_order(thread, block_threads)},
                                phase, shared.data());
      }
    }
  }
}

template <class Body>
std::function<void()> launch_of(const Launch& launch, const StandIn::Settings& settings) {
  const Body& body = *static_cast<const Body*>(launch.kernel);
  require(body.blocks() > 0, "a launch has blocks");
  require(body.shared_bytes() <= settings.shared_bytes, "a block fits into shared memory");
  const auto run = launch.is_double ? run_blocks<double, Body> : run_blocks<float, Body>;
  return [run, body, backwards = settings.contrary] { run(body, backwards); };
}

template <class... Bodies>
struct Launcher {
  static std::function<void()> find(const Launch& launch, const StandIn::Settings& settings) {
    std::function<void()> found;
    ((*launch.type == typeid(Bodies) && (found = launch_of<Bodies>(launch, settings))) || ...);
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

std::function<void()> host_launch(const Launch& launch, const StandIn::Settings& settings) {
  std::function<void()> run = engine::cuda::AllKernels<Launcher>::find(launch, settings);
  require(run != nullptr, "every kernel is listed in kernels/all.hpp");
  return run;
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
