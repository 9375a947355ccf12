// The quantities of `record`, against closed forms and direct sums.
#include <map>

#include "io/folder.hpp"
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/error.hpp"
#include "undula/io/hdf5.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/sources.hpp"
#include "undula/optics/toolkit/zernike.hpp"
#include "undula/units.hpp"

namespace undula::measurements_test {

using namespace literals;
using enum Quantity;
using std::numbers::pi;

namespace {

constexpr Grid grid{.size = {101, 84}, .pitch = {2_um, 2.5_um}, .center = {6_um, -5_um}};
constexpr double waist = 20_um;
const Pair<Value> spot{10_um, -7_um};
const Setting green{grid, 500_nm, Precision::float64};
const Setting two_colours{grid, Spectrum{500_nm, 750_nm}.weighted({1, 3}), Precision::float64};

Field measure(System system, Record record, const Input& input = green) {
  record.name = "result";
  system.add(record);
  const Options strict{.on_warning = [](const std::string& text) { FAIL_CHECK(text); }};
  return system.run(input, {}, strict).records.at("result");
}

bool near(Complex got, double expected, double tolerance = 1e-9) {
  UNSCOPED_INFO(got.real() / expected - 1 << " from " << expected);
  return std::abs(got - expected) <= tolerance * std::abs(expected);
}

Load pattern(const std::function<Complex(double, double)>& function) {
  return {testing::sampled(grid, function)};
}

}  // namespace

TEST_CASE("Intensity, Stokes parameters and power add up with the weights") {
  const System beams{GaussianBeam{.waist = batch({waist, waist / 2}),
                                  .center = spot,
                                  .polarization = Polarization{1, Complex(1, 1)}}};
  const std::vector both{Axis::wavelength, Axis::batch};
  const double one = pi * waist * waist / 2;
  CHECK(near(measure(beams, {.quantity = power}, two_colours).at({.wavelength = 1}), one));
  CHECK(near(measure(beams, {"", power, both}, two_colours).at({}), 4 * 1.25 * one));

  // This sample lies 2 um and 2 um from the spot.
  const Position here{.x = 53, .y = 42};
  const double level = std::exp(-2 * 8.0 / 400) + std::exp(-2 * 8.0 / 100);
  // Without the Ez of the narrower beam.
  Setting paraxial = two_colours;
  paraxial.paraxial = true;
  CHECK(near(measure(beams, {"", Quantity::intensity, both}, paraxial).at(here), 4 * level));
  const Field vector = measure(beams, {"", Quantity::stokes, both}, two_colours);
  for (const Index entry : {0, 1, 2, 3}) {
    const double share = std::array{3.0, -1.0, 2.0, 2.0}[entry] / 3;
    CHECK(near(vector.at(here.with(Axis::polarization, entry)), 4 * level * share));
  }
  CHECK(near(measure(beams, {.quantity = amplitude}).at(here.with(Axis::polarization, 1)),
             std::sqrt(2.0 / 3) * std::exp(-8.0 / 400)));
}

TEST_CASE("The phase has the tilt and the curvature") {
  const Field got = measure({PlaneWave{.tilt = {0.02, 0}},
                             ThinLens{.focal_length = 5_mm, .profile = LensProfile::parabolic}},
                            {.quantity = phase});
  const double x = grid.coordinate(Axis::x, 90);
  const double y = grid.coordinate(Axis::y, 3);
  const double path = x * std::sin(0.02) - (x * x + y * y) / 10_mm;
  CHECK(near(got.at({90, 3}), 2 * pi * std::remainder(path / 500_nm, 1)));
}

TEST_CASE("The ellipse and the degree of polarization follow from the summed Stokes vector") {
  const double azimuth = -1.1;
  const double angle = 0.3;
  const Complex minor(0, std::sin(angle));
  const Polarization state{std::cos(azimuth) * std::cos(angle) - std::sin(azimuth) * minor,
                           std::sin(azimuth) * std::cos(angle) + std::cos(azimuth) * minor};
  const Field got = measure({PlaneWave{.polarization = state}}, {.quantity = ellipse});
  CHECK(near(got.at({}), azimuth));
  CHECK(near(got.at({.polarization = 1}), angle));

  const System mixed{PlaneWave{
      .polarization = batch<std::array<Complex, 2>>({{1, 0}, {0, 1}, {1, Complex(0, -1)}})}};
  CHECK(near(measure(mixed, {.quantity = degree_of_polarization}).at({.batch = 2}), 1));
  CHECK(near(measure(mixed, {"", degree_of_polarization, {Axis::batch}}).at({}), 1.0 / 3));
  CHECK(near(measure(mixed, {"", ellipse, {Axis::batch}}).at({.polarization = 1}), -pi / 4));
}

TEST_CASE("Moments follow a Gaussian beam, and a sum of beams") {
  const double z = 2_mm;
  const System beam{GaussianBeam{.waist = waist, .center = spot, .tilt = {2e-3, 0}},
                    Propagate{.distance = {0, z}}};
  const Field center = measure(beam, {.quantity = centroid});
  CHECK(near(center.at({.z = 1}), 10_um + 2e-3 * z, 1e-4));
  CHECK(near(center.at({.z = 1, .polarization = 1}), -7_um, 1e-6));
  const double grown = std::hypot(waist, 500_nm * z / (pi * waist));
  CHECK(near(measure(beam, {.quantity = width}).at({.z = 1, .polarization = 1}), grown, 1e-4));
  CHECK(near(measure(beam, {.quantity = m_squared}).at({.z = 1}), 1, 1e-4));

  const System pair{GaussianBeam{.waist = waist, .center = {batch({-5_um, 25_um}), 0}}};
  CHECK(near(measure(pair, {"", centroid, {Axis::batch}}).at({}), 10_um));
  CHECK(near(measure(pair, {"", width, {Axis::batch}}).at({}), std::hypot(waist, 30_um)));
}

TEST_CASE("M² is 2n + 1 for a Hermite–Gauss mode, whatever its tilt and curvature") {
  const Load mode = pattern([](double x, double y) {
    return x * std::exp(-(x * x + y * y) / (waist * waist)) * turn(x * (2e4 + 3e8 * x));
  });
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const Field got =
        measure({mode, ThinLens{.focal_length = 0.1_mm, .profile = LensProfile::parabolic}},
                {.quantity = m_squared}, Setting{grid, 500_nm, precision});
    CHECK(near(got.at({}), 3, 1e-6));
    CHECK(near(got.at({.polarization = 1}), 1, 1e-6));
  }
  // Incoherent tilts add their spread of directions, even where the grid cannot resolve them.
  const System fan{GaussianBeam{.waist = waist, .tilt = {batch({-0.3, 0.3}), 0}}};
  CHECK(near(measure(fan, {"", m_squared, {Axis::batch}}).at({}),
             std::hypot(1, 2 * pi * waist * std::sin(0.3) / 500_nm)));
}

TEST_CASE("Encircled energy, MTF and sections of a Gaussian beam have true coordinates") {
  const System beam{GaussianBeam{.waist = waist, .center = spot}};
  const Record rings{.quantity = encircled_energy, .center = spot, .radius = 40_um, .rings = 4};
  const Field curve = measure(beam, rings);
  for (const Index ring : {0, 1, 2, 3}) {
    const double radius = curve.grid().coordinate(Axis::x, ring);
    CHECK(near(radius, (ring + 1) * 10_um));
    // Uniform pixels err by about (pitch/waist)²/2.
    CHECK(near(curve.at({ring}), 1 - std::exp(-2 * std::pow(radius / waist, 2)), 1e-2));
  }
  CHECK(
      near(measure({PlaneWave{}}, rings, Setting{grid, 500_nm, Precision::float64, Sampling::grid})
               .at({2}),
           pi * 30 * 30 / (202.0 * 210)));

  const Field transfer = measure(beam, {.quantity = mtf});
  const double frequency = std::hypot(3 / 202_um, 2 / 210_um);
  CHECK(near(transfer.grid().coordinate(Axis::y, 40), -2 / 210_um));
  CHECK(near(transfer.at({53, 40}), std::exp(-std::pow(pi * waist * frequency, 2) / 2)));

  const Field row = measure(beam, {.quantity = xz_section, .center = {0, 4.1_um}});
  CHECK(row.grid().coordinate(Axis::y, 0) == 4.1_um);
  CHECK(near(row.at({55}), std::exp(-2 * (6 * 6 + 11.1 * 11.1) / 400), 1e-7));
  CHECK(near(measure(beam, {.quantity = yz_section}).at({.y = 42}), std::exp(-2 * 104.0 / 400)));

  const testing::Folder folder;
  for (const Field& record : {curve, transfer, row, measure(beam, {.quantity = centroid})}) {
    write_field(folder / "out.h5", "kept", record, "measure");
    CHECK(read_field(folder / "out.h5", "kept").frame() == record.frame());
  }
  CHECK(transfer.frame().legend.axis_units.y == "1/m");
  CHECK_THROWS_WITH(System{Record{"again"}}(transfer), ContainsSubstring("not light"));
}

TEST_CASE("The Strehl ratio and the overlap see the whole phase") {
  const System defocused{GaussianBeam{.waist = waist},
                         ThinLens{.focal_length = 4_mm, .profile = LensProfile::parabolic}};
  const auto loss = [](double wavelength, double share) {
    return 1 / (1 + std::pow(share * pi * waist * waist / (wavelength * 4_mm), 2));
  };
  CHECK(near(measure(defocused, {.quantity = strehl}).at({}), loss(500_nm, 1)));
  const double red = 3 / 2.25;
  CHECK(near(measure(defocused, {"", strehl, {Axis::wavelength}}, two_colours).at({}),
             (loss(500_nm, 1) + red * loss(750_nm, 1)) / (1 + red)));
  const Record fibre{.quantity = overlap, .sum = {Axis::wavelength}, .waist = waist};
  CHECK(near(measure(defocused, fibre, two_colours).at({}),
             (loss(500_nm, 0.5) + 3 * loss(750_nm, 0.5)) / 4));
  CHECK(near(
      measure({GaussianBeam{.waist = waist}}, {.quantity = overlap, .center = spot, .waist = waist})
          .at({}),
      std::exp(-149.0 / 400)));

  const GaussianBeam tilted{.waist = waist, .tilt = 0.01, .polarization = jones::clockwise};
  const Record own{.quantity = overlap, .mode = System{tilted}(green)};
  GaussianBeam linear = tilted;
  linear.polarization = jones::x;
  CHECK(near(measure({tilted}, own).at({}), 1));
  CHECK(near(measure({linear}, own).at({}), 0.5));
}

TEST_CASE("A Zernike fit unwraps many waves, and adds the carrier") {
  const double radius = 80_um;
  const std::map<Index, double> terms{{3, 700_nm}, {6, -400_nm}, {7, 80_nm}, {11, 60_nm}};
  std::vector<optics::ZernikeSeries::Term> series;
  series.reserve(terms.size());
  for (const auto& [noll, length] : terms)
    series.push_back({optics::ZernikeMode::noll(noll), length});
  const Load aberrated = pattern([&, path = optics::ZernikeSeries(series)](double x, double y) {
    return turn(path({(x - 10_um) / radius, (y + 7_um) / radius}) / 500_nm);
  });
  // The lens is far too strong for the grid.
  const double focal_length = 0.1_mm;
  std::map<Index, double> expected = terms;
  expected[2] = -10_um * radius / (2 * focal_length);
  expected[3] += 7_um * radius / (2 * focal_length);
  expected[4] = -radius * radius / (4 * std::sqrt(3.0) * focal_length);
  const Record fit{.name = "fit", .quantity = zernike, .center = spot, .radius = radius};
  const Field got =
      measure({aberrated, CircularAperture{radius, spot},
               ThinLens{.focal_length = focal_length, .profile = LensProfile::parabolic}},
              fit);
  REQUIRE(got.shape() == Shape{.x = 14});
  for (Index entry = 0; entry < 14; ++entry) {
    CHECK(got.grid().coordinate(Axis::x, entry) == entry + 2);
    CHECK(std::abs(got.at({entry}) - expected[entry + 2]) < 1e-16);
  }

  const System clipped{aberrated, CircularAperture{0.9 * radius, spot}, fit};
  const Results results = clipped.run(green, {}, {.on_warning = [](const std::string&) {}});
  REQUIRE(results.report.warnings.size() == 1);
  CHECK_THAT(results.report.warnings[0], ContainsSubstring("cannot be unwrapped"));
}

TEST_CASE("An image is the direct sum of shifted point spread functions") {
  const Grid small{.size = {7, 6}, .pitch = 1_um};
  const Field light(testing::random_array({7, 6, 3}, SampleType::complex128, 1),
                    Frame{small, 500_nm, Distances{-1_um, 0, 1_um}});
  const Array volume = abs(testing::random_array({10, 3, 4}, SampleType::float64, 2));
  Array expected({.x = 10, .y = 3, .batch = 4}, SampleType::float64);
  for (Index pixel = 0; pixel < 120; ++pixel) {
    const Position to{.x = pixel % 10, .y = pixel / 10 % 3, .batch = pixel / 30};
    double total = 0;
    for (Index tap = 0; tap < 126; ++tap) {
      const Position at{tap % 7, tap / 7 % 6, tap / 42};
      const Position from{to.x - (at.x - 3), to.y - (at.y - 3), to.batch + at.z - 1};
      if (std::min({from.x, from.y, from.z}) < 0 || from.x > 9 || from.y > 2 || from.z > 3)
        continue;
      total += volume.at(from).real() * std::norm(light.at(at));
    }
    expected.set(to, total);
  }
  Record record{.quantity = image, .sum = {Axis::z}, .object = volume, .focal_stack = true};
  const Field stack = measure({}, record, light);
  CHECK(stack.grid() == Grid{{10, 3}, 1_um});
  CHECK(testing::relative_error(stack.samples(), expected) < 1e-13);

  record.focal_stack = false;
  CHECK_THROWS_WITH(measure({}, record, light), ContainsSubstring("4 entries along z"));
  record.object = volume.slice(Axis::z, 1, 3);
  CHECK(testing::relative_error(measure({}, record, light).samples(),
                                expected.slice(Axis::batch, 2)) < 1e-13);
}

TEST_CASE("Dark and nearly dark planes give finite measures") {
  const System faint{PlaneWave{.polarization = jones::x}, Mask{batch({0.0, 1e-22})}};
  for (const Record& record :
       std::vector<Record>{{"", phase},
                           {"", ellipse},
                           {"", degree_of_polarization},
                           {"", width},
                           {"", m_squared},
                           {"", mtf},
                           {"", strehl},
                           {.quantity = overlap, .waist = waist},
                           {.quantity = encircled_energy, .radius = waist}}) {
    INFO("quantity " << static_cast<int>(record.quantity));
    const Field got = measure(faint, record, Setting{grid, 500_nm, Precision::float32});
    CHECK(got.at({}) == 0.0);
    CHECK(std::isfinite(got.at({.batch = 1}).real()));
  }
  CHECK(near(measure(faint, {.quantity = centroid}).at({}), grid.center.x));
}

TEST_CASE("A measure with no meaning is refused") {
  const auto refuses = [](const Record& record, const std::string& text) {
    CHECK_THROWS_WITH(measure({PlaneWave{}}, record), ContainsSubstring(text));
  };
  for (const Quantity quantity : {field, amplitude, phase, zernike}) {
    refuses({"", quantity, {Axis::batch}}, "sum needs");
  }
  refuses({"", m_squared, {Axis::wavelength}}, "only batch");
  refuses({"", power, {Axis::x}}, "not x");
  refuses({"", ellipse}, "scalar light");
  refuses({"", overlap}, "either mode or waist");
  refuses({"", image}, "object is missing");
  refuses({"", encircled_energy}, "radius is missing");
  refuses({.quantity = width, .radius = waist}, "radius has no meaning");
  refuses({.quantity = xz_section, .center = 1_mm}, "misses the window");
  refuses({.quantity = zernike, .radius = 1_mm}, "leaves the window");
  refuses({.quantity = zernike, .radius = 4_um}, "too few");
}

}  // namespace undula::measurements_test
