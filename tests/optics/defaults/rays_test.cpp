// Lenses, mirrors, prisms and plates, against exact rays.
#include "optics/defaults/physics.hpp"

namespace undula::defaults_test {
namespace {

/// The field at the focus of a disc, over that of Rayleigh and Sommerfeld's integral for a sphere.
Complex focus_over_perfect(const Element& lens, double radius, double focal_length) {
  const System system{
      PlaneWave{}, CircularAperture{radius}, lens,
      Propagate{.distance = focal_length, .output = {.size = Pair<Index>{3, 2}, .pitch = 0.5_um}}};
  const Setting setting{{{129, 120}, radius / 55}, green};
  const Complex perfect = Complex(0, -wavenumber * focal_length) * turn(focal_length / green) *
                          std::log(std::hypot(radius, focal_length) / focal_length);
  return measure(system, setting, Quantity::field).at({.x = 1, .y = 1}) / perfect;
}

/// The angle of a beam's path along x, from its centroids in two planes.
double angle_behind(const System& steps) {
  const Field centroids = measure({steps, Propagate{.distance = {0.0, 0.5_mm}}},
                                  Setting{bench, green}, Quantity::centroid);
  return std::atan((centroids.at({.z = 1}) - centroids.at({})).real() / 0.5_mm);
}

TEST_CASE("A paraboloid and a default thin lens focus perfectly", "[defaults]") {
  check_near(std::abs(focus_over_perfect(Mirror{.focal_length = 1.2}, 75_mm, 1.2) + 1.0), 0, 0.005);
  check_near(std::abs(focus_over_perfect(ThinLens{50_mm}, 5_mm, 50_mm) - 1.0), 0, 0.005);
}

TEST_CASE("Cylindrical lenses, lenslets and geometric-phase lenses have the ideal profile",
          "[defaults]") {
  const Setting setting{{{41, 30}, {0.3_um, 0.4_um}}, green, Precision::float64};
  constexpr double f = 20_um;
  const auto ideal = [](double r) { return turn(-(std::hypot(r, f) - f) / green); };
  const auto field = [&](const System& steps) { return measure(steps, setting, Quantity::field); };
  CHECK(error_from(field({PlaneWave{}, CylindricalLens{.focal_length = f, .angle = 0.4}}),
                   [&](double x, double y) {
                     return ideal(x * std::cos(0.4) + y * std::sin(0.4));
                   }) < 1e-9);
  const auto round = [&](double x, double y) { return ideal(std::hypot(x, y)); };
  CHECK(error_from(field({PlaneWave{}, MicrolensArray{f, 13_um}}), round) < 1e-9);
  const Field both =
      field({PlaneWave{.polarization = jones::counterclockwise}, GeometricPhaseLens{f}});
  CHECK(error_from({both.samples().slice(Axis::polarization, 0), setting.grid, green},
                   [&](double x, double y) { return round(x, y) * Complex(0, -std::sqrt(0.5)); }) <
        1e-9);
}

TEST_CASE("A paraxial scene is Fresnel's throughout, and does not warn", "[defaults]") {
  constexpr double waist = 2_um;
  constexpr double f = 60_um;
  constexpr double z = 25_um;
  const Setting setting{.grid = {{95, 80}, {0.3_um, 0.35_um}},
                        .spectrum = green,
                        .precision = Precision::float64,
                        .paraxial = true};
  const Complex q = 1.0 / (1.0 / Complex(0, -wavenumber * waist * waist / 2) - 1 / f);
  const auto expected = [&](double x, double y) {
    return turn(z / green) * q / (q + z) *
           std::exp(Complex(0, wavenumber * (x * x + y * y) / 2) / (q + z));
  };
  for (const Boundary boundary : {Boundary::open, Boundary::periodic}) {
    const System system{GaussianBeam{waist}, ThinLens{f},
                        Propagate{.distance = z, .boundary = boundary}};
    CHECK(error_from(measure(system, setting, Quantity::field), expected) < 1e-7);
  }
  const System tilted{GaussianBeam{.waist = waist, .tilt = {0.9, 0.0}}};
  CHECK_THAT(number(tilted, setting, Quantity::power), WithinRel(pi * waist * waist / 2, 1e-9));
}

TEST_CASE("A prism bends by Snell's law, narrows the beam and keeps its power", "[defaults]") {
  for (const double incidence : {0.0, -15_deg}) {
    const System system{
        GaussianBeam{.waist = 100_um, .tilt = {incidence, 0.0}, .polarization = jones::diagonal},
        ScaleToPower{}, Prism{30_deg, 1.5}};
    const double inside = std::asin(std::sin(incidence) / 1.5);
    const double leaving = std::asin(1.5 * std::sin(inside + 30_deg));
    check_near(angle_behind(system), leaving - 30_deg, 1e-4);
    check_near(number(system, Setting{bench, green}, Quantity::power), 1, 1e-3);
    const double ratio = std::cos(inside) * std::cos(leaving) /
                         (std::cos(inside + 30_deg) * std::cos(leaving - 30_deg));
    CHECK_THAT(number(system, Setting{bench, green}, Quantity::width),
               WithinRel(100_um * ratio, 1e-3));
  }
  CHECK_THROWS_WITH(angle_behind({GaussianBeam{100_um}, Prism{45_deg, 1.5}}),
                    ContainsSubstring("totally reflected"));
}

TEST_CASE("A prism and a mirror that are turned about z shear the beam", "[defaults]") {
  constexpr double waist = 80_um;
  constexpr double angle = 0.7;
  const Pair<double> center{60_um, -40_um};
  const GaussianBeam beam{.waist = waist, .center = {center.x, center.y}};
  const Setting setting{bench, green};
  // The beam is wider by `ratio` along the angle, and leaves at `bend` from the axis.
  const auto check = [&](const Element& element, double ratio, double bend) {
    const Field field = measure({beam, element}, setting, Quantity::amplitude);
    CHECK(error_from(field, [&](double at_x, double at_y) {
            const double along =
                (at_x * std::cos(angle) + at_y * std::sin(angle)) * (1 / ratio - 1);
            const double from_center = std::hypot(at_x + along * std::cos(angle) - center.x,
                                                  at_y + along * std::sin(angle) - center.y);
            return std::exp(-std::pow(from_center / waist, 2)) / std::sqrt(ratio * std::cos(bend));
          }) < 1e-3);
  };
  const double leaving = std::asin(1.5 * std::sin(0.6));
  const Prism prism{0.6, 1.5, angle};
  check(prism, std::cos(leaving) / (std::cos(0.6) * std::cos(leaving - 0.6)), leaving - 0.6);
  const Pair<Value> tilt{std::asin(std::sin(0.2) * std::cos(angle)),
                         std::asin(std::sin(0.2) * std::sin(angle))};
  check(Mirror{.tilt = tilt, .flip = false}, 1 / std::cos(0.4), 0.4);
  CHECK_THAT(number({PlaneWave{}, prism}, setting, Quantity::intensity),
             WithinRel(number({PlaneWave{}, Prism{0.6, 1.5}}, setting, Quantity::intensity), 1e-5));
}

TEST_CASE("An axicon bends an oblique wave as its wedges do", "[defaults]") {
  const Field line = measure({PlaneWave{.tilt = {2_deg, 0.0}}, Axicon{5_deg, 1.5}},
                             Setting{{{401, 1}, 2_um}, green, Precision::float64}, Quantity::field);
  CHECK(error_from(line, [](double x, double) {
          const double apex = x > 0 ? -5_deg : 5_deg;
          const double inside = std::asin(std::sin(2_deg) / 1.5);
          return turn(x * std::sin(std::asin(1.5 * std::sin(inside + apex)) - apex) / green);
        }) < 1e-6);
}

TEST_CASE("An axicon bends each ray of a curved wavefront by its own angle", "[defaults]") {
  constexpr double base = 5_deg;
  // The wavefront's centre lies `before` the axicon.
  const auto error = [&](const System& beam, double before, double pitch) {
    const Setting setting{{{401, 1}, pitch}, green, Precision::float64};
    const Field arriving = measure(beam, setting, Quantity::field);
    const auto path_to = [&](double radius) {
      return std::copysign(std::hypot(radius, before), before);
    };
    // The path that the cone adds where a meridional ray from the radius `start` ends.
    const auto traced = [&](double start) {
      const double inside = std::asin(start / path_to(start) / 1.5);
      const double depth = start * std::tan(base) / (1 + std::tan(inside) * std::tan(base));
      const double leaving = std::asin(1.5 * std::sin(inside - base)) + base;
      const double end = start + depth * (std::tan(leaving) - std::tan(inside));
      return std::pair(end, path_to(start) - path_to(end) +
                                depth * (1 / std::cos(leaving) - 1.5 / std::cos(inside)));
    };
    const Field behind = measure({beam, Axicon{base, 1.5}}, setting, Quantity::field);
    return error_from(behind, [&](double x, double) {
      double start = std::abs(x);
      for (int pass = 0; pass < 8; ++pass) start += std::abs(x) - traced(start).first;
      return arriving.at({.x = std::lround(x / pitch) + 200}) * turn(traced(start).second / green);
    });
  };
  CHECK(error({GaussianBeam{1_mm}, ThinLens{40_mm}}, -40_mm, 4_um) < 2e-3);
  // These diverge at NA 0.07 and 0.15.
  CHECK(error({GaussianBeam{2.5_um}, Propagate{10_mm}}, 10_mm, 4_um) < 5e-4);
  CHECK(error({GaussianBeam{1.2_um}, Propagate{3_mm}}, 3_mm, 2.5_um) < 5e-4);
}

TEST_CASE("A tilted flat mirror turns a converging beam as a whole", "[defaults]") {
  constexpr double f = 50_mm;
  constexpr double turned = 20_deg;
  const Setting setting{{{64, 61}, 0.2_mm}, green};
  const System beam{GaussianBeam{2_mm}, ThinLens{f}};
  const Grid line{{15, 1}, 1.5_um};
  const Field straight =
      measure({beam, Propagate{.distance = f, .output = {line.size, 1.5_um * std::cos(turned)}}},
              setting, Quantity::intensity);
  const Propagate onward{.distance = f * std::cos(turned),
                         .output = {line.size, line.pitch, Pair<double>{f * std::sin(turned), 0}}};
  const Field folded =
      measure({beam, Mirror{.tilt = {turned / 2, 0.0}}, onward}, setting, Quantity::intensity);
  CHECK(testing::relative_error(folded.samples(), straight.samples()) < 3e-3);
}

TEST_CASE("A deformable mirror adds less path to the outer rays of a converging beam",
          "[defaults]") {
  constexpr double f = 1_mm;
  const Setting setting{{{41, 36}, 1.2_um, {80_um, 0}}, green, Precision::float64};
  const Array strokes =
      real(testing::sampled({{16, 15}, 1.0}, [](double, double) { return 1_um; }));
  const DeformableMirror mirror{strokes, {40_um, 40_um}, 1e-3};
  const System beam{GaussianBeam{100_um}, ThinLens{f}};
  const Field before = measure(beam, setting, Quantity::field);
  const auto bumps = [](double at) {
    double sum = 0;
    for (int actuator = -5; actuator <= 5; ++actuator)
      sum += std::pow(1e-3, std::pow(at / 40_um - actuator, 2));
    return sum;
  };
  const Array factors = testing::sampled(setting.grid, [&](double x, double y) {
    return turn(2_um * bumps(x) * bumps(y) * f / std::hypot(x, y, f) / green);
  });
  CHECK(testing::relative_error(measure({beam, mirror}, setting, Quantity::field).samples(),
                                before.samples() * factors) < 2e-3);
}

TEST_CASE("A Zernike fit unwraps a phase that is too steep for the stated grid", "[defaults]") {
  const Zernike aberration{.radius = 1_mm, .noll = {4, 11}, .coefficients = {300_nm, 100_nm}};
  const Field fit =
      result_of({PlaneWave{}, CircularAperture{1_mm}, aberration,
                 Record{.name = "out", .quantity = Quantity::zernike, .radius = 1_mm}},
                Setting{{{32, 31}, 70_um}, green});
  CHECK(error_from(fit, [](double noll, double) {
          return noll == 4 ? 300_nm : noll == 11 ? 100_nm : 0;
        }) < 1e-4);
}

TEST_CASE("A wide source reaches a window that spans a wide angle, tile by tile", "[defaults]") {
  constexpr double z = 60_um;
  const Grid grid{{71, 60}, 0.22_um, {2_um, -1_um}};
  const Field source(
      testing::sampled(grid,
                       [](double x, double y) {
                         const auto spot = [&](double at_x, double at_y) {
                           return std::exp(-(std::pow(x - at_x, 2) + std::pow(y - at_y, 2)) /
                                           0.3e-12);
                         };
                         return spot(-3.5_um, 3_um) + Complex(0, 2) * spot(7_um, -5_um) +
                                spot(2.1_um, -0.9_um) * turn(x / 0.8_um);
                       }),
      grid, green);
  const System system{Propagate{.distance = z,
                                .output = {Pair<Index>{9, 8}, 40_um, Pair<double>{30_um, 0}},
                                .tolerance = 1e-3},
                      Record{"out"}};
  const auto results = system.run(source, {}, {.threads = 1, .strict = true, .final_field = false});
  CHECK_THAT(results.report.steps.front().methods.front().reason, ContainsSubstring("tiles"));
  CHECK(error_from(results.records.at("out"), [&](double to_x, double to_y) {
          const Array response = testing::sampled(grid, [&](double x, double y) {
            const double path = std::hypot(to_x - x, to_y - y, z);
            return z / (path * path) * Complex(1 / (2 * pi * path), -1 / green) *
                   turn(path / green);
          });
          return Field(response * source.samples(), grid, green).sum() * 0.22_um * 0.22_um;
        }) < 1e-3);
}

TEST_CASE("A paraboloid has the coma of Kirchhoff's integral over its surface", "[defaults]") {
  constexpr double f = 10_mm;
  constexpr double waist = 0.3_mm;
  const Pair<double> sines{0.09, -0.05};
  const double cosine = std::sqrt(1 - sines.x * sines.x - sines.y * sines.y);
  const System system{
      GaussianBeam{.waist = waist, .tilt = {std::asin(sines.x), std::asin(sines.y)}},
      Mirror{.focal_length = f, .flip = false},
      Propagate{.distance = f * cosine,
                .output = {Pair<Index>{7, 6}, 5_um, Pair<double>{f * sines.x, f * sines.y}}}};
  const Grid surface{{151, 150}, waist / 20};
  const auto integral = [&](double to_x, double to_y) {
    const Array terms = testing::sampled(surface, [&](double x, double y) {
      const double sag = (x * x + y * y) / (4 * f);
      const double path = std::hypot(to_x - x, to_y - y, f * cosine - sag);
      const double from_axis = std::hypot(x + sag * sines.x / cosine, y + sag * sines.y / cosine);
      const double incidence = cosine + (x * sines.x + y * sines.y) / (2 * f);
      return std::exp(-std::pow(from_axis / waist, 2)) * incidence / path *
             turn((x * sines.x + y * sines.y - sag * cosine + path) / green);
    });
    return Field(terms, surface, green).sum() * Complex(0, std::pow(waist / 20, 2) / green);
  };
  CHECK(error_from(measure(system, Setting{bench, green}, Quantity::field), integral) < 0.005);
}

TEST_CASE("A tilted plane takes a wavefront that the grid does not resolve", "[defaults]") {
  const System system{GaussianBeam{100_um}, ScaleToPower{}, ThinLens{3_mm},
                      TiltedPlane{{0.3, 0.0}}};
  check_near(number(system, Setting{bench, green}, Quantity::power), 1, 2e-3);
}

TEST_CASE("An axicon bends by Snell's law", "[defaults]") {
  const double sine = std::sin(std::asin(1.5 * std::sin(25_deg)) - 25_deg);
  const Field cone =
      measure({PlaneWave{}, Axicon{25_deg, 1.5}},
              Setting{{{21, 16}, 0.3_um}, green, Precision::float64}, Quantity::field);
  CHECK(error_from(cone, [&](double x, double y) {
          return turn(-sine * std::hypot(x, y) / green);
        }) < 1e-9);
}

TEST_CASE("A tilted mirror turns each ray by twice its tilt", "[defaults]") {
  const Mirror mirror{.tilt = {10_deg, 0.0}, .flip = false};
  const System system{
      GaussianBeam{.waist = 100_um, .tilt = {20_deg, 0.0}, .polarization = jones::x},
      ScaleToPower{}, mirror};
  check_near(angle_behind(system), 40_deg, 1e-4);
  check_near(number(system, Setting{bench, green}, Quantity::power), 1, 1e-3);
  check_near(angle_behind({GaussianBeam{.waist = 100_um, .tilt = {20_deg, 0.0}},
                           Mirror{.tilt = {10_deg, 0.0}}}),
             0, 1e-4);

  // A sphere stays a sphere, about the turned centre.
  constexpr double distance = 2_mm;
  const System converging{GaussianBeam{60_um}, ThinLens{distance}, mirror};
  const Setting fine{{{301, 280}, 0.6_um}, green, Precision::float64};
  const Field behind = measure(converging, fine, Quantity::field);
  const auto phase = [&](Index x) {
    return behind.at({.x = x, .y = 140}) *
           turn(std::hypot(fine.grid.coordinate(Axis::x, x) - distance * std::sin(20_deg),
                           distance * std::cos(20_deg)) /
                green);
  };
  for (const Index x : {70, 230}) check_near(std::arg(phase(x) / phase(150)), 0, 0.01);

  // A narrow waist needs each wave turned. Its lobe keeps its shape about the new direction.
  const Record far{.name = "out",
                   .quantity = Quantity::far_field,
                   .output = {.size = Pair<Index>{19, 1}, .pitch = 0.08}};
  const Field lobe =
      result_of({GaussianBeam{0.9_um}, mirror, far}, Setting{{{97, 90}, 0.2_um}, green});
  CHECK(error_from(lobe, [](double sine, double) {
          const double angle = std::asin(sine) - 20_deg;
          return std::pow(pi * 0.81e-12 / green * std::cos(angle), 2) *
                 std::exp(-2 * std::pow(pi * 0.9_um * std::sin(angle) / green, 2));
        }) < 0.01);
}

TEST_CASE("A thin sample and a relief delay tilted light by the difference of kz", "[defaults]") {
  const Setting setting{{{9, 6}, 0.3_um}, Spectrum(green).in_medium(1.33), Precision::float64};
  const double across = 1.33 * std::sin(30_deg);
  const Complex index(1.38, 0.001);
  const Complex delay =
      std::exp(Complex(0, wavenumber * 2_um) *
               (std::sqrt(index * index - across * across) - 1.33 * std::cos(30_deg)));
  for (const Element& plate : {Element(ThinSample{index, 2_um}), Element(HeightMap{2_um, index})}) {
    CHECK(error_from(measure({PlaneWave{.tilt = {30_deg, 0.0}}, plate}, setting, Quantity::field),
                     [&](double x, double) { return delay * turn(across * x / green); }) < 1e-9);
  }
}

TEST_CASE("A zone plate and turbulence are one object for all colours", "[defaults]") {
  const Setting setting{{{41, 30}, 2_um}, Spectrum{450_nm, 550_nm, 650_nm}, Precision::float64};
  const Field zones = measure({PlaneWave{}, ZonePlate{1_mm}}, setting, Quantity::field);
  const Field alone = measure({PlaneWave{}, ZonePlate{1_mm}},
                              Setting{setting.grid, green, Precision::float64}, Quantity::field);
  const Field air = measure({PlaneWave{}, Turbulence{1_mm}}, setting, Quantity::phase);
  for (const Index line : {0, 2}) {
    CHECK(testing::relative_error(zones.samples().slice(Axis::wavelength, line), alone.samples()) <
          1e-9);
    CHECK_THAT(air.at({.wavelength = line}).real() * setting.spectrum.wavelengths[line],
               WithinRel(air.at({.wavelength = 1}).real() * green, 1e-9));
  }
}

TEST_CASE("A transfer function that moves light out of the window does not bring it back",
          "[defaults]") {
  const Grid grid{{49, 40}, 2_um};
  const Setting setting{grid, green, Precision::float64};
  const GaussianBeam beam{.waist = 6_um, .center = {20_um, 0.0}};
  const auto moved = [](double by) {
    return [by](double x, double y) {
      return std::exp(-(std::pow(x - 20_um - by, 2) + y * y) / 36e-12);
    };
  };
  const auto shift = [](double by) {
    return TransferFunction{.function = [by](double fx, double, double) { return turn(-fx * by); }};
  };
  const double power = number({beam}, setting, Quantity::power);
  for (const double windows : {1.8, 2.0, 3.8, 40.0}) {
    check_near(number({beam, shift(windows * 98_um)}, setting, Quantity::power) / power, 0, 1e-8);
  }
  const Field left = measure({GaussianBeam{.waist = 6_um, .center = {20_um, 0.0}}, shift(-50_um)},
                             setting, Quantity::field);
  CHECK(error_from(left, moved(-50_um)) < 1e-6);
  const Map ramp = testing::sampled({grid.size, {1 / 98_um, 1 / 80_um}},
                                    [](double fx, double) { return turn(-fx * 30_um); });
  CHECK(error_from(measure({beam, TransferFunction{ramp}}, setting, Quantity::field),
                   moved(30_um)) < 1e-6);
  CHECK(error_from(
            measure({beam, TransferFunction{.transfer = ramp, .boundary = Boundary::periodic}},
                    setting, Quantity::field),
            [&](double x, double y) { return moved(30_um)(x, y) + moved(-68_um)(x, y); }) < 1e-6);
}

TEST_CASE("The overlap with a mode that is wider than the window counts all of the mode",
          "[defaults]") {
  const Field coupled = result_of(
      {GaussianBeam{20_um}, Record{.name = "out", .quantity = Quantity::overlap, .waist = 100_um}},
      Setting{{{64, 63}, 2_um}, green});
  check_near(coupled.at({}).real(), std::pow(2 * 20.0 * 100 / (20 * 20 + 100 * 100), 2), 1e-4);
}

TEST_CASE("A Zernike fit says that a vortex has no continuous phase", "[defaults]") {
  const Record fit{.name = "out", .quantity = Quantity::zernike, .radius = 200_um};
  const Setting setting{bench, green};
  CHECK_THROWS_WITH(result_of({PlaneWave{}, SpiralPlate{.center = {33_um, -41_um}}, fit}, setting),
                    ContainsSubstring("vortex"));
  CHECK_NOTHROW(result_of({PlaneWave{}, SpiralPlate{.center = {-333_um, 301_um}}, fit}, setting));
}

}  // namespace
}  // namespace undula::defaults_test
