// The models of thick samples against closed forms, conservation laws and each other.
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/undula.hpp"

namespace undula::thick_samples_test {
namespace {

using namespace literals;
using std::numbers::pi;
using testing::relative_error;
using testing::uniaxial;

constexpr Complex i(0, 1);
constexpr double wavelength = 500_nm;
constexpr auto full_wave = SampleModel::full_wave;
const Options strict{.strict = true};

Setting in_medium(const Grid& grid, double index = 1) {
  return {grid, Spectrum(wavelength).in_medium(index)};
}

Array volume_of(const Shape& shape, const std::function<Complex(const Position&)>& index) {
  const Array volume(shape, SampleType::complex128);
  for (Index number = 0; number < sample_count(shape); ++number) {
    const Position voxel{
        .x = number % shape.x, .y = number / shape.x % shape.y, .z = number / (shape.x * shape.y)};
    volume.set(voxel, index(voxel));
  }
  return volume;
}

Record power(const std::string& name) { return {.name = name, .quantity = Quantity::power}; }
double number_in(const Records& records, const std::string& name) {
  return records.at(name).at({}).real();
}

/// A sphere's cross-section for extinction, from the standard library's Bessel functions.
double mie_extinction(double radius, double index) {
  const double k = 2 * pi / wavelength;
  const auto regular = [](unsigned n, double x) { return x * std::sph_bessel(n, x); };
  const auto outgoing = [](unsigned n, double x) {
    return x * Complex(std::sph_bessel(n, x), std::sph_neumann(n, x));
  };
  const auto slope = [](const auto& function, unsigned n, double x) {
    return function(n - 1, x) - n / x * function(n, x);
  };
  const double x = k * radius;
  double total = 0;
  for (unsigned n = 1; n < x + 15; ++n) {
    for (const double factor : {index, 1 / index}) {
      const double inside = factor * slope(regular, n, index * x) / regular(n, index * x);
      total += (2 * n + 1) * std::real((inside * regular(n, x) - slope(regular, n, x)) /
                                       (inside * outgoing(n, x) - slope(outgoing, n, x)));
    }
  }
  return 2 * pi / (k * k) * total;
}

/// The same by the optical theorem, from the wave that the bead sends far along the axis.
double extinction_of(const Bead& bead) {
  constexpr double distance = 2_mm;
  Setting setting = in_medium({3, 100_nm});
  setting.precision = Precision::float64;
  const Field far =
      System{PlaneWave{.polarization = {1, 0}}, bead, Propagate{distance}}(setting, strict);
  const double radius = bead.radius.values().front();
  const Complex scattered =
      far.at({.x = 1, .y = 1}) / turn((distance + 2 * radius) / wavelength) - 1.0;
  return 2 * wavelength * (distance + radius) * scattered.imag();
}

/// What a faint bead at the origin scatters of a scalar wave along the axis, by Born's formula and
/// Sommerfeld's integral. `transfer` takes each wave on from the back pole, by its sine.
Array born_field(const Grid& grid, double radius, double index, double highest_sine,
                 const std::function<Complex(double sine)>& transfer) {
  constexpr double k = 2 * pi / wavelength;
  constexpr int steps = 600;
  std::vector<std::pair<double, Complex>> rings;
  for (int step = 0; step < 2 * steps; ++step) {
    // The travelling waves are counted by their angle, and the others by their rate of decay.
    const double share = (step % steps + 0.5) / steps;
    const double fastest = std::sqrt(highest_sine * highest_sine - 1);
    const Complex cosine = step < steps ? std::cos(share * pi / 2) : i * share * fastest;
    const double sine = std::sqrt(1.0 - cosine * cosine).real();
    const Complex q = k * radius * std::sqrt(2.0 - 2.0 * cosine);
    const Complex amplitude =
        k * k * (index * index - 1) * std::pow(radius / q, 3) * (std::sin(q) - q * std::cos(q));
    const Complex weight = step < steps ? i * sine * pi / 2.0 : fastest;
    rings.emplace_back(sine, k * weight / double{steps} * amplitude * transfer(sine) *
                                 std::exp(i * k * radius * (1.0 + cosine)));
  }
  return testing::sampled(grid, [&](double x, double y) {
    Complex total = 0;
    for (const auto& [sine, weight] : rings) total += weight * j0(k * sine * std::hypot(x, y));
    return total;
  });
}

/// A wave's factor over a distance in a medium of this index. Evanescent ones decay both ways.
Complex over_distance(double sine, double distance, double index = 1) {
  const Complex axial = std::sqrt(Complex(index * index - sine * sine));
  return turn(axial.real() * distance / wavelength) *
         std::exp(-2 * pi * axial.imag() * std::abs(distance) / wavelength);
}

/// The light behind the steps, less that without the bead.
Array scattered_by(const Bead& bead, const System& steps, const Grid& grid) {
  Setting setting = in_medium(grid);
  setting.precision = Precision::float64;
  const double depth = 2 * bead.radius.values().front();
  return System{PlaneWave{}, bead, steps}(setting, strict).samples() -
         System{PlaneWave{}, Propagate{depth}, steps}(setting, strict).samples();
}

/// The same tensor in each of 3 × 3 pixels, which a sample takes for voxels.
Map in_pixels(const Map& tensor) { return tensor.read().broadcast_to({3, 3, 1, 9}).clone(); }

/// Two ridges of different heights, so that it has no symmetry.
Array ridges(double index) {
  return volume_of({.x = 24, .z = 6}, [=](const Position& at) {
    return at.x >= 3 && at.x < 11 ? index : at.x >= 11 && at.x < 17 && at.z >= 3 ? 1.4 : 1.0;
  });
}

}  // namespace

TEST_CASE("A sphere's extinction is Mie's, at six voxels a wavelength", "[thick]") {
  Bead bead{.radius = 350_nm, .index = 1.5};
  const double expected = mie_extinction(350_nm, 1.5);
  CHECK_THAT(extinction_of(bead), WithinRel(expected, 1e-3));
  bead.model = full_wave;
  bead.voxel_size = wavelength / 1.5 / 6;
  CHECK_THAT(extinction_of(bead), WithinRel(expected, 5e-3));
}

TEST_CASE("A dense bead has Mie's extinction at its magnetic resonance", "[thick]") {
  CHECK_THAT(extinction_of({.radius = 68_nm, .index = 3.48, .model = full_wave}),
             WithinRel(mie_extinction(68_nm, 3.48), 1e-3));
}

TEST_CASE("Voxels and Mie's series give one field, for a tilted wave on a bead off the axis",
          "[thick]") {
  const Polarization polarization = GENERATE(Polarization(), Polarization(1, 0.5 * i));
  const Setting setting = in_medium({{21, 16}, {110_nm, 140_nm}, {200_nm, 0}}, 1.33);
  const PlaneWave wave{.tilt = {0.3, -0.2}, .polarization = polarization};
  Bead bead{.radius = 400_nm, .center = {150_nm, -100_nm}, .index = Complex(1.6, 0.02)};
  const Results exact = System{wave, bead, Record{.name = "behind"}}.run(setting, strict);
  CHECK(exact.report.steps.at(1).methods.front().name == "mie");
  bead.model = full_wave;
  const Field solved = System{wave, bead}(setting, strict);
  CHECK(relative_error(solved.samples(), exact.records.at("behind").samples()) < 5e-3);
}

TEST_CASE("A tiny bead scatters as Rayleigh's dipole does", "[thick]") {
  constexpr double radius = 5_nm;
  constexpr double distance = 3_um;
  Setting setting = in_medium({{9, 8}, 300_nm});
  setting.precision = Precision::float64;
  const Field field =
      System{PlaneWave{.polarization = {0, 1}}, Bead{.radius = radius, .index = 2.0},
             Propagate{distance}}(setting, strict);
  const double k = 2 * pi / wavelength;
  const Array expected = testing::sampled(setting.grid, [&](double x, double y) {
    const double r = std::hypot(x, y, distance + radius);
    const double along = y * y / (r * r);
    const Complex pattern = k * k * (1 - along) + (3 * along - 1) * (1 / (r * r) - i * k / r);
    return std::pow(radius, 3) / 2 * pattern * std::polar(1 / r, k * (r + radius));
  });
  const Array scattered =
      field.samples().slice(Axis::polarization, 1) - turn((distance + 2 * radius) / wavelength);
  CHECK(relative_error(scattered, expected) < 0.01);
}

TEST_CASE("A faint bead scatters as Born's formula says, up to grazing angles", "[thick]") {
  const SampleModel model = GENERATE(SampleModel::automatic, full_wave);
  constexpr double k = 2 * pi / wavelength;
  constexpr double radius = 80_nm;
  constexpr double index = 1.001;
  const Eigen::Vector3d incident(0.2, -0.1, std::sqrt(0.95));
  const Eigen::Vector3d middle(300_nm, -200_nm, radius);
  // The factor of exp(ikr)/r, with r counted from the origin.
  const auto amplitude = [&](const Eigen::Vector3d& outward) {
    const double q = k * radius * (outward - incident).norm();
    return std::polar(
        k * k * (index * index - 1) * std::pow(radius / q, 3) * (std::sin(q) - q * std::cos(q)),
        k * middle.dot(incident - outward));
  };
  Setting setting = in_medium({4, 500_nm});
  setting.precision = Precision::float64;
  const PlaneWave wave{.tilt = {std::asin(0.2), std::asin(-0.1)}};
  Bead bead{.radius = radius, .center = {middle.x(), middle.y()}, .index = index, .model = model};
  if (model == full_wave) bead.voxel_size = 40_nm;
  const auto scattered_through = [&](const Element& step) {
    return System{wave, bead, step}(setting, strict).samples() -
           System{wave, Propagate{2 * radius}, step}(setting, strict).samples();
  };

  SECTION("On a plane, at 80°") {
    constexpr double distance = 4_um;
    const Grid grid{{4, 3}, 150_nm, {-22_um, 6_um}};
    const Array expected = testing::sampled(grid, [&](double x, double y) {
      const Eigen::Vector3d way = Eigen::Vector3d(x, y, distance + 2 * radius) - middle;
      return amplitude(way.normalized()) *
             std::polar(1 / way.norm(), k * (way.norm() + middle.dot(way.normalized())));
    });
    const Propagate away{.distance = distance, .output = {grid.size, grid.pitch, grid.center}};
    CHECK(relative_error(scattered_through(away), expected) < 5e-3);
  }

  // A lens of one metre shows the far field over the sines, divided by the cosine.
  const Grid sines{{7, 4}, {0.32, 0.03}, {0.02, 0}};
  const FourierLens lens{1.0, {sines.size, sines.pitch, sines.center}};
  const auto in_focal_plane = [&](double sign, double depth) {
    return testing::sampled(sines, [&](double x, double y) {
      const double cosine = std::sqrt(1 - x * x - y * y);
      return amplitude({sign * x, y, sign * cosine}) * turn(2 / wavelength) *
             std::polar(1 / cosine, k * cosine * depth);
    });
  };
  SECTION("Behind a lens, up to 79°") {
    CHECK(relative_error(scattered_through(lens), in_focal_plane(1, 2 * radius)) < 5e-3);
  }
  SECTION("Backwards") {
    bead.model = full_wave;
    bead.reflected = "back";
    const Results results =
        System{wave, bead, Arm{"back", {lens, Record{.name = "back"}}}}.run(setting, strict);
    CHECK(relative_error(results.records.at("back").samples(), in_focal_plane(-1, 0)) < 0.01);
  }
}

TEST_CASE("A bead's grazing and evanescent waves cross a cover slip, and go back", "[thick]") {
  constexpr double radius = 60_nm;
  Bead bead{.radius = radius, .index = 1.001, .model = GENERATE(SampleModel::automatic, full_wave)};
  if (bead.model == full_wave) bead.voxel_size = 30_nm;
  const Grid grid{{5, 4}, 600_nm, {900_nm, 0}};
  const Array in_glass = born_field(grid, radius, 1.001, 2, [](double sine) {
    const Complex before = std::sqrt(Complex(1 - sine * sine));
    return 2 * std::sqrt(1.5) * before / (before + std::sqrt(Complex(2.25 - sine * sine))) * 0.5 *
           over_distance(sine, 1_um, 1.5);
  });
  CHECK(relative_error(scattered_by(bead, {Interface{1.5}, Mask{0.5}, Propagate{1_um}}, grid),
                       in_glass) < 5e-3);
  const Array refocused = born_field(grid, radius, 1.001, 1.1, [](double sine) {
    return over_distance(sine, 3_um) * over_distance(sine, -2_um);
  });
  CHECK(relative_error(scattered_by(bead, {Propagate{3_um}, Propagate{-2_um}}, grid), refocused) <
        5e-3);
}

TEST_CASE("A bead's samples hold its near field, and all waves that reach a record",
          "[thick][large]") {
  constexpr double radius = 150_nm;
  const Bead bead{.radius = radius, .index = 1.001};
  // A flip takes the samples, and changes nothing of this light.
  const Grid aside{{3, 2}, 200_nm, {12_um, 0}};
  CHECK(relative_error(scattered_by(bead, {Flip{}, Flip{}, Propagate{1_um}}, aside),
                       scattered_by(bead, {Propagate{1_um}}, aside)) < 5e-3);
  const Grid near{{5, 4}, 150_nm};
  CHECK(relative_error(scattered_by(bead, {Flip{}, Interface{1.5}, Propagate{1_um}}, near),
                       scattered_by(bead, {Interface{1.5}, Propagate{1_um}}, near)) < 5e-3);
}

TEST_CASE("The run warns of grazing waves that no samples hold", "[thick]") {
  const PlaneWave wave;
  const Bead bead{.radius = 300_nm, .index = 2.0};
  const Setting setting = in_medium({9, 100_nm});
  const System back{wave, bead, Flip{}, Propagate{-1_um}};
  CHECK_THROWS_WITH(back(setting, strict), ContainsSubstring("going back brings"));
}

TEST_CASE("A distant aperture takes a bead's spherical wave", "[thick]") {
  // The lens collimates the wave, and a second one adds it up on the axis.
  constexpr double radius = 20_nm;
  constexpr double distance = 1_mm;
  constexpr double pupil = 40_um;
  const System optics{Propagate{distance - radius}, ThinLens{distance}, CircularAperture{pupil},
                      FourierLens{1_mm, {Pair<Index>{3}, Pair<double>{1_um}}}};
  const Array field = scattered_by({.radius = radius, .index = 1.01}, optics, {3, 1_um});
  const double amplitude = std::pow(2 * pi / wavelength, 2) * std::pow(radius, 3) * 0.0201 / 3;
  CHECK_THAT(std::abs(field.at({.x = 1, .y = 1})),
             WithinRel(amplitude / distance * pi * pupil * pupil / (wavelength * 1_mm), 5e-3));
}

TEST_CASE("Two faint beads scatter the sum of their waves, up to grazing angles",
          "[thick][large]") {
  const Grid grid{{9, 2}, 2_um};
  const Bead first{.radius = 400_nm, .index = 1.0005};
  const Bead second{.radius = 400_nm, .center = {1_um, 0}, .index = 1.0005};
  const Array both = scattered_by(first, {second, Propagate{1_um}}, grid);
  const Array alone = scattered_by(first, {Propagate{1800_nm}}, grid);
  CHECK(relative_error(both, alone) < 0.01);
  const Propagate to_record{.distance = 1_um, .output = {grid.size, grid.pitch}};
  CHECK(relative_error(scattered_by(first, {second, to_record}, Grid{}), alone) < 0.01);
}

TEST_CASE("A second bead warns only if the first one lights it brightly", "[thick][large]") {
  const auto behind = [](double gap, double index, SampleModel model) {
    return System{PlaneWave{.polarization = {1, 0}}, Bead{.radius = 150_nm, .index = index},
                  Propagate{gap}, Bead{.radius = 150_nm, .index = index, .model = model},
                  Propagate{1_um}}(in_medium({5, 200_nm}, 1.33), strict)
        .samples();
  };
  CHECK(relative_error(behind(2_um, 1.42, SampleModel::automatic), behind(2_um, 1.42, full_wave)) <
        1e-3);
  CHECK_THROWS_WITH(behind(0, 1.59, SampleModel::automatic),
                    ContainsSubstring("an earlier sample scatters bright light"));
}

TEST_CASE("The intensity behind a bead has the Ez of Rayleigh's dipole", "[thick]") {
  constexpr double radius = 5_nm;
  constexpr double distance = 2_um;
  Setting setting = in_medium({{6, 5}, 900_nm});
  setting.precision = Precision::float64;
  const Records records =
      System{PlaneWave{.polarization = {0, 1}}, Bead{.radius = radius, .index = 2.0},
             Propagate{distance}, Record{.name = "field"},
             Record{.name = "all", .quantity = Quantity::intensity}}
          .run(setting, strict)
          .records;
  const Position at{.x = 4, .y = 4};
  const Field& field = records.at("field");
  const double axial = records.at("all").at(at).real() - std::norm(field.at(at)) -
                       std::norm(field.at(at.with(Axis::polarization, 1)));
  // The dipole's Ex and Ez are as x to z.
  CHECK_THAT(axial, WithinRel(std::norm(field.at(at) * (distance + radius) / 900_nm), 0.01));
}

TEST_CASE("A dense bead's voxels have its resonance where Mie's series has it", "[thick]") {
  const auto records = [](const Polarization& polarization, const Bead& bead) {
    return System{PlaneWave{.polarization = polarization}, bead,
                  FourierLens{1.0, {Pair<Index>{4}, Pair<double>{0.3}, Pair<double>{0.1}}},
                  Record{.name = "far"}}
        .run(in_medium({3, 100_nm}), strict)
        .records;
  };
  const auto error_of = [&](const Polarization& polarization, const Bead& bead) {
    const auto far = [&](const Bead& any) {
      return records(polarization, any).at("far").samples();
    };
    const Array direct = far({.radius = bead.radius, .index = 1.0});
    return relative_error(far(bead) - direct,
                          far({.radius = bead.radius, .index = bead.index}) - direct);
  };
  CHECK(error_of({1, 0}, {.radius = 90_nm, .index = 2.6, .model = full_wave, .voxel_size = 20_nm}) <
        0.01);

  // This one is refined, and its record stays on the first voxels.
  Bead bead{.radius = 68_nm, .index = 3.48, .model = full_wave, .inside = "inside"};
  CHECK(error_of({}, bead) < 0.01);
  const Field refined = records({}, bead).at("inside");
  bead.voxel_size = refined.frame().grid.pitch.x;
  CHECK(relative_error(refined.samples(), records({}, bead).at("inside").samples()) < 0.01);
}

TEST_CASE("A resonant grating has the accuracy, or the run warns", "[thick]") {
  const Setting setting = in_medium({{24, 1}, 12_nm});
  Multislice grating{placed(ridges(3.48), {.pitch = 12_nm}), 16_nm, 1, Boundary::periodic,
                     full_wave};
  const auto passed = [&](const Options& options) {
    return System{PlaneWave{.polarization = {1, 0}}, grating,
                  Propagate{.distance = 1_um, .boundary = Boundary::periodic}}(setting, options)
        .samples();
  };
  const Array chosen = passed(strict);
  CHECK_THROWS_WITH(passed({.strict = true, .grid_limit = 64}),
                    ContainsSubstring("finer voxels do not fit"));
  grating.voxel_size = 1.5_nm;
  CHECK(relative_error(chosen, passed(strict)) < 0.01);
}

TEST_CASE("A silicon grating keeps the accuracy near a null of its transmission", "[thick]") {
  const Array index = volume_of({.x = 20}, [](const Position& at) { return at.x < 12 ? 3.48 : 1; });
  const Multislice grating{placed(index, {.pitch = 35_nm, .interpolation = Interpolation::nearest}),
                           400_nm, 1, Boundary::periodic, full_wave};
  const Field passed = System{PlaneWave{.polarization = {1, 0}}, grating}(
      Setting{{{20, 1}, 35_nm}, Spectrum(1650_nm)}, strict);
  Complex mean = 0;
  for (Index x = 0; x < 20; ++x) mean += passed.at({.x = x}) / 20.0;
  // This is from a rigorous coupled-wave analysis with 401 orders.
  const Complex exact(0.009442, 0.079560);
  CHECK(std::abs(mean / exact - 1.0) < 0.01);
}

TEST_CASE("A one-way period warns if its light spreads past the grid's band, and not before",
          "[thick]") {
  // Smooth ripples of two periods keep turning the light further.
  const auto run = [](Index size) {
    const Array index = volume_of({.x = size, .z = 50}, [=](const Position& at) {
      return 1.33 +
             0.008 * std::cos(4 * pi * static_cast<double>(at.x) / static_cast<double>(size));
    });
    return System{PlaneWave{}, Multislice{index, 1_um, 1, Boundary::periodic}}(
        in_medium({{size, 1}, 16_um / static_cast<double>(size)}, 1.33), strict);
  };
  CHECK_THROWS_WITH(run(16), ContainsSubstring("orders that the grid lacks"));
  CHECK_NOTHROW(run(64));
}

TEST_CASE("A lossless bead scatters into all directions what it takes from the wave", "[thick]") {
  const Setting setting = in_medium({3, 100_nm});
  const PlaneWave wave{.polarization = {1, i}};
  const Bead voxels{.radius = 200_nm, .index = 1.5, .model = full_wave, .reflected = "back"};
  const Bead series{.radius = 200_nm, .index = 1.5};
  constexpr Index rings = 400;
  const FourierLens lens{1.0,
                         {Pair<Index>{rings, 1}, 1.0 / rings, Pair<double>{0.5 + 0.5 / rings, 0}}};
  // Circular light scatters alike at all azimuths, so one line of sines tells the whole half space.
  const auto cross_section = [](const Array& field) {
    double total = 0;
    for (Index ring = 0; ring < rings; ++ring) {
      const double low = static_cast<double>(ring) / rings;
      const double sine = low + 0.5 / rings;
      const double solid_angle =
          2 * pi *
          (std::sqrt(1 - low * low) - std::sqrt(std::max(1 - std::pow(low + 1.0 / rings, 2), 0.0)));
      total +=
          solid_angle * (std::norm(field.at({.x = ring})) +
                         std::norm(field.at({.x = ring, .polarization = 1})) * (1 - sine * sine));
    }
    return total;
  };
  const Records solved =
      System{wave, voxels, Arm{"back", {lens, Record{.name = "back"}}}, lens, Record{.name = "on"}}
          .run(setting, strict)
          .records;
  const Array direct = System{wave, Propagate{400_nm}, lens}(setting, strict).samples();
  const Array forward = System{wave, series, lens}(setting, strict).samples() - direct;
  CHECK(relative_error(solved.at("on").samples() - direct, forward) < 0.02);
  CHECK_THAT(cross_section(forward) + cross_section(solved.at("back").samples()),
             WithinRel(mie_extinction(200_nm, 1.5), 5e-3));
}

TEST_CASE("A wide beam meets voxels as a plane wave does", "[thick][large]") {
  const Setting setting = in_medium({15, 200_nm});
  const auto records = [&](const Element& source) {
    return System{source,
                  Bead{.radius = 250_nm,
                       .index = 1.3,
                       .model = full_wave,
                       .reflected = "back",
                       .inside = "inside"},
                  Arm{"back", {Record{.name = "back"}}}}
        .run(setting, strict)
        .records;
  };
  const Records wave = records(PlaneWave{.tilt = {0.2, 0}, .polarization = {1, i}});
  const Records beam =
      records(GaussianBeam{.waist = 1_mm, .tilt = {0.2, 0}, .polarization = {1, i}});
  for (const char* name : {"back", "inside"})
    CHECK(relative_error(beam.at(name).samples(), wave.at(name).samples()) < 1e-3);
}

TEST_CASE("A lossless grating sends on all the power that it does not reflect", "[thick]") {
  const Polarization polarization =
      GENERATE(Polarization(), Polarization(1, 0), Polarization(0.3, i));
  const Multislice grating{ridges(2.6), 30_nm, 1, Boundary::periodic, full_wave, "back"};
  const Records records =
      System{PlaneWave{.tilt = {0.12, 0.1}, .polarization = polarization}, power("sent"), grating,
             power("passed"), Arm{"back", {power("reflected")}}}
          .run(in_medium({{24, 1}, 35_nm}), strict)
          .records;
  const double sent = number_in(records, "sent");
  CHECK(number_in(records, "reflected") > 0.02 * sent);
  CHECK_THAT(number_in(records, "passed") + number_in(records, "reflected"), WithinRel(sent, 1e-3));
}

TEST_CASE("Power is kept where an order of a grating nearly grazes it", "[thick]") {
  const Records records =
      System{PlaneWave{.polarization = {1, 0}},
             power("in"),
             Multislice{ridges(1.5), 50_nm, 1, Boundary::periodic, full_wave, "back"},
             Arm{"back", {power("back")}},
             power("out"),
             Propagate{.distance = 3_um, .boundary = Boundary::periodic},
             power("later")}
          .run(in_medium({{24, 1}, wavelength / 0.998 / 24}), strict)
          .records;
  CHECK_THAT(number_in(records, "back") + number_in(records, "out"),
             WithinRel(number_in(records, "in"), 1e-3));
  CHECK_THAT(number_in(records, "later"), WithinRel(number_in(records, "out"), 1e-3));
}

TEST_CASE("A grating is reciprocal", "[thick]") {
  // Light that comes back along its first order is reflected into the way that it first came by.
  const Grid grid{{24, 1}, 35_nm};
  const double step = wavelength / grid.width(Axis::x);
  const bool is_along_x = GENERATE(false, true);
  const auto first_order = [&](double sine) {
    // Both ways have the same voxels.
    const Multislice grating{ridges(2.2), 30_nm,  1,  Boundary::periodic,
                             full_wave,   "back", "", 15_nm};
    const PlaneWave wave{.tilt = {std::asin(sine), 0},
                         .polarization = is_along_x ? Polarization(1, 0) : Polarization(0, 1)};
    const Field back = System{wave, grating, Arm{"back", {Record{.name = "back"}}}}
                           .run(in_medium(grid), strict)
                           .records.at("back");
    Complex amplitude = 0;
    for (Index x = 0; x < 24; ++x) {
      amplitude += back.at({.x = x, .polarization = is_along_x ? 0 : 1}) *
                   turn((sine + step) * grid.coordinate(Axis::x, x) / wavelength);
    }
    const double cosines = std::sqrt((1 - std::pow(sine + step, 2)) / (1 - sine * sine));
    return amplitude / 24.0 * std::pow(cosines, is_along_x ? -0.5 : 0.5);
  };
  const Complex there = first_order(0.15);
  CHECK(std::abs(there) > 0.02);
  CHECK(std::abs(first_order(-0.15 - step) - there) < 1e-3);
}

TEST_CASE("A film reflects and passes as Airy's sum says, as a layer and as voxels", "[thick]") {
  constexpr double sine = 0.6;
  constexpr double depth = 130_nm;
  const Complex index(2.1, 0.03);
  const bool is_p = GENERATE(false, true);
  const Complex inner = std::sqrt(index * index - sine * sine);
  const Complex ratio = is_p ? index * index * 0.8 / inner : inner / 0.8;
  const Complex r = (1.0 - ratio) / (1.0 + ratio);
  const Complex across = std::exp(2 * pi * i * inner * depth / wavelength);
  const Complex echo = 1.0 - r * r * across * across;
  const PlaneWave wave{.tilt = {std::asin(sine), 0},
                       .polarization = is_p ? Polarization(1, 0) : Polarization(0, 1)};
  const Map voxels = volume_of({.x = 3, .y = 2}, [&](const Position&) { return index; });
  for (const Multislice& film :
       {Multislice{index, depth, 1, Boundary::open, full_wave, "back"},
        Multislice{voxels, depth, 1, Boundary::periodic, full_wave, "back"}}) {
    const Records records = System{wave,
                                   ScaleToPower{1.0},
                                   Record{.name = "sent"},
                                   film,
                                   Record{.name = "passed"},
                                   power("power"),
                                   Arm{"back", {Record{.name = "back"}}}}
                                .run(in_medium({{3, 2}, 40_nm}), strict)
                                .records;
    const auto ratio_of =
        [&, at = Position{.x = 1, .y = 1, .polarization = is_p ? 0 : 1}](const char* name) {
          return records.at(name).at(at) / records.at("sent").at(at);
        };
    const Complex passed = (1.0 - r * r) * across / echo;
    CHECK(std::abs(ratio_of("passed") - passed) < 3e-3);
    CHECK_THAT(number_in(records, "power"), WithinAbs(std::norm(passed), 3e-3));
    // The arm's x is reversed.
    CHECK(std::abs(ratio_of("back") * (is_p ? -1.0 : 1.0) - r * (1.0 - across * across) / echo) <
          3e-3);
  }
}

TEST_CASE("A gyrotropic crystal's layer and its voxels agree", "[thick]") {
  const Map tensor = uniaxial(1.66, 1.49, {0.48, 0.36, 0.8}).read() +
                     components({0, 0.05 * i, 0, -0.05 * i, 0, 0, 0, 0, 0}).read();
  const auto records = [](const Map& permittivity) {
    const BirefringentMultislice plate{permittivity, 20_nm,     20,    Boundary::periodic,
                                       true,         full_wave, "back"};
    return System{PlaneWave{.tilt = {0.5, 0.3}, .polarization = {1, 0.4 * i}}, plate,
                  Record{.name = "passed"}, Arm{"back", {Record{.name = "back"}}}}
        .run(in_medium({3, 50_nm}, 1.2), strict)
        .records;
  };
  const Records layer = records(tensor);
  const Records voxels = records(in_pixels(tensor));
  CHECK(relative_error(voxels.at("passed").samples(), layer.at("passed").samples()) < 2e-3);
  CHECK(relative_error(voxels.at("back").samples(), layer.at("back").samples()) < 0.01);
}

TEST_CASE("A crystal gives a steep extraordinary wave its own axial wavenumber", "[thick]") {
  constexpr double ordinary = 1.658;
  constexpr double extraordinary = 1.486;
  constexpr double depth = 40_um;
  const Grid grid{3, 2_um};
  // The wave has whole periods across the window.
  const double sideways = 11 * wavelength / grid.width(Axis::x);
  const double lean = GENERATE(0.0, 0.7);
  const Map tensor = uniaxial(ordinary, extraordinary, {std::sin(lean), 0, std::cos(lean)});
  const auto entry = [samples = tensor.read()](Index number) {
    return samples.at({.polarization = number}).real();
  };
  const double axial =
      (ordinary * extraordinary * std::sqrt(entry(8) - sideways * sideways) - entry(2) * sideways) /
      entry(8);
  const PlaneWave wave{.tilt = {std::asin(sideways / 1.6), 0}, .polarization = {1, 0}};
  for (const BirefringentMultislice& crystal :
       {BirefringentMultislice{tensor, depth},
        {in_pixels(tensor), depth / 4, 4, Boundary::periodic}}) {
    const Field field =
        System{wave, crystal}(in_medium(grid, 1.6), {.on_warning = [](const std::string&) {}});
    CHECK(std::abs(field.at({.x = 1, .y = 1}) - turn(axial * depth / wavelength)) < 1e-3);
  }
}

TEST_CASE("Calcite along its axis turns a share of a beam's polarization", "[thick]") {
  // The two waves' phases differ by `lag` times θ² over its mean, which is exponentially
  // distributed.
  constexpr double waist = 5_um;
  constexpr double depth = 1_mm;
  const double lag =
      depth * wavelength * (std::pow(1.658 / 1.486, 2) - 1) / (2 * pi * 1.658 * waist * waist);
  const Records records =
      System{GaussianBeam{.waist = waist, .polarization = {1, 0}}, power("sent"),
             BirefringentMultislice{uniaxial(1.658, 1.486, {0, 0, 1}), depth},
             LinearPolarizer{90_deg}, power("crossed")}
          .run(in_medium({{75, 64}, 2_um}, 1.658), strict)
          .records;
  CHECK_THAT(number_in(records, "crossed") / number_in(records, "sent"),
             WithinRel(lag * lag / (4 * (1 + lag * lag)), 5e-3));
}

TEST_CASE("Glass in air refracts by Snell's law, and the run says that it reflects", "[thick]") {
  const Grid grid{{70, 45}, 3_um};
  const bool is_map = GENERATE(false, true);
  const Map index =
      is_map ? Map(testing::sampled(grid, [](double, double) { return 1.5; })) : Map(1.5);
  const System system{GaussianBeam{.waist = 15_um, .center = {-20_um, 5_um}, .tilt = {20_deg, 0}},
                      Multislice{index, 20_um, 10},
                      Record{.name = "place", .quantity = Quantity::centroid}};
  const Results results = system.run(in_medium(grid), {.on_warning = [](const std::string&) {}});
  CHECK_THAT(number_in(results.records, "place"),
             WithinAbs(-20_um + 200_um * std::tan(std::asin(std::sin(20_deg) / 1.5)), 0.1_um));
  REQUIRE(results.report.warnings.size() == 1);
  CHECK_THAT(results.report.warnings.front(), ContainsSubstring("reflects"));
}

TEST_CASE("A quarter pitch of graded glass in air focuses a beam", "[thick]") {
  const Grid grid{{61, 56}, 2.5_um};
  constexpr double rate = 2 * pi / 8_mm;
  const Map index = testing::sampled(
      grid, [](double x, double y) { return 1.6 * (1 - rate * rate * (x * x + y * y) / 2); });
  const System rod{
      GaussianBeam{.waist = 18_um},
      Multislice{
          .index = index, .slice_thickness = 50_um, .slices = 40, .model = SampleModel::wide_angle},
      Record{.name = "width", .quantity = Quantity::width}};
  CHECK_THAT(number_in(rod.run(in_medium(grid), strict).records, "width"),
             WithinRel(wavelength / (pi * 1.6 * rate * 18_um), 5e-3));
}

TEST_CASE("The default model of a cell is the cheapest that meets the accuracy", "[thick]") {
  const Setting setting = in_medium({{22, 19}, 130_nm}, 1.33);
  const auto [contrast, tilt, expected] =
      GENERATE(std::tuple(0.005, 0.0, "split_step"), std::tuple(0.05, 0.5, "wide_angle"));
  const Array index = volume_of({22, 19, 16}, [contrast = contrast](const Position& at) {
    const double radius = std::hypot(static_cast<double>(at.x) - 10, static_cast<double>(at.y) - 9,
                                     static_cast<double>(at.z) - 7.5);
    return 1.33 + contrast * std::exp(-std::pow(radius / 6, 4));
  });
  const PlaneWave wave{.tilt = {tilt, 0}};
  const Results chosen =
      System{wave, Multislice{index, 130_nm}, Record{.name = "out"}}.run(setting, strict);
  const Field exact =
      System{wave, Multislice{index, 130_nm, 1, Boundary::open, full_wave}}(setting, strict);
  CHECK(chosen.report.steps.at(1).methods.front().name == expected);
  CHECK(relative_error(chosen.records.at("out").samples(), exact.samples()) < 0.01);
}

TEST_CASE("A small map on a coarse grid scatters as its voxels do, and ends at its own window",
          "[thick]") {
  const Array index = volume_of(
      {10, 9, 6}, [](const Position& at) { return 1.34 + 0.002 * static_cast<double>(at.x); });
  const auto behind = [&](SampleModel model) {
    const Multislice block{placed(index, {120_nm, {300_nm, 0}}), 120_nm, 1, Boundary::open, model};
    return System{PlaneWave{}, block, Propagate{2_um}}(in_medium({{9, 8}, 600_nm}, 1.33), strict)
        .samples();
  };
  CHECK(relative_error(behind(SampleModel::automatic), behind(full_wave)) < 3e-3);
}

TEST_CASE("Light tunnels through a gap at the critical angle, and a one-way model warns",
          "[thick]") {
  const PlaneWave wave{.tilt = {std::asin(1.4 / 1.5), 0}};
  const Setting setting = in_medium({3, 1_um}, 1.5);
  Multislice gap{1.4, 200_nm};
  CHECK_THROWS_WITH((System{wave, gap}(setting, strict)), ContainsSubstring("reflects"));
  // There the field in the gap is linear in z.
  gap.model = full_wave;
  const Complex passed =
      1.0 / (1.0 - i * pi * 200_nm / wavelength * std::sqrt(1.5 * 1.5 - 1.4 * 1.4));
  CHECK(std::abs(System{wave, gap}(setting, strict).at({.x = 1, .y = 1}) - passed) < 1e-4);
}

TEST_CASE("A one-way model warns of small beads that lie close together", "[thick]") {
  const System lattice{PlaneWave{},
                       Bead{.radius = 400_nm, .index = 1.4, .boundary = Boundary::periodic}};
  CHECK_THROWS_WITH(lattice(in_medium({16, 100_nm}, 1.33), strict), ContainsSubstring("too steep"));
}

TEST_CASE("The full-wave solver warns of a metal's surface and of orders that the grid lacks",
          "[thick]") {
  const Bead gold{
      .radius = 40_nm, .index = Complex(0.8, 1.9), .model = full_wave, .reflected = "back"};
  const System on_gold{PlaneWave{.polarization = {1, 0}}, gold,
                       Arm{"back", {Record{.name = "back"}}}};
  CHECK_THROWS_WITH(on_gold.run(in_medium({3, 100_nm}), strict),
                    ContainsSubstring("surface of a metal"));
  const Multislice grating{placed(ridges(1.5), {.pitch = 50_nm}), 60_nm, 1, Boundary::periodic,
                           full_wave};
  const System on_grating{PlaneWave{}, grating};
  CHECK_THROWS_WITH(on_grating(in_medium({{3, 1}, {400_nm, 50_nm}}), strict),
                    ContainsSubstring("orders that the grid lacks"));
  CHECK_NOTHROW(on_grating(in_medium({{8, 1}, {150_nm, 50_nm}}), strict));
}

TEST_CASE("The full-wave solver tells its progress as the residual falls", "[thick][large]") {
  // The solve would take seconds, and its caller stops it once it is seen to advance.
  struct Stop {};
  std::set<double> shares;
  const Options options{.on_progress = [&](double share) {
    if (share > 0 && share < 0.9) shares.insert(share);
    if (shares.size() == 4) throw Stop{};
  }};
  const System system{PlaneWave{}, Bead{.radius = 1_um, .index = 1.7, .model = full_wave}};
  CHECK_THROWS_AS(system(in_medium({3, 100_nm}), options), Stop);
}

TEST_CASE("The full-wave solver refuses what it cannot do", "[thick]") {
  const auto run = [](const Element& sample, const Options& options = {}) {
    return System{PlaneWave{}, sample}(in_medium({{24, 1}, 35_nm}), options);
  };
  Multislice grating{ridges(2.6), 30_nm, 1, Boundary::periodic, full_wave};
  grating.max_iterations = 2;
  CHECK_THROWS_WITH(run(grating), ContainsSubstring("has not converged within 2 iterations"));
  grating.boundary = Boundary::open;
  CHECK_THROWS_WITH(run(grating), ContainsSubstring("is endless along y"));
  CHECK_THROWS_WITH(run(Bead{.radius = 1_um, .index = 1.5, .reflected = "back"}),
                    ContainsSubstring("reflected needs model"));
  CHECK_THROWS_WITH(
      run(Bead{.radius = 20_um, .index = 1.5, .model = full_wave}, {.max_memory = 1 << 30}),
      ContainsSubstring("of memory"));
  CHECK_THROWS_WITH(run(Bead{.radius = 2_mm, .index = 1.5, .model = full_wave}),
                    ContainsSubstring("past any memory"));
}

}  // namespace undula::thick_samples_test
