// Lenses, gratings, maps and materials against closed forms, and what any mask refuses.
#include "masks.hpp"

namespace undula::masks_test {
namespace {

TEST_CASE("Lenses, prisms and cones have their phases") {
  const Pair<Value> center{7_um, -4_um};
  const auto square = [](double x, double y) { return std::norm(Complex(x - 7_um, y + 4_um)); };
  const double f = GENERATE(1_mm, -2_mm);
  CHECK(error_from(ThinLens{f, LensProfile::parabolic}, [&](double x, double y) {
          return turn(-(x * x + y * y) / (2 * wavelength * f));
        }) < 1e-11);
  CHECK(error_from(ThinLens{f, LensProfile::ideal, center}, [&](double x, double y) {
          return turn((f - std::copysign(std::sqrt(square(x, y) + f * f), f)) / wavelength);
        }) < 1e-10);
  for (const double angle : {0.0, pi / 2, 0.6}) {
    CHECK(error_from(CylindricalLens{f, center, angle, {}, {}, LensProfile::parabolic},
                     [&](double x, double y) {
                       const double along =
                           (x - 7_um) * std::cos(angle) + (y + 4_um) * std::sin(angle);
                       return turn(-along * along / (2 * wavelength * f));
                     }) < 1e-11);
  }
  const double frequency = std::sin(std::asin(1.7 / medium * std::sin(0.1)) - 0.1) / wavelength;
  CHECK(error_from(Prism{0.1, 1.7, pi / 2}, [&](double, double y) { return turn(frequency * y); }) <
        1e-11);
  CHECK(error_from(Axicon{0.1, 1.7, center}, [&](double x, double y) {
          return turn(-frequency * std::sqrt(square(x, y)));
        }) < 1e-11);
}

TEST_CASE("In a paraxial scene, a thick lens changes a Gaussian beam surface by surface") {
  constexpr double waist = 12_um;
  Complex reduced(0, -pi * waist * waist / vacuum);  // The beam parameter over the index.
  reduced = 1.0 / (1.0 / reduced - (1.8 - medium) / 1_mm);
  const Complex amplitude = reduced / (reduced + 400_um / 1.8) * turn(1.8 * 400_um / vacuum);
  reduced = 1.0 / (1.0 / (reduced + 400_um / 1.8) - (medium - 1.8) / -3_mm);
  const System beam{GaussianBeam{.waist = waist}, ThickLens{1.8, 400_um, 1_mm, -3_mm}};
  const Field field = beam(Setting{oblong, Spectrum(vacuum).in_medium(medium), Precision::float64},
                           {.paraxial = true});
  const Array expected = testing::sampled(oblong, [&](double x, double y) {
    return amplitude * std::exp(Complex(0, pi) * (x * x + y * y) / (vacuum * reduced));
  });
  CHECK(testing::relative_error(field.samples(), expected) < 1e-7);
}

TEST_CASE("Each point of a microlens array belongs to its nearest lenslet") {
  const Lattice lattice = GENERATE(Lattice::square, Lattice::hexagonal);
  const Complex second = turn(lattice == Lattice::square ? 1.0 / 4 : 1.0 / 6);
  const MicrolensArray array{.focal_length = 0.5_mm,
                             .pitch = 23_um,
                             .lattice = lattice,
                             .center = {2_um, 0},
                             .angle = 0.2,
                             .profile = LensProfile::parabolic};
  const auto expected = [&](double x, double y) {
    double nearest = 1;
    for (int row = -7; row <= 7; ++row) {
      for (int column = -7; column <= 7; ++column) {
        const Complex node = std::polar(23_um, 0.2) * (1.0 * column + 1.0 * row * second);
        nearest = std::min(nearest, std::norm(Complex(x - 2_um, y) - node));
      }
    }
    return turn(-nearest / (2 * wavelength * 0.5_mm));
  };
  CHECK(error_from(array, expected) < 1e-11);
  // The window holds a whole number of periods of either lattice.
  const Grid cells{.size = {21, 15}, .pitch = {2_um, 42_um * second.imag() / 15}};
  const MicrolensArray flat{
      .focal_length = 1e9, .pitch = 21_um, .lattice = lattice, .radius = 9_um};
  CHECK(near(integral(flat, [](double, double) { return 1.0; }, cells), 4 * pi * 81, 1e-7));
}

TEST_CASE("Gratings send the known shares into their orders") {
  constexpr double period = 512_um;
  const Grid line{.size = {1024, 1}, .pitch = 1_um, .center = {0.3_um, 0}};
  const auto order = [&](const Element& grating, int number) {
    return integral(
               grating, [&](double x, double) { return turn(-number * x / period); }, line) /
           1024.0;
  };
  const Complex i(0, 1);
  CHECK_THAT(std::norm(order(PhaseGrating{period}, 1)), WithinAbs(0.4053, 1e-4));
  CHECK(near(order(PhaseGrating{period}, -1), -2 / pi, 1e-4));
  CHECK(near(order(PhaseGrating{period}, 0), 0));
  CHECK(near(order(PhaseGrating{period, GratingProfile::sinusoidal, 2.0}, 1),
             i * std::exp(i) * 0.4400505857449335));
  CHECK(near(order(PhaseGrating{period, GratingProfile::blazed}, 1), -1));
  const PhaseGrating detuned{
      .period = period, .profile = GratingProfile::blazed, .design_wavelength = vacuum / 2};
  CHECK(near(order(detuned, 1), 2 / pi * i, 1e-4));
  const AmplitudeGrating ruling{.period = period, .duty_cycle = 0.25, .center = {period / 4, 0}};
  CHECK(near(order(ruling, 0), 0.25));
  CHECK(near(order(ruling, 1), -i * std::sin(pi / 4) / pi, 1e-4));
  CHECK(near(order(AmplitudeGrating{period, GratingProfile::sinusoidal, 0.6}, 1), 0.15));
}

TEST_CASE("A zone plate's rings lie half a wave apart") {
  const auto edge = [](double number) {
    return std::sqrt(std::pow(1_mm + number * wavelength / 2, 2) - 1_mm * 1_mm);
  };
  for (const double zone : {0, 1, 2, 51}) {
    const bool clear = std::fmod(zone, 2) == 0;
    CHECK(near(value_at(ZonePlate{1_mm}, 0, edge(zone + 0.9)), clear ? 1 : 0));
    CHECK(near(value_at(ZonePlate{1_mm, Zones::phase}, edge(zone + 0.1), 0), clear ? 1 : -1));
  }
  CHECK(near(value_at(ZonePlate{1_mm}, edge(3), 0), 0.5, 1e-3));
}

TEST_CASE("A spiral plate winds from +x towards +y, and is dark on its axis") {
  CHECK(error_from(SpiralPlate{-3.0, {0, 0.25_um}}, [](double x, double y) {
          return std::polar(1.0, -3 * std::atan2(y - 0.25_um, x));
        }) < 1e-12);
  CHECK(near(value_at(SpiralPlate{2.0}, 0, 0), 0));
  CHECK(near(value_at(SpiralPlate{0.5}, 1_um, -1_um), turn(0.5 * 7 / 8)));
  CHECK(near(value_at(SpiralPlate{0.5}, 1_um, 0), 0));
}

TEST_CASE("Maps multiply, delay and absorb") {
  const auto ramp = [](double scale) {
    Array samples({.x = oblong.size.x, .y = oblong.size.y}, SampleType::float64);
    for (Index entry = 0; entry < sample_count(samples.shape()); ++entry) {
      const Position at{.x = entry % oblong.size.x, .y = entry / oblong.size.x};
      samples.set(
          at, scale * (oblong.coordinate(Axis::x, at.x) + 2 * oblong.coordinate(Axis::y, at.y)));
    }
    return samples;
  };
  const auto wave = [](Complex wavenumber) {
    return [=](double x, double y) { return std::exp(Complex(0, 1) * wavenumber * (x + 2 * y)); };
  };
  CHECK(error_from(Mask{testing::sampled(oblong, wave({1e5, 1e4}))}, wave({1e5, 1e4})) < 1e-14);
  CHECK(error_from(PhaseMask{ramp(1e5)}, wave(1e5)) < 1e-13);
  CHECK(error_from(PhaseMask{ramp(1e5), 450_nm}, wave(0.75e5)) < 1e-13);
  const Material glass = Material::tabulated({450_nm, vacuum}, {1.7, 1.6});
  CHECK(error_from(PhaseMask{ramp(1e5), 450_nm, glass}, wave(0.75e5 * 0.4 / 0.5)) < 1e-13);
  CHECK(error_from(HeightMap{ramp(0.01), Complex(1.5, 0.02)},
                   wave(Complex(0.3, 0.02) * 0.02 * pi / vacuum)) < 1e-13);
  CHECK(error_from(ThinLens{.focal_length = 1_mm,
                            .profile = LensProfile::parabolic,
                            .design_wavelength = 450_nm,
                            .index = glass},
                   [](double x, double y) {
                     return turn(-0.8 * (x * x + y * y) / (2 * wavelength * 1_mm));
                   }) < 1e-11);
}

TEST_CASE("A modulator and a mirror have grids of their own") {
  const std::array turns{0.1, 0.3, -0.2, 1.45, 0.95, 0.7};
  const Array phases({.x = 3, .y = 2}, SampleType::float64);
  for (Index cell = 0; cell < 6; ++cell)
    phases.set({.x = cell % 3, .y = cell / 3}, 2 * pi * turns[cell]);
  const SpatialLightModulator modulator{.phase = phases,
                                        .pitch = {13_um, 9_um},
                                        .fill_factor = 0.8,
                                        .gap_transmission = 0.5,
                                        .levels = 4};
  CHECK(near(value_at(modulator, 0, -9_um), turn(0.25)));
  CHECK(near(value_at(modulator, -13_um, 0), -1));
  CHECK(near(value_at(modulator, 6.5_um, 0), 0.5));
  CHECK(near(value_at(modulator, 0, 5_um), 0));
  CHECK(near(integral(modulator, [](double, double) { return 1.0; }),
             13.0 * 9 * (0.8 * Complex(1, -1) + 0.6)));

  const Array strokes({.x = 3, .y = 2}, SampleType::float64);
  strokes.set({.x = 2, .y = 0}, 100_nm);
  CHECK(error_from(DeformableMirror{strokes, 20_um, 0.2}, [](double x, double y) {
          const double distance = std::norm(Complex(x - 20_um, y + 20_um) / 20_um);
          return turn(2 * 100_nm * std::pow(0.2, distance) / wavelength);
        }) < 1e-11);
}

TEST_CASE("Named materials have their catalogue values, within their ranges") {
  const auto check = [](std::string_view name, double index, double abbe) {
    const auto at = [&](double line) { return Material::named(name).index(line).real(); };
    CHECK_THAT(at(587.5618_nm), WithinAbs(index, 1e-4));
    CHECK_THAT((at(587.5618_nm) - 1) / (at(486.1327_nm) - at(656.2725_nm)), WithinAbs(abbe, 0.1));
  };
  check("N-BK7", 1.5168, 64.17);
  check("F2", 1.62004, 36.37);
  check("N-SF11", 1.78472, 25.68);
  check("fused_silica", 1.45846, 67.82);
  check("calcium_fluoride", 1.43385, 94.99);
  check("water", 1.33304, 55.76);
  // Refractometers are set by water's index against air at 20 °C, for the sodium D line.
  CHECK_THAT(Material::named("water").index(589.3_nm).real(), WithinAbs(1.33299, 2e-5));
  CHECK_THROWS_WITH(Material::named("water").index(2_um),
                    ContainsSubstring("water is valid from 182 nm"));
  CHECK_THROWS_WITH(Material::sellmeier({1}, {1}).index(0.9_um), ContainsSubstring("above 0"));
  CHECK_THROWS_WITH(Material::tabulated({2_um, 1_um}, {1.5, 1.5}), ContainsSubstring("must rise"));
  CHECK(near(Material::tabulated({1_um, 2_um, 4_um}, {1, {2, 1}, {4, 0}}).index(2.5_um),
             {2.5, 0.75}));
}

TEST_CASE("In the discrete model, what is finer than the grid draws a warning") {
  const std::vector<Element> fine{Axicon{0.5, 1.7},
                                  MicrolensArray{.focal_length = 50_um, .pitch = 30_um},
                                  ZonePlate{100_um},
                                  AmplitudeGrating{3_um},
                                  PhaseGrating{20_um, GratingProfile::sinusoidal, 30.0},
                                  Zernike{.radius = 12_um, .noll = {4}, .coefficients = {1_um}},
                                  Diffuser{1_um, 5_um},
                                  Turbulence{2_um},
                                  SpatialLightModulator{1.0, 1_um}};
  for (Element element : fine) {
    INFO(element.describe().type);
    CHECK_THAT(outcome_of(element, oblong, Sampling::grid).warnings,
               ContainsSubstring("use a finer"));
  }
}

TEST_CASE("Keys that do not fit together are refused") {
  const std::vector<std::pair<Element, std::string>> cases{
      {AnnularAperture{1_um, 2_um}, "inner_radius is 2 um"},
      {Slit{1_um, 2}, "spacing is missing"},
      {Slit{2_um, 2, 1_um}, "at least the width"},
      {PolygonAperture{{{0, 0}, {1, 1}, {1, 0}, {0, 1}}}, "cross"},
      {SegmentedAperture{.width = 1_um, .pistons = {0, 0}}, "there are 7 segments"},
      {Zernike{.radius = 1_um, .coefficients = {0}}, "exactly one of"},
      {Zernike{.radius = 1_um, .noll = {2, 3}, .coefficients = {0}}, "noll has 2"},
      {Zernike{.radius = 1_um, .fringe = {38}, .coefficients = {0}}, "at most 37"},
      {PhaseMask{.phase = 1.0, .index = 1.5}, "design_wavelength is missing"},
      {Prism{0.1, Complex(1.5, 0.1)}, "absorbs"},
      {PhaseGrating{1_nm}, "period is 1 nm"},
      {Diffuser{1_um, 1_um}, "at least 2.5 um"},
      {Turbulence{.fried_parameter = 1.0, .seed = 0.5}, "whole number"}};
  for (const auto& refused : cases) {
    CHECK_THROWS_WITH(outcome_of(refused.first, oblong, Sampling::grid),
                      ContainsSubstring(refused.second));
  }
}

}  // namespace
}  // namespace undula::masks_test
