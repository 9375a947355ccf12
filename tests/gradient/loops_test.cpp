// Gradients through loops, against closed forms, differences and rounds that are written out.
#include <numbers>

#include "gradient/probes.hpp"
#include "support/catch.hpp"
#include "undula/optics/toolkit.hpp"
#include "undula/undula.hpp"

namespace undula::loop_gradients_test {

using namespace literals;
using namespace testing;
using Catch::Matchers::WithinRel;
using optics::LoopState;
using optics::Round;
using std::numbers::pi;

constexpr Grid grid{.size = {15, 12}, .pitch = {4_um, 5_um}};
constexpr Shape plane{.x = 15, .y = 12};
const Setting point{{.size = 1, .pitch = 4_um}, 500_nm, Precision::float64};

struct TotalIntensity {
  Light lower(const Light& light) const {
    light.add_loss(intensity(light.recorded("")));
    return light;
  }
};
const System total_intensity{TotalIntensity{}};

Propagate gap(const Value& distance) {
  return {.distance = distance, .boundary = Boundary::periodic};
}

/// Counts how often it is planned. Unless it is repeatable, every round around it is written out.
template <bool repeatable>
struct Counted {
  static constexpr bool is_repeatable = repeatable;
  Index* count;

  Light lower(const Light& light) const {
    ++*count;
    return light;
  }
};

double gradient_of(const GradientPlan& plan, const std::string& name, const Position& at = {}) {
  return plan.gradients().at(name).at(at).real();
}

TEST_CASE("A Fabry-Perot cavity has the derivatives of Airy's function") {
  const Precision precision = GENERATE(Precision::float32, Precision::float64);
  const double tolerance = precision == Precision::float32 ? 1e-3 : 1e-7;
  // The loss in the units of a power is too faint for its cotangent to be squared in single.
  const double drive = GENERATE(1.0, 1e-11);
  const double r = 0.98;
  const Value length = batch({5.001_um, 5.03_um, 5.2_um});
  Index planned = 0;
  const System trip{vary(Mask{r}, "mirror", {"transmission"}),
                    vary(gap(length), "gap", {"distance"}), Counted<true>{&planned}};
  const SteadyState cavity{trip, precision == Precision::float32 ? 1e-5 : 1e-10};
  const System system{PlaneWave{}, cavity, Mask{drive}};
  GradientPlan plan = system.gradient(Setting{point.grid, 500_nm, precision}, total_intensity);
  plan.run();
  CHECK(planned < 500);
  double by_mirror = 0;
  for (Index entry = 0; entry < 3; ++entry) {
    const double phase = 2 * pi * length.values()[entry] / 500_nm;
    const double airy = 1 / (1 + r * r - 2 * r * std::cos(phase));
    const double scale = -2 * std::pow(drive * airy, 2);
    by_mirror += scale * (r - std::cos(phase));
    CHECK_THAT(gradient_of(plan, "gap/distance", {.batch = entry}),
               WithinRel(scale * r * std::sin(phase) * 2 * pi / 500_nm, std::max(tolerance, 1e-5)));
  }
  CHECK_THAT(gradient_of(plan, "mirror/transmission"), WithinRel(by_mirror, tolerance));
}

TEST_CASE("A steady state's gradient counts a slow mode that the drive does not light") {
  // Ex settles in a few trips. A turn by a feeds Ey = a·Ex/(1 − 0.99), with Ex = 1/(1 − 0.1).
  const System trip{JonesMatrix{components({0.1, 0, 0, 0.99})},
                    vary(Rotator{0.0}, "turn", {"angle"})};
  const System system{PlaneWave{.polarization = {1, 0}}, SteadyState{trip, 1e-9}};
  GradientPlan plan = system.gradient(point);
  plan.backward({{"", components({0, 1}).read()}});
  CHECK_THAT(gradient_of(plan, "turn/angle"), WithinRel(0.1 / 0.9 / 0.01, 1e-7));

  std::string warnings;
  const System hasty{PlaneWave{.polarization = {1, 0}}, SteadyState{trip, 1e-9, 100}};
  hasty.gradient(point, {}, {.on_warning = [&](const std::string& text) { warnings += text; }})
      .backward({{"", components({0, 1}).read()}});
  CHECK_THAT(warnings, ContainsSubstring("has not settled"));
}

TEST_CASE("A saturated cavity beside a waiting arm has the gradients of its differences",
          "[large]") {
  const Field input(random_array(plane.with(Axis::batch, 2), SampleType::complex128, 1), grid,
                    500_nm);
  const System trip{
      vary(PhaseMask{random_array(plane, SampleType::float64, 2)}, "plate", {"phase"}),
      vary(SaturableGain{0.3, 2.0}, "gain", {"saturation_intensity"}),
      BeamSplitter{"ring", 0.3},
      Arm{"ring", {Mask{0.5}}},
      Mask{0.6},
      vary(gap(20_um), "gap", {"distance"})};
  const System system{BeamSplitter{"side"}, SteadyState{trip, 1e-13}, Join{"side"}};
  GradientPlan plan = system.gradient(input, {}, {.strict = true, .vary_input = true});
  for (const char* name : {"plate/phase", "gain/saturation_intensity", "gap/distance", "input"}) {
    CAPTURE(name);
    CHECK(difference_error(plan, name, input).value() < 1e-5);
  }
}

TEST_CASE("A cavity that holds a volume is a loop, and its voxels have Airy's gradient") {
  const Array index = 1.3 + 0.01 * random_array({.z = 12}, SampleType::float64, 1);
  Index planned = 0;
  const System trip{vary(Multislice{index, 0.1_um, 1, Boundary::periodic, SampleModel::split_step},
                         "cell", {"index"}),
                    Mask{0.8}, Counted<true>{&planned}};
  GradientPlan plan =
      System{PlaneWave{}, SteadyState{trip, 1e-10}}.gradient(point, total_intensity);
  plan.run();
  CHECK(planned < 50);
  const double rate = 2 * pi * 0.1_um / 500_nm;
  double phase = 0;
  for (Index z = 0; z < 12; ++z) phase += rate * index.at({.z = z}).real();
  const double slope = -1.6 * std::sin(phase) / std::pow(1.64 - 1.6 * std::cos(phase), 2);
  CHECK_THAT(gradient_of(plan, "cell/index", {.z = 7}), WithinRel(rate * slope, 1e-8));
}

TEST_CASE("Screens that differ between repetitions are met again on the way back") {
  const Field input(random_array(plane, SampleType::complex128, 1), grid, 500_nm);
  const System system{Repeat{1100, {Diffuser{.path = 5_nm, .correlation_length = 0.0}}}};
  GradientPlan plan = system.gradient(input, {}, {.vary_input = true});
  // The screens lose nothing, so their adjoint is their inverse.
  plan.backward({{"", system(input).samples()}}, input);
  CHECK(relative_error(plan.gradients().at("input"), input.samples()) < 1e-11);
}

TEST_CASE("A gradient through 50,000 repetitions is planned for a few, and is their closed form") {
  const Index count = 50'000;
  const double t = 1.00001;
  const double kerr = 2 * pi * 1e-6 * 1_um / 500_nm;
  Index planned = 0;
  const System trip{vary(Mask{t}, "gain", {"transmission"}), KerrPhase{1e-6, 1_um},
                    Counted<true>{&planned}};
  GradientPlan plan = System{PlaneWave{}, Repeat{count, trip}}.gradient(point);
  plan.backward({{"", Map(Complex(1)).read()}});
  CHECK(planned < 50);
  // The field is tᴺ·exp(i·kerr·Σ t²ⁿ), and the loss its real part.
  double phase = 0;
  double slope = 0;
  for (Index n = 1; n <= count; ++n) {
    phase += kerr * std::pow(t, 2 * n);
    slope += kerr * 2 * static_cast<double>(n) * std::pow(t, 2 * n - 1);
  }
  CHECK_THAT(gradient_of(plan, "gain/transmission"),
             WithinRel(std::pow(t, count) * (count / t * std::cos(phase) - slope * std::sin(phase)),
                       1e-9));
}

TEST_CASE("A loop has the gradients of its rounds when they are written out", "[large]") {
  const Map phase = random_array(plane, SampleType::float64, 2);
  const Element plate = vary(PhaseMask{phase}, "plate", {"phase"});
  const Element space = vary(gap(20_um), "gap", {"distance"});
  const std::vector<System> trips{
      {plate, KerrPhase{1e-6, 1_mm}, space},
      {plate, Mask{0.01}, vary(Propagate{3_um}, "open", {"distance"})},
      // The arm has the batch, and the light that feeds it has none.
      {plate, space, Arm{"side", {Mask{batch({0.9, 0.5})}}}, BeamSplitter{"side", 0.01}},
      {Arm{"side", {plate, Mask{batch({1.0, 0.99})}}}, space},
      {vary(Shift{{0.3_um, 0.2_um}}, "shift", {"offset"}), plate},
      {plate, vary(Abcd{.b = 3_um, .output = {grid.size, grid.pitch}}, "ray", {"length"})},
  };
  const Field input(random_array(plane.with(Axis::wavelength, 2), SampleType::complex128, 1), grid,
                    Spectrum{500_nm, 600_nm});
  const Index budget = GENERATE(0, 1 << 28);
  for (std::size_t number = 0; number < trips.size(); ++number) {
    CAPTURE(number, budget);
    std::array<Index, 2> planned{};
    const auto gradients = [&](const Element& counter) {
      const System system{BeamSplitter{"side"}, Repeat{150, {trips[number], counter}},
                          ScaleToPower{1e-9}, Join{"side"}};
      Options options = quiet();
      options.vary_input = true;
      options.table_budget = budget;
      GradientPlan plan = system.gradient(input, {SquaredError{.target = phase}}, options);
      plan.run(input);
      return plan.gradients();
    };
    const Arrays looped = gradients(Counted<true>{&planned[0]});
    for (const auto& [name, expected] : gradients(Counted<false>{&planned[1]})) {
      CAPTURE(name);
      CHECK(relative_error(looped.at(name), expected) < 1e-7);
    }
    CHECK(planned[0] < planned[1] / 4);
  }
}

/// Turns the phase by what a noisy camera sees.
struct Jitter {
  static constexpr bool is_repeatable = true;

  Light lower(const Light& light) const {
    Camera{.name = "frames", .exposure = 1e-6, .shot_noise = false, .read_noise = 1.0}.lower(light);
    return light.times(exp(light.recorded("frames") * Complex(0, 1e-4)));
  }
};

TEST_CASE("The way back through a loop meets the noise of the way forward") {
  const Field input(random_array(plane, SampleType::complex128, 1), grid, 500_nm);
  Index planned = 0;
  const auto gradient = [&](const Element& counter) {
    GradientPlan plan = System{Repeat{160, {Jitter{}, counter}}}.gradient(
        input, {SquaredError{.target = 1.0}}, {.vary_input = true});
    plan.run(input);
    return plan.gradients().at("input");
  };
  const Array looped = gradient(Counted<true>{&planned});
  CHECK(planned < 40);
  CHECK(relative_error(looped, gradient(Counted<false>{&planned})) < 1e-10);
}

TEST_CASE("A loop that stops early is followed back from where each plane stopped") {
  struct Fading {
    Map factor;
    Description describe() {
      return {"fading", "", {{"factor", MapSlot{&factor, MapSlot::Kind::real}, ""}}};
    }
    Light lower(const Light& light) const {
      const auto round = [&](const LoopState& state, const Round&) {
        const Light next = state.light.times(factor);
        return LoopState{.light = next, .done = abs(next.envelope) < 0.1};
      };
      return optics::iterate({light}, 1'000'000'000, round).light;
    }
  };
  const Value factors = batch({0.9, 0.99});
  GradientPlan plan =
      System{PlaneWave{}, vary(Fading{factors}, "it", {"factor"})}.gradient(point, total_intensity);
  plan.run();
  for (Index entry = 0; entry < 2; ++entry) {
    const double t = factors.values()[entry];
    const double rounds = std::ceil(std::log(0.1) / std::log(t));
    CHECK_THAT(gradient_of(plan, "it/factor", {.batch = entry}),
               WithinRel(2 * rounds * std::pow(t, 2 * rounds - 1), 1e-12));
  }
}

TEST_CASE("A distance in a long repeat has the slope of the beam's spread, in single precision") {
  const Index count = 2000;
  const double step = 1_um;
  const System system{GaussianBeam{.waist = 20_um},
                      Repeat{count, {vary(gap(step), "gap", {"distance"})}},
                      Record{"width", Quantity::width}};
  GradientPlan plan = system.gradient(Setting{{.size = {45, 40}, .pitch = 6_um}, 500_nm});
  plan.backward({{"width", real(components({1, 0}).read())}});
  const double rayleigh = pi * 20_um * 20_um / 500_nm;
  const double z = count * step / rayleigh;
  CHECK_THAT(gradient_of(plan, "gap/distance"),
             WithinRel(20_um * z / std::hypot(1, z) * count / rayleigh, 1e-3));
}

TEST_CASE("A record of a long repeat has a gradient where the loss or a cotangent needs one") {
  const Record seen{.name = "seen", .quantity = Quantity::amplitude, .every = 200};
  const System system{PlaneWave{},
                      Repeat{200, {vary(Mask{0.999}, "loss", {"transmission"}), seen}}};
  const double slope = 200 * std::pow(0.999, 199);
  GradientPlan by_loss = system.gradient(point, {SquaredError{.record = "seen", .target = 0.0}});
  by_loss.run();
  CHECK_THAT(gradient_of(by_loss, "loss/transmission"),
             WithinRel(2 * std::pow(0.999, 200) * slope, 1e-12));
  const Arrays cotangents{{"seen", Map(1.0).read()}};
  GradientPlan by_hand = system.gradient(point);
  by_hand.backward(cotangents);
  CHECK_THAT(gradient_of(by_hand, "loss/transmission"), WithinRel(slope, 1e-12));
  CHECK_THROWS_WITH(system.gradient(point, total_intensity).backward(cotangents),
                    ContainsSubstring("a plan that has no loss"));
}

TEST_CASE("The adjoint of a long repeat is its conjugate transpose") {
  const Field u(random_array(plane, SampleType::complex128, 1), grid, 500_nm);
  const System system{
      Repeat{2000, {PhaseMask{random_array(plane, SampleType::float64, 2)}, gap(9_um)}}};
  const Field v(random_array(plane, SampleType::complex128, 3), grid, 500_nm);
  const Complex forward = inner_product(system(u).samples(), v.samples());
  CHECK(std::abs(inner_product(u.samples(), system.adjoint(u)(v).samples()) / forward - 1.0) <
        1e-10);
}

}  // namespace undula::loop_gradients_test
