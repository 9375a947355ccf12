// Specimens that call the primitives directly, to reach what the elements do not.
#include "engine/graph/primitives.hpp"

#include <cmath>

#include "cuda/comparisons.hpp"
#include "support/fields.hpp"

namespace undula::testing {
namespace {

using Signals = std::vector<Signal>;

/// Records signals that are made from the light, under their numbers.
struct Probe {
  std::function<Signals(const Signal& field)> signals;

  Light lower(const Light& light) const {
    int number = 0;
    for (const Signal& signal : signals(light.envelope)) {
      const Shape& shape = signal.shape();
      Light recorded = light;
      recorded.frame.grid.size = {shape.x, shape.y};
      recorded.frame.z = std::vector<double>(shape.z);
      recorded.record("signal" + std::to_string(number++), "field", signal);
    }
    return light;
  }
};

Map noise(const Shape& shape, SampleType type = SampleType::complex64) {
  return random_array(shape, type, static_cast<unsigned>(sample_count(shape)));
}

Shape sheet_of(const Signal& field, Index components = 1) {
  return {.x = field.shape().x, .y = field.shape().y, .polarization = components};
}

Signals pointwise(const Signal& field) {
  const Signal real_map = noise(sheet_of(field), SampleType::float32);
  const Signal row = noise({.x = field.shape().x, .wavelength = 2});
  const Signal column = noise({.y = field.shape().y, .batch = 3});
  const Signal three = mix(noise(sheet_of(field, 6)), field);
  Signal many = field;
  for (int link = 0; link < 15; ++link) many = link % 2 == 0 ? many * row : conj(many) + column;
  return {field * row * column + real_map,
          real(mix(noise(sheet_of(field, 4)), field)),
          intensity(mix(noise({.polarization = 9}), three)),
          stokes(three),
          stokes(field),
          component(field, 1) * three,
          row * column,
          imag(field) * real_map - real_map,
          stack({row, column, real_map, row, column, real_map, row, column, real_map}),
          many};
}

Signals functions(const Signal& field) {
  const Signal row = noise({.x = field.shape().x, .wavelength = 2});
  const Signal half_dark = field * max(real(row), 0.0);
  return {exp(field),      exp(real(field)), reciprocal(half_dark), reciprocal(real(half_dark)),
          abs(field),      arg(half_dark),   sqrt(field),           floor(field * 4.0),
          max(row, field), min(field, 0.5),  arg(real(field))};
}

Signals draws(const Signal& field) {
  const Signal means = floor(field * 8.0) * noise({.z = 2}, SampleType::float32);
  return {engine::draw(floor(means), {.seed = 3}),
          engine::draw(field, {.law = engine::Draw::Law::normal, .seed = 4, .stream = 1})};
}

Signals phasors(const Signal& field) {
  return {phasor(noise(sheet_of(field), SampleType::float64), batch({1e4, -3.0, 0.0})),
          field * phasor(noise({.x = field.shape().x}, SampleType::float32), 2e3),
          phasor(noise(sheet_of(field, 2)), 0.7)};
}

/// Has evanescent waves, waves past the travel limits, and every added phase.
Signal steep_space(Pair<Index> size) {
  std::vector<engine::FreeSpacePlane> planes;
  planes.reserve(6);
  for (int number = 0; number < 6; ++number) {
    planes.push_back({.cutoff = 1.9e6 + 1e4 * number,
                      .distance = 1.1e-6 * (number - 2),
                      .carrier = 0.1 * number,
                      .x = {1e5, 4.1e6 / size.x, 1e-6, 1e-12, -2e-6, 3e-6},
                      .y = {-2e5, 3.3e6 / size.y, -2e-6, -3e-12, -4e-6, 1e-6}});
  }
  return engine::free_space(size, {{.z = 3, .wavelength = 2}, planes});
}

/// Without a tilt along an axis it is even there, and its table has only one half.
Signal even_space(Pair<Index> size, Pair<double> center = 0.0) {
  return engine::free_space(size, engine::FreeSpacePlane{.cutoff = 1.9e6,
                                                         .distance = 2.3e-6,
                                                         .x = {center.x, 3.1e6 / size.x},
                                                         .y = {center.y, 2.9e6 / size.y}});
}

/// Between them the sizes end in each radix along y, alone and after other stages.
Signals even_filters(const Signal& field) {
  Signals results;
  for (const Pair<Index> padded : {Pair<Index>{7, 5},
                                   {8, 7},
                                   {9, 6},
                                   {10, 8},
                                   {16, 12},
                                   {15, 9},
                                   {12, 16},
                                   {14, 45},
                                   {7, 56},
                                   {48, 96},
                                   {7, 256}}) {
    results.push_back(fourier_filter(field, even_space(padded), {7, 5}));
  }
  results.push_back(fourier_filter(field, even_space({12, 32}, {1e5, 0}), {12, 31}));
  results.push_back(fourier_filter(field, even_space({32, 12}, {0, 1e5}), {31, 12}));
  return results;
}

/// Chains on both sides of a filter: those that go into its row kernels, and those that cannot.
Signals chained_filters(const Signal& field) {
  const Signal transfer = noise({.x = 20, .y = 14});
  const auto filtered = [&](const Signal& signal) {
    return fourier_filter(signal, transfer, {13, 10});
  };
  const Signal real_map = noise(sheet_of(field), SampleType::float32);
  const Signal row = noise({.x = 13, .wavelength = 2, .batch = 3});
  const Signal column = noise({.y = 10, .polarization = 2});
  const Signal scalar = component(field, 0);
  return {filtered(field * row + column) * real_map,
          conj(filtered(filtered(conj(field)) * row)) + column,
          max(real(filtered(row * column)), real_map),
          intensity(filtered(scalar * exp(intensity(scalar) * Complex(0, 0.3)))),
          abs(filtered(engine::as_complex(real(scalar)))),
          intensity(filtered(mix(noise({.polarization = 4}), field))),
          filtered(scalar) * column,
          fourier_filter(field, noise({.x = 16, .y = 10, .z = 2}), {15, 9}) * 2.0};
}

Signals filters(const Signal& field) {
  Signals results{steep_space({15, 12})};
  // Between them the lengths have every radix, and two have a prime that only cuFFT takes.
  for (const Pair<Index> padded : {Pair<Index>{13, 10}, {18, 21}, {21, 64}, {14, 120}, {16, 11}}) {
    results.push_back(fourier_filter(field, noise({padded.x, padded.y, 1, 1, 2}), {13, 10}));
    results.push_back(fourier_filter(field, steep_space(padded), {padded.x - 1, 7}));
  }
  const Signal shared = steep_space({24, 16});
  results.push_back(fourier_filter(fourier_filter(field, shared, {20, 16}), shared, {5, 3}));
  results.push_back(fourier_filter(field, noise({.x = 15, .y = 18, .z = 4}), {15, 18}));
  results.push_back(fourier_filter(noise({.x = 5}), noise({.x = 9}), {7, 1}));
  results.push_back(fourier_filter(noise({.y = 5}), noise({.y = 9}), {1, 7}));
  return results;
}

/// The field is a volume of 5 × 3 × 2 voxels.
Signals volumes(const Signal& field) {
  const Signal vectors = mix(noise({.polarization = 6}), field);
  const Signal dyad = noise({.x = 18, .polarization = 6, .wavelength = 2}, SampleType::float32);
  Signals results;
  const auto add = [&](const Signal& volume, const VolumeFilter& sizes, const Signal& coupling) {
    const VolumeSize entries = sizes.entries();
    results.push_back(volume_filter(volume, noise({entries[0], entries[1] * entries[2], 1, 1, 2}),
                                    sizes, coupling));
  };
  add(field, {{5, 3, 2}, {7, 4, 3}, {6, 2, 3}}, {});
  add(vectors, {{5, 3, 2}, {18, 3, 4}, {3, 2, 1}, {true, true, true}}, dyad);
  add(vectors, {{5, 3, 2}, {5, 4, 2}, {5, 3, 2}, {true, false, false}}, dyad);
  add(vectors, {{5, 1, 6}, {5, 1, 7}, {2, 1, 7}, {false, false, true}}, dyad);
  return results;
}

Signals transforms(const Signal& field) {
  Signals results;
  for (const Axis axis : transverse_axes) {
    const auto add = [&](Index outputs, const Value& step) {
      results.push_back(scaled_transform(field, axis, outputs, step));
    };
    add(33, 1.0 / 64);
    add(40, batch({1.0 / 16, -1.0 / 16, 1.0 / 16}));
    add(40, batch({1.0 / 64, 1.0 / 32, -1.0 / 48}));
    add(61, Value({.wavelength = 2}, {0.0123, -0.31}));
    add(2, batch({0.01, 0.2, 0.0}));
  }
  return results;
}

Signals gathers(const Signal& field) {
  BandedMatrix band{.width = 3};
  for (Index output = 0; output < 20; ++output) {
    band.first.push_back(15 - output);
    for (int tap = 0; tap < 3; ++tap) band.weights.push_back(std::sin(output + 7.0 * tap));
  }
  Signals results{resample(field, band)};
  band.axis = Axis::y;
  results.push_back(resample(intensity(field), band));
  const Array points = random_array({.x = 9, .y = 7, .wavelength = 2}, SampleType::complex128, 5);
  for (Index point = 0; point < sample_count(points.shape()); ++point) {
    points.data<Complex>()[point] *= 20;
  }
  points.set({}, {3, -4.5});
  results.push_back(engine::interpolate(field, points, {.width = 7, .sharpness = 16}));
  results.push_back(engine::interpolate(field, points, {.width = 16, .sharpness = 37}));
  results.push_back(
      engine::scatter(results.back(), points, {.width = 7, .sharpness = 16}, {11, 6}));
  return results;
}

Signals sums(const Signal& field) {
  return {sum(field, {Axis::x}),
          sum(field, {Axis::y, Axis::polarization}),
          sum(intensity(field), {Axis::x, Axis::y}),
          sum(field * noise({.z = 2}), {Axis::z, Axis::batch}),
          sum(intensity(field), {Axis::x, Axis::y, Axis::wavelength, Axis::batch}),
          field * sum(field, {Axis::wavelength})};
}

Signals choices(const Signal& field) {
  const Signal filtered = fourier_filter(field, noise({.x = 16, .y = 13}), {13, 10});
  const Signal scaled = scaled_transform(field, Axis::x, 13, batch({0.1, 0.02, 0.03}));
  return {choose({filtered, scaled}, {{.wavelength = 2, .batch = 3}, {0, 1, 1, 1, 0, 0}})};
}

/// From lines of several warps, past the 48 kB that a block has without asking, to lines that no
/// block can take.
Signals long_lines(const Signal& field) {
  const Signal wide = noise({.x = 1901, .y = 3});
  Signals results{sum(intensity(field), {Axis::x, Axis::y}), sum(field, {Axis::y}),
                  sum(noise({.x = 4500, .y = 2}), {Axis::x})};
  for (const Index length : {2000, 3780, 4096, 8192, 32768}) {
    results.push_back(fourier_filter(field, noise({.x = 6, .y = length}), {5, 1999}));
    results.push_back(fourier_filter(wide * 2.0, even_space({length, 4}), {1999, 3}) * 0.5);
  }
  results.push_back(fourier_filter(field, even_space({5, 8192}), {5, 8000}));
  results.push_back(scaled_transform(field, Axis::y, 1500, 1.234e-4));
  return results;
}

/// Rows and columns of one length, with a table of each kind.
Signals lines_of_length(Index length) {
  const Index filled = length - length / 3;
  const Signal tall = noise({.x = 3, .y = filled});
  const Signal wide = noise({.x = filled, .y = 3});
  return {fourier_filter(tall, noise({.x = 4, .y = length, .z = 2}), {3, length}),
          fourier_filter(tall, even_space({4, length}), {3, filled}),
          intensity(fourier_filter(wide * 2.0, even_space({length, 4}), {length, 3}))};
}

}  // namespace

std::vector<Specimen> line_specimens(Precision precision) {
  const Field input(random_array({.x = 2, .y = 2}, complex_type(precision), 1), {2, 1e-6}, 500e-9);
  std::vector<Specimen> all;
  for (Index length = 2; length <= 8192; ++length) {
    Index left = length;
    for (const Index factor : {2, 3, 5, 7}) {
      while (left % factor == 0) left /= factor;
    }
    if (left > 1) continue;
    const Probe probe{[length](const Signal& /*field*/) { return lines_of_length(length); }};
    all.push_back({"lines of " + std::to_string(length), {probe}, input});
  }
  return all;
}

std::vector<Specimen> large_specimens(Precision precision) {
  const Array samples = random_array({.x = 5, .y = 1901}, complex_type(precision), 1);
  return {{"long lines", {Probe{long_lines}}, Field(samples, {{5, 1901}, 1e-6}, 500e-9)}};
}

std::vector<Specimen> primitive_specimens(Precision precision) {
  const auto specimen = [&](const char* name, Probe probe, Pair<Index> size) {
    const Array samples = random_array({size.x, size.y, 1, 2, 2, 3}, complex_type(precision), 1);
    return Specimen{name, {probe}, Field(samples, {size, 1e-6}, {500e-9, 600e-9})};
  };
  return {specimen("pointwise", {pointwise}, {67, 35}),
          specimen("phasors", {phasors}, {13, 10}),
          specimen("filters", {filters}, {13, 10}),
          specimen("transforms", {transforms}, {37, 30}),
          specimen("gathers", {gathers}, {13, 10}),
          specimen("sums", {sums}, {261, 19}),
          specimen("functions", {functions}, {37, 5}),
          specimen("draws", {draws}, {13, 10}),
          specimen("choices", {choices}, {13, 10}),
          specimen("volumes", {volumes}, {5, 6}),
          specimen("even filters", {even_filters}, {7, 5}),
          specimen("chained filters", {chained_filters}, {13, 10})};
}

}  // namespace undula::testing
