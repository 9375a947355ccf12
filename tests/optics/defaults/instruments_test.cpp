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

TEST_CASE("A metalens reaches its focus on a grid far coarser than its cells", "[defaults]") {
  const Grid cells{{601, 580}, 0.35_um};
  constexpr double f = 0.4_mm;
  Metasurface lens = wave_plates(cells);
  lens.focal_length = f;
  lens.geometry = real_map(cells, [](double x, double y) {
    const double cycles = -(std::hypot(x, y, f) - f) / 540_nm;
    return cycles - std::floor(cycles);
  });
  const System system{
      PlaneWave{.polarization = jones::x}, CircularAperture{0.1_mm}, lens,
      Propagate{.distance = f, .output = {.size = Pair<Index>{3, 2}, .pitch = 0.2_um}}};
  const Complex perfect =
      Complex(0, -2 * pi * f / 540_nm) * turn(f / 540_nm) * std::log(std::hypot(0.1_mm, f) / f);
  const Field focus = measure(system, Setting{{{129, 120}, 2_um}, 540_nm}, Quantity::field);
  check_near(std::abs(focus.at({.x = 1, .y = 1}) / perfect - 1.0), 0, 0.01);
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
