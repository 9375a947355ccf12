// Samples that fill their band, against sums over that band.
#include <numeric>

#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/optics/lenses.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/nonlinear.hpp"
#include "undula/optics/paths.hpp"
#include "undula/optics/samples.hpp"
#include "undula/optics/spectral.hpp"

namespace undula::speckle_test {
namespace {

using testing::relative_error;

constexpr double wavelength = 633e-9;
constexpr Grid grid{{20, 17}, {8e-6, 9e-6}, {10e-6, -5e-6}};
const Options silent{.on_warning = [](const std::string& text) { FAIL_CHECK(text); }};

Field noise() {
  return {testing::random_array({20, 17}, SampleType::complex64, 5), grid, wavelength};
}

/// The plane waves of the band by the midpoint rule, through Fresnel's free space to any points.
/// The light may have met a lens first.
Array by_plane_waves(double distance, const Grid& output, double focal_length = INFINITY) {
  const double scale = 1 - distance / focal_length;
  const auto kernel = [&](Axis axis) {
    constexpr int waves = 600;
    std::vector<Complex> table;
    for (Index to = 0; to < output.size[axis]; ++to) {
      const double place = output.coordinate(axis, to);
      for (Index from = 0; from < grid.size[axis]; ++from) {
        const double offset = place / scale - grid.coordinate(axis, from);
        Complex sum;
        for (int wave = 0; wave < waves; ++wave) {
          const double frequency = ((wave + 0.5) / waves - 0.5) / grid.pitch[axis];
          sum += turn(frequency * (offset - wavelength * distance * frequency / (2 * scale)));
        }
        table.push_back(sum / (waves * std::sqrt(scale)) *
                        turn(-place * place / (2 * wavelength * focal_length * scale)));
      }
    }
    return table;
  };
  const std::vector<Complex> along_x = kernel(Axis::x);
  const std::vector<Complex> along_y = kernel(Axis::y);
  const Field input = noise();
  const Array truth({.x = output.size.x, .y = output.size.y}, SampleType::complex128);
  for (Index x = 0; x < output.size.x; ++x) {
    std::vector<Complex> rows(grid.size.y);
    for (Index entry = 0; entry < grid.size.x * grid.size.y; ++entry) {
      const Position at{.x = entry % grid.size.x, .y = entry / grid.size.x};
      rows[at.y] += along_x[x * grid.size.x + at.x] * input.at(at);
    }
    for (Index y = 0; y < output.size.y; ++y) {
      const Complex sum =
          std::inner_product(rows.begin(), rows.end(), &along_y[y * grid.size.y], Complex());
      truth.set({.x = x, .y = y}, sum * turn(distance / wavelength));
    }
  }
  return truth;
}

Options with_model(bool is_paraxial) {
  Options options = silent;
  options.paraxial = is_paraxial;
  return options;
}

}  // namespace

TEST_CASE("White noise reaches points that are not its own") {
  const Grid output{{15, 12}, {13e-6, 5e-6}, {3e-6, 20e-6}};
  const GridRequest points{output.size, output.pitch, output.center};
  for (const double distance : {0.3e-3, 0.8e-3}) {
    const Array truth = by_plane_waves(distance, output);
    const Array focused = by_plane_waves(distance, output, 0.05);
    const Propagate gap{.distance = distance, .output = points};
    for (const bool is_paraxial : {false, true}) {
      const Options options = with_model(is_paraxial);
      CHECK(relative_error(System{gap}(noise(), options).samples(), truth) < default_accuracy);
      const System behind_lens{ThinLens{0.05, LensProfile::parabolic}, gap};
      CHECK(relative_error(behind_lens(noise(), options).samples(), focused) < default_accuracy);
    }
  }
}

TEST_CASE("White noise far away has the ripples of its band's end") {
  const Grid output{{15, 12}, {21e-6, 5e-6}, {3e-6, 20e-6}};
  const Propagate gap{.distance = 10e-3, .output = {output.size, output.pitch, output.center}};
  CHECK(relative_error(System{gap}(noise(), with_model(true)).samples(),
                       by_plane_waves(10e-3, output)) < default_accuracy);
  // What Fresnel's integral leaves out is the same on the way to any points.
  const Propagate onto_own{.distance = 10e-3};
  const Propagate onto_finer{.distance = 10e-3,
                             .output = {.size = {{39, 33}}, .pitch = {{4e-6, 4.5e-6}}}};
  const Field own = System{onto_own}(noise(), silent);
  const Field finer = System{onto_finer}(noise(), silent);
  const Array picked({.x = 19, .y = 17}, SampleType::complex64);
  for (Index entry = 0; entry < picked.shape().x * picked.shape().y; ++entry) {
    const Position at{.x = entry % 19, .y = entry / 19};
    picked.set(at, finer.at({.x = 2 * at.x + 1, .y = 2 * at.y}));
  }
  CHECK(relative_error(picked, own.samples().region({.x = 1}, picked.shape())) < default_accuracy);
}

TEST_CASE("White noise keeps its tails from one step to the next") {
  const Mirror mirror{.flip = false};
  const KerrPhase idle{0.0, 1e-3};
  for (const double way : {0.2e-3, 5e-3}) {
    const Array truth = by_plane_waves(way, grid);
    const Propagate third{way / 3};
    for (const System& steps :
         {System{third, mirror, third, mirror, third}, System{third, idle, third, idle, third},
          System{Propagate{2 * way}, Propagate{-way}}, System{Repeat{8, {Propagate{way / 8}}}}}) {
      CHECK(relative_error(steps(noise(), with_model(true)).samples(), truth) < default_accuracy);
    }
  }
}

TEST_CASE("White noise keeps its whole band through a sample and Fourier lenses") {
  const Multislice empty{Array(testing::sampled(grid, [](double, double) { return 1.0; })), 0.1e-3,
                         2};
  const FourierLens lens{0.05};
  const FourierLens last{0.05, {grid.size, grid.pitch, grid.center}};
  const Field relayed = System{lens, lens, lens, last}(noise(), with_model(true));
  CHECK(relative_error(abs(relayed.samples()), abs(noise().samples())) < default_accuracy);
  const FourierLens back{0.05,
                         {grid.size, grid.pitch, Pair<double>(-grid.center.x, -grid.center.y)}};
  const Field inverted = System{lens, back}(noise(), with_model(true));
  const System through_sample{empty, Propagate{-0.2e-3}, lens, back};
  CHECK(relative_error(through_sample(noise(), with_model(true)).samples(), inverted.samples()) <
        default_accuracy);
}

TEST_CASE("The image of white noise is right between the images of its samples") {
  const Grid output{{23, 18}, {5e-6, 13e-6}, {3e-6, 20e-6}};
  const Array truth = abs(by_plane_waves(0, output));
  const FourierLens lens{0.05};
  const Multislice empty{Array(testing::sampled(grid, [](double, double) { return 1.0; })), 0.1e-3,
                         2};
  const System there_and_back{Propagate{0.2e-3}, Mirror{.flip = false}, Propagate{-0.2e-3}};
  // A negative lens undoes a positive one.
  const FourierLens back{-0.05, {output.size, output.pitch, output.center}};
  for (const System& steps :
       {System{lens}, System{lens, CircularAperture{0.1}}, System{lens, KerrPhase{0.0, 1e-3}},
        System{lens, lens, KerrPhase{0.0, 1e-3}, FourierLens{-0.05}},
        System{lens, lens, there_and_back, FourierLens{-0.05}},
        System{empty, Propagate{-0.2e-3}, lens, lens, FourierLens{-0.05}}}) {
    CHECK(relative_error(abs(System{steps, back}(noise(), with_model(true)).samples()), truth) <
          default_accuracy);
  }
}

TEST_CASE("White noise keeps its tails through a plane whose stated grid is off its samples") {
  const Grid output{{23, 18}, {5e-6, 13e-6}, {3e-6, 20e-6}};
  const FourierLens lens{0.05};
  const FourierLens back{-0.05, {output.size, output.pitch, output.center}};
  const Propagate onto_finer{.distance = 0.0, .output = {.size = 81, .pitch = 4e-6}};
  const Propagate onto_wider{.distance = 0.0, .output = {.size = 81}};
  const System relay{lens, FourierLens{-0.05}, KerrPhase{0.0, 1e-3}, Mirror{.flip = false}};
  for (const System& steps : {System{onto_finer}, System{relay, onto_wider}}) {
    CHECK(relative_error(abs(System{steps, lens, back}(noise(), with_model(true)).samples()),
                         abs(by_plane_waves(0, output))) < default_accuracy);
  }
}

TEST_CASE("A transfer function takes white noise between its samples, and far away") {
  for (const double distance : {0.0, 0.02, 3.0}) {
    const Grid moved{grid.size, grid.pitch, {grid.center.x + 20e-6, grid.center.y}};
    const auto transfer = [distance](double fx, double fy, double) {
      return turn(distance / wavelength + 20e-6 * fx -
                  wavelength * distance * (fx * fx + fy * fy) / 2);
    };
    const Propagate gap{.distance = distance, .output = {.center = moved.center}};
    const Array truth = distance < 1 ? by_plane_waves(distance, moved)
                                     : System{gap}(noise(), with_model(true)).samples();
    CHECK(relative_error(System{TransferFunction{.function = transfer}}(noise(), silent).samples(),
                         truth) < default_accuracy);
  }
}

}  // namespace undula::speckle_test
