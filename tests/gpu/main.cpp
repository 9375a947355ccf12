// Tests and times the CUDA back end on a GPU. The program can be copied to any machine that has the
// NVIDIA driver and cuFFT.
#include <cstdio>
#include <exception>
#include <string_view>

#include "cuda/comparisons.hpp"
#include "fft/device/module.hpp"
#include "gpu/benchmark.hpp"
#include "undula/error.hpp"

namespace undula::testing {
namespace {

/// What CTest is told to report as skipped.
constexpr int no_gpu = 77;

std::vector<Comparison> compare_with_cpu() {
  std::vector<Comparison> all = compare_copies();
  const auto add = [&](const std::vector<Comparison>& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  add(compare_transforms());
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    for (const Specimen& specimen : specimens(precision)) add(compare_gradients(specimen));
    for (const auto list : {specimens, primitive_specimens, large_specimens}) {
      for (const Specimen& specimen : list(precision)) {
        const Records expected = results_on_cpu(specimen);
        add(compare_system(specimen, expected, true));
        add(compare_system(specimen, expected, false));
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

int run(std::string_view job) {
  if (job != "test" && job != "bench") {
    std::fputs("usage: undula_gpu_test test|bench\n", stderr);
    return 2;
  }
  try {
    fft::cuda::replace_driver({undula_cuda_driver(UNDULA_VERSION), [](fft::cuda::Driver*) {}});
  } catch (const RunError& error) {
    std::printf("skipped: %s\n", error.what());
    return no_gpu;
  }
  std::printf("On %s\n", fft::cuda::driver()->properties().name.c_str());
  return all_hold(job == "test" ? compare_with_cpu() : benchmark()) ? 0 : 1;
}

}  // namespace
}  // namespace undula::testing

int main(int count, char** arguments) {
  try {
    return undula::testing::run(count == 2 ? arguments[1] : "");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
