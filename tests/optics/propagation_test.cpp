// The traps of numerical propagation, each against a direct sum or a closed form.
#include "support/beams.hpp"
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/error.hpp"
#include "undula/undula.hpp"

namespace undula::propagation_test {

using namespace literals;
using std::numbers::pi;
using testing::Beam;

namespace {

constexpr double green = 532_nm;
constexpr Grid oblong{.size = {63, 50}, .pitch = {2_um, 2.5_um}, .center = {6_um, -4_um}};
const Beam off_axis{.waist = 11_um, .center = {16_um, -9_um}, .frequency = {3e4, -1e4}};
const Options strict{.strict = true};

Field field_of(const Beam& beam, const Grid& grid, const Spectrum& spectrum = green,
               Precision precision = Precision::float32) {
  return Field(testing::sampled(grid, beam), grid, spectrum).to(precision);
}

/// Against the beam's direct sum, on a 5 × 5 lattice of one plane's samples.
double error_of(const Field& result, const Beam& beam, Position plane = {}) {
  const Grid& grid = result.grid();
  const Spectrum& spectrum = result.spectrum();
  const double wavelength =
      spectrum.wavelengths[plane.wavelength] / spectrum.index[plane.wavelength];
  double error = 0;
  double norm = 0;
  for (Index point = 0; point < 25; ++point) {
    plane.x = (grid.size.x - 1) * (point % 5) / 4;
    plane.y = (grid.size.y - 1) * (point / 5) / 4;
    const Complex truth =
        beam.propagated(wavelength, result.frame().z.at(plane),
                        {grid.coordinate(Axis::x, plane.x), grid.coordinate(Axis::y, plane.y)});
    error += std::norm(result.at(plane) - truth);
    norm += std::norm(truth);
  }
  return std::sqrt(error / norm);
}

std::vector<std::string> warnings_of(const System& system, const Input& input,
                                     Sampling sampling = Sampling::automatic) {
  std::vector<std::string> warnings;
  system(input, {.on_warning = [&](const std::string& text) { warnings.push_back(text); },
                 .sampling = sampling});
  return warnings;
}

MethodReport method_of(const Propagate& step, const Input& input) {
  return System{step}.check(input).steps.back().methods.at(0);
}

}  // namespace

TEST_CASE("Light that leaves the window does not come back") {
  const Beam leaving{.waist = 11_um, .center = {20_um, 0}, .frequency = {8e4, 0}};
  const Field result = System{Propagate{.distance = 1.2_mm}}(field_of(leaving, oblong), strict);
  CHECK(error_of(result, leaving) < 1e-4);
  const Field wrapped = System{Propagate{.distance = 1.2_mm, .boundary = Boundary::periodic}}(
      field_of(leaving, oblong));
  CHECK(error_of(wrapped, leaving) > 0.1);
}

TEST_CASE("There is no jump where the method changes, in either direction or medium") {
  const Spectrum medium = Spectrum(green).in_medium(GENERATE(1.0, 1.52));
  const System sweep{Propagate{.distance = linspace(-3_mm, 3_mm, 25)}};
  const Field input = field_of(off_axis, oblong, medium);
  CHECK(sweep.check(input).steps[0].methods.size() > 1);
  const Field stack = sweep(input, strict);
  for (Index z = 0; z < stack.shape().z; ++z) CHECK(error_of(stack, off_axis, {.z = z}) < 1e-4);
}

TEST_CASE("A lens or tilt finer than the grid stays exact") {
  const Grid coarse{.size = {61, 64}, .pitch = 40_um};
  const Setting setting{coarse, green};
  const GaussianBeam source{.waist = 250_um, .center = {60_um, 0}, .tilt = {0.03, -0.01}};
  const Beam beam{
      250_um, {60_um, 0}, {std::sin(0.03) / green, std::sin(-0.01) / green}, -1 / (green * 10_mm)};
  for (const auto& [distance, pitch] : {std::pair{10_mm, 0.7_um}, std::pair{4_mm, 11_um}}) {
    const GridRequest window{33, pitch, Pair<double>(0.03 * distance, -0.01 * distance)};
    const System focus{source, ThinLens{10_mm, LensProfile::parabolic},
                       Propagate{.distance = distance, .output = window}};
    CHECK(error_of(focus(setting, strict), beam) < 1e-4);
    CHECK(focus.check(setting).steps[2].methods[0].padded.x <= 128);
  }
  const auto warnings = warnings_of({source, ThinLens{10_mm, LensProfile::parabolic}}, setting);
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], ContainsSubstring("thin_lens") && ContainsSubstring("finer pitch"));
}

TEST_CASE("A far field's curvature is carried, so a lens can collimate it") {
  const double waist = 8_um;
  const double distance = 50_mm;
  const GridRequest wide{Pair<Index>(64, 61), 140_um};
  const Field collimated =
      System{GaussianBeam{waist}, Propagate{.distance = distance, .output = wide},
             ThinLens{distance, LensProfile::parabolic},
             Propagate{.distance = distance, .method = Method::fresnel}}(Setting{{64, 2_um}, green},
                                                                         strict);
  const double radius = green * distance / (pi * waist);
  const Array expected = testing::sampled(collimated.grid(), [&](double x, double y) {
    return waist / radius * std::exp(-(x * x + y * y) / (radius * radius));
  });
  CHECK(testing::relative_error(abs(collimated.samples()), expected) < 1e-3);
}

TEST_CASE("Single precision keeps the phase over ten metres") {
  const Beam wide{.waist = 1.3_mm, .center = {1_mm, 0}};
  const Field input = field_of(wide, {.size = {65, 64}, .pitch = 0.2_mm}, 500_nm);
  CHECK(error_of(System{Propagate{.distance = 10.3_m}}(input, strict), wide) < 1e-5);
}

TEST_CASE("Evanescent waves decay in both directions") {
  const Grid fine{.size = {20, 9}, .pitch = 0.1_um};
  const auto wave = [](double x, double) { return turn(x * 3e6); };
  const double decay = 2 * pi * std::sqrt(9e12 - 1 / (green * green));
  for (const double distance : {0.1_um, -0.1_um, -30_um}) {
    const Field result = System{Propagate{.distance = distance, .boundary = Boundary::periodic}}(
        Field(testing::sampled(fine, wave), fine, green));
    const Complex expected =
        wave(fine.coordinate(Axis::x, 3), 0) * std::exp(-decay * std::abs(distance));
    CHECK(std::abs(result.at({3, 2}) - expected) < 1e-12);
  }
}

TEST_CASE("Grazing light is right a fraction of a wavelength away") {
  const Beam narrow{.waist = 0.33_um, .center = {0.2_um, -0.1_um}};
  const Field input =
      field_of(narrow, {.size = {45, 40}, .pitch = {0.08_um, 0.09_um}}, green, Precision::float64);
  for (const double distance : {0.06_um, -0.4_um}) {
    CHECK(error_of(System{Propagate{.distance = distance}}(input, strict), narrow) < 1e-8);
  }
}

TEST_CASE("No table is taken for another wavelength, pitch or sign") {
  const Spectrum many(linspace(400_nm, 700_nm, 300));
  const Beam beam{.waist = 8_um, .center = {3_um, 0}};
  for (const double pitch : {2_um, 2.2_um}) {
    const Field input = field_of(beam, {.size = {36, 33}, .pitch = pitch}, many);
    for (const double distance : {0.1_mm, -0.1_mm, 2_mm, -2_mm}) {
      Plan plan = System{Propagate{.distance = distance}}.plan(input, strict);
      plan(input);
      const Field again = plan(input);
      for (const Index colour : {0, 131, 299})
        CHECK(error_of(again, beam, {.wavelength = colour}) < 1e-4);
    }
  }
}

TEST_CASE("Each exact method meets the tolerance in its range, forward and backward") {
  const double sign = GENERATE(1.0, -1.0);
  const Field input = field_of(off_axis, oblong);
  const GridRequest shifted{.center = Pair<double>(30_um * sign, -11_um)};
  const GridRequest zoomed{Pair<Index>(41, 30), Pair<double>(0.7_um, 1.1_um),
                           Pair<double>(16_um, -9_um)};
  const GridRequest magnified{.pitch = 9_um, .center = Pair<double>(120_um * sign, 0)};
  const std::vector<std::pair<std::string, Propagate>> steps{
      {"angular_spectrum",
       {.distance = sign * 0.5_mm, .method = Method::angular_spectrum, .padding = 2}},
      {"angular_spectrum",
       {.distance = sign * 1_mm, .method = Method::angular_spectrum, .output = shifted}},
      {"angular_spectrum",
       {.distance = sign * 0.2_mm, .method = Method::angular_spectrum, .output = zoomed}},
      {"rayleigh_sommerfeld",
       {.distance = sign * 3_mm, .method = Method::rayleigh_sommerfeld, .output = shifted}},
      {"rayleigh_sommerfeld", {.distance = sign * 0.4_mm, .method = Method::rayleigh_sommerfeld}},
      {"scalable_angular_spectrum",
       {.distance = sign * 8_mm,
        .method = Method::scalable_angular_spectrum,
        .output = magnified}}};
  for (const auto& [name, step] : steps) {
    INFO(name << " over " << step.distance.at({}));
    CHECK(method_of(step, input).name == name);
    CHECK(error_of(System{step}(input, strict), off_axis) < 1e-4);
  }
}

TEST_CASE("A wide window far from a small source needs no large grid") {
  const Beam narrow{.waist = 0.8_um, .center = {0.5_um, 0}};
  const Field input = field_of(narrow, {.size = {48, 45}, .pitch = 0.2_um});
  const Propagate step{.distance = 3_m,
                       .output = {Pair<Index>(31, 24), 8_cm, Pair<double>(20_cm, 0)}};
  CHECK(method_of(step, input).padded.x <= 100);
  CHECK(error_of(System{step}(input, strict), narrow) < 1e-4);
}

TEST_CASE("The far field's cost follows the light, not the window") {
  const Beam narrow{.waist = 0.6_um, .center = {9_um, -14_um}};
  const System system{GaussianBeam{.waist = 0.6_um, .center = {9_um, -14_um}},
                      Propagate{.distance = 1_mm, .output = {Pair<Index>(31, 24), 30_um}}};
  const Setting setting{{{400, 385}, 0.15_um}, green};
  CHECK(system.check(setting).steps[1].methods[0].padded.x <= 200);
  CHECK(error_of(system(setting, strict), narrow) < 1e-4);
}

TEST_CASE("Near its focus, a lens on unknown samples needs no finer grid") {
  const Grid grid{{101, 96}, 8_um, {16_um, 0}};
  Beam beam{.waist = 95_um, .center = {30_um, -10_um}, .frequency = {2e3, 0}};
  const Field input = field_of(beam, grid);
  beam.curvature = -1 / (green * 15_mm);
  const System system{
      ThinLens{15_mm, LensProfile::parabolic},
      Propagate{.distance = {14.5_mm, 17_mm}, .method = Method::rayleigh_sommerfeld}};
  CHECK(system.check(input).steps[1].methods.at(0).padded.x <= 256);
  const Field stack = system(input, strict);
  for (const Index z : {0, 1}) CHECK(error_of(stack, beam, {.z = z}) < 1e-4);
}

TEST_CASE("A hard-edged lens finer than the grid gives the Airy pattern") {
  const double radius = 1.1_mm;
  const double f = 0.15_m;
  const System system{PlaneWave{}, CircularAperture{radius}, ThinLens{f, LensProfile::parabolic},
                      Propagate{.distance = f, .output = {Pair<Index>(41, 36), 4_um}}};
  const Field focus = system(Setting{{{75, 80}, 30_um}, green}, strict);
  const Array expected = testing::sampled(focus.grid(), [&](double x, double y) {
    const double v = 2 * pi * radius * std::hypot(x, y) / (green * f);
    return turn((f + (x * x + y * y) / (2 * f)) / green) * pi * radius * radius /
           Complex(0, green * f) * (v == 0 ? 1 : 2 * std::cyl_bessel_j(1, v) / v);
  });
  // The path's term in r⁴, which the Airy pattern leaves out, is 6e-4 rad at the rim.
  CHECK(testing::relative_error(focus.samples(), expected) < 3e-3);
}

TEST_CASE("A curved beam at a steep angle reaches its far field") {
  const Beam beam{45_um, {}, {std::sin(0.3) / green, 0}, 1 / (green * 3_mm)};
  const GridRequest window{Pair<Index>(26, 33), 20_mm, Pair<double>(20 * std::tan(0.3), 0)};
  const System system{GaussianBeam{.waist = 45_um, .tilt = {0.3, 0}},
                      ThinLens{-3_mm, LensProfile::parabolic},
                      Propagate{.distance = 20_m, .output = window}};
  CHECK(error_of(system(Setting{{{99, 95}, 4.7_um}, green}, strict), beam) < 1e-4);
}

TEST_CASE("Fresnel's and Fraunhofer's integrals have their amplitude and phase") {
  const double waist = off_axis.waist;
  const auto [method, distance] =
      GENERATE(std::pair{Method::fresnel, 0.3_mm}, std::pair{Method::fresnel, -9_mm},
               std::pair{Method::fraunhofer, 50_mm});
  const double b = green * distance;
  const double spread = std::hypot(waist, b / (pi * waist));
  const GridRequest window{Pair<Index>(37, 40), spread / 7, Pair<double>(b * 3e4, 0)};
  const Field result = System{Propagate{.distance = distance, .method = method, .output = window}}(
      field_of(off_axis, oblong, green, Precision::float64), strict);
  // The integral of a Gaussian, along each axis.
  const auto along = [&, is_near = method == Method::fresnel](Axis axis, double x) {
    const double center = off_axis.center[axis];
    const Complex alpha(1 / (waist * waist), is_near ? -pi / b : 0);
    const Complex beta(2 * center / (waist * waist), 2 * pi * (off_axis.frequency[axis] - x / b));
    return std::sqrt(pi / alpha) *
           std::exp(beta * beta / (4.0 * alpha) - std::pow(center / waist, 2)) *
           turn(x * x / (2 * b));
  };
  const Array expected = testing::sampled(result.grid(), [&, z = distance](double x, double y) {
    return turn(z / green) / Complex(0, b) * along(Axis::x, x) * along(Axis::y, y);
  });
  CHECK(testing::relative_error(result.samples(), expected) < 1e-8);
}

TEST_CASE("A periodic field can be read on any grid") {
  const Grid cell{.size = {15, 8}, .pitch = 1_um, .center = {2_um, 1_um}};
  const auto wave = [](double x, double y) { return turn(x * 2 / 15_um - y / 8_um); };
  const Propagate step{
      .distance = 40_um, .boundary = Boundary::periodic, .output = {21, 1.7_um, 30_um}};
  const Field result = System{step}(Field(testing::sampled(cell, wave), cell, green), strict);
  const double w = std::sqrt(std::pow(green, -2) - std::pow(2 / 15_um, 2) - std::pow(8_um, -2));
  const Array expected = testing::sampled(
      result.grid(), [&](double x, double y) { return wave(x, y) * turn(40_um * w); });
  CHECK(testing::relative_error(result.samples(), expected) < 1e-12);
}

TEST_CASE("A step pads only as far as the light travels") {
  const Field unknown(Array({1024, 1024}), {1024, 4_um}, green);
  CHECK(method_of({.distance = 10_mm}, unknown).padded.x <= 1280);
  CHECK(method_of({.distance = 10_mm, .padding = 2}, unknown).padded == Pair<Index>(2048));
  const auto padded = [](double tolerance) {
    const System system{GaussianBeam{30_um}, Propagate{.distance = 12_mm, .tolerance = tolerance}};
    return system.check(Setting{{64, 6_um}, green, Precision::float64})
        .steps[1]
        .methods[0]
        .padded.x;
  };
  CHECK(padded(1e-2) < padded(1e-10));
}

TEST_CASE("A result that is probably wrong draws a warning with its cure") {
  const Field input = field_of(off_axis, oblong);
  const auto check_warns = [](const System& system, const Input& light, const std::string& cure,
                              Sampling sampling = Sampling::automatic) {
    const auto warnings = warnings_of(system, light, sampling);
    REQUIRE(!warnings.empty());
    CHECK_THAT(warnings[0], ContainsSubstring("step ") && ContainsSubstring(cure));
    CHECK_THROWS_AS(system(light, {.strict = true, .sampling = sampling}), InputError);
  };
  check_warns({Propagate{.distance = 1_m, .method = Method::angular_spectrum}}, input, "auto");
  check_warns({Propagate{.distance = 4_mm, .method = Method::angular_spectrum, .padding = 2}},
              input, "padding");
  check_warns({Propagate{.distance = 1_mm, .method = Method::fraunhofer}}, input, "auto");
  check_warns({Propagate{.distance = 1_mm, .tolerance = 1e-9}}, input, "double");
  const Field grazing = field_of({.waist = 0.4_um}, {.size = 40, .pitch = 0.1_um});
  check_warns({Propagate{.distance = 3_um, .method = Method::fresnel}}, grazing, "auto");
  check_warns({Propagate{.distance = 3_um, .method = Method::scalable_angular_spectrum}}, grazing,
              "auto");
  check_warns({Propagate{.distance = 0, .output = {.pitch = 12_um}}, Propagate{.distance = 1_mm}},
              input, "finer output pitch", Sampling::grid);
  check_warns({PlaneWave{}, ThinLens{60_um, LensProfile::ideal},
               Propagate{.distance = 60_um, .output = {.size = 1}}},
              Setting{{64, 2_um}, green}, "finer pitch", Sampling::grid);

  const System hard_edge{PlaneWave{}, CircularAperture{40_um},
                         Propagate{.distance = {0.1_mm, 1_mm, 1_m}}};
  CHECK(warnings_of(hard_edge, Setting{oblong, green}).empty());
}

TEST_CASE("A short scalable step leaves samples that the next steps can use") {
  const Propagate scalable{.distance = {-0.2_mm, 50_um, 0.15_mm, 0.25_mm},
                           .method = Method::scalable_angular_spectrum};
  const Field input = field_of(off_axis, oblong);
  const Field stack = System{scalable, Propagate{.distance = 0.1_mm}}(input, strict);
  for (Index z = 0; z < stack.shape().z; ++z) CHECK(error_of(stack, off_axis, {.z = z}) < 1e-4);
  CHECK(warnings_of({scalable, ThinLens{1_m}}, input).empty());
}

TEST_CASE("A batch of equal entries keeps its length") {
  const GaussianBeam source{.waist = 11_um, .tilt = {batch({0.01, 0.01, 0.01}), 0}};
  const Propagate step =
      GENERATE(Propagate{.distance = 1_mm}, Propagate{.distance = 1_mm, .method = Method::fresnel},
               Propagate{.distance = 1_mm, .boundary = Boundary::periodic});
  CHECK(System{source, step}(Setting{oblong, green}).shape().batch == 3);
}

}  // namespace undula::propagation_test
