// Sources that choose their own samples, and light of several members.
#include <algorithm>

#include "optics/defaults/physics.hpp"

namespace undula::defaults_test {
namespace {

/// The degree of coherence of two narrow slits, from their far field on the axis and half a fringe
/// aside.
double coherence_of(const ExtendedSource& source, double spacing) {
  const System young{
      source, Slit{.width = 4_um, .count = 2, .spacing = spacing, .length = 8_um},
      FourierLens{0.1, {.size = Pair<Index>{2, 1}, .pitch = green * 0.1 / (2 * spacing)}}};
  const Field fringes =
      measure(young, Setting{{{101, 8}, 4_um}, green}, Quantity::intensity, {Axis::batch});
  return ((fringes.at({.x = 1}) - fringes.at({})) / fringes.sum()).real();
}

TEST_CASE("An extended source takes the points that the system resolves", "[defaults]") {
  constexpr double sun = 4.65e-3;
  const double v = wavenumber * 0.3_mm * sun;
  check_near(coherence_of({.half_angle = sun}, 0.3_mm), 2 * std::cyl_bessel_j(1, v) / v, 2e-3);
  check_near(coherence_of({.shape = SourceShape::rectangle, .half_angle = {2 * sun, 0.0}}, 0.3_mm),
             std::sin(2 * v) / (2 * v), 2e-3);
  check_near(coherence_of({.shape = SourceShape::gaussian, .half_angle = {0.8 * sun, 0.0}}, 0.3_mm),
             0, 2e-3);
}

TEST_CASE("It also takes enough for an arm that turns the beam, or that holds a plate",
          "[defaults]") {
  constexpr double wavelength = 546e-9;
  constexpr double steepest = 0.06;
  const auto fringes = [&](const Element& in_arm) {
    const System system{
        ExtendedSource{.shape = SourceShape::rectangle, .half_angle = {steepest, 0.0}},
        BeamSplitter{"other"}, Arm{"other", {in_arm}}, BeamSplitter{"other"},
        Record{"fringes", Quantity::intensity, {Axis::batch}}};
    return system.run(Setting{{{33, 3}, 10e-6}, wavelength}).records.at("fringes");
  };
  // Each direction of the line gives sin² of half the phase between its two arms.
  const auto mean_over_source = [&](const std::function<double(double)>& cycles) {
    constexpr int points = 20000;
    double total = 0;
    for (int point = 0; point < points; ++point) {
      const double sine = std::sin(steepest) * (2 * point + 1 - points) / points;
      total += std::pow(std::sin(std::numbers::pi * cycles(sine)), 2) / points;
    }
    return total;
  };
  // A mirror reverses x, and adds half a cycle.
  const Field turned = fringes(Mirror{});
  for (const Index x : {7, 12, 19, 27}) {
    const double shear = 2 * turned.grid().coordinate(Axis::x, x);
    CHECK_THAT(
        turned.samples().at({.x = x, .y = 1}).real(),
        WithinAbs(mean_over_source([&](double sine) { return 0.5 + shear * sine / wavelength; }),
                  5e-3));
  }
  const double behind_plate = mean_over_source([](double sine) {
    return 20e-3 * (std::sqrt(2.25 - sine * sine) - std::sqrt(1 - sine * sine)) / wavelength;
  });
  CHECK_THAT(fringes(ThinSample{1.5, 20e-3}).samples().at({.x = 16, .y = 1}).real(),
             WithinAbs(behind_plate, 5e-3));
}

TEST_CASE("An extended source from a picture has the coherence of its Fourier transform",
          "[defaults]") {
  // The right half shines, and its upper row twice as brightly.
  const Array picture({.x = 2, .y = 3}, SampleType::float64);
  for (const Index y : {0, 1, 2}) picture.set({.x = 1, .y = y}, y == 2 ? 2 : 1);
  const ExtendedSource source{.half_angle = 2e-3, .radiance = picture};
  const double v = wavenumber * 0.3_mm * 2e-3;
  check_near(coherence_of(source, 0.3_mm), std::sin(v) / v, 5e-3);
  const Field middle = measure({source, GaussianApodizer{50_um}, FourierLens{0.1}},
                               Setting{bench, green}, Quantity::centroid, {Axis::batch});
  check_near(middle.at({}).real(), 100_um, 0.1_um);
  check_near(middle.at({.polarization = 1}).real(), 200_um / 6, 0.1_um);
}

TEST_CASE("A smooth spectrum takes the samples that the path difference needs", "[defaults]") {
  const auto sampled = [](Index count) { return spectra::gaussian(green, 30_nm, count); };
  Setting setting{.grid = {{3, 2}, 10_um},
                  .spectrum = sampled(9),
                  .precision = Precision::float64,
                  .continuum = {sampled, 9}};
  const auto visibility = [&](double path) {
    const System arms{PlaneWave{}, BeamSplitter{"long"},
                      Arm{"long", {Propagate{batch({path, path + green / 4})}}},
                      BeamSplitter{"long"}};
    const Field port = measure(arms, setting, Quantity::intensity, {Axis::wavelength});
    return std::abs(Complex(2 * port.at({}).real() - 1, 2 * port.at({.batch = 1}).real() - 1));
  };
  for (const double path : {20_um, 41_um, 300_um}) check_near(visibility(path), 0, 2e-3);
  // The two parts of the fringe are taken a quarter wave apart.
  const double in_coherence_lengths = (4_um + green / 8) * 30_nm / (green * green);
  check_near(visibility(4_um),
             std::exp(-std::pow(pi * in_coherence_lengths, 2) / (4 * std::numbers::ln2)), 0.02);
  setting.continuum.is_fixed = true;
  CHECK_THROWS_WITH(visibility(20_um), ContainsSubstring("leave out its count"));
}

TEST_CASE("A spectrum loses the faint ends that a glass does not cover", "[defaults]") {
  const auto behind_glass = [](double fwhm) {
    const auto sampled = [fwhm](Index count) { return spectra::gaussian(green, fwhm, count); };
    return number({PlaneWave{}, HeightMap{1_um, Material::named("N-BK7")}},
                  Setting{.grid = {1, 10_um}, .spectrum = sampled(9), .continuum = {sampled, 9}},
                  Quantity::intensity, {Axis::wavelength});
  };
  check_near(behind_glass(150_nm), 1, 1e-5);
  CHECK_THROWS_WITH(behind_glass(260_nm), ContainsSubstring("valid from 300 nm"));
  CHECK(spectra::gaussian(green, 260_nm, 101).wavelengths.front() > 0);
}

TEST_CASE("A prism's spectrum takes the samples that its dispersion needs", "[defaults]") {
  const auto sampled = [](Index count) { return spectra::gaussian(green, 10_nm, count); };
  const Material glass = Material::named("N-BK7");
  const auto spot = [&](double wavelength) {
    return 0.1 * std::sin(std::asin(glass.index(wavelength).real() * std::sin(0.5)) - 0.5);
  };
  const Grid row{{15, 1}, 8_um, {spot(green), 0.0}};
  const System system{GaussianBeam{1_mm}, Prism{0.5, glass},
                      FourierLens{0.1, {row.size, row.pitch, row.center}}};
  const Field colours = measure(system, Setting{.spectrum = sampled(9), .continuum = {sampled, 9}},
                                Quantity::intensity);
  CHECK(colours.spectrum().size() < 150);
  const auto summed = [&](const Spectrum& spectrum) {
    return measure(system, Setting{.spectrum = spectrum}, Quantity::intensity, {Axis::wavelength})
        .samples();
  };
  CHECK(testing::relative_error(summed(colours.spectrum()), summed(sampled(151))) < 1e-3);
}

TEST_CASE("The points of an extended source at a distance send spherical waves", "[defaults]") {
  constexpr double distance = 0.2_mm;
  const Field field = measure({ExtendedSource{.shape = SourceShape::rectangle,
                                              .half_angle = 0.0,
                                              .points = {1, 1},
                                              .distance = distance,
                                              .tilt = {0.2, 0.0}}},
                              Setting{{{121, 90}, 0.6_um}, green}, Quantity::field);
  const double way = distance / std::cos(0.2);
  CHECK(error_from(field, [&](double x, double y) {
          const double path = std::hypot(x + distance * std::tan(0.2), y, distance);
          return way / path * turn((path - way) / green);
        }) < 1e-4);
}

TEST_CASE("Glass in an arm counts towards a spectrum's samples", "[defaults]") {
  const auto sampled = [](Index count) { return spectra::gaussian(green, 30_nm, count); };
  const Setting setting{.grid = {{3, 2}, 10_um}, .spectrum = sampled(9), .continuum = {sampled, 9}};
  const System glass{Interface{.index = 1.5}, Propagate{40_um}, Interface{.index = 1.0}};
  const System arms{GaussianBeam{1_mm}, BeamSplitter{"b"}, Arm{"b", glass}, Propagate{40_um},
                    BeamSplitter{"b"}};
  const Field port = measure(arms, setting, Quantity::intensity, {Axis::wavelength});
  check_near(port.at({.x = 1, .y = 1}).real(), (1 + 0.96 * 0.96) / 4, 2e-3);
}

/// How far the white image on a spectrum's own count is from that on 301 samples.
double error_of_own_count(const System& steps, const Grid& grid = {{3, 2}, 10_um}) {
  const auto sampled = [](Index count) { return spectra::gaussian(green, 30_nm, count); };
  const auto image = [&](const Setting& setting) {
    return measure(steps, setting, Quantity::intensity, {Axis::wavelength}).samples();
  };
  return testing::relative_error(
      image({.grid = grid, .spectrum = sampled(9), .continuum = {sampled, 9}}),
      image({grid, sampled(301)}));
}

System with_arm(const System& steps, const std::string& name = "b") {
  return {BeamSplitter{name}, Arm{name, steps}, BeamSplitter{name}};
}

TEST_CASE("Thin plates count towards a spectrum's samples", "[defaults]") {
  const auto sampled = [](Index count) { return spectra::gaussian(green, 30_nm, count); };
  const Setting setting{.grid = {{3, 2}, 10_um}, .spectrum = sampled(9), .continuum = {sampled, 9}};
  const auto crossed = [](const Element& plate) {
    return System{PlaneWave{.polarization = jones::x}, plate, LinearPolarizer{0.0}};
  };
  const WavePlate thin{0.74 * pi, 45_deg, green};
  for (const System& system : {
           System{PlaneWave{}, with_arm({ThinSample{1.5, 40_um}})},
           System{PlaneWave{}, with_arm({HeightMap{40_um, 1.5}})},
           System{PlaneWave{}, with_arm({PhaseMask{74 * pi, green}})},
           System{PlaneWave{},
                  with_arm({Multislice{1.5, 10_um, 4, Boundary::open, SampleModel::wide_angle},
                            Propagate{-40_um}})},
           crossed(WavePlate{74 * pi, 45_deg, green}),
           crossed(Repeat{100, {thin}}),
           crossed(LiquidCrystal{100_um, 1.5, 1.7, 45_deg}),
       }) {
    check_near(number(system, setting, Quantity::intensity, {Axis::wavelength}), 0.5, 2e-3);
  }
  // A plate that all the light crosses, or that the other arm balances, needs no more.
  const ThinSample plate{1.5, 1_mm};
  const System balanced{PlaneWave{},       plate, BeamSplitter{"b"},
                        Arm{"b", {plate}}, plate, BeamSplitter{"b"}};
  CHECK(measure(balanced, setting, Quantity::intensity).spectrum().size() == 9);
}

TEST_CASE("Reliefs, Fresnel zones, cascades and etalons count towards a spectrum's samples",
          "[defaults][large]") {
  const Grid grid{{41, 5}, {8_um, 60_um}};
  const GridRequest on_axis{.size = Pair<Index>{2, 1}, .pitch = 0.1_um};
  const Array step =
      real(testing::sampled(grid, [](double x, double) { return x > 0 ? 40_um : 0; }));
  const Repeat trip{1, {Propagate{.distance = 5_um, .boundary = Boundary::periodic}}};
  CHECK(error_of_own_count({PlaneWave{}, HeightMap{step, 1.5}, FourierLens{50_mm, on_axis}}, grid) <
        2e-3);
  CHECK(error_of_own_count(
            {PlaneWave{}, Slit{0.4_mm}, Propagate{.distance = 1_mm, .output = on_axis}}) < 2e-3);
  CHECK(error_of_own_count({PlaneWave{}, with_arm({Propagate{100_um}}),
                            with_arm({Propagate{150_um}}, "c")}) < 2e-3);
  CHECK(error_of_own_count(
            {PlaneWave{}, SteadyState{{trip, Mirror{.reflectance = 0.7, .flip = false}}}}) < 5e-3);
}

TEST_CASE("The shear between two arms counts towards a source's points", "[defaults]") {
  const ExtendedSource line{.shape = SourceShape::rectangle, .half_angle = {5e-3, 0.0}};
  const System arms{line, BeamSplitter{"b"}, Arm{"b", {Shift{{1.03_mm, 0.0}}}}, BeamSplitter{"b"}};
  const double v = wavenumber * 1.03_mm * 5e-3;
  check_near(number(arms, Setting{{{8, 4}, 10_um}, green}, Quantity::intensity, {Axis::batch}),
             (1 - std::sin(v) / v) / 2, 2e-3);
}

TEST_CASE("Independent partly coherent sources add their intensities", "[defaults]") {
  const PlaneWave lamp{.degree_of_polarization = 0.0};
  const Setting setting{{{5, 4}, 10_um}, green, Precision::float64};
  const auto joined = [&](const Element& first, const Element& second) {
    return number({first, Arm{"other", {second}}, Join{"other"}}, setting, Quantity::intensity,
                  {Axis::batch});
  };
  const PlaneWave laser{.polarization = jones::x};
  check_near(joined(lamp, lamp), 2, 1e-12);
  check_near(joined(laser, lamp), 2, 1e-12);
  check_near(
      joined(lamp,
             ExtendedSource{.half_angle = 1e-3, .points = {2, 3}, .degree_of_polarization = 0.0}),
      2, 1e-12);
  check_near(joined(laser, laser), 4, 1e-12);
  check_near(number({lamp, BeamSplitter{"other"}, BeamSplitter{"other"}}, setting,
                    Quantity::intensity, {Axis::batch}),
             0, 1e-12);
}

TEST_CASE("Nonlinear sheets see the total intensity of partly coherent light", "[defaults]") {
  const Setting setting{{{5, 4}, 10_um}, green, Precision::float64};
  const KerrPhase kerr{1e-3, green / (2 * pi) * 1e3};
  check_near(number({PlaneWave{.degree_of_polarization = 0.0}, kerr}, setting, Quantity::phase), 1,
             1e-12);
  // Each entry of the source's own batch has its own total.
  const Field phases = measure(
      {GaussianBeam{
           .waist = 30_um, .center = {batch({0.0, 30_um}), 0.0}, .degree_of_polarization = 0.0},
       kerr},
      setting, Quantity::phase);
  check_near(phases.at({.x = 2, .y = 2}).real(), 1, 1e-9);
  check_near(phases.at({.x = 2, .y = 2, .batch = 2}).real(), std::exp(-2), 1e-9);
  const double gain =
      number({ExtendedSource{.half_angle = 1e-3, .points = {2, 3}}, SaturableGain{5.0, 10.0}},
             setting, Quantity::intensity, {Axis::batch});
  check_near(std::log(gain) + (gain - 1) / 10, 5, 1e-9);
}

TEST_CASE("Nonlinear sheets see the Ez that two components imply", "[defaults]") {
  const Setting setting{{{5, 4}, 0.2_um}, green, Precision::float64};
  const PlaneWave steep{.tilt = {0.6, 0.0}, .polarization = jones::x};
  const double entering = 1 / std::pow(std::cos(0.6), 2);
  const Field phase = measure({steep, KerrPhase{1e-3, 1e3 / wavenumber}}, setting, Quantity::phase);
  check_near(phase.at({.x = 2, .y = 2}).real(), entering, 1e-9);
  const double gain =
      number({steep, SaturableGain{5.0, 10.0}}, setting, Quantity::intensity) / entering;
  check_near(std::log(gain) + (gain - 1) * entering / 10, 5, 1e-6);
}

TEST_CASE("A saturable gain gives no more than the medium holds", "[defaults]") {
  const Setting setting{{1, 10_um}, green, Precision::float64};
  const auto gain_at = [&](double gain, double load) {
    return number({PlaneWave{}, SaturableGain{gain, 1 / load}}, setting, Quantity::intensity);
  };
  check_near(gain_at(5, 0.1), 20.7, 0.01);
  for (const double gain : {-300.0, -3.0, 0.01, 5.0, 50.0}) {
    for (const double load : {1e-20, 1e-3, 1.0, 300.0, 1e5}) {
      const double factor = gain_at(gain, load);
      check_near(std::log(factor) + (factor - 1) * load, gain, 1e-9);
    }
  }
}

TEST_CASE("Turbulence has Kolmogorov's structure function, and a halo of full speckle",
          "[defaults][large]") {
  const Setting small{{{33, 24}, {10_mm, 12_mm}}, green, Precision::float64};
  constexpr Index seeds = 800;
  const Field phases = measure(
      {PlaneWave{}, Turbulence{.fried_parameter = 3.0, .seed = batch(linspace(1, seeds, seeds))}},
      small, Quantity::phase);
  for (const Pair<Index> step : {Pair<Index>{3, 0}, {0, 10}, {32, 23}}) {
    double total = 0;
    for (Index seed = 0; seed < seeds; ++seed)
      total += std::norm(phases.at({.x = step.x, .y = step.y, .batch = seed}) -
                         phases.at({.batch = seed}));
    // Chance leaves √(2/800) = 5 %.
    CHECK_THAT(
        total / seeds,
        WithinRel(6.88 * std::pow(std::hypot(10_mm * step.x, 12_mm * step.y) / 3, 5.0 / 3), 0.12));
  }

  const Record far{.name = "out",
                   .quantity = Quantity::far_field,
                   .output = {.size = 160, .pitch = 1.0},
                   .diameter = 1.0};
  const Field halo = result_of({GaussianBeam{0.3}, Turbulence{0.5}, far},
                               Setting{{{385, 360}, 4_mm}, green, Precision::float64});
  std::vector<double> ring;
  double mean = 0;
  for (Index pixel = 0; pixel < Index{160} * 160; ++pixel) {
    const double frequency = std::hypot(halo.grid().coordinate(Axis::x, pixel % 160),
                                        halo.grid().coordinate(Axis::y, pixel / 160));
    if (frequency < 40 || frequency > 60) continue;
    const double density = 0.0229 * std::pow(0.5, -5.0 / 3) * std::pow(frequency, -11.0 / 3);
    mean += ring.emplace_back(halo.at({.x = pixel % 160, .y = pixel / 160}).real() * green * green /
                              (density * pi * 0.09 / 2));
  }
  mean /= static_cast<double>(ring.size());
  std::ranges::sort(ring);
  check_near(mean, 1, 0.1);
  check_near(ring[ring.size() / 2] / mean, std::numbers::ln2, 0.05);
}

TEST_CASE("A coarse grid does not sharpen the image behind turbulence", "[defaults]") {
  const System system{GaussianBeam{0.1}, Turbulence{.fried_parameter = 0.1, .seed = 3.0},
                      FourierLens{10.0, {.size = Pair<Index>{23, 20}, .pitch = 5_um}}};
  const auto image = [&](const Grid& grid) {
    return measure(system, Setting{grid, green}, Quantity::intensity).samples();
  };
  CHECK(testing::relative_error(image({{13, 12}, 50_mm}), image({{301, 300}, 2_mm})) < 0.01);
}

TEST_CASE("A bead takes the slices that its grid resolves", "[defaults]") {
  const Setting setting{{{81, 72}, 0.2_um}, Spectrum(green).in_medium(1.33)};
  const auto behind = [&](Index slices) {
    return measure({PlaneWave{}, Bead{.radius = 5_um,
                                      .index = 1.4,
                                      .slices = slices,
                                      .boundary = Boundary::periodic,
                                      .model = SampleModel::wide_angle}},
                   setting, Quantity::field)
        .samples();
  };
  check_near(testing::relative_error(behind(0), behind(800)), 0, 0.01);
}

}  // namespace
}  // namespace undula::defaults_test
