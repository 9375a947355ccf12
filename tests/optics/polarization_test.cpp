// Polarizing elements against matrices multiplied out by hand.
#include "undula/optics/polarization.hpp"

#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/sources.hpp"
#include "undula/units.hpp"

namespace undula::polarization_test {

using namespace literals;
using std::numbers::pi;

namespace {

constexpr Complex i(0, 1);
constexpr Grid grid{.size = {9, 6}, .pitch = {2_um, 3_um}, .center = {4_um, -3_um}};
const Spectrum colours = Spectrum{450_nm, 600_nm}.in_medium(1.2);
using Matrix = std::array<Complex, 4>;

Matrix operator*(const Matrix& a, const Matrix& b) {
  return {a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3], a[2] * b[0] + a[3] * b[2],
          a[2] * b[1] + a[3] * b[3]};
}
Matrix rotation(double angle) {
  return {std::cos(angle), -std::sin(angle), std::sin(angle), std::cos(angle)};
}
Matrix with_axes(double angle, Complex along, Complex across) {
  return rotation(angle) * Matrix{along, 0, 0, across} * rotation(-angle);
}
Matrix retarder(double retardance, double angle) {
  return with_axes(angle, std::polar(1.0, -retardance / 2), std::polar(1.0, retardance / 2));
}

Field noise(Index components) {
  const Shape shape{.x = 9, .y = 6, .polarization = components, .wavelength = 2};
  return {testing::random_array(shape, SampleType::complex128, 1), grid, colours};
}

/// How far an element is from `matrix(x, y, wavelength)`, on noise in a paraxial scene, where Ez
/// must vanish.
double error_of(const Element& element,
                const std::function<Matrix(double, double, double)>& matrix) {
  const Field input = noise(3);
  const Array expected(input.shape(), SampleType::complex128);
  for (Index number = 0; number < grid.size.x * grid.size.y * colours.size(); ++number) {
    const Position ex{.x = number % 9, .y = number / 9 % 6, .wavelength = number / 54};
    const Position ey = ex.with(Axis::polarization, 1);
    const Matrix m = matrix(grid.coordinate(Axis::x, ex.x), grid.coordinate(Axis::y, ex.y),
                            colours.wavelengths[ex.wavelength]);
    expected.set(ex, m[0] * input.at(ex) + m[1] * input.at(ey));
    expected.set(ey, m[2] * input.at(ex) + m[3] * input.at(ey));
  }
  return testing::relative_error(System{element}(input, {.paraxial = true}).samples(), expected);
}

double error_of(const Element& element, const Matrix& matrix) {
  return error_of(element, [&](double, double, double) { return matrix; });
}

}  // namespace

TEST_CASE("Uniform elements have their textbook matrices") {
  const Matrix lopsided{1, 2.0 * i, -3, 0.5 + 4.0 * i};
  CHECK(error_of(JonesMatrix{components({lopsided.begin(), lopsided.end()})}, lopsided) < 1e-14);
  CHECK(error_of(LinearPolarizer{0.4}, with_axes(0.4, 1, 0)) < 1e-14);
  CHECK(error_of(Diattenuator{0.4, 0.81, 0.04}, with_axes(0.4, 0.9, 0.2)) < 1e-14);
  CHECK(error_of(Rotator{0.4}, rotation(0.4)) < 1e-14);
  CHECK(error_of(WavePlate{1.1, -0.3}, retarder(1.1, -0.3)) < 1e-14);
  CHECK(error_of(HalfWavePlate{0.2}, retarder(pi, 0.2)) < 1e-14);
  CHECK(error_of(QuarterWavePlate{0.2}, retarder(pi / 2, 0.2)) < 1e-14);
  CHECK(error_of(CircularPolarizer{}, {0.5, -0.5 * i, 0.5 * i, 0.5}) < 1e-14);
  CHECK(error_of(CircularPolarizer{Handedness::clockwise}, {0.5, 0.5 * i, -0.5 * i, 0.5}) < 1e-14);
  CHECK(error_of(QuarterWavePlate{0.2, 500_nm}, [](double, double, double wavelength) {
          return retarder(pi / 2 * 500_nm / wavelength, 0.2);
        }) < 1e-14);
}

TEST_CASE("Patterned plates have their axes where they should") {
  CHECK(error_of(VortexRetarder{1.5, 0.2, {1_um, -2_um}, 2.0, 500_nm}, [](double x, double y,
                                                                          double wavelength) {
          return retarder(2 * 500_nm / wavelength, 1.5 * std::atan2(y + 2_um, x - 1_um) + 0.2);
        }) < 1e-14);
  CHECK(error_of(GeometricPhaseLens{2_mm, {1_um, 0}, pi, 500_nm}, [](double x, double y,
                                                                     double wavelength) {
          const double k = 2 * pi * 1.2 / 500_nm;
          return retarder(pi * 500_nm / wavelength, -k * (std::pow(x - 1_um, 2) + y * y) / 8_mm);
        }) < 1e-14);
}

TEST_CASE("A geometric-phase lens focuses one handedness, and warns when it aliases") {
  const Setting setting{{.size = {129, 96}, .pitch = 4_um}, 500_nm};
  const auto on_axis = [&](const Polarization& polarization) {
    const System system{GaussianBeam{.waist = 60_um, .polarization = polarization},
                        GeometricPhaseLens{10_mm}, Propagate{10_mm},
                        Record{"out", Quantity::stokes}};
    return system.run(setting, {}, {.strict = true})
        .records.at("out")
        .at({.x = 64, .y = 48, .polarization = 3})
        .real();
  };
  const double gain = std::pow(pi * 60_um * 60_um / (500_nm * 10_mm), 2);
  CHECK_THAT(on_axis(jones::counterclockwise), WithinRel(-gain, 1e-3));
  CHECK_THAT(on_axis(jones::clockwise), WithinRel(1 / (4 + 1 / gain), 1e-3));
  const System steep{PlaneWave{.polarization = jones::x}, GeometricPhaseLens{1_mm}};
  CHECK_THROWS_WITH(steep(setting, {.strict = true, .sampling = Sampling::grid}),
                    ContainsSubstring("finer than the grid"));
}

TEST_CASE("A twisted cell is the limit of a stack of plates") {
  const double upright = 1.7 * 1.5 / std::hypot(1.5 * std::cos(0.5), 1.7 * std::sin(0.5));
  const auto plates = [&](double, double, double wavelength) {
    constexpr int layers = 2000;
    const Complex depth = 2 * pi * i * 3_um / (wavelength * layers);
    Matrix total{1, 0, 0, 1};
    for (int layer = 0; layer < layers; ++layer) {
      total = with_axes(0.3 + 1.4 * (layer + 0.5) / layers, std::exp(depth * (upright - 1.2)),
                        std::exp(depth * (1.5 - 1.2))) *
              total;
    }
    return total;
  };
  CHECK(error_of(LiquidCrystal{3_um, 1.5, 1.7, 0.3, 0.5, 1.4}, plates) < 1e-6);
}

TEST_CASE("Each pixel of a wide cell has its own index, among equal neighbours or not") {
  const Grid wide{{301, 3}, 1_um};
  const auto elevation = [](double x, double y) {
    return y > 0 || std::abs(x) < 20_um ? 0.4 : (x + y) / 100_um;
  };
  const auto delayed = [&](double x, double y) {
    const double angle = elevation(x, y);
    const double index = 1 / std::hypot(std::cos(angle) / 1.7, std::sin(angle) / 1.5);
    return turn((index - 1) * 5_um / 500_nm);
  };
  const System system{PlaneWave{.polarization = {1, 0}},
                      LiquidCrystal{5_um, 1.5, 1.7, 0.0, real(testing::sampled(wide, elevation))}};
  const Field field =
      system(Setting{wide, 500_nm, Precision::float64}, {.sampling = Sampling::grid});
  CHECK(testing::relative_error(field.samples().slice(Axis::polarization, 0),
                                testing::sampled(wide, delayed)) < 1e-12);
}

TEST_CASE("Every retarder passes the full power") {
  const Map pattern = testing::random_array({.x = 9, .y = 6}, SampleType::float64, 2);
  const System retarders{WavePlate{pattern, pattern, 500_nm},
                         HalfWavePlate{pattern, 500_nm},
                         QuarterWavePlate{pattern},
                         Rotator{pattern},
                         VortexRetarder{0.5},
                         GeometricPhaseLens{1_mm},
                         LiquidCrystal{5_um, 1.5, 1.7, pattern, pattern, pattern}};
  for (const Element& element : retarders.elements()) {
    const Records records =
        System{Record{"in", Quantity::intensity}, element, Record{"out", Quantity::intensity}}
            .run(noise(2), {}, {.paraxial = true})
            .records;
    CHECK(testing::relative_error(records.at("out").samples(), records.at("in").samples()) < 1e-13);
  }
}

TEST_CASE("A 3 × 3 matrix acts row by row at each pixel") {
  const Array matrix =
      testing::random_array({.x = 9, .y = 6, .polarization = 9}, SampleType::complex128, 3);
  const Field input = noise(GENERATE(2, 3));
  const Field output = System{PolarizationMatrix{matrix}}(input, {.paraxial = true});
  const Position pixel{.x = 7, .y = 2, .wavelength = 1};
  for (Index row = 0; row < 3; ++row) {
    Complex expected = 0;
    for (Index column = 0; column < input.shape().polarization; ++column) {
      expected += matrix.at({.x = 7, .y = 2, .polarization = 3 * row + column}) *
                  input.at(pixel.with(Axis::polarization, column));
    }
    CHECK(std::abs(output.at(pixel.with(Axis::polarization, row)) - expected) < 1e-14);
  }
  CHECK_THROWS_WITH(System{PolarizationMatrix{components({1, 0, 0, 1})}}(input),
                    ContainsSubstring("3 × 3"));
}

TEST_CASE("A system's Mueller matrix takes any Stokes vector to the one that leaves") {
  const Setting setting{grid, colours, Precision::float64};
  const Array plate = mueller_matrix({QuarterWavePlate{0.0}}, setting);
  const std::array expected{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0};
  for (Index entry = 0; entry < 16; ++entry) {
    CHECK_THAT(plate.at({.polarization = entry}).real(), WithinAbs(expected.at(entry), 1e-14));
  }

  const System system{VortexRetarder{1.0, 0.1, 0.0, 1.3, 500_nm}, Diattenuator{0.4, 0.9, 0.2}};
  const Array matrix = mueller_matrix(system, setting);
  const Records stokes =
      System{PlaneWave{.polarization = {0.8, Complex(0.3, -0.5)}}, Record{"in", Quantity::stokes},
             system, Record{"out", Quantity::stokes}}
          .run(setting)
          .records;
  for (Index row = 0; row < 4; ++row) {
    const Position place{.x = 5, .y = 1, .polarization = row, .wavelength = 1};
    Complex product = 0;
    for (Index column = 0; column < 4; ++column) {
      product += matrix.at(place.with(Axis::polarization, 4 * row + column)) *
                 stokes.at("in").at({.polarization = column});
    }
    CHECK(std::abs(stokes.at("out").at(place) - product) < 1e-14);
  }
}

}  // namespace undula::polarization_test
