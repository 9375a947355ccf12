// Scanned masks, metasurfaces and objectives under a cover slip.
#include "optics/defaults/physics.hpp"

namespace undula::defaults_test {
namespace {

Array real_map(const Grid& grid, const RealPattern& values) {
  return real(testing::sampled(grid, values));
}

Field plane_of(const Field& field, Axis axis, Index entry) {
  return {field.samples().slice(axis, entry), field.grid(), green};
}

TEST_CASE("A scanned mask shows the map about each position", "[defaults]") {
  const Grid large{{151, 120}, {2_um, 3_um}};
  const auto relief = [](double x, double y) {
    return 2 * std::sin(x / 7_um) * std::cos(y / 11_um);
  };
  const auto factor = [](double x, double y) {
    return turn(x / 31_um) * (1.5 + std::sin(y / 9_um));
  };
  const std::vector<double> xs{0, 61.3_um, -40_um};
  const std::vector<double> ys{0, -77.7_um, 9_um};
  const ScannedMask mask{
      testing::sampled(large, factor), real_map(large, relief), {batch(xs), batch(ys)}};
  const Field patches =
      measure({PlaneWave{}, mask}, Setting{{{21, 16}, large.pitch}, green, Precision::float64},
              Quantity::field);
  for (Index scan = 0; scan < 3; ++scan) {
    CHECK(error_from(plane_of(patches, Axis::batch, scan), [&](double x, double y) {
            return factor(x + xs[scan], y + ys[scan]) *
                   std::polar(1.0, relief(x + xs[scan], y + ys[scan]));
          }) < 1e-4);
  }
}

TEST_CASE("A scanned mask passes the power of a sharp map at any offset", "[defaults]") {
  const Grid grid{{101, 90}, {8_um, 9_um}};
  const Array noise = real(testing::random_array({.x = 131, .y = 120}, SampleType::complex128, 5));
  const Array binary = (noise / abs(noise) + 1) / 2;
  const GaussianBeam beam{100_um};
  const auto power = [&](double x, double y) {
    return number({beam, ScannedMask{.transmission = binary, .position = {x, y}}},
                  Setting{grid, green}, Quantity::power);
  };
  // The beam moves with the map, so that the same part is lit.
  const double moved = number({GaussianBeam{.waist = 100_um, .center = {-4_um, -4.5_um}},
                               ScannedMask{.transmission = binary, .position = {4_um, 4.5_um}}},
                              Setting{grid, green}, Quantity::power);
  CHECK_THAT(moved, WithinRel(power(0, 0), 0.01));
}

TEST_CASE("The window ends neither a mask's light nor a scanned mask's, and bounds their power",
          "[defaults]") {
  const Setting setting{{{8, 7}, 20_um}, green};
  const Map clear =
      placed(real_map({{128, 121}, 1.0}, [](double, double) { return 1.0; }), {.pitch = 10_um});
  const auto share = [](double edge) { return std::erf(std::numbers::sqrt2 * edge / 100_um) / 2; };
  const double inside = pi / 2 * 1e-8 * (share(90_um) + share(70_um)) * 2 * share(70_um);
  const System cut{GaussianBeam{100_um}, Crop{{8, 7}}, Propagate{30_mm}};
  const Propagate wide{.distance = 1_mm, .output = {.size = Pair<Index>{61, 60}}};
  for (const Element& mask : {Element(Mask{clear}), Element(ScannedMask{clear})}) {
    CHECK_THAT(number({GaussianBeam{100_um}, mask}, setting, Quantity::power),
               WithinRel(inside, 0.005));
    CHECK_THAT(number({cut, mask, wide}, setting, Quantity::power),
               WithinRel(number({cut, wide}, setting, Quantity::power), 0.01));
  }
}

TEST_CASE("The map of an axis is interpolated across its wraps at π", "[defaults]") {
  const auto angle = [](double x, double y) { return x / 100_um + y / 170_um; };
  const Grid coarse{{81, 70}, 16_um};
  const Array wrapped = real_map(
      coarse, [&](double x, double y) { return angle(x, y) - pi * std::floor(angle(x, y) / pi); });
  const Field field = measure({PlaneWave{.polarization = jones::x},
                               HalfWavePlate{placed(wrapped, {.pitch = coarse.pitch})}},
                              Setting{bench, green}, Quantity::field);
  CHECK(error_from(plane_of(field, Axis::polarization, 0), [&](double x, double y) {
          return Complex(0, -std::cos(2 * angle(x, y)));
        }) < 1e-4);
}

TEST_CASE("A camera gets an object's photons however coarse the grid is", "[defaults]") {
  const Array object = real_map({{41, 40}, 1.0}, [](double, double) { return 1.0; });
  const auto counts = [&](double pitch) {
    const System system{GaussianBeam{10_um}, ScaleToPower{},
                        Camera{.name = "out", .object = object, .shot_noise = false}};
    return result_of(system, Setting{{{15, 14}, pitch}, green}).at({.x = 20, .y = 20}).real();
  };
  const double photons = green / (6.62607015e-34 * 299792458.0);
  for (const double pitch : {5_um, 30_um}) CHECK_THAT(counts(pitch), WithinRel(photons, 2e-3));
  object.set({.x = 3}, -1);
  CHECK_THROWS_WITH(counts(5_um), ContainsSubstring("must be at least 0"));
}

TEST_CASE("A camera's pixels may cut the cells of an object anywhere", "[defaults]") {
  const Array object({.x = 20, .y = 17}, SampleType::float64);
  object.set({.x = 10, .y = 8}, 1);
  object.set({.x = 12, .y = 7}, 2);
  const Camera camera{.name = "out",
                      .output = {.size = Pair<Index>{7, 6}, .pitch = 6.5_um},
                      .fill_factor = 0.81,
                      .object = object,
                      .shot_noise = false};
  for (const double waist : {6_um, 25_um}) {
    const auto share = [&](double offset) {
      const auto up_to = [&](double edge) {
        return std::erf(std::numbers::sqrt2 * (offset + edge) / waist);
      };
      return (up_to(0.45 * 6.5_um) - up_to(-0.45 * 6.5_um)) / 2;
    };
    const Field counts =
        result_of({GaussianBeam{waist}, ScaleToPower{}, camera}, Setting{{{31, 30}, 5_um}, green});
    CHECK(error_from(counts, [&](double x, double y) {
            return (share(x) * share(y) + 2 * share(x - 10_um) * share(y + 5_um)) * green /
                   (6.62607015e-34 * 299792458.0);
          }) < 1e-3);
  }
}

/// A table of half-wave plates, whose phase rises with the geometry and falls with the wavelength.
Metasurface wave_plates(const Grid& cells) {
  Metasurface surface{.pitch = {cells.pitch.x, cells.pitch.y},
                      .geometries = linspace(0, 1, 41),
                      .wavelengths = linspace(500_nm, 600_nm, 9)};
  const Array table({.x = 41, .y = 9, .polarization = 4}, SampleType::complex128);
  for (Index entry = 0; entry < Index{41} * 9; ++entry) {
    const Position place{.x = entry % 41, .y = entry / 41};
    const Complex delay = turn(surface.geometries[place.x] * 540_nm / surface.wavelengths[place.y]);
    table.set(place, delay);
    table.set(place.with(Axis::polarization, 3), -delay);
  }
  surface.matrix = table;
  return surface;
}

TEST_CASE("A metasurface interpolates its table, and turns each cell", "[defaults]") {
  const Grid cells{{21, 16}, {0.35_um, 0.4_um}};
  const auto geometry = [](double x, double y) {
    return 0.5 + 0.49 * std::sin(x / 2_um + y / 3_um);
  };
  const auto angle = [](double x, double y) { return x * y / 9e-12; };
  Metasurface surface = wave_plates(cells);
  surface.geometry = real_map(cells, geometry);
  surface.angle = real_map(cells, angle);
  const Field field = measure({PlaneWave{.polarization = jones::x}, surface},
                              Setting{cells, 533_nm, Precision::float64}, Quantity::field);
  for (const Index entry : {0, 1}) {
    CHECK(error_from(plane_of(field, Axis::polarization, entry), [&](double x, double y) {
            return turn(geometry(x, y) * 540 / 533) *
                   std::cos(2 * angle(x, y) - static_cast<double>(entry) * pi / 2);
          }) < 1e-4);
  }
  surface.geometry = real_map(cells, [](double, double) { return 1.1; });
  CHECK_THROWS_WITH(measure({PlaneWave{.polarization = jones::x}, surface}, Setting{cells, green},
                            Quantity::field),
                    ContainsSubstring("outside the table"));
}

/// Rayleigh and Sommerfeld's integral on the axis, for a Gaussian beam through the flat cells of a
/// lens. Each cell is cut into 3 × 3 parts, across which the path to the focus is linear.
Complex focus_of_flat_cells(const Grid& cells, double f, double waist, double radius) {
  const auto sinc = [](double half) { return half == 0 ? 1 : std::sin(half) / half; };
  const Pair<double> part{cells.pitch.x / 3, cells.pitch.y / 3};
  const Array terms = testing::sampled(cells, [&](double middle_x, double middle_y) {
    Complex total;
    for (const double x : {middle_x - part.x, middle_x, middle_x + part.x}) {
      for (const double y : {middle_y - part.y, middle_y, middle_y + part.y}) {
        if (std::hypot(x, y) > radius) continue;
        const double path = std::hypot(x, y, f);
        const double rate = pi / (path * 540_nm);
        total += std::exp(-(x * x + y * y) / (waist * waist)) * turn(path / 540_nm) * f /
                 (path * path) * Complex(1 / (2 * pi * path), -1 / 540_nm) *
                 sinc(rate * x * part.x) * sinc(rate * y * part.y);
      }
    }
    return total * turn((f - std::hypot(middle_x, middle_y, f)) / 540_nm);
  });
  return Field(terms, cells, 540_nm).sum() * part.x * part.y;
}

Metasurface metalens(const Grid& cells, double f) {
  Metasurface lens = wave_plates(cells);
  lens.geometry = real_map(cells, [=](double x, double y) {
    const double cycles = -(std::hypot(x, y, f) - f) / 540_nm;
    return cycles - std::floor(cycles);
  });
  return lens;
}

Complex focus_of(const System& steps, double f, const Grid& grid) {
  const Propagate to_focus{.distance = f, .output = {.size = Pair<Index>{3, 2}, .pitch = 0.2_um}};
  return measure({steps, to_focus}, Setting{grid, 540_nm}, Quantity::field).at({.x = 1, .y = 1});
}

TEST_CASE("A metalens reaches its focus on a grid far coarser than its cells", "[defaults]") {
  const Grid cells{{601, 580}, 0.35_um};
  constexpr double f = 0.4_mm;
  Metasurface lens = metalens(cells, f);
  lens.focal_length = f;
  const Complex focus = focus_of(
      {PlaneWave{.polarization = jones::x}, CircularAperture{0.1_mm}, lens}, f, {{129, 120}, 2_um});
  check_near(std::abs(focus / focus_of_flat_cells(cells, f, INFINITY, 0.1_mm) - 1.0), 0, 0.003);
}

TEST_CASE("A metasurface's cells are flat on any grid", "[defaults]") {
  const Grid cells{{81, 70}, {0.35_um, 0.4_um}};
  constexpr double f = 25_um;
  const System steps{GaussianBeam{.waist = 10_um, .polarization = jones::x}, metalens(cells, f)};
  for (const Grid& grid : {cells, Grid{{17, 16}, 2_um}}) {
    check_near(std::abs(focus_of(steps, f, grid) / focus_of_flat_cells(cells, f, 10_um, 1) - 1.0),
               0, 0.003);
  }
}

TEST_CASE("A metasurface deflects oblique light steeply, with the flux of a staircase",
          "[defaults]") {
  const Grid cells{{97, 90}, 0.3_um};
  constexpr double waist = 6_um;
  for (const auto& [from, to] : {std::pair(0.0, 0.8), {0.5, -0.5}}) {
    const double turned = to - from;
    Metasurface surface = wave_plates(cells);
    surface.geometry = real_map(cells, [=](double x, double) {
      return turned * x / 540_nm - std::floor(turned * x / 540_nm);
    });
    const GaussianBeam beam{
        .waist = waist, .tilt = {std::asin(from), 0.0}, .polarization = jones::y};
    const Record order{.name = "out",
                       .quantity = Quantity::far_field,
                       .output = {Pair<Index>{1, 1}, 0.01, Pair<double>{to, 0}}};
    const double half = pi * turned * 0.3_um / 540_nm;
    CHECK_THAT(
        result_of({beam, surface, order}, Setting{cells, 540_nm}).at({}).real(),
        WithinRel(std::pow(pi * waist * waist / 540_nm * std::sin(half) / half, 2) * (1 - to * to),
                  0.01));
  }
}

TEST_CASE("A dipole under a cover slip is reciprocal to a focus there", "[defaults]") {
  const Setting setting{
      {{129, 120}, 50_um}, Spectrum(green).in_medium(1.518), Precision::float64, Sampling::grid};
  const ObjectiveDipole dipole{.focal_length = 2_mm,
                               .na = 1.4,
                               .center = {0.2_um, 0.0},
                               .defocus = -0.3_um,
                               .polar_angle = 0.7,
                               .sample_index = 1.33,
                               .depth = 0.4_um,
                               .cover_index = 1.52,
                               .cover_thickness = 172_um,
                               .design_cover_thickness = 170_um};
  const Field pupil = measure({dipole}, setting, Quantity::field);
  const Complex collected = pupil.sum({Axis::x, Axis::y}).at({}) * 50_um * 50_um;
  // The light of the focus goes the other way, so its z is reversed.
  const HighNaFocus focus{
      2_mm,   1.4, -0.3_um, {Pair<Index>{1, 1}, 10_nm, Pair<double>{0.2_um, 0}}, 1.33, 0.4_um, 1.52,
      172_um, {},  170_um};
  const Field there =
      measure({PlaneWave{.polarization = jones::x}, focus}, setting, Quantity::field);
  const Complex along =
      there.at({}) * std::sin(0.7) - there.at({.polarization = 2}) * std::cos(0.7);
  const Complex scale = turn(2 * 1.518 * 1.518 * 2_mm / green) / Complex(0, green * 2_mm);
  check_near(std::abs(collected * scale / along - 1.0), 0, 2e-3);
}

TEST_CASE("A stage scan moves a point through the immersion", "[defaults]") {
  const Setting setting{{{41, 36}, 80_um}, green, Precision::float64};
  const Field scan = measure({ObjectivePoint{.focal_length = 2_mm,
                                             .na = 1.3,
                                             .index = 1.5,
                                             .sample_index = 1.33,
                                             .stage = {-0.4_um, 0.7_um}}},
                             setting, Quantity::field);
  CHECK(scan.frame().z.values() == std::vector{-0.4_um, 0.7_um});
  CHECK(error_from(plane_of(scan, Axis::z, 1), [](double x, double y) {
          const double square = (x * x + y * y) / 4e-6;
          const double oil = std::sqrt(2.25 - square);
          const double passed =
              2 * std::sqrt(1.33 / 1.5) * oil / (oil + std::sqrt(1.33 * 1.33 - square));
          return passed * std::sqrt(1.5 / oil) * turn(0.7_um * oil / green);
        }) < 1e-9);
}

}  // namespace
}  // namespace undula::defaults_test
