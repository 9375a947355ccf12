// Numbers that are inputs of a plan under automatic sampling, and gradients that are small beside
// what cancels in them.
#include "gradient/probes.hpp"
#include "support/catch.hpp"
#include "undula/optics/lenses.hpp"
#include "undula/optics/losses.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/samples.hpp"
#include "undula/optics/sources.hpp"
#include "undula/optics/spectral.hpp"
#include "undula/units.hpp"

namespace undula::gradient_inputs_test {

using namespace literals;
using namespace testing;
using std::numbers::pi;

constexpr double wavelength = 633_nm;

Setting setting_for(double waist, Precision precision = Precision::float32) {
  return {{.size = {41, 36}, .pitch = waist / 5}, wavelength, precision};
}

double only_gradient(GradientPlan& plan) {
  plan.run();
  return plan.gradients().begin()->second.at({}).real();
}

/// A system for a value of the number that is varied in it.
struct Family {
  std::string name;
  double first = 0;
  std::function<System(double)> system;
};

std::vector<Family> families() {
  const GaussianBeam beam{.waist = 100_um, .center = {20_um, -13_um}};
  const GaussianApodizer stop{.radius = 100_um};
  const Propagate gap{.distance = 15_mm};
  const auto lens = [=](const Element& element, const std::string& key) {
    return System{beam, vary(element, "it", {key}), gap};
  };
  const auto source = [=](const Element& element, const std::string& key) {
    return System{vary(element, "it", {key}), stop, gap};
  };
  return {
      {"lens", 30_mm,
       [=](double f) { return lens(ThinLens{.focal_length = f, .center = 9_um}, "focal_length"); }},
      {"parabola", -40_mm,
       [=](double f) { return lens(ThinLens{f, LensProfile::parabolic}, "focal_length"); }},
      {"decentred", 50_um,
       [=](double y) {
         return lens(ThinLens{.focal_length = 30_mm, .center = {7_um, y}}, "center.y");
       }},
      {"cylinder", 30_mm,
       [=](double f) {
         return lens(CylindricalLens{.focal_length = f, .angle = 0.4}, "focal_length");
       }},
      {"coma", 400_nm,
       [=](double coma) {
         return lens(Seidel{.radius = 500_um, .defocus = 1_um, .coma = coma}, "coma");
       }},
      {"point", -60_mm,
       [=](double away) {
         return source(SphericalWave{.distance = away, .center = 30_um}, "distance");
       }},
      {"waist", 90_um, [=](double waist) { return source(GaussianBeam{.waist = waist}, "waist"); }},
      {"tilt", 2e-3,
       [=](double tilt) {
         return source(GaussianBeam{.waist = 90_um, .center = 30_um, .tilt = {-1e-3, tilt}},
                       "tilt.y");
       }},
      {"power", 2, [=](double power) { return lens(ScaleToPower{.power = power}, "power"); }},
  };
}

TEST_CASE("Wavefronts, waists and powers are inputs, which give the field of a fresh run") {
  const Setting setting = setting_for(100_um, Precision::float64);
  for (const Family& family : families()) {
    INFO(family.name);
    GradientPlan plan = family.system(family.first).gradient(setting, {}, quiet());
    const std::string name = plan.parameters().begin()->first;
    const Array first = plan.forward().at("").samples();
    const double moved = 1.04 * family.first;
    plan.set(name, Map(moved).read());
    const Array field = plan.forward().at("").samples();
    // The point's distance turns the field's global phase, and is no input where that shows.
    CHECK((field.address() == first.address()) == (family.name != "point"));
    CHECK(relative_error(field, family.system(moved)(setting, quiet()).samples()) < 1e-6);
    CHECK(difference_error(plan, name, {}, Unit::length).value() < 1e-5);
  }
}

TEST_CASE("Seidel terms that all move at once give the field of a fresh run") {
  const Setting setting = setting_for(100_um, Precision::float64);
  const std::vector<std::string> keys{"defocus",     "spherical",       "coma",
                                      "astigmatism", "field_curvature", "distortion"};
  const auto system = [&](const std::array<double, 6>& terms) {
    const auto [w020, w040, w131, w222, w220, w311] = terms;
    const Seidel lens{300_um, w020, w040, w131, w222, w220, w311, {0.6, -0.5}, {31_um, -42_um}};
    return System{GaussianBeam{.waist = 250_um}, vary(lens, "it", keys)};
  };
  GradientPlan plan = system({100_nm}).gradient(setting, {}, quiet());
  const Array first = plan.forward().at("").samples();
  const std::array moved{90_nm, -60_nm, 40_nm, 70_nm, -30_nm, 50_nm};
  for (std::size_t term = 0; term < keys.size(); ++term)
    plan.set("it/" + keys[term], Map(moved.at(term)).read());
  const Array field = plan.forward().at("").samples();
  CHECK(field.address() == first.address());
  CHECK(relative_error(field, system(moved)(setting).samples()) < 1e-12);
  for (const std::string& key : keys)
    CHECK(difference_error(plan, "it/" + key, {}, Unit::length).value() < 1e-5);
}

TEST_CASE("A Seidel term moves rightly on small discs that lie far apart, in single precision") {
  const Setting setting{{{16, 512}, 4_um}, wavelength};
  const auto system = [](double spherical) {
    const Seidel lens{
        .radius = 20_um, .spherical = spherical, .center = {0.0, batch({-900_um, 300_um, 900_um})}};
    return System{PlaneWave{}, vary(lens, "it", {"spherical"})};
  };
  GradientPlan plan = system(10_nm).gradient(setting, {}, quiet());
  plan.set("it/spherical", Map(60_nm).read());
  CHECK(relative_error(plan.forward().at("").samples(), system(60_nm)(setting, quiet()).samples()) <
        1e-5);
}

TEST_CASE("A scan by whole samples takes the map's own, also over its rim") {
  const Grid grid{{9, 6}, {2_um, 3_um}};
  const Array object = random_array({.x = 20, .y = 15}, SampleType::complex128, 3);
  const std::array<Pair<Index>, 4> moves{{{0, 0}, {2, -1}, {-8, 6}, {40, 0}}};
  const ScannedMask scan{
      .transmission = object,
      .position = {batch({0.0, 4_um, -16_um, 80_um}), batch({0.0, -3_um, 18_um, 0.0})}};
  GradientPlan plan = System{PlaneWave{}, vary(scan, "it", {"transmission"})}.gradient(
      Setting{grid, wavelength, Precision::float64}, {}, quiet());
  const Array expected({.x = 9, .y = 6, .batch = 4}, SampleType::complex128);
  for (Index number = 0; number < sample_count(expected.shape()); ++number) {
    const Position at{.x = number % 9, .y = number / 9 % 6, .batch = number / 54};
    const Position from{.x = at.x + 6 + moves.at(at.batch).x, .y = at.y + 4 + moves.at(at.batch).y};
    if (from.x >= 0 && from.x < 20 && from.y < 15) expected.set(at, object.at(from));
  }
  CHECK(relative_error(plan.forward().at("").samples(), expected) < 1e-15);
  CHECK(difference_error(plan, "it/transmission", {}).value() < 1e-9);
}

TEST_CASE(
    "A lens is planned again once it leaves its room, and light that fills its band has none") {
  const Setting setting = setting_for(100_um);
  const bool is_speckle = GENERATE(false, true);
  const auto system = [&](double focal_length) {
    const Map phase = is_speckle ? Map(random_array({41, 36}, SampleType::float64, 1)) : Map(0.0);
    return System{GaussianBeam{.waist = 100_um},
                  vary(ThinLens{.focal_length = focal_length}, "it", {"focal_length"}),
                  PhaseMask{phase}, Propagate{.distance = 15_mm}};
  };
  GradientPlan plan = system(30_mm).gradient(setting, {}, quiet());
  const double moved = is_speckle ? 32_mm : 12_mm;
  plan.set("it/focal_length", Map(moved).read());
  CHECK(relative_error(plan.forward().at("").samples(), system(moved)(setting).samples()) < 1e-3);
}

TEST_CASE("A film's absorption follows the numbers that steer the light onto it") {
  const double sine = 0.3;
  const double focal_length = 50_mm;
  const Complex index(1.5, 0.01);
  const double depth = 5_um;
  const GaussianBeam beam{.waist = 100_um, .tilt = {std::asin(sine), 0.0}};
  const bool by_lens = GENERATE(false, true);
  System system = by_lens ? System{beam, vary(ThinLens{focal_length}, "it", {"center.x"})}
                          : System{vary(beam, "it", {"tilt.x"})};
  system.add(System{Record{"before", Quantity::power}, ThinSample{index, depth},
                    Record{.name = "share", .quantity = Quantity::power, .relative_to = "before"}});
  GradientPlan plan = system.gradient(setting_for(100_um, Precision::float64), {}, quiet());
  const double share = plan.forward().at("share").samples().at({}).real();
  plan.backward({{"share", Map(1 / share).read()}});
  const double by_sine =
      4 * pi * depth / wavelength * (sine / std::sqrt(index * index - sine * sine)).imag();
  const double sine_rate = by_lens ? 1 / focal_length : std::sqrt(1 - sine * sine);
  CHECK_THAT(plan.gradients().begin()->second.at({}).real(), WithinRel(by_sine * sine_rate, 0.01));
}

TEST_CASE("The rim of an aberration counts in the gradient of its radius") {
  const double waist = 100_um;
  const double radius = 80_um;
  const double phase = 1.1;
  const Zernike piston{
      .radius = radius, .noll = {1}, .coefficients = std::vector{phase * wavelength / (2 * pi)}};
  const System system{
      GaussianBeam{.waist = waist}, vary(piston, "it", {"radius"}),
      FourierLens{.focal_length = pi * waist * waist / wavelength, .output = {1, 1_um}},
      Record{"axis", Quantity::intensity}};
  Setting setting = setting_for(waist);
  setting.accuracy = 0.03;
  GradientPlan plan = system.gradient(setting, {}, quiet());
  plan.backward({{"axis", Map(1.0).read()}});
  // The field on the axis is the beam's integral, of which the disc has the share 1 − outside.
  const double outside = std::exp(-std::pow(radius / waist, 2));
  const Complex step = std::polar(1.0, phase) - 1.0;
  const Complex field = 1.0 + step * (1 - outside);
  const double expected = 4 * (std::conj(field) * step).real() * outside * radius / (waist * waist);
  CHECK_THAT(plan.gradients().at("it/radius").at({}).real(), WithinRel(expected, 0.01));
}

TEST_CASE("The rounding of a thick absorber's phase stays out of its gradient") {
  const double waist = 2_mm;
  const double depth = 2;
  const Complex index(1.5, 0.1 * wavelength / depth);
  const Element absorber = GENERATE_COPY(vary(ThinSample{index, depth}, "it", {"thickness"}),
                                         vary(Multislice{index, depth}, "it", {"slice_thickness"}));
  GradientPlan plan = System{GaussianBeam{.waist = waist}, absorber}.gradient(
      setting_for(waist), {PowerInRegion{}}, quiet());
  const double loss = plan.run();
  CHECK_THAT(only_gradient(plan), WithinRel(-4 * pi * index.imag() / wavelength * loss, 1e-3));
}

TEST_CASE("A tilt has a gradient behind a telescope's aperture") {
  const double radius = 4;
  const double focal_length = 120;
  const double tilt = GENERATE(0.0, 3e-8);
  // One sample, where the Airy pattern has the argument v.
  const double v = 1.5;
  const double rate = 2 * pi * radius / wavelength;
  const GridRequest point{1, 1_um, Pair<double>{focal_length * (tilt + v / rate), 0}};
  const System system{vary(PlaneWave{.tilt = {tilt, 0.0}}, "star", {"tilt.x"}),
                      CircularAperture{.radius = radius}, FourierLens{focal_length, point},
                      Record{"image", Quantity::intensity}};
  GradientPlan plan = system.gradient(Setting{{16, 0.6}, wavelength}, {}, quiet());
  const double image = plan.forward().at("image").samples().at({}).real();
  plan.backward({{"image", Map(1 / image).read()}});
  const double expected = 2 * rate * std::cyl_bessel_j(2, v) / std::cyl_bessel_j(1, v);
  CHECK_THAT(plan.gradients().at("star/tilt.x").at({}).real(), WithinRel(expected, 0.01));
}

TEST_CASE("A far plane's tilt widens a beam by the secant") {
  const double waist = 15_mm;
  const double tilt = 0.3;
  const System system{GaussianBeam{.waist = waist},
                      vary(TiltedPlane{.tilt = {tilt, 0.0}, .distance = 500.0}, "it", {"tilt.x"}),
                      Record{"spot", Quantity::intensity}};
  GradientPlan plan = system.gradient(setting_for(waist), {}, quiet());
  const Array spot = plan.forward().at("spot").samples();
  const Array ones = Map(1.0).read().broadcast_to(spot.shape());
  plan.backward({{"spot", ones}});
  CHECK_THAT(plan.gradients().at("it/tilt.x").at({}).real(),
             WithinRel(std::tan(tilt) * inner_product(ones, spot).real(), 0.01));
}

}  // namespace undula::gradient_inputs_test
