// Gradients against closed forms, and what a plan promises about memory, grids and refusals.
#include <numeric>

#include "gradient/probes.hpp"
#include "support/catch.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/engine/placement.hpp"
#include "undula/optics/lenses.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/paths.hpp"
#include "undula/optics/polarization.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/samples.hpp"
#include "undula/optics/sources.hpp"
#include "undula/optics/windows.hpp"
#include "undula/units.hpp"

namespace undula::gradient_plan_test {

using namespace literals;
using namespace testing;
using std::numbers::pi;

constexpr Grid grid{.size = {21, 14}, .pitch = {2_um, 3_um}, .center = {4_um, -3_um}};

/// A loss that a user writes: any function of the light, in signals.
struct LossOf {
  std::function<Signal(const Light&)> terms;

  Light lower(const Light& light) const {
    light.add_loss(terms(light));
    return light;
  }
};

LossOf weighted_intensity(const Map& weights) {
  return {[=](const Light& light) { return intensity(light.recorded("")) * weights; }};
}

Array number(double value) { return Map(value).read(); }

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "none";
}

TEST_CASE("The intensity on a Gaussian beam's axis has the slopes of its closed form") {
  const Precision precision = GENERATE(Precision::float32, Precision::float64);
  const double wavelength = 0.6_um;
  const double distance = 0.4;
  const double waist = 0.3_mm;
  const double focal = 0.9;
  const Setting setting{{{97, 80}, {28_um, 35_um}}, wavelength, precision};
  Array on_axis({.x = 97, .y = 80}, SampleType::float64);
  on_axis.set({.x = 48, .y = 40}, 1);
  const System system{vary(GaussianBeam{.waist = waist}, "beam", {"waist"}),
                      vary(ThinLens{.focal_length = focal}, "lens", {"focal_length"}),
                      vary(Propagate{.distance = distance}, "gap", {"distance"})};
  GradientPlan plan = system.gradient(setting, {weighted_intensity(on_axis)});

  // I = 1/(a² + b²), with a = 1 − z/f and b = z/z_R. The beam is paraxial to 1e-6.
  const double a = 1 - distance / focal;
  const double b = distance * wavelength / (pi * waist * waist);
  const double value = 1 / (a * a + b * b);
  const double tolerance = precision == Precision::float32 ? 2e-3 : 1e-5;
  const auto check = [&](const std::string& name, double of_a, double of_b) {
    INFO(name);
    const double expected = -2 * value * value * (a * of_a + b * of_b);
    CHECK(std::abs(plan.gradients().at(name).at({}) / expected - 1.0) < tolerance);
  };
  CHECK(std::abs(plan.run() / value - 1) < tolerance);
  check("beam/waist", 0, -2 * b / waist);
  check("lens/focal_length", distance / (focal * focal), 0);
  check("gap/distance", -1 / focal, b / distance);
}

TEST_CASE("The carrier's slope is found where a first step would be whole wavelengths") {
  const double wavelength = 532_nm;
  const Setting setting{{{9, 8}, 1_mm}, wavelength, Precision::float64};
  const LossOf real_part{[](const Light& light) { return light.recorded(""); }};
  for (const int cycles : {1, 10, 37}) {
    const double distance = cycles * wavelength / 7e-5;  // The first step is this share of it.
    const Propagate gap{.distance = distance, .boundary = Boundary::periodic};
    GradientPlan plan =
        System{PlaneWave{}, vary(gap, "gap", {"distance"})}.gradient(setting, {real_part});
    plan.run();
    const double k = 2 * pi / wavelength;
    const double expected = -72 * k * std::sin(k * distance);
    CHECK(std::abs(plan.gradients().at("gap/distance").at({}) - expected) < 1e-5 * 72 * k);
  }
}

TEST_CASE("A distance that is all but zero leaves a fine field as it is") {
  const Field beam = GaussianBeam{.waist = 0.4_um}({{33, 30}, 0.1_um}, 532_nm, Precision::float64);
  for (const double distance : {1e-18, -1e-15}) {
    CHECK(relative_error(System{Propagate{distance}}(beam).samples(), beam.samples()) < 1e-6);
  }
}

TEST_CASE("A complex map's gradient is ∂L/∂Re + i·∂L/∂Im, and each run reads the map anew") {
  const Field input(random_array({21, 14, 1, 2, 1, 3}, SampleType::complex128, 1), grid, 500_nm);
  const Array mask = random_array({21, 14}, SampleType::complex128, 2);
  GradientPlan plan =
      System{vary(Mask{mask}, "mask", {"transmission"})}.gradient(input, {weighted_intensity(1.0)});
  const Position pixel{.x = 17, .y = 3};
  const Array there = input.samples().slice(Axis::x, pixel.x).slice(Axis::y, pixel.y);
  for (const Complex value : {Complex(0.3, -0.8), Complex(-2, 0.5)}) {
    mask.set(pixel, value);
    plan.run(input);
    const Complex expected = 2.0 * value * inner_product(there, there);
    CHECK(std::abs(plan.gradients().at("mask/transmission").at(pixel) - expected) < 1e-12);
  }
}

TEST_CASE("Every function of signals has its derivative") {
  const Field input(random_array({21, 14, 1, 3}, SampleType::complex128, 3), grid, 500_nm);
  struct Recorded {
    Light lower(const Light& light) const {
      const Signal u = light.envelope;
      const Signal positive = intensity(u) + 0.5;
      const std::vector results{exp(u),         reciprocal(u + 6.0),
                                sqrt(positive), log(positive),
                                abs(u),         arg(u + 6.0),
                                stokes(u),      max(u, conj(u) * 2.0),
                                imag(u * u),    sum(u, {Axis::y, Axis::polarization}),
                                mix(u, conj(u))};
      for (std::size_t number = 0; number < results.size(); ++number) {
        light.record(std::to_string(number), "field", results[number]);
      }
      return light;
    }
  };
  Options options = quiet();
  options.vary_input = true;
  GradientPlan plan = System{Recorded{}}.gradient(input, {}, options);
  CHECK(difference_error(plan, "input", input).value() < 1e-6);
}

TEST_CASE("Quantizers pass the gradient straight through") {
  const Setting setting{{{6, 5}, 8_um}, 500_nm, Precision::float64};
  const Array phase = random_array({6, 5}, SampleType::float64, 4);
  const SpatialLightModulator device{.phase = phase, .pitch = 8_um, .levels = 4};
  const LossOf real_part{[](const Light& light) { return floor(light.recorded("") * 3.0); }};
  const System system{PlaneWave{}, vary(device, "slm", {"phase"})};
  GradientPlan plan = system.gradient(setting, {real_part});
  plan.run();
  for (Index x = 0; x < 6; ++x) {
    const double shown = std::round(phase.at({.x = x}).real() / (pi / 2)) * pi / 2;
    CHECK(std::abs(plan.gradients().at("slm/phase").at({.x = x}) + 3 * std::sin(shown)) < 1e-9);
  }
}

TEST_CASE("A map with a pitch of its own has its gradient on its own grid") {
  const Field input(random_array({21, 14}, SampleType::complex128, 9), grid, 500_nm);
  const Map coarse = placed(random_array({9, 31}, SampleType::complex128, 10), {{4.3_um, 1.1_um}});
  GradientPlan plan = System{vary(Mask{coarse}, "mask", {"transmission"})}.gradient(input);
  CHECK(difference_error(plan, "mask/transmission", input).value() < 1e-6);
}

System tomography(const Map& index) {
  return {PlaneWave{.tilt = {batch({0.0, 0.05}), 0.0}},
          vary(Multislice{index, 1_um, 1, Boundary::periodic, SampleModel::split_step}, "sample",
               {"index"})};
}

TEST_CASE("Checkpoints and streamed sums change the memory, and not the gradient") {
  const Setting setting{grid, 500_nm, Precision::float64};
  const Array index = random_array({21, 14, 150}, SampleType::float64, 5);
  const System loss{weighted_intensity(random_array({21, 14}, SampleType::float64, 6))};
  Options lean = quiet();
  lean.table_budget = 0;
  GradientPlan whole = tomography(index).gradient(setting, loss, quiet());
  GradientPlan in_parts = tomography(index).gradient(setting, loss, lean);
  CHECK(std::abs(whole.run() / in_parts.run() - 1) < 1e-12);
  CHECK(relative_error(in_parts.gradients().at("sample/index"),
                       whole.gradients().at("sample/index")) < 1e-12);
  CHECK(in_parts.report().memory < whole.report().memory / 4);
}

TEST_CASE("The gradient through 512² × 512 voxels needs under 0.5 GB of its own") {
  const Array index = Array(Shape{}, SampleType::float32).broadcast_to({512, 512, 512});
  const GradientPlan plan =
      tomography(index).gradient(Setting{{512, 1_um}, 500_nm}, {weighted_intensity(1.0)});
  CHECK(plan.report().memory < 400'000'000);
}

TEST_CASE("A limit of memory counts a varied volume and its gradient") {
  const Array index = Array(Shape{}, SampleType::float32).broadcast_to({128, 128, 200});
  const auto planned = [&](Index limit) {
    return tomography(index).gradient(Setting{{128, 1_um}, 500_nm}, {weighted_intensity(1.0)},
                                      {.max_memory = limit});
  };
  // The volume and its gradient take 13 MB each.
  CHECK_THROWS_WITH(planned(35'000'000), ContainsSubstring("their gradients take 26.21 MB"));
  // With more room it fits, by keeping fewer slices than it would without a limit.
  CHECK(planned(60'000'000).report().memory < 34'000'000);
}

TEST_CASE("A mask that is met many times adds up all its meetings") {
  const Field input(random_array({21, 14}, SampleType::complex128, 7), grid, 500_nm);
  const Element mask =
      vary(PhaseMask{random_array({21, 14}, SampleType::float64, 8)}, "mask", {"phase"});
  const Element gap =
      vary(Propagate{.distance = 9_um, .boundary = Boundary::periodic}, "gap", {"distance"});
  Options lean = quiet();
  lean.table_budget = 0;
  for (const char* name : {"mask/phase", "gap/distance"}) {
    GradientPlan plan = System{System{Repeat{30, {mask, gap}}}}.gradient(input, {}, lean);
    CHECK(difference_error(plan, name, input, Unit::length).value() < 1e-5);
  }
}

TEST_CASE("Zernike terms and pistons are inputs: exact, small, and set without a new plan") {
  std::vector<Index> noll(36);
  std::iota(noll.begin(), noll.end(), 2);
  const Zernike terms{.radius = 19_um, .noll = noll, .coefficients = std::vector(36, 0.0)};
  const SegmentedAperture mirror{.width = 9_um, .pistons = std::vector(7, 0.0)};
  const System system{PlaneWave{}, vary(terms, "z", {"coefficients"}),
                      vary(mirror, "m", {"pistons"}), Propagate{30_um}};
  const Setting setting{grid, Spectrum{500_nm, 600_nm}, Precision::float64, Sampling::grid};
  GradientPlan plan = system.gradient(setting, {}, quiet());
  const Array first = plan.forward().at("").samples();
  const Array paths = moved(Array({.x = 36}, SampleType::float64), 2_nm,
                            random_array({.x = 36}, SampleType::float64, 1));
  plan.set("z/coefficients", paths);
  Zernike changed = terms;
  changed.coefficients = std::vector(paths.data<const double>(), paths.data<const double>() + 36);
  const Array second = plan.forward().at("").samples();
  CHECK(second.address() == first.address());
  CHECK(relative_error(second,
                       System{PlaneWave{}, changed, mirror, Propagate{30_um}}(setting).samples()) <
        1e-13);
  CHECK(difference_error(plan, "m/pistons", {}, Unit::length).value() < 1e-7);

  // Terms that come to alias are warned of all the same.
  plan.set("z/coefficients", moved(paths, 200, paths));
  plan.forward();
  CHECK(plan.report().warnings.size() == 1);

  const System large{PlaneWave{}, vary(terms, "z", {"coefficients"})};
  CHECK(large.gradient(Setting{{1024, 40_nm}, 500_nm}, {weighted_intensity(1.0)}).report().memory <
        50'000'000);
}

/// Where a plan's final field lies. A new plan takes new memory while the caller holds the old.
Array memory_of(GradientPlan& plan) { return plan.forward().at("").samples(); }

TEST_CASE("Scan positions are inputs, with the slopes of a Gaussian beam") {
  const double waist = 30_um;
  const Setting setting{{{75, 64}, 5_um}, 500_nm, Precision::float64};
  const Pair<Value> start{batch({-20_um, 0.0, 31_um}), batch({4_um, 9_um, -17_um})};
  const auto system = [&](const Pair<Value>& center) {
    return System{vary(GaussianBeam{.waist = waist, .center = center}, "probe", {"center"}),
                  Record{"near", Quantity::intensity}, FourierLens{.focal_length = 10_mm}};
  };
  const LossOf on_axis{[](const Light& light) {
    Array middle({.x = 75, .y = 64}, SampleType::float64);
    middle.set({.x = 37, .y = 32}, 1);
    return light.recorded("near") * Map(middle);
  }};
  GradientPlan plan = system(start).gradient(setting, {on_axis}, quiet());
  const Array first = memory_of(plan);
  const Array places = plan.parameters().at("probe/center").clone();
  // The last move is past the leeway, which counts from where the plan was made.
  for (const double move : {7_um, -12_um, 21_um}) {
    CAPTURE(move);
    plan.set("probe/center", places + move);
    plan.run();
    Pair<std::vector<double>> now;
    for (Index scan = 0; scan < 3; ++scan) {
      const double x = now.x.emplace_back(start.x.values()[scan] + move);
      const double y = now.y.emplace_back(start.y.values()[scan] + move);
      const double rate = -4 / (waist * waist) * std::exp(-2 * (x * x + y * y) / (waist * waist));
      const Array& gradient = plan.gradients().at("probe/center");
      CHECK_THAT(gradient.at({.x = 0, .batch = scan}).real(), WithinRel(rate * x, 1e-12));
      CHECK_THAT(gradient.at({.x = 1, .batch = scan}).real(), WithinRel(rate * y, 1e-12));
    }
    const Array field = memory_of(plan);
    CHECK((field.address() == first.address()) == (move < waist / 2));
    const Field fresh = system({batch(now.x), batch(now.y)})(setting, quiet());
    CHECK(relative_error(field, fresh.samples()) < 1e-8);
  }
}

TEST_CASE("The offsets of a shift are inputs, and move even unresolved light as a plain run does") {
  const Field probe(random_array({21, 14, 1, 2}, SampleType::complex128, 7), grid, 500_nm);
  const auto system = [](double move) {
    const Shift scan{
        {batch({move, move - 7.3_um, move + 30_um}), batch({move + 6_um, move, move - 20.9_um})}};
    return System{vary(scan, "scan", {"offset"})};
  };
  GradientPlan plan = system(0).gradient(probe, {}, quiet());
  const Array first = plan.forward(probe).at("").samples();
  const Array places = plan.parameters().at("scan/offset").clone();
  for (const double move : {0.0, 15.1_um, -3.3_um, 17_um}) {
    CAPTURE(move);
    plan.set("scan/offset", places + move);
    const Array field = plan.forward(probe).at("").samples();
    CHECK((field.address() == first.address()) == (move < 8 * grid.pitch.x));
    CHECK(relative_error(field, system(move)(probe).samples()) < 1e-8);
    if (move < 16_um)
      CHECK(difference_error(plan, "scan/offset", probe, Unit::length).value() < 1e-7);
  }
}

TEST_CASE("A shift that meets both flat and curved light has the gradient of both meetings") {
  const Field probe(random_array({21, 14}, SampleType::complex128, 7), grid, 500_nm);
  const Element shift = vary(Shift{{1.3_um, -0.7_um}}, "scan", {"offset"});
  const ThinLens lens{.focal_length = 2_mm, .profile = LensProfile::parabolic};
  Options discrete = quiet();
  discrete.sampling = Sampling::grid;
  GradientPlan plan = System{Repeat{2, {shift, lens}}}.gradient(probe, {}, discrete);
  CHECK(difference_error(plan, "scan/offset", probe, Unit::length).value() < 1e-5);
  plan.set("scan/offset", plan.parameters().at("scan/offset") * 0.0 + 0.4_um);
  const Field fresh = System{Repeat{2, {Shift{0.4_um}, lens}}}(probe, discrete);
  CHECK(relative_error(plan.forward(probe).at("").samples(), fresh.samples()) < 1e-8);
}

TEST_CASE("A part of a position is an input too, beside a number that is none") {
  const std::string key = GENERATE("center.x", "center.y", "center.xy");
  const std::string name = "probe/" + (key == "center.xy" ? "center" : key);
  const System system{vary(GaussianBeam{.waist = 7_um, .center = 2_um}, "probe", {key, "waist"}),
                      Propagate{20_um}};
  GradientPlan plan = system.gradient(Setting{grid, 500_nm, Precision::float64}, {}, quiet());
  const Array first = memory_of(plan);
  plan.set(name, number(3_um));
  CHECK(memory_of(plan).address() == first.address());
  CHECK(difference_error(plan, name, {}, Unit::length).value() < 1e-7);
  CHECK(difference_error(plan, "probe/waist", {}, Unit::length).value() < 1e-5);
}

TEST_CASE("Shares of the power are inputs, and still have a slope at the end of their range") {
  const System system{PlaneWave{.polarization = {1, 0}},
                      vary(BeamSplitter{.reflectance = 0.3}, "tap", {"reflectance"}),
                      vary(Mirror{.reflectance = 0.8}, "fold", {"reflectance"})};
  GradientPlan plan =
      system.gradient(Setting{{{3, 2}, 8_um}, 500_nm, Precision::float64, Sampling::grid},
                      {weighted_intensity(1.0)}, quiet());
  const Array first = memory_of(plan);
  for (const double tapped : {0.4, 0.0}) {
    plan.set("tap/reflectance", number(tapped));
    CHECK((memory_of(plan).address() == first.address()) == (tapped > 0));
    CHECK_THAT(plan.run(), WithinRel(6 * (1 - tapped) * 0.8, 1e-12));
    CHECK_THAT(plan.gradients().at("fold/reflectance").at({}).real(),
               WithinRel(6 * (1 - tapped), 1e-12));
    CHECK_THAT(plan.gradients().at("tap/reflectance").at({}).real(),
               WithinRel(-6 * 0.8, tapped > 0 ? 1e-12 : 1e-6));
  }
}

TEST_CASE("A plan with new distances gives what a fresh one does") {
  const Boundary boundary = GENERATE(Boundary::open, Boundary::periodic);
  const Setting setting{{{60, 47}, 4_um}, Spectrum{500_nm, 600_nm}, Precision::float64};
  const Array phase = random_array({60, 47}, SampleType::float64, 1);
  const System loss{weighted_intensity(random_array({60, 47}, SampleType::float64, 2))};
  const auto planned = [&](const std::vector<double>& distances) {
    const Propagate gap{distances, Method::angular_spectrum, boundary, 3};
    const System system{GaussianBeam{.waist = 30_um}, vary(PhaseMask{phase}, "slm", {"phase"}),
                        vary(gap, "gap", {"distance"}), Record{"stack", Quantity::intensity}};
    return system.gradient(setting, loss, quiet());
  };
  GradientPlan plan = planned({300_um, 500_um, -200_um});
  plan.forward();
  plan.run();
  // In the last, one step has turned round.
  for (const Distances& now : {Distances{310_um, 420_um, -250_um}, Distances{90_um, 91_um, -7_um},
                               Distances{90_um, 91_um, 7_um}}) {
    plan.set("gap/distance", Map(now).read());
    GradientPlan fresh = planned(now.values());
    CHECK(plan.forward().at("stack").frame() == fresh.forward().at("stack").frame());
    CHECK(relative_error(memory_of(plan), memory_of(fresh)) < 1e-12);
    CHECK_THAT(plan.run(), WithinRel(fresh.run(), 1e-12));
    for (const auto& [name, gradient] : fresh.gradients()) {
      CHECK(relative_error(plan.gradients().at(name), gradient) < 1e-9);
    }
  }
}

TEST_CASE("A distance that moves leaves an equal step where it is") {
  const Field input(random_array({21, 14}, SampleType::complex128, 7), grid, 500_nm);
  const Propagate gap{.distance = 9_um, .boundary = Boundary::periodic};
  GradientPlan plan = System{gap, vary(gap, "gap", {"distance"})}.gradient(input, {}, quiet());
  plan.forward(input);
  for (const double distance : {11_um, 12_um}) {
    plan.set("gap/distance", number(distance));
    const Field whole = System{
        Propagate{.distance = 9_um + distance, .boundary = Boundary::periodic}}(input, quiet());
    CHECK(relative_error(plan.forward(input).at("").samples(), whole.samples()) < 1e-12);
  }
}

TEST_CASE("Grids and methods stay as they were for the first values") {
  const Setting setting{{{48, 41}, 8_um}, 500_nm, Precision::float64};
  const auto system = [](double focal_length, double distance) {
    return System{GaussianBeam{.waist = 40_um},
                  vary(Propagate{.distance = distance}, "gap", {"distance"}),
                  vary(FourierLens{.focal_length = focal_length}, "lens", {"focal_length"})};
  };
  GradientPlan plan = system(20_mm, 30_mm).gradient(setting, {}, quiet());
  const Grid first_grid = plan.forward().at("").grid();
  const MethodReport first = plan.report().steps[1].methods.at(0);
  plan.set("lens/focal_length", number(25_mm));
  plan.set("gap/distance", number(1_mm));
  CHECK(plan.forward().at("").grid() == first_grid);
  CHECK(plan.report().steps[1].methods.at(0).name == first.name);
  const Report fresh = system(25_mm, 1_mm).check(setting);
  CHECK(fresh.steps[2].grid != first_grid);
  CHECK(fresh.steps[1].methods.at(0).padded != plan.report().steps[1].methods.at(0).padded);
}

TEST_CASE("A focal length that no grid could follow is refused before it takes memory") {
  const System system{PlaneWave{}, vary(ThinLens{.focal_length = 1_mm}, "lens", {"focal_length"}),
                      Propagate{.distance = 1_mm, .padding = 2}};
  GradientPlan plan = system.gradient(Setting{{64, 8_um}, 500_nm}, {}, quiet());
  plan.set("lens/focal_length", number(1e-9));
  CHECK(refusal([&] { plan.forward(); }).find("would need") != std::string::npos);
}

TEST_CASE("What has no gradient is refused by name") {
  const Setting setting{grid, 500_nm};
  const auto refusal_of = [&](const Element& step, const System& loss = {}) {
    return refusal(
        [&] { System{PlaneWave{}, Record{"early"}, step}.gradient(setting, loss, quiet()); });
  };
  const Propagate gap{.distance = 1_mm, .tolerance = 1e-3};
  CHECK(refusal_of(vary(gap, "gap", {"method"})).starts_with("gap/method: it has no gradient"));
  CHECK(refusal_of(vary(gap, "gap", {"distanse"}))
            .starts_with("gap/distanse: propagate has no such"));
  CHECK(refusal_of(vary(gap, "gap", {"padding"})).find("needs a first value") != std::string::npos);
  CHECK(refusal_of(vary(gap, "gap", {"distance", "distance"})).find("twice") != std::string::npos);
  CHECK(refusal_of(gap).starts_with("no parameter is varied"));

  struct Peeking {
    Map phase = 0.3;
    Description describe() {
      return {"peeking", "", {{"phase", MapSlot{&phase, MapSlot::Kind::real}}}};
    }
    Light lower(const Light& light) const {
      return light.times(phasor(phase, phase.read().at({}).real()));
    }
  };
  CHECK(refusal_of(vary(Peeking{}, "own", {"phase"})).starts_with("own/phase: it has no gradient"));
}

}  // namespace undula::gradient_plan_test
