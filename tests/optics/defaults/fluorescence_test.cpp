// A fluorescent voxel is a point, whatever the grid and whatever follows it.
#include "optics/defaults/physics.hpp"

namespace undula::defaults_test {
namespace {

/// One voxel of unit power, off the axis in the first of three slices.
struct Voxel {
  static constexpr double depth = 2.5_um;
  Setting setting;
  FluorescentVolume source;
  Pair<double> place;

  explicit Voxel(double pitch) {
    const Pair<Index> size{std::lround(5_um / pitch) | 1, 2 * std::lround(2_um / pitch)};
    setting = {{size, pitch, {1_um, -0.4_um}}, green};
    const Array brightness({.x = size.x, .y = size.y, .z = 3}, SampleType::float64);
    const Position lit{.x = 2 * size.x / 3, .y = size.y / 3};
    brightness.set(lit, 1 / (pitch * pitch));
    source = {.brightness = brightness, .slice_thickness = 1_um};
    place = {setting.grid.coordinate(Axis::x, lit.x), setting.grid.coordinate(Axis::y, lit.y)};
  }

  Pattern wave_at(double distance) const {
    return [*this, distance](double x, double y) {
      const double path = std::hypot(x - place.x, y - place.y, depth + distance);
      return turn(path / green) / Complex(0, path * std::sqrt(2 * pi));
    };
  }

  /// The most by which the power in a unit of solid angle is off, up to a sine.
  double anisotropy(const System& steps, double sine, Pair<double> pitch = {0.049, 0.061}) const {
    const Record directions{.name = "out",
                            .quantity = Quantity::far_field,
                            .output = {.size = Pair<Index>{41, 33}, .pitch = pitch}};
    const Field lobe = result_of({source, steps, directions}, setting);
    double most = 0;
    for (Index y = 0; y < 33; ++y) {
      for (Index x = 0; x < 41; ++x) {
        if (std::hypot(lobe.grid().coordinate(Axis::x, x), lobe.grid().coordinate(Axis::y, y)) <
            sine)
          most = std::max(most, std::abs(2 * pi * lobe.at({.x = x, .y = y}).real() - 1));
      }
    }
    return most;
  }
};

TEST_CASE("A fluorescent voxel is isotropic up to 90°, with one yield at any pitch", "[defaults]") {
  for (const double pitch : {0.1_um, 0.2_um, 0.4_um})
    CHECK(Voxel(pitch).anisotropy({Propagate{-1_um}}, 1) < 1e-4);
  // These steps turn no wave. Behind a mirror no window holds the waves that graze it.
  const Voxel voxel(0.4_um);
  CHECK(voxel.anisotropy({Mask{1.0}, Propagate{200_um}, ThinSample{1.5, 170_um}}, 1) < 1e-3);
  CHECK(voxel.anisotropy({Mirror{}}, 0.95, {0.0465, 0.001}) < 0.01);
  CHECK_THROWS_WITH(voxel.anisotropy({Mirror{}}, 1), ContainsSubstring("past 72°"));
}

TEST_CASE("A fluorescent voxel's field is a spherical wave, near and far", "[defaults]") {
  Voxel voxel(0.2_um);
  // One draw gives the voxel a random phase, and takes its light the way of many voxels.
  voxel.source.draws = GENERATE(0, 1);
  const Field face = measure({voxel.source}, voxel.setting, Quantity::field);
  const Grid& grid = face.grid();
  const Complex drawn =
      face.at({}) / voxel.wave_at(0)(grid.coordinate(Axis::x, 0), grid.coordinate(Axis::y, 0));
  const Complex phase = voxel.source.draws > 0 ? drawn / std::abs(drawn) : 1;
  const auto error = [&](double distance, double pitch) {
    const Propagate onward{.distance = distance,
                           .output = {.size = Pair<Index>{15, 12}, .pitch = pitch}};
    return error_from(measure({voxel.source, onward}, voxel.setting, Quantity::field),
                      [&](double x, double y) { return phase * voxel.wave_at(distance)(x, y); });
  };
  CHECK(error_from(face, [&](double x, double y) { return phase * voxel.wave_at(0)(x, y); }) <
        1e-4);
  CHECK(error(1_um, 0.7_um) < 1e-4);
  CHECK(error(20_mm, 0.3_mm) < 1e-3);
  // These points lie up to 85° from the axis.
  CHECK(error(2_um, 6_um) < 3e-3);
}

TEST_CASE("A camera far from a point gets the flux of each ray, out to 70°", "[defaults]") {
  constexpr double z = 1_mm;
  const Grid pixels{{55, 3}, {100_um, 20_um}};
  const Camera camera{.name = "out", .output = {pixels.size, pixels.pitch}, .shot_noise = false};
  const auto counts = [&](double power, double height, Pair<double> place) {
    return [=](double x, double y) {
      const auto angle = [&](double right, double up) {
        const Pair<double> corner{x + right * 50_um - place.x, y + up * 10_um - place.y};
        return std::atan(corner.x * corner.y / (height * std::hypot(corner.x, corner.y, height)));
      };
      return (angle(1, 1) - angle(-1, 1) - angle(1, -1) + angle(-1, -1)) * power * green /
             (6.62607015e-34 * 299792458.0);
    };
  };
  const Voxel voxel(0.4_um);
  CHECK(error_from(result_of({voxel.source, Propagate{z}, camera}, voxel.setting),
                   counts(1 / (2 * pi), z + Voxel::depth, voxel.place)) < 2e-3);
  // The stated window sees only this wave's axis.
  CHECK(error_from(result_of({SphericalWave{z}, camera}, voxel.setting), counts(z * z, z, {})) <
        2e-3);
}

TEST_CASE("Going back to a voxel gathers all the waves that travel", "[defaults]") {
  Voxel voxel(0.2_um);
  voxel.source.draws = GENERATE(0, 1);
  const Field focus =
      measure({voxel.source, Propagate{-Voxel::depth}}, voxel.setting, Quantity::intensity);
  // The evanescent waves have decayed over twice the depth, which leaves under 2 % of the peak's
  // amplitude.
  CHECK(error_from(focus, [&](double x, double y) {
          const double phase = wavenumber * std::hypot(x - voxel.place.x, y - voxel.place.y) + 1e-9;
          return std::pow(wavenumber * std::sin(phase) / phase, 2) / (2 * pi);
        }) < 2e-3);
}

TEST_CASE("A voxel just under the back face has its near field there", "[defaults]") {
  const Setting setting{{{15, 12}, 0.2_um}, green};
  const Array brightness({.x = 15, .y = 12}, SampleType::float64);
  brightness.set({.x = 7, .y = 6}, 1 / (0.2_um * 0.2_um));
  for (const Index draws : {0, 1}) {
    const FluorescentVolume voxel{
        .brightness = brightness, .slice_thickness = 0.1_um, .draws = draws};
    CHECK(error_from(measure({voxel}, setting, Quantity::amplitude), [](double x, double y) {
            return 1 / (std::hypot(x, y, 0.05_um) * std::sqrt(2 * pi));
          }) < 0.005);
  }
}

TEST_CASE("A voxel's steep waves reach a record through other steps", "[defaults]") {
  const Voxel voxel(0.4_um);
  // These points lie up to 77° from the axis.
  const Propagate onward{.distance = 1_um, .output = {.size = Pair<Index>{15, 2}, .pitch = 2_um}};
  CHECK(error_from(measure({voxel.source, Mirror{}, onward}, voxel.setting, Quantity::field),
                   [&](double x, double y) { return -voxel.wave_at(1_um)(-x, y); }) < 1e-3);

  // What a thin sample scatters is added to the whole wave that passes it.
  const auto bump = [](double x, double y) {
    return 0.6_um * std::exp(-(std::pow(x - 1_um, 2) + std::pow(y + 0.4_um, 2)) / 0.4e-12);
  };
  const Voxel fine(0.2_um);
  const Grid& grid = fine.setting.grid;
  const Field pupil = measure({fine.source, ThinSample{1.05, real(testing::sampled(grid, bump))},
                               FourierLens{1_mm, {Pair<Index>{21, 1}, 0.099_mm, 0.0}}},
                              fine.setting, Quantity::amplitude);
  CHECK(error_from(pupil, [&](double at, double) {
          const double sine = at / 1_mm;
          const double cosine = std::sqrt(1 - sine * sine);
          const Array scattered = testing::sampled(grid, [&](double x, double y) {
            return fine.wave_at(0)(x, y) * (turn(0.05 * bump(x, y) / green) - 1.0) *
                   turn(-sine * x / green);
          });
          const Complex passed = turn((cosine * Voxel::depth - sine * fine.place.x) / green) *
                                 green / (cosine * std::sqrt(2 * pi));
          return std::abs(passed + Field(scattered, grid, green).sum() * 0.2_um * 0.2_um) /
                 (green * 1_mm);
        }) < 1e-3);
}

TEST_CASE("A microscope's image of a fluorescent voxel is Debye's integral", "[defaults]") {
  const Voxel voxel(0.4_um);
  constexpr double na = 0.9;
  constexpr double defocus = 0.5_um;
  constexpr double magnification = 50;
  const Pair<double> middle(-magnification * voxel.place.x, -magnification * voxel.place.y);
  const System microscope{voxel.source, Propagate{defocus - Voxel::depth}, FourierLens{2_mm},
                          CircularAperture{na * 2_mm},
                          FourierLens{magnification * 2_mm, {Pair<Index>{11, 8}, 6_um, middle}}};
  CHECK(
      error_from(measure(microscope, voxel.setting, Quantity::intensity), [&](double x, double y) {
        const double radius = std::hypot(x - middle.x, y - middle.y) / magnification;
        Complex total = 0;
        for (const auto& [node, weight] : optics::gauss_legendre(24)) {
          const double sine = na * (1 + node) / 2;
          const double cosine = std::sqrt(1 - sine * sine);
          total += weight * na / 2 * sine / cosine * turn(defocus * cosine / green) *
                   std::cyl_bessel_j(0, wavenumber * sine * radius);
        }
        return std::norm(total * wavenumber / magnification) / (2 * pi);
      }) < 2e-3);
}

TEST_CASE("A fluorescent volume scatters its light as Born's integral says", "[defaults]") {
  Voxel voxel(0.2_um);
  const Grid& grid = voxel.setting.grid;
  const Array index({.x = grid.size.x, .y = grid.size.y, .z = 3}, SampleType::complex128);
  const auto bump = [](double x, double y) {
    return 0.004 * std::exp(-(std::pow(x - 1.2_um, 2) + std::pow(y + 0.5_um, 2)) / 0.4e-12);
  };
  for (Index z = 0; z < 3; ++z) {
    index.slice(Axis::z, z).assign(testing::sampled(grid, [&](double x, double y) {
      return 1 + (z == 1 ? bump(x, y) : 0);
    }));
  }
  voxel.source.index = index;
  voxel.source.model = GENERATE(SampleModel::automatic, SampleModel::wide_angle);
  const auto scattered = [&](double at_x, double at_y) {
    constexpr double step = 0.2_um;
    static const auto depths = optics::gauss_legendre(4);
    Complex total = 0;
    for (const auto& [node, weight] : depths) {
      const double behind = 1.5_um + node * 0.5_um;
      const Pattern arriving = voxel.wave_at(-behind);
      for (int number = 0; number < 15 * 15; ++number) {
        const double x = 1.2_um + (number % 15 - 7) * step;
        const Index row = number / 15 - 7;
        const double y = -0.5_um + static_cast<double>(row) * step;
        const double path = std::hypot(at_x - x, at_y - y, behind);
        total += weight * 0.5_um * arriving(x, y) * bump(x, y) * turn(path / green) / path;
      }
    }
    return total * std::pow(wavenumber * step, 2) / (2 * pi);
  };
  const Field face = measure({voxel.source}, voxel.setting, Quantity::field);
  const Array added = testing::sampled(grid, [&](double x, double y) {
    const Position pixel{.x = std::lround((x - grid.coordinate(Axis::x, 0)) / grid.pitch.x),
                         .y = std::lround((y - grid.coordinate(Axis::y, 0)) / grid.pitch.y)};
    return face.at(pixel) - voxel.wave_at(0)(x, y);
  });
  CHECK(testing::relative_error(added, testing::sampled(grid, scattered)) < 0.03);
}

TEST_CASE("A voxel in the middle of a ball has the wave of the radial equation", "[defaults]") {
  const auto index_at = [](double radius) {
    return 1 + 0.15 / (1 + std::exp((radius - 0.4_um) / 0.04_um));
  };
  // The radius times the regular solution, which outside has a wave that comes in.
  constexpr double step = 0.5_nm;
  constexpr int steps = 1600;
  double value = 0;
  double slope = 1;
  for (int number = 0; number < steps; ++number) {
    value += slope * step / 2;
    slope -= std::pow(wavenumber * index_at((number + 0.5) * step), 2) * value * step;
    value += slope * step / 2;
  }
  const Complex gain = turn(-steps * step / green) / Complex(slope, -wavenumber * value) /
                       std::sqrt(2 * pi * index_at(0));

  // The voxel lies between the samples of the map.
  constexpr Index slices = 23;
  constexpr double thickness = 0.06_um;
  const Grid cells{{22, 20}, {0.066_um, 0.072_um}, {0.02_um, 0.03_um}};
  const Array index({.x = 22, .y = 20, .z = slices}, SampleType::complex128);
  for (Index z = 0; z < slices; ++z) {
    index.slice(Axis::z, z).assign(testing::sampled(cells, [&](double x, double y) {
      return index_at(std::hypot(x, y, static_cast<double>(z - 11) * thickness));
    }));
  }
  const Array brightness({.x = 47, .y = 40, .z = slices}, SampleType::float64);
  brightness.set({.x = 23, .y = 20, .z = 11}, 1 / (0.1_um * 0.1_um));
  const FluorescentVolume ball{brightness, placed(index, {cells.pitch, cells.center}), thickness};
  Setting setting{{{47, 40}, 0.1_um}, green};
  CHECK(error_from(measure({ball}, setting, Quantity::field), [&](double x, double y) {
          const double path = std::hypot(x, y, slices * thickness / 2);
          return gain * turn(path / green) / Complex(0, path);
        }) < 2e-3);
  setting.grid_limit = 64;
  CHECK_THROWS_WITH(measure({ball}, setting, Quantity::field), ContainsSubstring("goes one way"));
}

TEST_CASE("The solver refines its voxels for a point in a sharp block", "[defaults]") {
  // The same block and point, given by a map of so many samples along x, y and z.
  const auto field = [](const Shape& shape, double accuracy) {
    const double pitch = 0.6_um / static_cast<double>(shape.x);
    const Grid cells{{shape.x, shape.y}, pitch};
    const Map index = testing::sampled(cells, [](double, double) { return 1.15; });
    const Pair<double> center{-0.3_um + pitch / 2 - cells.coordinate(Axis::x, 0),
                              -0.3_um + pitch / 2 - cells.coordinate(Axis::y, 0)};
    const Array brightness({.x = 3, .y = 2, .z = shape.z}, SampleType::float64);
    brightness.set({.x = 2, .y = 1, .z = shape.z / 2}, 1e12);
    const FluorescentVolume block{brightness, placed(index, {pitch, center}),
                                  0.4_um / static_cast<double>(shape.z)};
    const Setting setting{.grid = {{3, 2}, 0.2_um}, .spectrum = green, .accuracy = accuracy};
    return measure({block}, setting, Quantity::field).samples();
  };
  // The first voxels are 3 % off.
  CHECK(testing::relative_error(field({.x = 3, .y = 2}, 0.01),
                                field({.x = 21, .y = 14, .z = 15}, 0.1)) < 0.005);
}

TEST_CASE("A voxel in a film shines as Airy's sum of its echoes says", "[defaults]") {
  constexpr double water = 1.33;
  constexpr double film = 1.7;
  constexpr double thickness = 0.3_um;
  const Array brightness({.x = 3, .y = 2, .z = 2}, SampleType::float64);
  brightness.set({.z = 1}, 1e12);
  const Array index({.z = 2}, SampleType::float64);
  index.set({}, water);
  index.set({.z = 1}, film);
  const Record directions{.name = "out",
                          .quantity = Quantity::far_field,
                          .output = {.size = Pair<Index>{21, 1}, .pitch = 0.097}};
  const Field lobe = result_of({FluorescentVolume{brightness, index, thickness}, directions},
                               Setting{{{3, 2}, 1_um}, green});
  CHECK(error_from(lobe, [](double sine, double) {
          const auto axial = [&](double any) { return std::sqrt(any * any - sine * sine); };
          const auto echo = [&](double beyond) {
            return (axial(film) - axial(beyond)) / (axial(film) + axial(beyond)) *
                   turn(axial(film) * thickness / green);
          };
          const Complex sum = (1.0 + echo(water)) / (1.0 - echo(water) * echo(1));
          return std::norm(2 * axial(1) / (axial(film) + axial(1)) * sum) / (2 * pi * film);
        }) < 1e-4);
}

TEST_CASE("A voxel next to glass shines past the critical angle", "[defaults]") {
  const Array brightness({.x = 3, .y = 2}, SampleType::float64);
  brightness.set({}, 1e12);
  const Record directions{.name = "out",
                          .quantity = Quantity::far_field,
                          .output = {.size = Pair<Index>{41, 1}, .pitch = 0.049}};
  const Field lobe =
      result_of({FluorescentVolume{.brightness = brightness, .slice_thickness = 0.1_um},
                 Interface{1.5}, directions},
                Setting{{{3, 2}, 1_um}, green});
  CHECK(error_from(lobe, [](double sine, double) {
          const Complex air = std::sqrt(Complex(1 - 2.25 * sine * sine));
          const double glass = 1.5 * std::sqrt(1 - sine * sine);
          return std::norm(2 * glass / (air + glass) *
                           std::exp(Complex(0, wavenumber * 0.05_um) * air)) *
                 1.5 / (2 * pi);
        }) < 1e-3);
}

/// The spectrum of a point of unit power in matter, behind its flat face to air.
Complex refracted_wave(double index, double depth, double sine) {
  const Complex inside = std::sqrt(Complex(index * index - sine * sine));
  const Complex outside = std::sqrt(Complex(1 - sine * sine));
  return 2 * green / std::sqrt(2 * pi * index) * std::exp(Complex(0, wavenumber * depth) * inside) /
         (inside + outside);
}

TEST_CASE("A fluorescent voxel in denser matter has the aberration of the mismatch", "[defaults]") {
  constexpr double index = 1.06;
  Voxel voxel(0.2_um);
  // The pupil of a lens, up to a sine of 0.8, over that without the matter.
  const auto pupil = [&] {
    return measure({voxel.source, FourierLens{1_mm, {Pair<Index>{33, 1}, 0.05_mm, 0.0}}},
                   voxel.setting, Quantity::field);
  };
  const Field plain = pupil();
  const auto error = [&] {
    return error_from(pupil(), [&](double x, double) {
      return plain.at({.x = std::lround(x / 0.05_mm) + 16}) *
             refracted_wave(index, Voxel::depth, x / 1_mm) /
             refracted_wave(1, Voxel::depth, x / 1_mm);
    });
  };
  voxel.source.index = index;
  CHECK(error() < 1e-4);
  // On the face, Sommerfeld's integral includes the waves that are reflected totally.
  const auto rule = optics::gauss_legendre(48);
  CHECK(
      error_from(measure({voxel.source}, voxel.setting, Quantity::field), [&](double x, double y) {
        const double radius = std::hypot(x - voxel.place.x, y - voxel.place.y);
        Complex total = 0;
        for (const auto& [low, high] : {std::pair{0.0, 1.0}, {1.0, index}, {index, 1.2}}) {
          for (const auto& [node, weight] : rule) {
            const double sine = std::lerp(low, high, (1 + std::sin(pi / 2 * node)) / 2);
            total += weight * (high - low) * pi / 4 * std::cos(pi / 2 * node) * sine *
                     refracted_wave(index, Voxel::depth, sine) * ::j0(wavenumber * sine * radius);
          }
        }
        return total * wavenumber / green;
      }) < 1e-3);
  const Array block({.x = 14, .y = 14}, SampleType::float64);
  for (Index number = 0; number < Index{14} * 14; ++number)
    block.set({.x = number % 14, .y = number / 14}, index);
  voxel.source.index = placed(block, {.pitch = 1_um, .center = voxel.place});
  voxel.source.model = SampleModel::wide_angle;
  // The block's edges add a ripple. The split step is off by a radian at the pupil's rim.
  CHECK(error() < 0.04);
}

TEST_CASE("Going back into a layer gathers all the waves that leave it", "[defaults]") {
  const double index = GENERATE(1.0, 1.33);
  Voxel voxel(0.4_um);
  voxel.source.index = index;
  constexpr double back = 2_um;
  const Field focus =
      measure({voxel.source,
               Propagate{.distance = -back, .output = {Pair<Index>{9, 2}, 0.33_um, voxel.place}}},
              voxel.setting, Quantity::field);
  const auto rule = optics::gauss_legendre(48);
  CHECK(error_from(focus, [&](double x, double y) {
          const double radius = std::hypot(x - voxel.place.x, y - voxel.place.y);
          Complex total = 0;
          for (const auto& [low, high] : {std::pair{0.0, 1.0}, {1.0, 1.2}}) {
            for (const auto& [node, weight] : rule) {
              const double sine = std::lerp(low, high, (1 + std::sin(pi / 2 * node)) / 2);
              const Complex phase = wavenumber * back * std::sqrt(Complex(1 - sine * sine));
              total += weight * (high - low) * pi / 4 * std::cos(pi / 2 * node) * sine *
                       refracted_wave(index, Voxel::depth, sine) *
                       std::polar(std::exp(-phase.imag()), -phase.real()) *
                       ::j0(wavenumber * sine * radius);
            }
          }
          return total * wavenumber / green;
        }) < 1e-3);
}

TEST_CASE("A fluorescent voxel sends its whole spherical wave at any pitch", "[defaults]") {
  constexpr double z = 1_um;
  for (const double pitch : {0.1_um, 0.4_um, 1.3_um}) {
    const Pair<Index> size{std::lround(9.1_um / pitch) | 1, std::lround(11.7_um / pitch) | 1};
    const Array brightness({.x = size.x, .y = size.y}, SampleType::float64);
    brightness.set({.x = size.x / 2, .y = size.y / 2}, 1 / (pitch * pitch));
    const System voxel{FluorescentVolume{.brightness = brightness, .slice_thickness = 2 * z}};
    const Setting setting{{size, pitch}, green};
    const double a = setting.grid.width(Axis::x) / 2;
    const double b = setting.grid.width(Axis::y) / 2;
    const double solid_angle = 4 * std::atan(a * b / (z * std::hypot(a, b, z)));
    check_near(number(voxel, setting, Quantity::power), solid_angle / (2 * pi), 0.01);
  }
}

TEST_CASE("In a periodic window a fluorescent voxel shines equally into its plane waves",
          "[defaults]") {
  const auto voxel = [](double pitch, Boundary boundary, const Record& record) {
    const Pair<Index> size{std::lround(9.7_um / pitch), std::lround(8.8_um / pitch)};
    const Array brightness({.x = size.x, .y = size.y}, SampleType::float64);
    brightness.set({.x = size.x / 2, .y = size.y / 2}, 1 / (pitch * pitch));
    return result_of(
        {FluorescentVolume{
             .brightness = brightness, .slice_thickness = 0.1_um, .boundary = boundary},
         record},
        Setting{{size, pitch}, 400_nm, Precision::float64});
  };
  for (const double pitch : {0.1_um, 0.2_um}) {
    check_near(voxel(pitch, Boundary::periodic, {"out", Quantity::power}).at({}).real(), 1, 1e-3);
  }
  for (const double pitch : {0.1_um, 0.2_um, 0.4_um}) {
    // The default directions are the periodic window's own plane waves.
    const Field lobe = voxel(pitch, Boundary::periodic, {"out", Quantity::far_field});
    const Pair<Index> size = lobe.grid().size;
    for (const Index away : {0, 9})
      check_near(lobe.at({.x = size.x / 2 + away, .y = size.y / 2 - away / 2}).real() * 2 * pi, 1,
                 1e-3);
  }
}

TEST_CASE("A few fluorescent voxels leave no speckle", "[defaults]") {
  const Setting setting{{{15, 12}, {0.5_um, 0.6_um}}, green, Precision::float64};
  const auto image = [&](const std::vector<Position>& voxels) {
    const Array brightness({.x = 15, .y = 12, .z = 3}, SampleType::float64);
    for (const Position& voxel : voxels) brightness.set(voxel, static_cast<double>(1 + voxel.z));
    return measure({FluorescentVolume{.brightness = brightness, .slice_thickness = 2_um}}, setting,
                   Quantity::intensity, {Axis::batch})
        .samples();
  };
  const Position first{.x = 6, .y = 5};
  const Position second{.x = 7, .y = 5, .z = 2};
  CHECK(testing::relative_error(image({first, second}), image({first}) + image({second})) < 1e-12);
}

}  // namespace
}  // namespace undula::defaults_test
