// Sweeps in memory, and runs that are shared or resumed. tests/cli has the program's side.
#include <atomic>
#include <random>

#include "engine/array/box.hpp"
#include "io/folder.hpp"
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "support/thread_team.hpp"
#include "undula/engine/gradient.hpp"
#include "undula/error.hpp"
#include "undula/io/scene.hpp"
#include "undula/optics/losses.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/sources.hpp"

namespace undula::sweeps_test {
namespace {

using testing::Folder;
using testing::ThreadTeam;
using Team = std::shared_ptr<engine::Team>;

constexpr Index planes_of_batch = 7;

/// Multiplies each member of the batch by its number, and counts the planes that it is asked for.
/// Each takes long enough for a checkpoint to be due.
struct Counted {
  class Numbers final : public Source {
   public:
    Numbers(Shape shape, const Counted& element)
        : shape_(shape), count_(element.count), is_slow_(element.is_slow) {}
    Shape shape() const override { return shape_; }
    SampleType type() const override { return SampleType::float32; }
    std::string name() const override { return "numbers"; }
    void read(const Position& first, const Array& into) const override {
      for (Index member = 0; member < into.shape().batch; ++member) {
        into.slice(Axis::batch, member).assign(Map(1.0 + first.batch + member).read());
      }
      *count_ += into.shape().batch;
      if (is_slow_) std::this_thread::sleep_for(std::chrono::milliseconds(60));
    }

   private:
    Shape shape_;
    std::atomic<Index>* count_;
    bool is_slow_;
  };

  std::atomic<Index>* count = nullptr;
  bool is_slow = false;

  Description describe() { return {"counted", "", {}}; }
  Light lower(const Light& light) const {
    const Shape shape = light.shape().with(Axis::batch, planes_of_batch);
    return light.times(Map(std::make_shared<const Numbers>(shape, *this)));
  }
};

/// Its planes are so large that each is a block of its own. It is paraxial, so that the power
/// needs no transform, between whose passes a run could stop.
Scene counted_scene(const Folder& folder, const Counted& counted, const std::string& waist) {
  std::vector<Element> elements = catalogue();
  elements.emplace_back(counted);
  const auto path = folder.write("scene.toml", R"(
    wavelength = 5e-7
    paraxial = true
    grid = { size = [1024, 700], pitch = 1e-6 }
    parameters = { waist = 1 }
    step = [
      { type = "gaussian_beam", waist = "$waist", center = [2e-5, 0] },
      { type = "counted" },
      { type = "record", name = "power", quantity = "power" },
      { type = "record", name = "sum", quantity = "intensity", sum = ["batch"] },
    ])");
  return read_scene(path, {{"waist", waist}}, elements);
}

void check_counted_result(const Field& power, const Field& sum, const std::vector<double>& waists) {
  REQUIRE(power.shape().batch == planes_of_batch * std::ssize(waists));
  for (Index member = 0; member < power.shape().batch; ++member) {
    const double amplitude = waists[member / planes_of_batch] * (1 + member % planes_of_batch);
    const double expected = std::numbers::pi / 2 * amplitude * amplitude;
    CHECK(std::abs(power.at({.batch = member}) / expected - 1.0) < 1e-5);
  }
  for (Index point = 0; point < std::ssize(waists); ++point) {
    CHECK(std::abs(sum.at({.x = 532, .y = 350, .batch = point}) - 140.0) < 1e-3);
  }
}

Options lean_options(Team team = {}) {
  return {.threads = 1, .table_budget = 0, .team = std::move(team)};
}

TEST_CASE("boxes cut any stretch of planes, in order", "[sweeps]") {
  std::mt19937 random(1);
  const auto up_to = [&](Index most) { return 1 + static_cast<Index>(random() % most); };
  for (int trial = 0; trial < 200; ++trial) {
    const engine::Box whole{{.z = 2, .batch = 5},
                            {.z = up_to(4), .wavelength = up_to(3), .batch = up_to(4)}};
    const Shape block{.z = up_to(5), .wavelength = up_to(3), .batch = up_to(3)};
    const Index end = up_to(plane_count(whole.count));
    bool is_sound = true;
    Index next = up_to(end) - 1;
    while (next < end) {
      const engine::Box box = engine::box_from(whole, block, next, end);
      is_sound = is_sound && engine::limited(box.count, block) == box.count;
      engine::for_each_box(box, {}, [&](const engine::Box& plane) {
        Position expected = plane_at(whole.count, next++);
        for (const Axis axis : plane_axes) expected[axis] += whole.first[axis];
        is_sound = is_sound && plane.first == expected;
      });
    }
    CHECK(is_sound);
    CHECK(next == end);
  }
}

TEST_CASE("a sweep runs into memory", "[sweeps]") {
  const Folder folder;
  std::atomic<Index> count = 0;
  const Scene scene = counted_scene(folder, {&count}, "{ sweep = ['50 um', 8e-5] }");
  REQUIRE(scene.sweep.size() == 1);
  CHECK(scene.sweep[0].values == std::vector{5e-5, 8e-5});
  const Records records = run_scene(scene, lean_options()).records;
  check_counted_result(records.at("power"), records.at("sum"), scene.sweep[0].values);
}

TEST_CASE("a resumed run skips the points and the planes that were done", "[sweeps]") {
  const Folder folder;
  std::atomic<Index> count = 0;
  const std::string waists = "{ sweep = [5e-5, 8e-5] }";
  Options stopping = lean_options();
  stopping.on_progress = [&](double) {
    if (count >= planes_of_batch + 3) throw RunError("stopped");
  };
  CHECK_THROWS_AS(run_scene(counted_scene(folder, {&count, true}, waists), folder / "out.h5",
                            stopping, {.resume = true}),
                  RunError);
  CHECK(folder.names() == std::vector<std::string>{"out.h5.resume", "scene.toml"});
  count = 0;
  const Scene scene = counted_scene(folder, {&count}, waists);
  ThreadTeam::run(GENERATE(1, 3), [&](const Team& team) {
    run_scene(scene, folder / "out.h5", lean_options(team->size() > 1 ? team : nullptr),
              {.resume = true});
  });
  // How many checkpoints there were within the second point depends on the speed of the disk.
  CHECK(count <= planes_of_batch);
  check_counted_result(read_field(folder / "out.h5", "power"), read_field(folder / "out.h5", "sum"),
                       {5e-5, 8e-5});
  CHECK(folder.names() == std::vector<std::string>{"out.h5", "scene.toml"});
}

TEST_CASE("one long run goes on from its last plane", "[sweeps]") {
  const Folder folder;
  std::atomic<Index> count = 0;
  Options stopping = lean_options();
  // It must stop at the first plane's end, however often it reports within that plane. The pass
  // that follows all the planes counts for less than one.
  stopping.on_progress = [](double share) {
    if (share * (planes_of_batch + 1) >= 1) throw RunError("stopped");
  };
  CHECK_THROWS_AS(run_scene(counted_scene(folder, {&count, true}, "5e-5"), folder / "out.h5",
                            stopping, {.resume = true}),
                  RunError);
  REQUIRE(count < planes_of_batch);
  const Scene scene = counted_scene(folder, {&count}, "5e-5");
  ThreadTeam::run(GENERATE(1, 2), [&](const Team& team) {
    run_scene(scene, folder / "out.h5", lean_options(team->size() > 1 ? team : nullptr),
              {.resume = true});
  });
  CHECK(count == planes_of_batch);
  check_counted_result(read_field(folder / "out.h5", "power"), read_field(folder / "out.h5", "sum"),
                       {5e-5});
}

TEST_CASE("points keep their order, whichever rank computes them", "[sweeps]") {
  const Folder folder;
  const Scene scene = read_scene(folder.write("scene.toml", R"(
    wavelength = 5e-7
    grid = { size = [3, 2], pitch = 1e-6 }
    parameters.factor.sweep = { from = 1, to = 41, count = 41 }
    step = [
      { type = "plane_wave" },
      { type = "mask", transmission = "$factor" },
      { type = "record", name = "out" },
    ])"));
  ThreadTeam::run(GENERATE(2, 3), [&](const Team& team) {
    run_scene(scene, folder / "out.h5", lean_options(team));
  });
  const Field out = read_field(folder / "out.h5", "out");
  REQUIRE(out.shape().batch == 41);
  for (Index point = 0; point < 41; ++point) {
    CHECK(std::abs(out.at({.x = 2, .y = 1, .batch = point}) - (1.0 + point)) < 1e-5);
  }
}

TEST_CASE("a long sweep whose last point cannot fit is refused by that point", "[sweeps]") {
  const Folder folder;
  const Scene scene = read_scene(folder.write("scene.toml", R"(
    wavelength = 5e-7
    grid = { size = "$size", pitch = 1e-6 }
    parameters.size.sweep = { from = 100, to = 10000, count = 100 }
    step = [{ type = "gaussian_beam", waist = 1e-5 }, { type = "record", name = "out", quantity = "power" }])"));
  CHECK_THROWS_WITH(check_scene(scene, {.max_memory = 20'000'000}),
                    ContainsSubstring("the limit is 20 MB") && ContainsSubstring("size = 10000"));
}

TEST_CASE("every rank gets whole records and gradients", "[sweeps]") {
  const Setting setting{{.size = {45, 32}, .pitch = 4e-6}, {5e-7, 6e-7}, Precision::float64};
  const System system{
      GaussianBeam{.waist = 2e-5, .tilt = {batch<double>({0, 0.01}), 0}},
      vary(PhaseMask{.phase = Array({.x = 45, .y = 32}, SampleType::float64)}, "slm", {"phase"}),
      vary(ThinLens{.focal_length = 2e-3}, "lens", {"focal_length"}),
      Record{.name = "near"},
      Propagate{.distance = linspace(1e-4, 3e-4, 5)},
      Record{.name = "stack", .quantity = Quantity::intensity, .sum = {Axis::wavelength}}};
  const System loss{SquaredError{.record = "stack", .target = 0.1}};
  const auto results_with = [&](const Team& team) {
    // With no budget, the sums are made in tiles.
    Arrays arrays;
    for (const auto& [name, field] : system.run(setting, {}, lean_options(team)).records) {
      arrays[name] = field.samples();
    }
    GradientPlan plan = system.gradient(setting, loss, lean_options(team));
    arrays["loss"] = Map(plan.run()).read();
    arrays.insert(plan.gradients().begin(), plan.gradients().end());
    return arrays;
  };
  const Arrays expected = results_with({});
  std::vector<Arrays> got(GENERATE(2, 3));
  ThreadTeam::run(static_cast<int>(got.size()),
                  [&](const Team& team) { got[team->rank()] = results_with(team); });
  for (const auto& [name, array] : expected) {
    INFO(name);
    CHECK(testing::relative_error(got.front().at(name), array) < 1e-10);
    CHECK(testing::relative_error(got.back().at(name), got.front().at(name)) == 0);
  }
}

}  // namespace
}  // namespace undula::sweeps_test
