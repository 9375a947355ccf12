// The CPU's vector kernels against direct formulas, on every instruction set.
#include <cmath>
#include <map>

#include "engine/array/memory.hpp"
#include "engine/cpu/kernels.hpp"
#include "support/fields.hpp"
#include "support/targets.hpp"

using namespace undula;
using namespace undula::engine;
using testing::random_array;
using testing::relative_error;
using Kind = Pointwise::Kind;

namespace {

/// Samples of an array that repeats along its axes of length 1.
class Samples {
 public:
  explicit Samples(const Array& array) : dense_(array.to(SampleType::complex128)) {}
  Complex operator()(Position at) const {
    for (const Axis axis : all_axes) at[axis] = dense_.shape()[axis] == 1 ? 0 : at[axis];
    return *dense_.data<const Complex>(at);
  }
  Complex operator()(const Position& at, Index component) const {
    return (*this)(at.with(Axis::polarization, component));
  }

 private:
  Array dense_;
};

void for_each_position(const Shape& shape, const std::function<void(const Position&)>& visit) {
  for (Index row = 0; row < row_count(shape); ++row) {
    for (Position at = row_at(shape, row); at.x < shape.x; ++at.x) visit(at);
  }
}

Array tabulate(const Shape& shape, const std::function<Complex(const Position&)>& formula) {
  Array table(shape, SampleType::complex128);
  for_each_position(shape, [&](const Position& at) { *table.data<Complex>(at) = formula(at); });
  return table;
}

/// Random samples with gaps between the rows, and no alignment.
Array gapped(const Shape& shape, SampleType type, unsigned seed) {
  return random_array(shape.with(Axis::x, shape.x + 3), type, seed).slice(Axis::x, 1, shape.x);
}

struct Launch {
  std::vector<Array> inputs;
  Shape shape;  ///< The output's.
  SampleType type = SampleType::complex64;
  bool store = true;
  int threads = 2;
  Array add_to;
};

template <class Primitive>
Array run(const Primitive& operation, const Launch& launch) {
  Task task{.operation = operation, .output = {launch.shape, launch.type}};
  for (const Array& input : launch.inputs) task.inputs.push_back({input.shape(), input.type()});
  const auto kernel = cpu::make_kernel(operation, task, {.threads = launch.threads});
  const auto scratch = allocate_on_host(kernel->scratch_bytes());
  const Array output = launch.store ? gapped(launch.shape, launch.type, 99) : Array{};
  if (!launch.add_to.empty()) output.assign(launch.add_to);
  const Shape planes = std::same_as<Primitive, Sum> ? launch.inputs[0].shape() : launch.shape;
  kernel->run({.planes = {.z = planes.z, .wavelength = planes.wavelength, .batch = planes.batch},
               .inputs = launch.inputs,
               .output = output,
               .accumulate = !launch.add_to.empty(),
               .scratch = scratch.get()});
  return output;
}

double tolerance(Precision precision) { return precision == Precision::float32 ? 5e-7 : 4e-15; }

template <class Primitive>
void check_kernel(const Primitive& operation, const Launch& launch,
                  const std::function<Complex(const Position&)>& formula) {
  const Array expected = tabulate(launch.shape, formula);
  testing::for_each_vector_target([&] {
    CHECK(relative_error(run(operation, launch), expected) < tolerance(precision_of(launch.type)));
  });
}

Precision each_precision() { return GENERATE(Precision::float32, Precision::float64); }

}  // namespace

TEST_CASE("a chain multiplies, mixes and adds with operands that repeat") {
  const Precision precision = each_precision();
  const SampleType complex = complex_type(precision);
  const Index width = GENERATE(1, 7, 64, 531);
  const bool per_pixel = GENERATE(false, true);
  const Shape shape{.x = width, .y = 9, .polarization = 2, .wavelength = 2};
  const Shape matrix_shape{.x = per_pixel ? width : 1, .y = per_pixel ? 9 : 1, .polarization = 6};
  const std::vector inputs{
      gapped(shape, complex, 1), gapped({.x = width, .wavelength = 2}, complex, 2),
      gapped({.y = 9}, real_type(precision), 3), gapped(matrix_shape, complex, 4),
      gapped({.x = width, .y = 9}, real_type(precision), 5)};
  const Samples field(inputs[0]), row(inputs[1]), column(inputs[2]), matrix(inputs[3]),
      offset(inputs[4]);
  const Chain chain{{width, 9},
                    {{Kind::multiply, 1, 2},
                     {Kind::multiply, 2, 2},
                     {Kind::mix, 3, 3},
                     {Kind::conjugate, -1, 3},
                     {Kind::add, 4, 3}}};
  const auto formula = [&](const Position& at) {
    const Complex mixed = matrix(at, 2 * at.polarization) * field(at, 0) +
                          matrix(at, 2 * at.polarization + 1) * field(at, 1);
    return std::conj(mixed * row(at) * column(at)) + offset(at);
  };
  const Shape result = shape.with(Axis::polarization, 3);
  check_kernel(chain, {inputs, result, complex}, formula);
  check_kernel(chain, {inputs, result, real_type(precision)},
               [&](const Position& at) { return formula(at).real(); });
}

TEST_CASE("a chain spreads a real constant over components, and takes real parts") {
  const Precision precision = each_precision();
  const Shape shape{.x = 37, .y = 3, .z = 2, .polarization = 3};
  const std::vector inputs{gapped({.z = 2}, real_type(precision), 1),
                           gapped(shape, complex_type(precision), 2)};
  const Samples scale(inputs[0]), field(inputs[1]);
  check_kernel(Chain{{37, 3}, {{Kind::multiply, 1, 3}, {Kind::real_part, -1, 3}}},
               {inputs, shape, complex_type(precision)},
               [&](const Position& at) { return (scale(at) * field(at)).real(); });
  check_kernel(Chain{{37, 3}, {{Kind::copy, -1, 1}}}, {inputs, shape, complex_type(precision)},
               scale);
}

TEST_CASE("a chain finds the intensity and the Stokes parameters") {
  const Precision precision = each_precision();
  const Shape shape{.x = 43, .y = 5, .polarization = 3, .batch = 2};
  const std::vector inputs{gapped(shape, complex_type(precision), 1)};
  const Samples field(inputs[0]);
  check_kernel(Chain{{43, 5}, {{Kind::intensity, -1, 1}}},
               {inputs, shape.with(Axis::polarization, 1), real_type(precision)},
               [&](const Position& at) {
                 return std::norm(field(at, 0)) + std::norm(field(at, 1)) + std::norm(field(at, 2));
               });
  check_kernel(
      Chain{{43, 5}, {{Kind::stokes, -1, 4}}},
      {inputs, shape.with(Axis::polarization, 4), real_type(precision)}, [&](const Position& at) {
        const Complex ex = field(at, 0), ey = field(at, 1), cross = 2.0 * std::conj(ex) * ey;
        return std::array{std::norm(ex) + std::norm(ey), std::norm(ex) - std::norm(ey),
                          cross.real(), cross.imag()}[at.polarization];
      });
}

TEST_CASE("a chain's functions hold for ordinary samples, for zeros and near the range's ends") {
  const Precision precision = each_precision();
  const Shape shape{.x = 75};
  const Array input = gapped(shape, complex_type(precision), 1);
  const double tiny = precision == Precision::float32 ? 1e-30 : 1e-140;
  const std::array<Complex, 9> special{
      0, -2, {-2, -0.0}, {0, 3}, {-0.0, 0}, 4, {tiny, -tiny}, {-1 / tiny, 1e-3 / tiny}, {1, 1e5}};
  for (Index i = 0; i < std::ssize(special); ++i) input.set({.x = 9 * i}, special.at(i));
  using Formula = Complex (*)(Complex);
  const std::map<Kind, Formula> formulas{
      {Kind::exponential, [](Complex z) { return std::exp(z); }},
      {Kind::logarithm, [](Complex z) -> Complex { return z.real() > 0 ? std::log(z.real()) : 0; }},
      {Kind::reciprocal, [](Complex z) { return z == 0.0 ? z : 1.0 / z; }},
      {Kind::square_root, [](Complex z) -> Complex { return std::sqrt(std::max(z.real(), 0.0)); }},
      {Kind::magnitude, [](Complex z) -> Complex { return std::abs(z); }},
      {Kind::argument, [](Complex z) -> Complex { return std::arg(z + Complex(0, 0)); }},
      {Kind::floor, [](Complex z) -> Complex { return std::floor(z.real()); }}};
  for (const auto& entry : formulas) {
    testing::for_each_vector_target([&] {
      const Array got = run(Chain{{shape.x, 1}, {{entry.first}}}, {{input}, shape, input.type()});
      for (Position at; at.x < shape.x; ++at.x) {
        CAPTURE(entry.first, input.at(at));
        const Complex expected = entry.second(input.at(at));
        CHECK(std::abs(got.at(at) - expected) <= tolerance(precision) * std::abs(expected));
      }
    });
  }
}

TEST_CASE("meters add in double, with the same bits on any number of threads") {
  const Precision precision = each_precision();
  const bool store = GENERATE(false, true);
  const Index value_width = GENERATE(1, 601);
  const Shape shape{.x = 601, .y = 7, .z = 3, .polarization = 2};
  const SampleType complex = complex_type(precision);
  const Array before({.z = 3}, SampleType::float64), after({.z = 3}, SampleType::float64);
  const std::vector inputs{gapped(shape.with(Axis::x, value_width), complex, 1), before,
                           gapped({.x = 601}, complex, 2), after};
  const Samples field(inputs[0]), row(inputs[2]);
  const Chain chain{{601, 7}, {{Kind::meter, 1, 2}, {Kind::multiply, 2, 2}, {Kind::meter, 3, 2}}};
  const auto power = [&](bool multiplied) {
    return tabulate({.z = 3}, [&](const Position& plane) {
      long double total = 0;
      for_each_position(shape.with(Axis::z, 1), [&](const Position& at) {
        total += std::norm(field(at.with(Axis::z, plane.z)) * (multiplied ? row(at) : 1.0));
      });
      return static_cast<double>(total);
    });
  };
  const Array power_before = power(false), power_after = power(true);
  testing::for_each_vector_target([&] {
    run(chain, {inputs, shape, real_type(precision), store, 1});
    CHECK(relative_error(before, power_before) < tolerance(Precision::float64));
    CHECK(relative_error(after, power_after) < tolerance(precision));
    const Array on_one_thread = after.clone();
    run(chain, {inputs, shape, real_type(precision), store, 4});
    CHECK(relative_error(after, on_one_thread) == 0);
  });
  check_kernel(Chain{{601, 7}, {{Kind::meter, 1, 2}}}, {inputs, shape, complex}, field);
}

TEST_CASE("a phasor keeps its digits at large phases, and attenuates") {
  const Precision precision = each_precision();
  const SampleType phase_type = GENERATE(SampleType::float32, SampleType::float64,
                                         SampleType::complex64, SampleType::complex128);
  const Shape shape{.x = 301, .y = 3, .wavelength = 2};
  const std::vector<double> scales{-0.7, is_complex(phase_type) ? 0.9 : 1.2e7};
  const std::vector inputs{gapped({.x = 301, .y = 3}, phase_type, 1),
                           Array::view(scales.data(), {.wavelength = 2})};
  const Samples phase(inputs[0]);
  check_kernel(Phasor{}, {inputs, shape, complex_type(precision)}, [&](const Position& at) {
    return std::exp(Complex(0, 1) * (phase(at) * scales[at.wavelength]));
  });
}

TEST_CASE("resampling applies a banded matrix with zeros outside the input") {
  const Precision precision = each_precision();
  const SampleType type = GENERATE(false, true) ? complex_type(precision) : real_type(precision);
  const Axis axis = GENERATE(Axis::x, Axis::y);
  // A pad, a crop, a flip, a band that reaches past both ends, one within, and two convolutions.
  const auto [width, start, step, size] =
      GENERATE(table<Index, Index, Index, Index>({{1, -5, 1, 50},
                                                  {1, 4, 1, 11},
                                                  {1, 22, -1, 23},
                                                  {4, -6, 2, 27},
                                                  {3, 9, 2, 4},
                                                  {7, -9, 1, 90},
                                                  {5, 3, 1, 20}}));
  BandedMatrix band{.axis = axis, .width = width};
  for (Index output = 0; output < size; ++output) band.first.push_back(start + step * output);
  for (Index entry = 0; entry < size * width; ++entry) {
    band.weights.push_back(std::cos(step == 1 ? 1 + entry % width : entry));
  }
  const Shape shape{.x = 37, .y = 71, .polarization = 2};
  const std::vector inputs{gapped(shape, type, 1)};
  const Samples input(inputs[0]);
  check_kernel(band, {inputs, shape.with(axis, size), type}, [&](const Position& at) {
    Complex sum;
    for (Index tap = 0; tap < band.width; ++tap) {
      const Index from = band.first[at[axis]] + tap;
      if (from < 0 || from >= shape[axis]) continue;
      sum += band.weights[at[axis] * band.width + tap] * input(at.with(axis, from));
    }
    return sum;
  });
}

TEST_CASE("interpolation gathers from a periodic plane") {
  const SampleType type = complex_type(each_precision());
  const Index width = GENERATE(4, 7, 16);
  const Interpolate kernel{.width = width, .sharpness = 2.3 * width};
  const Shape shape{.x = 41, .y = 6, .polarization = 2};
  // Whole and half positions put samples on the kernel's very edge.
  const Array points = tabulate({.x = 23, .y = 2}, [](const Position& at) {
    return at.y == 0 ? Complex(4.5 * at.x - 50, 0.5 * at.x) : std::polar(30.0, 1.0 * at.x);
  });
  const std::vector inputs{gapped(shape, type, 1), points};
  const Samples input(inputs[0]), point(points);
  const auto weight = [&](double distance) {
    const double share = 2 * distance / width;
    return std::abs(share) < 1 ? std::exp(kernel.sharpness * (std::sqrt(1 - share * share) - 1))
                               : 0;
  };
  check_kernel(
      kernel, {inputs, {.x = 23, .y = 2, .polarization = 2}, type}, [&](const Position& at) {
        Complex sum;
        for (Index y = -42; y <= 42; ++y) {
          for (Index x = -82; x <= 82; ++x) {
            const double both = weight(x - point(at).real()) * weight(y - point(at).imag());
            if (both != 0)
              sum += both * input({.x = (x + 82) % 41, .y = (y + 42) % 6}, at.polarization);
          }
        }
        return sum;
      });
}

TEST_CASE("sums run along any axes, with the same bits on any number of threads") {
  const SampleType type =
      GENERATE(SampleType::float32, SampleType::complex64, SampleType::complex128);
  const Shape shape{.x = 531, .y = 5, .z = 2, .polarization = 2, .batch = 2};
  const Shape result = GENERATE(Shape{.x = 531}, Shape{.y = 5, .batch = 2}, Shape{.z = 2},
                                Shape{.x = 531, .y = 5, .polarization = 2});
  const bool accumulate = GENERATE(false, true);
  const Launch launch{.inputs = {gapped(shape, type, 1)},
                      .shape = result,
                      .type = type,
                      .threads = 1,
                      .add_to = accumulate ? random_array(result, type, 2) : Array{}};
  const Samples input(launch.inputs[0]);
  Array expected =
      accumulate ? launch.add_to.to(SampleType::complex128) : Array(result, SampleType::complex128);
  const Array totals =
      Array::view(expected.data<Complex>(), shape, expected.broadcast_to(shape).strides());
  for_each_position(shape, [&](const Position& at) { *totals.data<Complex>(at) += input(at); });
  testing::for_each_vector_target([&] {
    const Array sums = run(Sum{}, launch);
    // One rounding to float, or the rounding of the plain sum above.
    CHECK(relative_error(sums, expected) <
          (precision_of(type) == Precision::float32 ? 6e-8 : 2e-14));
    Launch threaded = launch;
    threaded.threads = 3;
    CHECK(relative_error(run(Sum{}, threaded), sums) == 0);
  });
}
