// The pointwise language, and maps that are signals.
#include "gradient/probes.hpp"
#include "support/catch.hpp"
#include "undula/undula.hpp"

namespace undula::signals_test {

using namespace literals;
using namespace testing;

constexpr Grid grid{.size = {19, 12}, .pitch = {2_um, 3_um}, .center = {4_um, -3_um}};

struct Applied {
  std::function<Signal(const Signal&)> function;

  Light lower(const Light& light) const {
    Light result = light;
    result.envelope = function(light.envelope);
    return result;
  }
};

TEST_CASE("Functions of signals have the standard values, and gradients") {
  using Case = std::pair<std::function<Signal(const Signal&)>, std::function<Complex(Complex)>>;
  const std::vector<Case> cases{
      {[](const auto& z) { return sin(z) / (-z + 5.0); },
       [](const auto& z) { return std::sin(z) / (5.0 - z); }},
      {[](const auto& z) { return cos(z); }, [](const auto& z) { return std::cos(z); }},
      {[](const auto& z) { return sin(real(z)) * cos(imag(z)); },
       [](const auto& z) { return std::sin(z.real()) * std::cos(z.imag()); }},
      {[](const auto& z) { return pow(z, 5) + pow(z + 9.0, -2) + pow(z, 0); },
       [](const auto& z) { return std::pow(z, 5) + std::pow(z + 9.0, -2) + 1.0; }},
      {[](const auto& z) { return pow(z, 2.5); },
       [](const auto& z) { return std::pow(std::max(z.real(), 0.0), 2.5); }},
      {[](const auto& z) { return where(z > imag(z), z * z, conj(z)); },
       [](const auto& z) { return z.real() > z.imag() ? z * z : std::conj(z); }},
      {[](const auto& z) { return z * ((z < 0.5) + (z >= z) * 2.0 + (z <= -0.5) * 4.0 + (z > z)); },
       [](const auto& z) { return z * ((z.real() < 0.5) + 2.0 + (z.real() <= -0.5) * 4.0); }},
  };
  const Field input(random_array({19, 12}, SampleType::complex128, 1), grid, 500_nm);
  for (const auto& [function, plain] : cases) {
    const System system{Applied{function}};
    const Array expected = input.samples().clone();
    for (Complex& sample : std::span(expected.data<Complex>(), sample_count(expected.shape())))
      sample = plain(sample);
    CHECK(relative_error(system(input).samples(), expected) < 1e-14);
    GradientPlan plan = system.gradient(input, {}, {.vary_input = true});
    CHECK(difference_error(plan, "input", input).value() < 1e-6);
  }
}

TEST_CASE("The value that where does not take may be infinite") {
  const Applied limited{[](const auto& z) { return where(real(z) < 1.0, exp(real(z)), 2.0); }};
  CHECK(System{PlaneWave{}, Mask{1e4}, limited}(grid, 500_nm).at({}) == 2.0);
}

TEST_CASE("No gradient passes a stop") {
  const Field input(random_array({19, 12}, SampleType::complex128, 1), grid, 500_nm);
  const Applied square{[](const auto& z) { return z * stop_gradient(z); }};
  GradientPlan plan = System{square}.gradient(input, {}, {.vary_input = true});
  plan.backward({{"", Map(1.0).read().broadcast_to(input.shape())}}, input);
  CHECK(relative_error(plan.gradients().at("input"), conj(input.samples())) < 1e-15);
}

/// Makes its element from a map, which it passes on as it is or as a signal.
struct Driven {
  std::function<Element(const Map&)> element;
  Map map;
  bool as_signal = false;

  Light lower(const Light& light) const {
    return element(as_signal ? as_map(Signal(map) * 1.0) : map).lower(light);
  }
};

TEST_CASE("An element takes a signal as it takes the same samples") {
  const Setting setting{grid, Spectrum{500_nm, 600_nm}, Precision::float64};
  const Map map = random_array({19, 12}, SampleType::float64, 2) * 20_nm;
  const Map crystal = components({2.2, 0.1, 0.05, 0.1, 2.4, 0, 0.05, 0, 2.3});
  const std::vector<std::function<Element(const Map&)>> elements{
      [](const Map& m) { return Mask{m}; },
      [](const Map& m) { return PhaseMask{m}; },
      [](const Map& m) { return HeightMap{m, Complex(1.5, 0.1)}; },
      [](const Map& m) { return DeformableMirror{m, batch({5_um, 7_um})}; },
      [](const Map& m) { return WavePlate{m / 10_nm, m / 30_nm}; },
      [](const Map& m) { return LinearPolarizer{m / 10_nm}; },
      [](const Map& m) { return Rotator{m / 10_nm}; },
      [](const Map& m) { return JonesMatrix{m / 10_nm * components({1, {0, 2}, 3, 4})}; },
      [&](const Map& m) { return PolarizationMatrix{m / 10_nm * crystal}; },
      [](const Map& m) { return ThinSample{m / 1_um + Complex(1.3, 0.01), abs(m)}; },
      [](const Map& m) { return SpatialLightModulator{m / 5_nm, {2_um, 3_um}, 0.8, 0.1, 16}; },
      [](const Map& m) { return LiquidCrystal{0.2_um, 1.5, 1.7, m / 20_nm, m / 50_nm, m / 90_nm}; },
      [&](const Map& m) {
        return BirefringentMultislice{(m / 1_um + 1) * crystal, 0.1_um, 2,
                                      Boundary::open,           true,   SampleModel::split_step};
      },
      [](const Map& m) {
        const Map t = m / 200_nm + 0.5;
        const Map z = t * Complex(0.6, 0.7);
        return Mask{sqrt(t) * asin(t) - acos(z) / atan(t) + atan(z) * log10(t) + log(z) * sqrt(-z) +
                    pow(t, z) + pow(-t, 3) + lerp(t, z, 0.3) * max_by_magnitude(t, 0.5) +
                    where(equal(min_by_magnitude(t, 0.5), t), conj(z), exp(z))};
      },
  };
  const PlaneWave wave{.polarization = {1, Complex(0.3, 0.4)}};
  for (std::size_t number = 0; number < elements.size(); ++number) {
    CAPTURE(number);
    const auto field = [&](bool as_signal) {
      return System{wave, Driven{elements[number], map, as_signal}}(setting, quiet()).samples();
    };
    CHECK(relative_error(field(true), field(false)) < 1e-14);
  }
  const Driven elsewhere{[](const Map& m) { return Mask{placed(m, {.pitch = 1_um})}; }, map, true};
  CHECK_THROWS_WITH((System{wave, elsewhere}(setting)), ContainsSubstring("is a signal"));
}

TEST_CASE("A measured intensity can turn a wave plate, and the gradient follows it") {
  struct Feedback {
    Light lower(const Light& light) const {
      const Map angle = as_map(intensity(light.envelope)) * 0.5;
      return System{HalfWavePlate{angle}, LinearPolarizer{0.0}}.lower(light);
    }
  };
  const System system{PlaneWave{.polarization = {1, 0}}, vary(Mask{0.8}, "level", {"transmission"}),
                      Feedback{}};
  GradientPlan plan = system.gradient(Setting{{1, 4_um}, 500_nm, Precision::float64},
                                      {SquaredError{.target = 0.0}});
  // By Malus's law the intensity is t²·cos²(t²), and the loss is its square.
  const double passed = 0.64 * std::pow(std::cos(0.64), 2);
  CHECK_THAT(plan.run(), WithinRel(passed * passed, 1e-13));
  CHECK_THAT(
      plan.gradients().at("level/transmission").at({}).real(),
      WithinRel(2 * passed * 1.6 * (std::pow(std::cos(0.64), 2) - 0.64 * std::sin(1.28)), 1e-13));
}

TEST_CASE("A thick plate's phase is reduced in double, in single precision too") {
  const Field field = System{PlaneWave{}, ThinSample{1.5123, 10_mm}}(grid, 633_nm);
  CHECK(std::abs(field.at({}) - turn(0.5123 * 10_mm / 633_nm)) < 2e-7);
}

TEST_CASE("A field adds up, measures itself, and takes compound operators") {
  const Grid wide{.size = {61, 48}, .pitch = {4_um, 5_um}};
  Field beam = GaussianBeam{.waist = batch({20_um, 30_um})}(wide, 500_nm, Precision::float64);
  const Field before = beam;
  beam *= Complex(0, 3);
  beam -= before * Complex(0, 1);
  CHECK(std::abs(abs(beam).max() - 2) < 1e-15);
  CHECK(abs(before).max() == 1);
  CHECK_THROWS_WITH(beam.max(), ContainsSubstring("abs"));

  // The integral of exp(−r²/w²) is πw², and that of its square half as much.
  const double area = std::numbers::pi * 20_um * 20_um;
  const Field sums = beam.sum({Axis::x, Axis::y});
  CHECK(sums.shape() == Shape{.batch = 2});
  CHECK(std::abs(sums.at({}) * 20e-12 / (2 * area) - Complex(0, 1)) < 1e-9);
  CHECK(std::abs(imag(beam).sum({Axis::batch}).sum() / imag(sums).sum() - 1.0) < 1e-12);
  CHECK(std::abs(beam.measure(Quantity::power).at({}) / (2 * area) - 1.0) < 1e-9);
  const Record total{.quantity = Quantity::power, .sum = {Axis::batch}};
  CHECK(std::abs(beam.measure(total).at({}) / (2 * area * 3.25) - 1.0) < 1e-9);
}

}  // namespace undula::signals_test
