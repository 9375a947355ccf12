// Arms, windows and nonlinear sheets against closed forms.
#include "undula/optics/paths.hpp"

#include "support/beams.hpp"
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/nonlinear.hpp"
#include "undula/optics/polarization.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/sources.hpp"
#include "undula/optics/windows.hpp"
#include "undula/units.hpp"

namespace undula::paths_test {

using namespace literals;
using std::numbers::pi;

namespace {

constexpr Complex i(0, 1);
constexpr double wavelength = 500_nm;
constexpr Grid grid{.size = {81, 60}, .pitch = {1_um, 1.5_um}, .center = {4_um, -3_um}};
const Setting setting{grid, wavelength, Precision::float64};
using Formula = std::function<Complex(double, double)>;

/// Off the axis, tilted and converging.
const System source{GaussianBeam{.waist = 7_um, .center = {3_um, -1_um}, .tilt = {0.02, -0.01}},
                    ThinLens{2_mm, LensProfile::parabolic}};
const testing::Beam beam{7_um,
                         {3_um, -1_um},
                         {std::sin(0.02) / wavelength, std::sin(-0.01) / wavelength},
                         -1 / (wavelength * 2_mm)};

double error_of(const Field& field, const Formula& formula) {
  return testing::relative_error(field.samples(), testing::sampled(field.grid(), formula));
}

double error_of(const System& steps, const Formula& formula) {
  return error_of(System{source, steps}(setting, {.strict = true}), formula);
}

Formula beam_times(Complex factor) {
  return [=](double x, double y) { return factor * beam(x, y); };
}

}  // namespace

TEST_CASE("Two splitters send the light to either port") {
  const Complex delay = std::polar(1.0, 0.7);
  const System interferometer{source,
                              BeamSplitter{"b", 0.36},
                              Arm{"b", {PhaseMask{0.7}}},
                              BeamSplitter{"b", 0.64},
                              Arm{"b", {Record{"side"}}},
                              Record{"ahead"}};
  const Records ports = interferometer.run(setting).records;
  CHECK(error_of(ports.at("ahead"), beam_times(0.48 - 0.48 * delay)) < 1e-13);
  CHECK(error_of(ports.at("side"), beam_times(0.64 * i + 0.36 * i * delay)) < 1e-13);
  CHECK(error_of({BeamSplitter{.reflectance = 0.36}}, beam_times(0.8)) < 1e-13);
}

TEST_CASE("Arms join with their own tilts, curvatures, grids and distances") {
  const System steps{BeamSplitter{"b"}, Arm{"b", {Propagate{30.1_um}, Pad{{90, 64}}}},
                     ThinLens{-3_mm, LensProfile::parabolic}, Join{"b"}};
  const Field field = System{source, steps}(setting, {.strict = true});
  CHECK(field.frame().z.at({}) == 0);
  for (const Position& pixel : {Position{.x = 36, .y = 30}, Position{.x = 45, .y = 35}}) {
    const double x = grid.coordinate(Axis::x, pixel.x);
    const double y = grid.coordinate(Axis::y, pixel.y);
    const Complex expected =
        beam(x, y) * std::polar(1.0, pi * (x * x + y * y) / (wavelength * 3_mm)) +
        i * beam.propagated(wavelength, 30.1_um, {x, y});
    CHECK(std::abs(field.at(pixel) - expected / std::numbers::sqrt2) < 1e-8);
  }
  CHECK(error_of({Arm{"reference", {PlaneWave{.tilt = {0.1, 0}}}}, Join{"reference"}},
                 [](double x, double y) {
                   return beam(x, y) + turn(x * std::sin(0.1) / wavelength);
                 }) < 1e-13);
  const Field scan =
      System{source, BeamSplitter{"b"}, Arm{"b", {Propagate{{1_um, 2_um}}}}, Join{"b"}}(setting);
  CHECK(scan.frame().z.values() == std::vector{1_um, 2_um});
}

TEST_CASE("Faults of arms are refused or warned of") {
  const auto run = [](const System& steps) {
    System{source, steps}(setting, {.strict = true, .sampling = Sampling::grid});
  };
  CHECK_THROWS_WITH(run({Join{"b"}}), ContainsSubstring("no light in the arm \"b\""));
  CHECK_THROWS_WITH(run({BeamSplitter{"b"}, Arm{"b", {Join{"b"}}}}),
                    ContainsSubstring("own steps"));
  CHECK_THROWS_WITH(run({Arm{"b", {PlaneWave{.polarization = jones::x}}}, Join{"b"}}),
                    ContainsSubstring("scalar light meets"));
  CHECK_THROWS_WITH(run({Arm{"b", {PlaneWave{.tilt = {0.5, 0}}}}, Join{"b"}}),
                    ContainsSubstring("finer than the grid"));
}

TEST_CASE("A polarizing splitter parts the components, and a second one joins them") {
  const System system{PlaneWave{.polarization = {0.6, 0.8 * i}},
                      PolarizingBeamSplitter{"s"},
                      Record{"p"},
                      Arm{"s", {Record{"s"}}},
                      PolarizingBeamSplitter{"s"},
                      Record{"both"}};
  const Records records = system.run(setting).records;
  const auto error = [&](const std::string& name, Complex ex, Complex ey) {
    return std::abs(records.at(name).at({}) - ex) +
           std::abs(records.at(name).at({.polarization = 1}) - ey);
  };
  CHECK(error("p", 0.6, 0) < 1e-15);
  CHECK(error("s", 0, -0.8) < 1e-15);
  CHECK(error("both", 0.6, -0.8 * i) < 1e-15);
}

TEST_CASE("A repeated round trip gives an etalon's sum", "[large]") {
  const System round_trip{BeamSplitter{"tap", 0.36}, Arm{"out", {Join{"tap"}}}, PhaseMask{0.9}};
  const Field field = System{source, Repeat{200, round_trip}, Mask{0.0}, Join{"out"}}(setting);
  CHECK(error_of(field, beam_times(0.6 * i / (1.0 - std::polar(0.8, 0.9)))) < 1e-12);
  CHECK(error_of({Repeat{0, {Mask{0.0}}}}, beam) < 1e-13);
  CHECK_THROWS_WITH(error_of({Repeat{100'000, {Repeat{100'000, {Mask{1.0}}}}}}, beam),
                    ContainsSubstring("limit of 100000"));
}

TEST_CASE("A chain too deep for the stack is freed") {
  const Signal factor = 2.0;
  auto samples = std::make_shared<double>(1);
  const std::weak_ptr<double> watcher = samples;
  Signal chain = Map(Array::view(samples.get(), {}, {}, Device::cpu, samples));
  samples.reset();
  for (int link = 0; link < 300'000; ++link) chain = chain * factor;
  CHECK_FALSE(watcher.expired());
  chain = {};
  CHECK(watcher.expired());
}

TEST_CASE("A mirror reverses x and the handedness") {
  const System curved{source, Mirror{0.81, 5_mm, {0.01, -0.005}}};
  CHECK(error_of(curved(setting, {.strict = true, .paraxial = true}), [](double x, double y) {
          const double path = x * std::sin(0.02) + y * std::sin(-0.01) - (x * x + y * y) / 10_mm;
          return -0.9 * beam(-x, y) * turn(path / wavelength);
        }) < 1e-13);
  CHECK(error_of({Mirror{.flip = false}}, beam_times(-1)) < 1e-13);
  const System isolator{PlaneWave{.polarization = jones::x}, QuarterWavePlate{45_deg}, Mirror{},
                        QuarterWavePlate{-45_deg}};
  const Field back = isolator(setting, {.sampling = Sampling::grid});
  CHECK(std::abs(back.at({.x = 3})) < 1e-15);
  CHECK_THAT(std::abs(back.at({.x = 3, .polarization = 1})), WithinAbs(1, 1e-15));
}

TEST_CASE("Windows keep the field where it is") {
  CHECK(error_of({Pad{{100, 71}}}, beam) < 1e-12);
  CHECK(error_of({Crop{{20, 11}, {7.2_um, 1.4_um}}}, beam) < 1e-13);
  CHECK(System{source, Crop{{20, 11}, {7.2_um, 1.4_um}}}(setting).grid().center.x ==
        grid.center.x + 3 * grid.pitch.x);
  CHECK(error_of({Resample{{Pair<Index>{50, 77}, Pair{1.3_um, 0.7_um}, Pair{0.3_um, 1_um}}}},
                 beam) < 1e-8);
  CHECK(error_of({Flip{{Axis::x, Axis::y}}}, [](double x, double y) { return beam(-x, -y); }) <
        1e-13);
  CHECK_THROWS_WITH(error_of({Pad{80}}, beam), ContainsSubstring("at least the grid's 81 × 60"));
  CHECK_THROWS_WITH(error_of({Pad{100'000'000}}, beam), ContainsSubstring("limit of 100000"));
  CHECK_THROWS_WITH(error_of({Crop{61}}, beam), ContainsSubstring("at most the grid's 81 × 60"));
  CHECK_THROWS_WITH(error_of({Resample{{.pitch = 12_um}}}, beam), ContainsSubstring("too coarse"));
}

TEST_CASE("A shift moves the phase with the amplitude, and later steps follow it") {
  const std::vector offsets{2_um, -3.37_um, 2_um};
  const Field moved = System{source, Shift{{batch(offsets), 0.6_um}}}(setting);
  for (Index number = 0; number < 3; ++number) {
    CHECK(error_of(moved.slice(Axis::batch, number), [&](double x, double y) {
            return beam(x - offsets[number], y - 0.6_um);
          }) < 1e-8);
  }
  CHECK(System{source, Shift{1e30}}(setting).at({.x = 40, .y = 30}) == 0.0);
  const Field far = System{source, Shift{{5.5_um, 0}}, Flip{}, Propagate{200_um}}(setting);
  const Pair<double> point{-far.grid().coordinate(Axis::x, 30) - 5.5_um, grid.center.y};
  CHECK(std::abs(far.at({.x = 30, .y = 30}) - beam.propagated(wavelength, 200_um, point)) < 1e-7);
}

TEST_CASE("Nonlinear sheets follow the local intensity") {
  CHECK(error_of({KerrPhase{1e-4, 2_mm}}, [](double x, double y) {
          return beam(x, y) * turn(1e-4 * 2_mm * std::norm(beam(x, y)) / wavelength);
        }) < 1e-13);
  CHECK(error_of({SaturableGain{-1.5, 0.3}}, [](double x, double y) {
          // The root of ln G + (G − 1)·load = −1.5, by bisection.
          double low = -1.5;
          for (double step = 1; step > 1e-17; step /= 2) {
            if (low + step + std::expm1(low + step) * std::norm(beam(x, y)) / 0.3 < -1.5)
              low += step;
          }
          return beam(x, y) * std::exp(low / 2);
        }) < 1e-13);
}

}  // namespace undula::paths_test
