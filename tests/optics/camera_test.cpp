// The camera's chain against arithmetic, and its noise against the laws.
#include <algorithm>
#include <map>
#include <utility>

#include "engine/graph/random.hpp"
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/sources.hpp"
#include "undula/units.hpp"

namespace undula::camera_test {

using namespace literals;

namespace {

/// In joules.
double photon_energy(double wavelength) { return 1.9864458571489287e-25 / wavelength; }

Field picture(Camera camera, const Input& input, const Options& options = {}) {
  camera.name = "picture";
  System system;
  if (std::holds_alternative<Setting>(input)) system = {PlaneWave{}, Mask{0.0}};
  system.add(camera);
  return system.run(input, {}, options).records.at("picture");
}

/// 120,000 pixels in the dark.
std::vector<double> dark_frame(const Camera& camera) {
  const Field frame = picture(camera, Setting{{{400, 300}, 1_um}, 500_nm, Precision::float64});
  const double* counts = frame.samples().data<const double>();
  return {counts, counts + sample_count(frame.shape())};
}

/// Pearson's χ² against the probability of each whole number, in standard deviations from its mean.
double misfit(const std::vector<double>& counts, Index lowest, Index highest,
              const std::function<double(double)>& probability) {
  std::map<double, double> histogram;
  for (const double count : counts) ++histogram[count];
  const auto draws = static_cast<double>(counts.size());
  double squares = 0;
  double bins = 0;
  double expected = 0;
  double seen = 0;
  double rest_expected = draws;
  double rest_seen = draws;
  for (Index count = lowest; count <= highest; ++count) {
    expected += draws * probability(count);
    seen += histogram[count];
    if (expected < 100 || rest_expected - expected < 50) continue;
    squares += std::pow(seen - expected, 2) / expected;
    ++bins;
    rest_expected -= std::exchange(expected, 0);
    rest_seen -= std::exchange(seen, 0);
  }
  squares += std::pow(rest_seen - rest_expected, 2) / rest_expected;
  return (squares - bins) / std::sqrt(2 * bins);
}

double correlation(const std::vector<double>& first, const std::vector<double>& second, Index lag,
                   double mean) {
  double products = 0;
  double squares = 0;
  for (Index n = lag; n < std::ssize(first); ++n) {
    products += (first[n] - mean) * (second[n - lag] - mean);
    squares += std::pow(first[n] - mean, 2);
  }
  return products / squares;
}

}  // namespace

TEST_CASE("Philox gives its authors' known answers") {
  const auto answer = [](engine::random::Words counter, std::uint64_t key) {
    const engine::random::Words words = engine::random::philox(counter, key);
    return std::array{words.a, words.b, words.c, words.d};
  };
  using Answer = std::array<std::uint32_t, 4>;
  CHECK(answer({}, 0) == Answer{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(answer({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822) ==
        Answer{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("Pixels of any pitch collect the photons that fall on them") {
  const Grid grid{.size = {23, 10}, .pitch = {2_um, 3_um}, .center = {4_um, -3_um}};
  const Field light(testing::random_array({23, 10, 1, 2, 2}, SampleType::complex128, 1), grid,
                    Spectrum{450_nm, 700_nm}.weighted({2, 0.5}).in_medium(1.4));
  const Pair<double> pitch = GENERATE(Pair<double>{6.5_um, 7.1_um}, Pair<double>{0.9_um, 200_um});
  const Grid pixels{{9, 4}, pitch, {1_um, 2_um}};
  const Field got = picture({.output = {pixels.size, pixels.pitch, pixels.center},
                             .fill_factor = 0.64,
                             .exposure = 1e-3,
                             .quantum_efficiency = {0.9, 0.3},
                             .dark_current = 5000.0,
                             .shot_noise = false,
                             .gain = 0.25,
                             .offset = 100.0},
                            light, {.paraxial = true});
  CHECK(got.grid() == pixels);

  const auto shared = [&](Axis axis, const Position& pixel, const Position& sample) {
    const double apart = pixels.coordinate(axis, pixel[axis]) - grid.coordinate(axis, sample[axis]);
    return std::max(std::min(apart + 0.4 * pitch[axis], grid.pitch[axis] / 2) -
                        std::max(apart - 0.4 * pitch[axis], -grid.pitch[axis] / 2),
                    0.0);
  };
  const std::array per_joule{2 * 0.9 / photon_energy(450_nm), 0.5 * 0.3 / photon_energy(700_nm)};
  Array expected({9, 4}, SampleType::float64);
  for (Index number = 0; number < 36; ++number) {
    const Position pixel{number % 9, number / 9};
    double rate = 5000;
    for (Index n = 0; n < sample_count(light.shape()); ++n) {
      const Position sample{n % 23, n / 23 % 10, 0, n / 230 % 2, n / 460};
      rate += std::norm(light.at(sample)) * per_joule[sample.wavelength] *
              shared(Axis::x, pixel, sample) * shared(Axis::y, pixel, sample);
    }
    expected.set(pixel, 100 + 0.25 * 1e-3 * rate);
  }
  CHECK(testing::relative_error(got.samples(), expected) < 1e-13);
  CHECK_THROWS_WITH(picture({.quantum_efficiency = {1, 1, 1}}, light),
                    ContainsSubstring("3 values, but there are 2 wavelengths"));
  CHECK_THROWS_WITH(picture({.output = {.pitch = 1e-15}}, light),
                    ContainsSubstring("past the limit"));
}

TEST_CASE("The well fills before the gain, and the converter rounds and limits") {
  const Field got = picture({.dark_current = batch({0.0, 10.1, 10.2, 90.0, 90.0}),
                             .shot_noise = false,
                             .full_well = batch({50.0, 50.0, 50.0, 50.0, 80.0}),
                             .gain = 4.0,
                             .offset = -5.0,
                             .bits = 8},
                            Setting{{3, 1_um}, 500_nm});
  for (const Index frame : {0, 1, 2, 3, 4}) {
    CHECK(got.at({.batch = frame}).real() == std::array{0, 35, 36, 195, 255}[frame]);
  }
}

TEST_CASE("Shot noise has Poisson's law at every mean") {
  const double mean = GENERATE(0.02, 1.0, 9.99, 10.0, 17.3, 250.0, 1e5);
  INFO("mean " << mean);
  const auto poisson = [&](double count) {
    return std::exp(count * std::log(mean) - mean - std::lgamma(count + 1));
  };
  const Index reach = std::lround(8 * std::sqrt(mean)) + 10;
  CHECK(misfit(dark_frame({.dark_current = mean}), std::max<Index>(std::lround(mean) - reach, 0),
               std::lround(mean) + reach, poisson) < 4);
}

TEST_CASE("Read noise is normal, and so is shot noise at a vast mean") {
  const auto normal = [](double count) {
    const double scale = 10 * std::numbers::sqrt2;
    return (std::erf((count - 99.5) / scale) - std::erf((count - 100.5) / scale)) / 2;
  };
  CHECK(misfit(dark_frame({.read_noise = 10.0, .offset = 100.0, .bits = 8}), 0, 200, normal) < 4);
  CHECK(misfit(dark_frame({.dark_current = 1e14, .gain = 1e-6, .offset = 100 - 1e8, .bits = 8}), 0,
               200, normal) < 4);
}

TEST_CASE("Pixels, seeds and the two kinds of noise are independent") {
  const std::vector<double> shot = dark_frame({.dark_current = 4.0});
  const double limit = 4 / std::sqrt(shot.size());
  for (const Index lag : {1, 2, 400}) CHECK(std::abs(correlation(shot, shot, lag, 4)) < limit);
  CHECK(std::abs(correlation(shot, dark_frame({.dark_current = 4.0, .seed = 1}), 0, 4)) < limit);
  const std::vector<double> read = dark_frame({.read_noise = 2.0, .offset = 4.0});
  CHECK(std::abs(correlation(shot, read, 0, 4)) < limit);
  std::vector<double> sizes(read.size());
  std::ranges::transform(read, sizes.begin(), [](double count) { return 4 + std::abs(count - 4); });
  CHECK(std::abs(correlation(shot, sizes, 0, 4)) < limit);
}

TEST_CASE("A draw depends on the seed and the sample's number alone") {
  // More planes than a block holds, and a sum that is cut into tiles without a table budget.
  const Shape shape{.x = 131, .y = 70, .z = 5, .wavelength = 2, .batch = 23};
  const float zero = 0;
  const Field dark(Array::view(&zero, Shape{}).broadcast_to(shape),
                   Frame{{{131, 70}, 1_um}, {500_nm, 600_nm}, linspace(0, 1_mm, 5)});
  const Camera camera{.dark_current = 30.0, .seed = 5};
  for (const Options& options : {Options{.threads = 3}, Options{.threads = 1, .table_budget = 0}}) {
    const Field got = picture(camera, dark, options);
    REQUIRE(got.shape() == shape.with(Axis::wavelength, 1));
    const float* counts = got.samples().data<const float>();
    Index wrong = 0;
    for (Index sample = 0; sample < sample_count(got.shape()); ++sample) {
      wrong += counts[sample] != engine::random::drawn({.seed = 5}, sample, 30) ? 1 : 0;
    }
    CHECK(wrong == 0);
  }
}

}  // namespace undula::camera_test
