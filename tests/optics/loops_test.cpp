// Plans that are run again and again, on their own results and on whatever else a loop makes.
#include <chrono>
#include <cmath>
#include <thread>

#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/undula.hpp"

namespace undula::loops_test {

using namespace literals;
using testing::relative_error;

constexpr Grid grid{.size = {61, 48}, .pitch = {4_um, 5_um}, .center = {8_um, 0}};
constexpr Complex i(0, 1);

Field beam() {
  return GaussianBeam{.waist = 20_um, .center = {12_um, -6_um}}(grid,
                                                                Spectrum(600_nm).in_medium(1.3));
}

double z_of(const Field& field) { return field.frame().z.values().at(0); }

TEST_CASE("A plan takes its own result, and counts z on from it") {
  const System step{Propagate{.distance = 0.2_mm}, Record{"seen", Quantity::intensity},
                    Arm{"other", {PlaneWave{}, Propagate{.distance = 7_um}, Record{"apart"}}}};
  Plan plan = step.plan(beam());
  const Field thrice = plan(plan(plan(beam())));
  const Field direct = System{Propagate{.distance = 0.6_mm}}(beam());
  CHECK(relative_error(thrice.samples(), direct.samples()) < 1e-4);
  CHECK_THAT(z_of(thrice), WithinRel(0.6_mm, 1e-12));
  CHECK_THAT(z_of(plan.records().at("seen")), WithinRel(0.6_mm, 1e-12));
  CHECK(z_of(plan.records().at("apart")) == 7_um);
  CHECK(z_of(plan(beam())) == 0.2_mm);

  GradientPlan varied =
      System{vary(Propagate{.distance = 0.2_mm}, "gap", {"distance"})}.gradient(beam());
  CHECK_THAT(z_of(varied.forward(direct).at("")), WithinRel(0.8_mm, 1e-12));
  CHECK(z_of(varied.forward(beam()).at("")) == 0.2_mm);
}

TEST_CASE("A plan takes a measured amplitude with a computed phase, in either order") {
  const Field moved = System{Propagate{.distance = 0.2_mm}}(beam());
  Plan back = System{Propagate{.distance = -0.2_mm}}.plan(moved);
  // The target knows neither the medium nor z.
  const Field target(abs(moved).samples(), grid, 600_nm);
  for (const Field& input :
       {exp(i * arg(moved)) * abs(target), abs(target) * exp(i * arg(moved))}) {
    const Field start = back(input);
    CHECK(relative_error(start.samples(), beam().samples()) < 1e-4);
    CHECK(z_of(start) == 0);
  }
}

TEST_CASE("A plan says in what an input differs, and allows for rounding") {
  Plan plan = System{ThinLens{1_m}}.plan(beam());
  const auto with = [](const std::function<void(Frame&)>& change) {
    Frame frame = beam().frame();
    change(frame);
    return Field(beam().samples(), frame);
  };
  CHECK_THROWS_WITH(plan(with([](Frame& frame) { frame.grid.pitch.y = 6e-6; })),
                    ContainsSubstring("pitches along y are") && ContainsSubstring("6e-06 m"));
  CHECK_THROWS_WITH(plan(with([](Frame& frame) { frame.grid.center.x = 0; })),
                    ContainsSubstring("centers are 8 um apart along x"));
  CHECK_THROWS_WITH(plan(with([](Frame& frame) { frame.spectrum.wavelengths = {5e-7}; })),
                    ContainsSubstring("wavelength is") && ContainsSubstring("5e-07"));
  CHECK_THROWS_WITH(plan(with([](Frame& frame) { frame.spectrum.index = {1}; })),
                    ContainsSubstring("medium is 1.3 and 1"));
  CHECK_NOTHROW(plan(with([](Frame& frame) { frame.grid.pitch.x *= 1 + 4e-16; })));
}

TEST_CASE("One sample of NaN or infinity in an input is found, whatever follows it") {
  const double bad = GENERATE(NAN, INFINITY, -INFINITY);
  const System system = GENERATE(
      System{}, System{Propagate{.distance = 1_mm}}, System{Record{"power", Quantity::power}},
      System{Propagate{.distance = 1_mm}, Camera{.name = "clipped", .full_well = 1e4, .bits = 12}});
  const Field input = beam();
  const Options options{.final_field = system.elements().empty() || system.elements().size() == 1};
  Plan plan = system.plan(input, options);
  plan.run(input);
  input.samples().set({.x = 60, .y = 7}, {0, bad});
  CHECK_THROWS_WITH(plan.run(input),
                    ContainsSubstring("input field has NaN or infinity at x 60, y 7"));
}

TEST_CASE("An intensity that overflows in a few samples behind a filter is found") {
  const Field input = beam();
  const System system{Propagate{.distance = {1_um, 2_um}}, Record{"image", Quantity::intensity}};
  Plan plan = system.plan(input, {.final_field = false});
  const Complex before = input.at({.x = 60, .y = 7});
  input.samples().set({.x = 60, .y = 7}, 1e20);
  CHECK_THROWS_WITH(plan.run(input), ContainsSubstring("\"image\" overflows"));
  input.samples().set({.x = 60, .y = 7}, before);
  CHECK_NOTHROW(plan.run(input));
}

TEST_CASE("NaN is found in the input of a gradient, and in a map that has changed") {
  const Field input = beam();
  const Array phase(input.shape(), SampleType::float32);
  const System system{vary(PhaseMask{phase}, "slm", {"phase"}), Propagate{.distance = 1_mm}};
  GradientPlan gradient = system.gradient(input, {SquaredError{.target = 0.0}});
  Plan plan = system.plan(input);
  phase.set({.x = 2, .y = 3}, NAN);
  CHECK_THROWS_WITH(gradient.run(input),
                    ContainsSubstring("slm/phase has NaN or infinity at x 2, y 3"));
  CHECK_THROWS_WITH(plan(input), ContainsSubstring("a map has NaN or infinity at x 2, y 3"));
  phase.set({.x = 2, .y = 3}, 0);
  const Array cotangent = input.samples().clone();
  cotangent.set({.y = 5}, NAN);
  CHECK_THROWS_WITH(gradient.backward({{"", cotangent}}, input),
                    ContainsSubstring("a cotangent has NaN or infinity at x 0, y 5"));
  input.samples().set({.x = 1}, NAN);
  CHECK_THROWS_WITH(gradient.run(input), ContainsSubstring("input field has NaN"));
}

TEST_CASE("A record that overflows is refused with the default options") {
  const Array object = Map(1e30).read().broadcast_to({.x = 9, .y = 8}).clone();
  for (const Index bits : {0, 16}) {
    const System system{Camera{.name = "image", .object = object, .bits = bits}};
    CHECK_THROWS_WITH(system.run(beam()),
                      ContainsSubstring("\"image\" overflows") && ContainsSubstring("double"));
    CHECK_NOTHROW(system.run(beam().to(Precision::float64)));
  }
}

TEST_CASE("An overflow in a sum is found behind a reciprocal, and a large double is none") {
  const Field bright = 1e18 * (0 * beam() + 1);
  CHECK_THROWS_WITH(System{ScaleToPower{}}(bright), ContainsSubstring("overflows"));
  const Results results =
      System{Record{"seen", Quantity::intensity}}.run(1e62 * bright.to(Precision::float64));
  CHECK_THAT(results.records.at("seen").at({}).real(), WithinRel(1e160, 1e-6));
}

TEST_CASE("A run can be stopped within the one plane of a long chain") {
  struct Slow final : Source {
    Shape shape() const override { return {.x = 61, .y = 48, .z = 40}; }
    SampleType type() const override { return SampleType::float32; }
    std::string name() const override { return "slow"; }
    void read(const Position&, const Array& into) const override {
      ++slices_read;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      into.assign(Map(1.3).read());
    }
    mutable int slices_read = 0;
  };
  const auto volume = std::make_shared<Slow>();
  const Options options{.on_progress = [&](double) {
    if (volume->slices_read > 0) throw RunError("stopped");
  }};
  // The automatic model looks at the slices while it is planned.
  const SampleModel model = GENERATE(SampleModel::split_step, SampleModel::automatic);
  const System system{Multislice{.index = Map(volume), .slice_thickness = 1_um, .model = model}};
  CHECK_THROWS_WITH(system(beam(), options), "stopped");
  CHECK(volume->slices_read < 20);
}

TEST_CASE("A wavelength that has lost its unit is refused, and radio waves are not") {
  const System system{PlaneWave{}};
  CHECK_THROWS_WITH(system(grid, 532), ContainsSubstring("\"532 nm\""));
  CHECK_THROWS_WITH(system(grid, {1_um, 1.55}), ContainsSubstring("\"1.55 um\""));
  CHECK_THROWS_WITH(system(Grid{64, 8.0}, 633), ContainsSubstring("\"633 nm\""));
  CHECK_THROWS_WITH(System{}(Field(beam().samples(), grid, 532)), ContainsSubstring("\"532 nm\""));
  CHECK_THROWS_WITH((System{PhaseMask{.phase = 1.0, .design_wavelength = 532.0}}(beam())),
                    ContainsSubstring("design_wavelength is 532 metres"));
  CHECK_NOTHROW(system(Grid{64, 1_mm}, 30_mm));
  CHECK_NOTHROW(system(Grid{64, 1_mm}, 0.21));
  CHECK_NOTHROW(system(Grid{64, 20.0}, 300));
}

}  // namespace undula::loops_test
