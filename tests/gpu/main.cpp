// Tests and times the CUDA back end on a GPU. The program can be copied to any machine that has the
// NVIDIA driver and cuFFT.
#include <cstdio>
#include <exception>
#include <string_view>

#include "cuda/comparisons.hpp"
#include "engine/array/device_memory.hpp"
#include "fft/device/module.hpp"
#include "gpu/benchmark.hpp"
#include "gpu/plain.hpp"
#include "support/fields.hpp"
#include "undula/error.hpp"
#include "undula/optics/propagate.hpp"

namespace undula::testing {
namespace {

/// What CTest is told to report as skipped.
constexpr int no_gpu = 77;

/// A step on the last GPU, while the first is the caller's current device.
std::vector<Comparison> compare_on_last_gpu() {
  const int last = fft::cuda::gpu_count() - 1;
  const Field field(random_array({.x = 40, .y = 30}, SampleType::complex64, 1), {{40, 30}, 4e-6},
                    532e-9);
  set_current_device(0);
  const Field input = [&] {
    const engine::OnGpu there(last);
    return field.to(Device::cuda);
  }();
  const System system{Propagate{.distance = 1e-4, .padding = 2}};
  const Array got = system(input, {.device = Device::cuda}).samples();
  const auto unless = [](bool holds) { return holds ? 0.0 : 1.0; };
  return {{"a step on the last GPU", relative_error(got.to(Device::cpu), system(field).samples()),
           1e-5},
          {"its result lies there", unless(engine::gpu_of(got) == last)},
          {"the current device is as it was", unless(current_device() == 0)}};
}

std::vector<Comparison> compare_with_cpu() {
  std::vector<Comparison> all = compare_copies();
  const auto add = [&](const std::vector<Comparison>& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  add(compare_transforms());
  add(compare_on_last_gpu());
  for (const Design& design : designs()) add(compare_design(design));
  add(compare_optimizers());
  add(compare_working_grids());
  add(compare_solvers());
  for (const Specimen& specimen : primitive_specimens(Precision::float64)) {
    add(compare_gradients(specimen));
  }
  for (const Specimen& specimen : specimens(Precision::float32)) add(compare_powers(specimen));
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    for (const Specimen& specimen : specimens(precision)) add(compare_gradients(specimen));
    for (const Specimen& specimen : line_specimens(precision)) {
      add(compare_system(specimen, results_on_cpu(specimen)));
    }
    for (const auto list : {specimens, primitive_specimens, large_specimens}) {
      for (const Specimen& specimen : list(precision)) {
        const Records expected = results_on_cpu(specimen);
        add(compare_system(specimen, expected));
        add(compare_system(specimen, expected, engine::cuda::Filters::cufft));
      }
    }
  }
  return all;
}

bool all_hold(const std::vector<Comparison>& comparisons) {
  int failures = 0;
  for (const auto& [name, error, tolerance] : comparisons) {
    if (error <= tolerance) continue;
    std::printf("FAILED %s: the error is %.2e, over %.0e\n", name.c_str(), error, tolerance);
    ++failures;
  }
  std::printf("%d of %zu comparisons failed\n", failures, comparisons.size());
  return failures == 0;
}

int run(std::string_view job, const char* names) {
  if (job != "test" && job != "bench") {
    std::fputs("usage: undula_gpu_test test | bench [REGEX OF THE JOBS' NAMES]\n", stderr);
    return 2;
  }
  try {
    fft::cuda::replace_runtime({undula_cuda_runtime(UNDULA_VERSION), [](fft::cuda::Runtime*) {}});
  } catch (const RunError& error) {
    std::printf("skipped: %s\n", error.what());
    return no_gpu;
  }
  std::printf("On %s\n", fft::cuda::chosen_gpu()->properties().name.c_str());
  return all_hold(job == "test" ? compare_with_cpu() : benchmark(names)) ? 0 : 1;
}

}  // namespace
}  // namespace undula::testing

int main(int count, char** arguments) {
  try {
    return undula::testing::run(count > 1 ? arguments[1] : "", count > 2 ? arguments[2] : "");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
