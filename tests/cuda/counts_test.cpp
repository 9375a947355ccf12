// What decides the back end's speed, as far as the stand-in can count it.
#include <numeric>

#include "cuda/stand_in.hpp"
#include "engine/cuda/kernels/all.hpp"
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/undula.hpp"

namespace undula::counts_test {
namespace {

using namespace literals;
using testing::LaunchCounts;
using testing::StandIn;

constexpr Index kilobyte = 1024;
constexpr Index gigabyte = kilobyte * kilobyte * kilobyte;

/// Three blocks of each launch run.
constexpr StandIn::Settings h100{
    .memory = 80 * gigabyte, .shared_bytes = 227 * kilobyte, .watches = true, .sampled_blocks = 3};
constexpr StandIn::Settings consumer_card{
    .memory = 8 * gigabyte, .shared_bytes = 99 * kilobyte, .watches = true, .sampled_blocks = 3};

const Options on_gpu{.device = Device::cuda, .sampling = Sampling::grid};

Propagate step(const Distances& distance = 10_mm) {
  return {.distance = distance, .method = Method::angular_spectrum, .padding = 2};
}

Field dark_field(Index size) {
  return {Array({.x = size, .y = size}, SampleType::complex64, Device::cuda), {size, 4_um}, 532_nm};
}

Field speckle(Index size) {
  const Array samples = testing::random_array({.x = size, .y = size}, SampleType::complex64, 1);
  return {samples.to(Device::cuda), {size, 4_um}, 532_nm};
}

StandIn::Counts second_run(StandIn& gpu, const System& system, const Field& input,
                           const Options& options = on_gpu) {
  gpu.watch(false);
  Plan plan = system.plan(input, options);
  plan(input);
  gpu.take_counts();
  gpu.watch(true);
  plan(input);
  return gpu.take_counts();
}

/// In planes of single precision that are twice as wide and high as `size`.
double padded_planes(const StandIn::Counts& counts, Index size) {
  double bytes = 0;
  for (const LaunchCounts& launch : counts.kernels) bytes += launch.bytes_moved;
  return bytes / static_cast<double>(8 * (2 * size) * (2 * size));
}

void check_sectors_and_banks(const StandIn::Counts& counts) {
  CHECK(counts.transforms == 0);  // The stand-in cannot see into cuFFT.
  for (const LaunchCounts& launch : counts.kernels) {
    INFO(launch.kernel);
    // A launch of one block moves too little to matter.
    if (launch.blocks > 1) CHECK(launch.sector_share >= 0.9);
    CHECK(launch.bank_conflict <= 2);
  }
}

void check_is_settled(const StandIn::Counts& counts) {
  CHECK(counts.allocations == 0);
  CHECK(counts.plans == 0);
  CHECK(counts.waits == 1);
}

/// One warp that loads a number from global memory and then uses shared memory, each with a stride.
LaunchCounts strided_warp(Index global_stride, Index shared_stride) {
  using Single = fft::cuda::Number<float>;
  alignas(256) std::array<Single, 512> global{};
  alignas(256) std::array<Single, 512> shared{};
  testing::AccessCounter counter(shared.data(), sizeof(shared),
                                 [](const void*, Index) { return true; });
  for (int thread = 0; thread < 32; ++thread) {
    counter.begin_thread(thread);
    const Single value = fft::cuda::load_from(&global.at(thread * global_stride));
    fft::cuda::store_to(&shared.at(thread * shared_stride), value);
  }
  counter.end_warp();
  counter.end_block();
  return counter.counts(10);
}

TEST_CASE("the counts find wasted sectors, bank conflicts and races", "[counts]") {
  const LaunchCounts dense = strided_warp(1, 1);
  CHECK(dense.bytes_moved == 10 * 32 * 8);
  CHECK(dense.sector_share == 1);
  CHECK(dense.bank_conflict == 1);
  const LaunchCounts sparse = strided_warp(4, 4);
  CHECK(sparse.bytes_moved == 10 * 32 * 32);
  CHECK(sparse.sector_share == 0.25);
  CHECK(sparse.bank_conflict == 4);
  CHECK(strided_warp(2, 16).sector_share == 0.5);
  CHECK(strided_warp(2, 16).bank_conflict == 16);
  CHECK_THROWS_WITH(strided_warp(1, 0), ContainsSubstring("barrier"));
}

TEST_CASE("a step moves three padded planes, in whole sectors", "[counts]") {
  StandIn gpu(GENERATE(h100, consumer_card));
  const Index size = GENERATE(1024, 1500, 2048, 3000, 4096);
  CAPTURE(size);
  const StandIn::Counts counts = second_run(gpu, {step()}, dark_field(size));
  REQUIRE(counts.kernels.size() == 3);
  // Rows read 1/4 and write 1/2, or the reverse. Columns read and write 1/2, and read 1/2 of table.
  CHECK(padded_planes(counts, size) >= 3);
  CHECK(padded_planes(counts, size) <= 3.1);
  check_sectors_and_banks(counts);
  check_is_settled(counts);
}

TEST_CASE("masks and meters beside a step cost only their own samples", "[counts]") {
  constexpr Index size = 1024;
  StandIn gpu(consumer_card);
  const Field input = dark_field(size);
  const Mask mask{input.samples().clone()};
  const System system{mask, step(), mask};
  const StandIn::Counts counts = second_run(gpu, system, input);
  CHECK(counts.kernels.size() == 3);
  CHECK(padded_planes(counts, size) <= 3.51);
  check_sectors_and_banks(counts);

  Options measuring = on_gpu;
  measuring.measure_power = true;
  measuring.paraxial = true;
  const StandIn::Counts measured = second_run(gpu, system, input, measuring);
  // Each of four meters stores a double for every eight samples, and then adds those up.
  CHECK(padded_planes(measured, size) <= 3.8);
  check_is_settled(measured);
}

TEST_CASE("a stack moves whole sectors too", "[counts]") {
  StandIn gpu(consumer_card);
  Options options = on_gpu;
  options.table_budget = 0;
  const StandIn::Counts counts =
      second_run(gpu, {step({5_mm, 10_mm, 15_mm})}, dark_field(512), options);
  check_sectors_and_banks(counts);
  check_is_settled(counts);
}

/// Records the sum of the field along some axes.
struct Total {
  std::vector<Axis> axes;
  Light lower(const Light& light) const {
    const Signal total = sum(light.envelope, axes);
    Light recorded = light;
    recorded.frame.grid.size = {total.shape().x, total.shape().y};
    recorded.record("total", "field", total);
    return light;
  }
};

TEST_CASE("a sum over a plane of 1024² fills the card", "[counts]") {
  StandIn gpu(h100);
  const Total total{
      GENERATE(std::vector{Axis::x, Axis::y}, std::vector{Axis::x}, std::vector{Axis::y})};
  const StandIn::Counts counts = second_run(gpu, {total}, dark_field(1024));
  const auto first = std::ranges::find(counts.kernels, typeid(engine::cuda::TreeSum).name(),
                                       &LaunchCounts::kernel);
  REQUIRE(first != counts.kernels.end());
  CHECK(first->blocks >= 128);
  CHECK(first->bytes_moved >= 8 * 1024 * 1024);
  CHECK(first->sector_share >= 0.9);
  CHECK(first->bank_conflict == 1);
  check_is_settled(counts);
}

TEST_CASE("a new value of a number allocates nothing and waits once", "[counts]") {
  const StandIn gpu({.memory = gigabyte});
  const Field input = speckle(24);
  const Map target = abs(testing::random_array({.x = 24, .y = 24}, SampleType::float32, 2));
  const System system{vary(Mask{target}, "mask", {"transmission"}),
                      vary(ThinLens{.focal_length = 50_mm}, "lens", {"focal_length"}),
                      vary(CircularAperture{.radius = 40_um}, "stop", {"radius"}),
                      vary(step(100_um), "gap", {"distance"})};
  GradientPlan plan = system.gradient(input, {SquaredError{.target = target}}, on_gpu);
  double loss = plan.run(input);
  for (const char* name :
       {"mask/transmission", "lens/focal_length", "gap/distance", "stop/radius"}) {
    INFO(name);
    gpu.take_counts();
    plan.set(name, plan.parameters().at(name) * 0.99);
    CHECK(std::exchange(loss, plan.run(input)) != loss);
    check_is_settled(gpu.take_counts());
  }
}

TEST_CASE("a one-off call finds the memory and the cuFFT plans of the last", "[counts]") {
  const StandIn gpu({.memory = gigabyte});
  // cuFFT takes the padded length of 26, which has the factor 13.
  const Index size = GENERATE(13, 16);
  const Field input = speckle(size);
  const auto call = [&](double distance) {
    return System{step(distance), FourierLens{.focal_length = 20_mm}}(input, on_gpu);
  };
  call(50_um);
  CHECK(gpu.take_counts().allocations > 0);
  call(60_um);
  check_is_settled(gpu.take_counts());
}

}  // namespace
}  // namespace undula::counts_test
