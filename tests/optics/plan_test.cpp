// Systems, plans and streaming.
#include <atomic>
#include <cstdlib>

#include "engine/compile/program.hpp"
#include "optics/model/lowered.hpp"
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/undula.hpp"

static std::atomic<long> allocations = 0;

// NOLINTBEGIN(misc-new-delete-overloads)
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
// NOLINTEND(misc-new-delete-overloads)

namespace undula::plan_test {

using namespace literals;

namespace {

constexpr Grid grid{.size = {40, 27}, .pitch = {2_um, 3_um}};

Field noise(const Shape& planes = {}) {
  const Shape shape = planes.with(Axis::x, grid.size.x).with(Axis::y, grid.size.y);
  return {testing::random_array(shape, SampleType::complex64, 3), grid, 600_nm};
}

/// Gathers one record, and counts what happens to it.
struct Collector final : Destination {
  struct Part final : Sink {
    Collector* owner = nullptr;
    void write(const Position& first, const Array& samples) override {
      owner->samples.region(first, samples.shape()).assign(samples);
      owner->planes += plane_count(samples.shape());
    }
  };
  std::string name() const override { return "collector"; }
  std::unique_ptr<Sink> open(const RecordInfo& record) override {
    samples = Array(record.shape, record.type);
    auto part = std::make_unique<Part>();
    part->owner = this;
    return part;
  }
  void commit(const Report&) override { ++commits; }
  void abandon() noexcept override { ++abandons; }

  Array samples;
  Index planes = 0;
  int commits = 0;
  int abandons = 0;
};

}  // namespace

TEST_CASE("A field serves as a map only on its own grid") {
  const Field light(Array({.x = 6, .y = 5}), {{6, 5}, 2e-6}, 500e-9);
  const Field coarser(light.samples(), {{6, 5}, 3e-6}, 500e-9);
  CHECK_NOTHROW(System{Mask{light}, Mask{coarser.samples()}}(light));
  CHECK_THROWS_AS(System{Mask{coarser}}(light), InputError);
}

TEST_CASE("A placed map is taken as wrapped if its parameter is an angle") {
  std::array wrapped{3.0, 3.0, -3.0, -3.0};
  const Map coarse = placed(Array::view(wrapped.data(), {.x = 4}), {.pitch = {2_um, 0}});
  const auto halfway = [](const Element& element) {
    return System{PlaneWave{}, element}({{5, 1}, 1_um}, 500_nm, Precision::float64).at({.x = 1});
  };
  CHECK(std::abs(halfway(PhaseMask{coarse}) + 1.0) < 1e-12);
  CHECK(std::abs(halfway(Mask{coarse})) < 1e-12);
}

TEST_CASE("Running a plan again allocates nothing") {
  const Field input = noise({.batch = 3});
  const System system{
      ThinLens{50_mm}, Propagate{.distance = {10_um, 50_um, 5_mm}},
      Propagate{.distance = 1_mm, .method = Method::fresnel, .output = {.pitch = 5_um}},
      Record{"sum", Quantity::intensity, {Axis::batch}}};
  Plan plan = system.plan(input, {.on_warning = [](const std::string&) {}});
  const long at_first = allocations;
  const Field output = plan(input);
  const long before = allocations;
  plan.run(input, output);
  const long after = allocations;
  CHECK(before > at_first);
  CHECK(after == before);
}

TEST_CASE("Neighbouring pointwise steps fuse, and equal steps share a table") {
  const System system{Propagate{.distance = 50_um, .padding = 2}, Mask{0.5}, PhaseMask{1.0},
                      Mask{noise()}, Propagate{.distance = 50_um, .padding = 2}};
  const engine::Program program = engine::fuse(engine::lower(system, noise(), {}, {}).lowering);
  const engine::Instruction& last = program.instructions[program.records.at(0)];
  const engine::Instruction& between = program.instructions[last.inputs.at(0)];
  const engine::Instruction& first = program.instructions[between.inputs.at(0)];
  REQUIRE(between.operation<engine::Chain>() != nullptr);
  CHECK(between.operation<engine::Chain>()->links.size() == 3);
  CHECK(first.operation<engine::FusedFilter>()->free_space ==
        last.operation<engine::FusedFilter>()->free_space);
}

TEST_CASE("Streamed memory follows the plane, not the tensor") {
  const auto memory = [](Index planes, const std::vector<Axis>& summed) {
    const System system{GaussianBeam{300_um},
                        Propagate{.distance = linspace(1_mm, 2_mm, planes), .padding = 2},
                        Record{"stack", Quantity::intensity, summed}};
    return system.check(Setting{{512, 4_um}, {500_nm, 600_nm}}).memory;
  };
  CHECK(memory(1000, {}) == memory(10, {}));
  CHECK(memory(1000, {Axis::wavelength}) < 150'000'000);
}

TEST_CASE("A sink gets each plane once, and a failed run is abandoned") {
  const System system{Propagate{.distance = linspace(0, 1_mm, 7)}};
  const Field input = noise({.batch = 5});
  const auto collector = std::make_shared<Collector>();
  const std::vector<Output> outputs{{collector, Record{"field"}}};
  double progress = 0;
  system.run(input, outputs, {.on_progress = [&](double share) { progress = share; }});
  CHECK(progress == 1);
  CHECK(collector->planes == 35);
  CHECK(testing::relative_error(collector->samples, system(input).samples()) < 1e-6);

  CHECK_THROWS_AS(
      system.run(input, outputs, {.on_progress = [](double) { throw RunError("stop"); }}),
      RunError);
  CHECK(collector->commits == 1);
  CHECK(collector->abandons == 1);
}

TEST_CASE("The report has the power that enters and leaves each step") {
  const System system{GaussianBeam{9_um},
                      System{Mask{batch({0.5, 0.1})}, Propagate{.distance = 20_um}}};
  const Report report = system.run(Setting{grid, 600_nm}, {}, {.measure_power = true}).report;
  const double power = std::numbers::pi * 9_um * 9_um / 2;
  REQUIRE(report.steps.size() == 3);
  CHECK(!report.steps[0].power_in.given());
  CHECK_THAT(report.steps[1].power_in.at({}), WithinRel(power, 1e-5));
  CHECK_THAT(report.steps[2].power_out.at({.batch = 1}), WithinRel(power / 100, 1e-5));
}

TEST_CASE("A plan reads and writes strided memory, and rereads its maps when told to") {
  const Field input = noise();
  const Array phase(input.shape(), SampleType::float64);
  Plan plan = System{PhaseMask{phase}}.plan(input);
  std::vector<std::complex<float>> by_columns(sample_count(input.shape()));
  const Field transposed(Array::view(by_columns.data(), input.shape(), {.x = grid.size.y, .y = 1}),
                         input.frame());
  plan.run(input, transposed);
  CHECK(testing::relative_error(plan(transposed).samples(), input.samples()) < 1e-7);

  // Too large a phase for single precision to reduce.
  phase.set({3, 4}, 1e7);
  plan.refresh();
  CHECK(std::abs(plan(input).at({3, 4}) - input.at({3, 4}) * std::polar(1.0, 1e7)) < 1e-6);
}

TEST_CASE("Misuse is refused with the step and the cause") {
  const auto check_refused = [](const System& system, const Input& input,
                                const std::string& words) {
    CHECK_THROWS_AS(system(input), InputError);
    CHECK_THROWS_WITH(system(input), ContainsSubstring(words));
  };
  const Setting setting{grid, 600_nm};
  check_refused({ThinLens{1_m}}, setting, "first step must be a source");
  check_refused({PlaneWave{}}, noise(), "step 1 (plane_wave): a source must be the first");
  check_refused({GaussianBeam{-1.0}}, setting, "waist is -1, and must be above 0");
  check_refused({ThinLens{}}, noise(), "focal_length is missing");
  check_refused({Record{"a"}, Record{"a"}}, noise(),
                "step 2 (record): the record name \"a\" is used twice");
  check_refused({Propagate{.distance = {1_mm, 2_mm}}, Propagate{.distance = {1_mm, 2_mm}}}, noise(),
                "one plane");
  check_refused({Mask{batch({1.0, 2.0})}}, noise({.batch = 3}), "2 entries along batch");
  check_refused({Mask{std::nan("")}}, noise(), "transmission");
  check_refused({PlaneWave{}, Propagate{.distance = 1_mm}}, Setting{{3'000'000, 1_um}, 600_nm},
                "memory");

  Plan plan = System{ThinLens{1_m}}.plan(noise());
  CHECK_THROWS_AS(plan(noise({.batch = 2})), InputError);
  CHECK_THROWS_AS(plan(Field(noise().samples(), grid, 500_nm)), InputError);
}

}  // namespace undula::plan_test
