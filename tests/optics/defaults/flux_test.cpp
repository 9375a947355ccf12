// Power as the flux through the plane, and the Ez that two components imply.
#include "optics/defaults/physics.hpp"

namespace undula::defaults_test {
namespace {

/// The share of one watt that a camera catches.
double caught(const System& steps, const Setting& setting, const GridRequest& pixels = {}) {
  const double photon = 6.62607015e-34 * 299792458.0 / green;
  const Field counts = result_of(
      {steps, Camera{.name = "out", .output = pixels, .exposure = photon, .shot_noise = false}},
      setting);
  return counts.sum({Axis::x, Axis::y}).at({}).real();
}

TEST_CASE("An interface passes the power that Fresnel's equations say", "[defaults]") {
  const auto passed = [](double from, double to, double angle, const Polarization& polarization) {
    return number(
        {GaussianBeam{.waist = 100_um, .tilt = {angle, 0.0}, .polarization = polarization},
         ScaleToPower{}, Interface{to}},
        Setting{bench, Spectrum(green).in_medium(from)}, Quantity::power);
  };
  const double brewster = std::atan(1.5);
  check_near(passed(1, 1.5, brewster, jones::x), 1, 1e-3);
  check_near(passed(1, 1.5, brewster, jones::y), 1 - std::pow(1.25 / 3.25, 2), 1e-3);
  check_near(passed(1.5, 1, 45_deg, {}), 0, 1e-5);
  check_near(passed(1.5, 1, 45_deg, jones::x), 0, 1e-5);
}

TEST_CASE("Power is the flux of each ray of a curved wave", "[defaults]") {
  // Behind an ideal lens the flux is ∫cos θ over the disc.
  const System system{PlaneWave{}, CircularAperture{2.5_mm}, ThinLens{5_mm}};
  CHECK_THAT(number(system, Setting{{{97, 90}, 0.1_mm}, green}, Quantity::power),
             WithinRel(2 * pi * 5_mm * (std::hypot(2.5_mm, 5_mm) - 5_mm), 0.003));
}

TEST_CASE("A camera counts no more photons than were sent", "[defaults]") {
  const System tilted{GaussianBeam{80_um}, ScaleToPower{}, TiltedPlane{.tilt = {60_deg, 0.0}}};
  check_near(caught(tilted, {bench, green, Precision::float64}), 1, 2e-3);
  // The beam has faded at the pupil's rim, so that the sensor holds all of the focus.
  const System focus{GaussianBeam{.waist = 1_mm, .polarization = jones::x},
                     CircularAperture{1.8_mm}, ScaleToPower{},
                     HighNaFocus{.focal_length = 2_mm,
                                 .na = 0.9,
                                 .output = {.size = Pair<Index>{97, 90}, .pitch = 0.1_um}}};
  check_near(caught(focus, {{{97, 90}, 45_um}, green, Precision::float64}), 1, 5e-3);
}

TEST_CASE("The fringes of two p-polarized beams lose contrast to their Ez", "[defaults]") {
  const auto beam = [](double sine) {
    return PlaneWave{.tilt = {std::asin(sine), 0.0}, .polarization = jones::x};
  };
  const System system{beam(0.6), Arm{"other", {beam(-0.6)}}, Join{"other"}};
  const auto expected = [](double x, double) {
    return 2 / 0.64 * (1 + 0.28 * std::cos(1.2 * wavenumber * x));
  };
  // The second grid does not resolve the fringes, and still holds their values.
  for (const double pitch : {0.1_um, 0.33_um}) {
    check_near(error_from(measure(system, Setting{{{41, 4}, pitch}, green}, Quantity::intensity),
                          expected),
               0, 3e-3);
  }
}

TEST_CASE("Behind a Jones element Ez follows from transversality", "[defaults]") {
  const GaussianBeam beam{
      .waist = 100_um, .tilt = {30_deg, 0.0}, .polarization = jones::x, .transverse = true};
  const Setting setting{bench, green};
  check_near(number({beam, ScaleToPower{}, Rotator{0.0}}, setting, Quantity::power), 1, 1e-3);
  const Field field =
      measure({beam, LinearPolarizer{45_deg}}, Setting{{{9, 8}, 0.2_um}, green}, Quantity::field);
  CHECK(error_from({field.samples().slice(Axis::polarization, 2), field.grid(), green},
                   [](double x, double y) {
                     return -0.25 * std::exp(-(x * x + y * y) / 1e-8) * turn(x / (2 * green));
                   }) < 2e-3);
}

TEST_CASE("A far field is the power in a unit of solid angle", "[defaults]") {
  constexpr double waist = 0.5_um;
  const Record far{.name = "out",
                   .quantity = Quantity::far_field,
                   .output = {.size = Pair<Index>{23, 20}, .pitch = 0.07}};
  const Field lobe = result_of({GaussianBeam{.waist = waist, .polarization = jones::x}, far},
                               Setting{{{41, 36}, 0.15_um}, green});
  CHECK(error_from(lobe, [&](double x, double y) {
          const double spectrum = pi * waist * waist / green *
                                  std::exp(-std::pow(pi * waist / green, 2) * (x * x + y * y));
          return x * x + y * y < 1 ? spectrum * spectrum * (1 - y * y) : 0;
        }) < 1e-3);
}

TEST_CASE("A record relative to another gives a contrast in λ/D, or an efficiency", "[defaults]") {
  constexpr double diameter = 0.6_mm;
  const auto far = [&](const char* name, Pair<Index> size, const char* reference) {
    return Record{.name = name,
                  .quantity = Quantity::far_field,
                  .output = {.size = size, .pitch = 0.25},
                  .diameter = diameter,
                  .relative_to = reference};
  };
  const System star{PlaneWave{}, CircularAperture{diameter / 2}, far("peak", 1, ""),
                    far("out", {33, 28}, "peak")};
  CHECK(error_from(result_of(star, Setting{bench, green}), [](double x, double y) {
          const double v = pi * std::hypot(x, y);
          return v == 0 ? 1 : std::pow(2 * std::cyl_bessel_j(1, v) / v, 2);
        }) < 0.01);
  const System bucket{GaussianBeam{100_um}, Record{"in", Quantity::power}, CircularAperture{100_um},
                      Record{.name = "out", .quantity = Quantity::power, .relative_to = "in"}};
  check_near(result_of(bucket, Setting{bench, green}).at({}).real(), 1 - std::exp(-2), 2e-3);
  const System unlike{PlaneWave{}, Record{"map", Quantity::intensity},
                      Record{.name = "out", .quantity = Quantity::power, .relative_to = "map"}};
  CHECK_THROWS_WITH(result_of(unlike, Setting{bench, green}),
                    ContainsSubstring("97 entries along x"));
}

TEST_CASE("The power right behind a map is the flux of its orders", "[defaults]") {
  const Grid grid{{201, 60}, {0.2_um, 0.7_um}};
  const Array ramp = testing::sampled(grid, [](double x, double) { return turn(0.6 * x / green); });
  const System system{GaussianBeam{7_um}, ScaleToPower{}, Mask{ramp}};
  check_near(number(system, Setting{grid, green}, Quantity::power), 0.8, 2e-3);
}

TEST_CASE("A report's powers are flux, or are left out", "[defaults]") {
  const auto powers = [](const System& steps, const Grid& grid) {
    return System{steps, Record{"out", Quantity::intensity}}
        .run(Setting{grid, green}, {}, {.threads = 1, .measure_power = true})
        .report.steps;
  };
  const auto steps =
      powers({GaussianBeam{.waist = 100_um, .tilt = {0.3, -0.2}, .polarization = jones::diagonal},
              ScaleToPower{}, Prism{0.2, 1.5}},
             bench);
  REQUIRE((steps[2].power_in.given() && steps[2].power_out.given()));
  check_near(steps[2].power_in.at({}), 1, 1e-3);
  check_near(steps[2].power_out.at({}), 1, 1e-3);
  CHECK(!powers({GaussianBeam{0.5_um}}, {{33, 30}, 0.1_um})[0].power_out.given());
}

}  // namespace
}  // namespace undula::defaults_test
