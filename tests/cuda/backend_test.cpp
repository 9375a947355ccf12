// The real CUDA executor, on the stand-in for a GPU.
#include "engine/cuda/backend.hpp"

#include "cuda/comparisons.hpp"
#include "cuda/stand_in.hpp"
#include "engine/graph/primitives.hpp"
#include "optics/model/plan_on.hpp"
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "support/reference.hpp"
#include "undula/engine/devices.hpp"
#include "undula/error.hpp"

namespace undula::testing {
namespace {

constexpr Index kilobyte = 1024;
constexpr Index megabyte = 1024 * kilobyte;
const Options on_gpu{.device = Device::cuda};

void check(const std::vector<Comparison>& comparisons) {
  REQUIRE_FALSE(comparisons.empty());
  for (const Comparison& comparison : comparisons) {
    INFO(comparison.name);
    CHECK(comparison.error <= comparison.tolerance);
  }
}

/// Each specimen with all planes in one block, and with blocks of a few planes, queues and threads
/// in the other order, and cuFFT for the filters.
void check_against_reference(const std::vector<Specimen>& list) {
  for (const Specimen& specimen : list) {
    const Records expected = reference(specimen.system, specimen.input, specimen.options());
    {
      const StandIn gpu({.memory = 1024 * megabyte});
      check(compare_system(specimen, expected));
    }
    for (const bool by_cufft : {false, true}) {
      using enum engine::cuda::Filters;
      INFO("in small blocks, " << (by_cufft ? "with cuFFT" : "with the line kernels"));
      const StandIn gpu(
          {.memory = 32 * megabyte, .shared_bytes = 24 * kilobyte, .contrary = !by_cufft});
      check(compare_system(specimen, expected, by_cufft ? cufft : own_kernels_if_possible));
    }
  }
}

/// An element that replaces the samples.
struct Apply {
  std::function<Signal(const Signal&)> function;
  Light lower(const Light& light) const {
    Light result = light;
    result.envelope = function(light.envelope);
    return result;
  }
};

/// Records the field.
struct Keep {
  Light lower(const Light& light) const {
    light.record("kept", "field", light.envelope);
    return light;
  }
};

constexpr Shape sheet{.x = 16, .y = 12};
constexpr Index sheet_bytes = 8 * sample_count(sheet);

Field beams(Index count) {
  return {random_array(sheet.with(Axis::batch, count), SampleType::complex64, 1),
          {{sheet.x, sheet.y}, 1e-6},
          500e-9};
}

Apply mask(unsigned seed) {
  const Map map = random_array(sheet, SampleType::complex64, seed);
  return {[map](const Signal& field) { return field * map; }};
}

Apply step(Pair<Index> padded = {32, 24}) {
  const engine::FreeSpacePlane plane{2e6, 3e-6, 0.25, {.step = 3e4}, {.step = 4e4}};
  return {[=](const Signal& field) {
    return fourier_filter(field, engine::free_space(padded, plane), {sheet.x, sheet.y});
  }};
}

double error_of(const Field& got, const System& system, const Field& input) {
  return relative_error(got.to(Device::cpu).samples(), reference(system, input).at("").samples());
}

/// Gathers a record, and shows each block to `on_write` first.
struct Gather : Destination {
  struct Writer : Sink {
    Gather& owner;
    explicit Writer(Gather& gather) : owner(gather) {}
    void write(const Position& first, const Array& samples) override {
      owner.on_write();
      owner.samples.region(first, samples.shape()).assign(samples);
    }
  };
  std::string name() const override { return "gather"; }
  std::unique_ptr<Sink> open(const RecordInfo& record) override {
    samples = Array(record.shape, record.type);
    return std::make_unique<Writer>(*this);
  }
  void commit(const Report& /*report*/) override {}
  void abandon() noexcept override {}

  std::function<void()> on_write;
  Array samples;
};

TEST_CASE("every element agrees with the reference") {
  check_against_reference(specimens(GENERATE(Precision::float32, Precision::float64)));
}

TEST_CASE("every form of every primitive agrees with the reference") {
  check_against_reference(primitive_specimens(GENERATE(Precision::float32, Precision::float64)));
}

TEST_CASE("gradients agree with the CPU's") {
  for (const Specimen& specimen : specimens(GENERATE(Precision::float32, Precision::float64))) {
    const StandIn gpu({.memory = 1024 * megabyte});
    if (std::holds_alternative<Field>(specimen.input)) check(compare_gradients(specimen));
  }
}

TEST_CASE("the gradients of the primitives agree with the CPU's", "[large]") {
  for (const Specimen& specimen : primitive_specimens(Precision::float64)) {
    const StandIn gpu({.memory = 1024 * megabyte});
    check(compare_gradients(specimen));
  }
}

TEST_CASE("losses and their gradients agree with the CPU's") {
  const StandIn gpu({.memory = 1024 * megabyte});
  for (const Design& design : designs()) check(compare_design(design));
  check(compare_optimizers());
}

TEST_CASE("working grids and solvers agree with the CPU's") {
  const StandIn gpu;
  check(compare_working_grids());
  check(compare_solvers());
}

TEST_CASE("the power after every element agrees with the CPU's", "[large]") {
  std::vector<Comparison> all;
  for (const Specimen& specimen : specimens(Precision::float32)) {
    const StandIn gpu({.memory = 1024 * megabyte});
    std::ranges::copy(compare_powers(specimen), std::back_inserter(all));
  }
  check(all);
}

TEST_CASE("no primitive's threads race in shared memory, or leave the device's memory") {
  const StandIn gpu({.memory = 1024 * megabyte, .watches = true, .sampled_blocks = 2});
  for (const Specimen& specimen : primitive_specimens(Precision::float32)) {
    CHECK_NOTHROW(specimen.system.run(specimen.input, {}, specimen.options(on_gpu)));
  }
  CHECK(gpu.take_counts().kernels.size() > 100);
}

TEST_CASE("long lines agree with the CPU") {
  const StandIn gpu({.shared_bytes = 227 * kilobyte});
  for (const Specimen& large : large_specimens(GENERATE(Precision::float32, Precision::float64))) {
    check(compare_system(large, results_on_cpu(large)));
  }
}

TEST_CASE("copies take any strides and types, in many pieces") {
  const StandIn gpu({.memory = 4 * megabyte, .contrary = GENERATE(false, true)});
  check(compare_copies());
  CHECK(relative_error(Array(sheet, SampleType::float64, Device::cuda).to(Device::cpu),
                       Array(sheet, SampleType::float64)) == 0);
}

TEST_CASE("the FFT plan agrees with the CPU's for every layout") {
  const StandIn gpu;
  check(compare_transforms());
}

TEST_CASE("meters give the CPU's powers") {
  const StandIn gpu;
  const Pair<Index> size = GENERATE(Pair<Index>{7, 5}, Pair<Index>{307, 116});
  const Field input(random_array({size.x, size.y, 1, 2, 1, 3}, SampleType::complex128, 1),
                    {size, 1e-5}, 500e-9);
  const Map transfer = random_array({size.x + 13, size.y + 4}, SampleType::complex128, 2);
  const System system{
      Apply{[](const Signal& field) { return field * Map(batch({2., 3., 4.})); }},
      Apply{[](const Signal& field) { return conj(field) + 1.0; }},
      Apply{[&](const Signal& field) { return fourier_filter(field, transfer, size); }},
      Apply{[](const Signal& field) { return field * field; }},
      Apply{[&](const Signal& field) { return fourier_filter(field, transfer, size); }}};
  const auto steps = [&](Device device) {
    return system.run(input, {}, {.device = device, .measure_power = true}).report.steps;
  };
  const auto got = steps(Device::cuda);
  const auto expected = steps(Device::cpu);
  for (const Index number : {0, 1, 2, 3, 4}) {
    for (const Index batch : {0, 1, 2}) {
      CHECK_THAT(got.at(number).power_out.at({.batch = batch}),
                 WithinRel(expected.at(number).power_out.at({.batch = batch}), 1e-13));
    }
  }
}

TEST_CASE("data stay on the device, and a second run allocates nothing and copies no sample") {
  const StandIn gpu;
  const System system{mask(2), step(), mask(3), step()};
  const Field input = beams(5).to(Device::cuda);
  Plan plan = system.plan(input, on_gpu);
  const Field output = plan(input);
  CHECK(output.samples().device() == Device::cuda);
  output.samples().assign(Array(Shape{}));
  gpu.take_counts();
  plan.run(input, output);
  const StandIn::Counts counts = gpu.take_counts();
  CHECK(counts.allocations == 0);
  CHECK(counts.plans == 0);
  CHECK(counts.waits == 1);
  CHECK(counts.uploaded_bytes == 0);
  CHECK(counts.downloaded_bytes == sizeof(double));  // The flag for NaN and infinity.
  CHECK(gpu.waiting_work() == 0);
  CHECK(error_of(output, system, beams(5)) < 1e-6);
}

TEST_CASE("NaN is found on the device, and the plan goes on with a sound input") {
  const StandIn gpu;
  const Field spoilt = beams(5);
  spoilt.samples().set({.x = 3, .y = 2, .batch = 4}, NAN);
  const Field sound = beams(5).to(Device::cuda);
  Plan plan = System{step(), mask(2)}.plan(sound, on_gpu);
  CHECK_THROWS_WITH(plan(spoilt.to(Device::cuda)), ContainsSubstring("at x 3, y 2, batch 4"));
  CHECK_NOTHROW(plan(sound));
}

TEST_CASE("a plan reads and writes strided views of the caller's device memory") {
  const StandIn gpu;
  const System system{step(), mask(2)};
  const Array around =
      random_array({.x = 19, .y = 15, .z = 2, .batch = 4}, SampleType::complex64, 4);
  const auto inner = [](const Array& array, Index z) {
    return Field(array.region({.x = 1, .y = 2, .z = z}, sheet.with(Axis::batch, 3)),
                 beams(1).frame());
  };
  const Array on_device = around.to(Device::cuda);
  system.plan(inner(on_device, 0), on_gpu).run(inner(on_device, 0), inner(on_device, 1));
  inner(around, 1).samples().assign(reference(system, inner(around, 0)).at("").samples());
  CHECK(relative_error(on_device.to(Device::cpu), around) < 1e-6);
}

TEST_CASE("neighbouring pointwise steps on many planes are one launch") {
  const StandIn gpu({.memory = 1024 * megabyte});
  const Field input = beams(40).to(Device::cuda);
  const auto second_run = [&](const System& system) {
    Plan plan = system.plan(input, on_gpu);
    const Field output = plan(input);
    gpu.take_counts();
    plan.run(input, output);
    return gpu.take_counts();
  };
  CHECK(second_run({mask(2), mask(3), mask(4), mask(5)}).launches == 1);

  // The rows' kernels take the masks, and the look for NaN.
  CHECK(second_run({mask(2), step(), mask(3), mask(4), step(), mask(5)}).launches == 6);

  // Of 26 rows, cuFFT transforms only the 12 that hold light, there and back.
  const StandIn::Counts filter = second_run({step({32, 26})});
  CHECK(filter.transforms == 4);
  CHECK(filter.transformed_lines == 2 * (sheet.y + 32) * 40);
}

TEST_CASE("a tensor larger than the device's memory streams through it") {
  const StandIn gpu({.memory = 768 * kilobyte, .contrary = GENERATE(false, true)});
  const Field input = beams(601);
  REQUIRE(601 * sheet_bytes > gpu.driver().properties().memory);
  const System system{mask(2), step()};
  Plan plan = system.plan(input, on_gpu);
  const Field output = plan(input);
  CHECK(relative_error(output.samples(), system(input).samples()) < 1e-6);

  gpu.take_counts();
  plan.run(input, output);
  const StandIn::Counts counts = gpu.take_counts();
  CHECK(counts.allocations == 0);
  CHECK(counts.plans == 0);
  CHECK(counts.uploaded_bytes == 601 * sheet_bytes);
  CHECK(counts.downloaded_bytes == 601 * sheet_bytes + sizeof(double));
}

TEST_CASE("the device has work while a sink writes and while the next block is uploaded") {
  const bool contrary = GENERATE(false, true);
  const StandIn gpu({.memory = 768 * kilobyte, .contrary = contrary});
  const System system{step(), Keep{}};
  const Field input = beams(21);
  int writes = 0;
  int idle_writes = 0;
  const auto gather = std::make_shared<Gather>();
  gather->on_write = [&] {
    ++writes;
    idle_writes += gpu.waiting_work() == 0 ? 1 : 0;
  };
  system.run(input, {{gather}}, on_gpu);
  CHECK(relative_error(gather->samples, system(input).samples()) < 1e-6);
  CHECK(writes > 5);
  CHECK(idle_writes == 1);  // Nothing follows the last block.
  if (contrary) CHECK(gpu.take_counts().overlapping_uploads >= writes - 1);
}

TEST_CASE("a run that is stopped writes nothing later, and the plan still works") {
  const StandIn gpu({.memory = 768 * kilobyte});
  const System system{mask(2)};
  const Field input = beams(21);
  int blocks_left = 3;
  Plan plan = system.plan(input, {.device = Device::cuda, .on_progress = [&](double) {
                                    if (--blocks_left == 0) throw RunError("stop");
                                  }});
  const Field stopped = beams(21);
  CHECK_THROWS_WITH(plan.run(input, stopped), "stop");
  CHECK(gpu.waiting_work() == 0);
  const Array as_left = stopped.samples().clone();
  CHECK(error_of(plan(input), system, input) < 1e-6);
  CHECK(relative_error(stopped.samples(), as_left) == 0);
}

TEST_CASE("running out of device memory is a clear error, and loses nothing") {
  const StandIn gpu({.memory = 768 * kilobyte});
  const System system{step()};
  const Field input = beams(3);
  CHECK_THROWS_AS(beams(601).to(Device::cuda), RunError);
  CHECK_THROWS_WITH(beams(601).to(Device::cuda),
                    ContainsSubstring("out of GPU memory: could not allocate 0.9231 MB"));
  const Field huge(Array({.x = 400, .y = 400}), {400, 1e-6}, 500e-9);
  const System conjugate{Apply{[](const Signal& field) { return conj(field); }}};
  CHECK_THROWS_WITH(conjugate(huge, on_gpu), ContainsSubstring("GPU memory"));

  // Another program takes the memory between planning and running.
  Plan plan = system.plan(input, on_gpu);
  const Field output = beams(3);
  auto taken = gpu.driver().try_allocate(fft::cuda::Memory::device, gpu.driver().free_memory());
  CHECK_THROWS_WITH(plan.run(input, output), ContainsSubstring("out of GPU memory"));
  CHECK(relative_error(output.samples(), beams(3).samples()) == 0);
  taken.reset();
  plan.run(input, output);
  CHECK(error_of(output, system, input) < 1e-6);
}

TEST_CASE("a misaligned address is refused before a kernel sees it") {
  const StandIn gpu;
  const Array floats({.x = 9}, SampleType::float32, Device::cuda);
  const Array odd = Array::view(floats.data<float>({.x = 1}), SampleType::complex64, {.x = 4},
                                {.x = 1}, Device::cuda);
  CHECK_THROWS_WITH(odd.to(Device::cpu), ContainsSubstring("multiple of their size"));
}

TEST_CASE("the list of devices says what a GPU is, or what is missing") {
  {
    const StandIn gpu({.memory = megabyte});
    CHECK(devices().at(1).is_usable);
    CHECK(devices().at(1).memory == megabyte);
  }
  const std::vector<DeviceInfo> list = devices();
  CHECK(list.at(0).device == Device::cpu);
  CHECK(list.at(0).is_usable);
  if (list.at(1).is_usable) return;
#ifdef UNDULA_HAS_CUDA_MODULE
  CHECK_THAT(list.at(1).description, ContainsSubstring("NVIDIA driver"));
#else
  CHECK_THAT(list.at(1).description, ContainsSubstring("cannot use CUDA"));
#endif
  CHECK_THROWS_AS(System{step()}(beams(1), on_gpu), RunError);
  CHECK(error_of(System{step()}(beams(1)), {step()}, beams(1)) < 1e-6);
}

}  // namespace
}  // namespace undula::testing
