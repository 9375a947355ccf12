// Losses against direct sums, and the optimisers against known minima.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/optics/lenses.hpp"
#include "undula/optics/losses.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/optimize.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/sources.hpp"

namespace undula {
namespace {
namespace design_test {

using testing::random_array;
using testing::relative_error;
using Stop = Optimum::Stop;

constexpr Shape sheet{.x = 7, .y = 5};
constexpr Shape planes{.x = 7, .y = 5, .z = 3, .batch = 2};
constexpr Shape vectors = planes.with(Axis::polarization, 2);
/// In a paraxial scene the intensity of noise has no Ez.
const Setting setting{.grid = {.size = {7, 5}, .pitch = {2e-6, 3e-6}},
                      .spectrum = 5e-7,
                      .precision = Precision::float64,
                      .paraxial = true};

Array positive(const Shape& shape, unsigned seed) {
  return abs(random_array(shape, SampleType::float64, seed));
}

/// Σ term(position) over `shape`, with `first` on its other axes.
Complex added(const Shape& shape, const std::function<Complex(const Position&)>& term,
              const Position& first = {}) {
  Complex total = 0;
  for (Index number = 0; number < sample_count(shape); ++number) {
    Position position = first;
    Index rest = number;
    for (const Axis axis : all_axes) {
      position[axis] += rest % shape[axis];
      rest /= shape[axis];
    }
    total += term(position);
  }
  return total;
}

/// Light whose every sample is a parameter, and what the losses compare it with.
struct Bench {
  Array field = random_array(vectors, SampleType::complex128, 1);
  Array target = positive(planes.with(Axis::batch, 1), 2);
  Array mode = random_array(sheet.with(Axis::polarization, 2), SampleType::complex128, 3);
  Array mask = positive(planes.with(Axis::z, 1), 4);

  GradientPlan plan(const Element& loss) const {
    const System system{vary(Load{.samples = field}, "light", {"samples"}), Record{.name = "field"},
                        Record{.name = "seen", .quantity = Quantity::intensity},
                        Record{.name = "stokes", .quantity = Quantity::stokes}};
    return system.gradient(setting, {loss});
  }

  double seen(const Position& at) const {
    return std::norm(field.at(at)) + std::norm(field.at(at.with(Axis::polarization, 1)));
  }
  double wanted(const Position& at) const { return target.at(at.with(Axis::batch, 0)).real(); }
  double weight(const Position& at) const {
    return mask.at({.x = at.x, .y = at.y, .batch = at.batch}).real();
  }
  Complex mode_at(const Position& at) const {
    return mode.at({.x = at.x, .y = at.y, .polarization = at.polarization});
  }
  /// Σ mask·term
  Complex weighted(const Shape& shape, const std::function<Complex(const Position&)>& term,
                   const Position& first = {}) const {
    return added(shape, [&](const Position& at) { return weight(at) * term(at); }, first);
  }

  /// Checks the value, and the gradient along a random direction by a central difference.
  void check(const Element& loss, Complex expected) const {
    GradientPlan gradient = plan(loss);
    CHECK_THAT(gradient.run(), WithinRel(expected.real(), 1e-11));
    const Array direction = random_array(vectors, SampleType::complex128, 9);
    const Array slopes = gradient.gradients().at("light/samples");
    const double slope = added(vectors, [&](const Position& at) {
                           return conj(slopes.at(at)) * direction.at(at);
                         }).real();
    const auto value_at = [&](double step) {
      gradient.set("light/samples", field + step * direction);
      return gradient.run();
    };
    CHECK_THAT((value_at(1e-5) - value_at(-1e-5)) / 2e-5, WithinRel(slope, 1e-6));
  }
};

TEST_CASE("Losses of single samples are their sums", "[losses]") {
  const Bench bench;
  const auto sum_of = [&](const std::function<double(double, double)>& term) {
    return 0.7 * bench.weighted(planes, [&](const Position& at) {
      return term(bench.seen(at), bench.wanted(at));
    });
  };
  for (const std::string record : {"", "seen"}) {
    bench.check(SquaredError{record, bench.target, bench.mask, 0.7},
                sum_of([](double got, double wanted) { return std::pow(got - wanted, 2); }));
  }
  bench.check(SquaredError{"field", bench.mode, bench.mask},
              bench.weighted(vectors, [&](const Position& at) {
                return std::norm(bench.field.at(at) - bench.mode_at(at));
              }));
  bench.check(AmplitudeError{"field", bench.target, bench.mask, 0.7},
              sum_of([](double got, double wanted) {
                return std::pow(std::sqrt(got) - std::sqrt(wanted), 2);
              }));
  bench.check(PoissonLikelihood{"seen", bench.target, 3.0, 0.5, bench.mask, 0.7},
              sum_of([](double got, double counts) {
                const double mean = 3 * got + 0.5;
                return mean - counts + counts * std::log(counts / mean);
              }));
  bench.check(PoissonLikelihood{.record = "seen", .target = 0.0, .mask = bench.mask, .weight = 0.7},
              sum_of([](double got, double) { return got; }));
  bench.check(PowerInRegion{.record = "field", .mask = bench.mask, .weight = 0.7},
              sum_of([](double got, double) { return -got * 6e-12; }));
  // A disc that lies within the pixel at x = 5, y = 1.
  bench.check(PowerInRegion{.radius = 0.9e-6, .center = {4e-6, -3e-6}},
              added({.z = 3, .batch = 2}, [&](const Position& at) { return bench.seen(at); },
                    {.x = 5, .y = 1}) *
                  (-std::numbers::pi * 0.81e-12));
}

TEST_CASE("Correlation and overlap are taken plane by plane", "[losses]") {
  const Bench bench;
  const auto correlation = [&](const Position& plane) {
    const auto mean = [&](const std::function<double(double, double)>& term) {
      const auto at_sample = [&](const Position& at) {
        return term(bench.seen(at), bench.wanted(at));
      };
      return bench.weighted(sheet, at_sample, plane).real() /
             bench.weighted(sheet, [](const Position&) { return 1.0; }, plane).real();
    };
    const double got = mean([](double a, double) { return a; });
    const double wanted = mean([](double, double b) { return b; });
    return 1 - (mean([](double a, double b) { return a * b; }) - got * wanted) /
                   std::sqrt((mean([](double a, double) { return a * a; }) - got * got) *
                             (mean([](double, double b) { return b * b; }) - wanted * wanted));
  };
  bench.check(Correlation{"seen", 5 * bench.target + 2, bench.mask},
              added({.z = 3, .batch = 2}, correlation));

  const auto overlap = [&](const Position& plane) {
    const auto in_plane = [&](const std::function<Complex(Complex, Complex)>& term) {
      const auto at_sample = [&](const Position& at) {
        return term(bench.field.at(at), bench.mode_at(at));
      };
      return bench.weighted(bench.mode.shape(), at_sample, plane);
    };
    return 1.0 - std::norm(in_plane([](Complex e, Complex m) { return conj(m) * e; })) /
                     in_plane([](Complex e, Complex) { return std::norm(e); }) /
                     in_plane([](Complex, Complex m) { return std::norm(m); });
  };
  bench.check(ModeOverlap{"", bench.mode, bench.mask}, added({.z = 3, .batch = 2}, overlap));
}

TEST_CASE("Total variation adds the steps between neighbours", "[losses]") {
  const Bench bench;
  const double smoothing = GENERATE(0.0, 0.3);
  const auto length = [&](const Position& at, std::initializer_list<Axis> axes) {
    double square = smoothing * smoothing;
    for (const Axis axis : axes) {
      if (at[axis] + 1 == planes[axis]) continue;
      for (const Index component : {0, 1}) {
        const Position here = at.with(Axis::polarization, component);
        square += std::norm(bench.field.at(here.with(axis, at[axis] + 1)) - bench.field.at(here));
      }
    }
    return std::sqrt(square) - smoothing;
  };
  bench.check(TotalVariation{"light/samples", smoothing, bench.mask, 2},
              bench.weighted(planes, [&](const Position& at) {
                return 2 * (length(at, {Axis::x, Axis::y}) + length(at, {Axis::z}));
              }));
}

TEST_CASE("Losses refuse what does not fit the record", "[losses]") {
  const Bench bench;
  const auto refuses = [&](const Element& loss, const std::string& words) {
    CHECK_THROWS_WITH(bench.plan(loss), ContainsSubstring(words));
  };
  refuses(SquaredError{"seen", positive({.x = 5, .y = 7}, 1)},
          "has 5 entries along x, but the record \"seen\" has 7");
  refuses(SquaredError{"seen", 1.0, positive({.z = 2}, 1)},
          "mask (the array) has 2 entries along z");
  refuses(SquaredError{"seen", Complex(0, 1)}, "is complex, but the record \"seen\" is real");
  refuses(SquaredError{"seen", bench.target * std::nan("")}, "NaN");
  refuses(SquaredError{"unseen", 1.0}, "unseen");
  refuses(AmplitudeError{"stokes", 1.0}, "needs a field or an intensity");
  refuses(ModeOverlap{"seen", 1.0}, "needs a field");
  refuses(Correlation{"seen", 1.0}, "the same all over a plane");
}

/// Finds a waist and a focal length, which differ in size by orders, from the field that they make.
struct Fit {
  Setting fine{{.size = {33, 28}, .pitch = 8e-6}, 5e-7, Precision::float64};

  static System system(double waist, double focal_length) {
    return {vary(GaussianBeam{.waist = waist, .center = {1e-5, 0.0}}, "beam", {"waist"}),
            vary(ThinLens{.focal_length = focal_length}, "lens", {"focal_length"}),
            Record{.name = "out"}};
  }
  Field truth = system(4e-5, 0.02).run(fine).records.at("out");

  Optimum run(const Optimization& how, double weight = 1) const {
    return optimize(system(5e-5, 0.03), fine,
                    {SquaredError{.record = "out", .target = truth, .weight = weight}}, how);
  }
};

double number(const Optimum& optimum, const std::string& name) {
  return optimum.parameters.at(name).at({}).real();
}

TEST_CASE("Optimisers find parameters of any size, for a loss of any size", "[optimize]") {
  const Fit fit;
  const double weight = GENERATE(1e-20, 1e20);
  const Optimum exact = fit.run({.iterations = 25}, weight);
  CHECK_THAT(number(exact, "beam/waist"), WithinRel(4e-5, 1e-7));
  CHECK_THAT(number(exact, "lens/focal_length"), WithinRel(0.02, 1e-7));
  CHECK(std::is_sorted(exact.history.rbegin(), exact.history.rend()));

  const Optimum near = fit.run({.method = Optimizer::adam, .iterations = 150}, weight);
  CHECK_THAT(number(near, "beam/waist"), WithinRel(4e-5, 1e-3));
  CHECK_THAT(number(near, "lens/focal_length"), WithinRel(0.02, 1e-3));
  CHECK(near.history.size() == 151);
  CHECK(near.loss == *std::min_element(near.history.begin(), near.history.end()));
}

TEST_CASE("Adam's first step is its learning rate", "[optimize]") {
  const Optimum one =
      Fit().run({.method = Optimizer::adam,
                 .iterations = 1,
                 .learning_rate = {{"beam/waist", 1e-6}, {"lens/focal_length", 2e-3}}});
  CHECK_THAT(number(one, "beam/waist"), WithinRel(4.9e-5, 1e-7));
  CHECK_THAT(number(one, "lens/focal_length"), WithinRel(0.028, 1e-7));
}

TEST_CASE("One step at most halves a focal length", "[optimize]") {
  const System lens{GaussianBeam{.waist = 4e-5},
                    vary(ThinLens{.focal_length = 0.05}, "lens", {"focal_length"}),
                    Record{.name = "out"}};
  const Fit fit;
  const Optimum one = optimize(
      lens, fit.fine, {SquaredError{.record = "out", .target = fit.truth}},
      {.method = Optimizer::adam, .iterations = 1, .learning_rate = {{"lens/focal_length", 1}}});
  CHECK_THAT(number(one, "lens/focal_length"), WithinRel(0.025, 1e-12));
}

TEST_CASE("Bounds hold each sample at the nearest value that they allow", "[optimize]") {
  const Array wanted = random_array(sheet, SampleType::complex128, 5);
  const Array expected(sheet, SampleType::complex128);
  added(sheet, [&](const Position& at) {
    expected.set(at, {std::clamp(wanted.at(at).real(), -0.2, 0.6), wanted.at(at).imag()});
    return 0.0;
  });
  const Array start = 0 * wanted + 2;
  const System system{PlaneWave{}, vary(Mask{.transmission = start}, "mask", {"transmission"}),
                      Record{.name = "out"}};
  const Optimum best =
      optimize(system, setting, {SquaredError{"out", wanted, positive(sheet, 6) + 0.1}},
               {.method = GENERATE(Optimizer::lbfgs, Optimizer::adam),
                .iterations = 400,
                .bounds = {{"mask/transmission", {-0.2, 0.6}}}});
  CHECK(relative_error(best.parameters.at("mask/transmission"), expected) < 1e-6);
  CHECK(start.at({}) == 2.0);
}

TEST_CASE("A run that is stopped and resumed takes the same steps", "[optimize]") {
  const Fit fit;
  Optimization how{.method = GENERATE(Optimizer::lbfgs, Optimizer::adam), .iterations = 6};
  const Optimum whole = fit.run(how);
  CHECK(whole.stop == Stop::iterations);
  how.on_iteration = [](const Optimum& so_far) { return so_far.history.size() < 4; };
  how.resume = fit.run(how);
  CHECK(how.resume.stop == Stop::interrupted);
  CHECK(how.resume.history.size() == 4);
  how.on_iteration = {};
  const Optimum rest = fit.run(how);
  REQUIRE(rest.history.size() == 7);
  CHECK_THAT(rest.history.back(), WithinRel(whole.history.back(), 1e-6));
  CHECK_THROWS_WITH(fit.run(how, 2), ContainsSubstring("its data changed"));
}

TEST_CASE("A loss may be any function, and its NaN leaves the last good state", "[optimize]") {
  // The intensity at x = 10 µm is exp(−2x²/waist²), so it is 1/e² for that waist.
  const System beam{vary(GaussianBeam{.waist = 2e-5}, "beam", {"waist"}),
                    Record{.name = "out", .quantity = Quantity::intensity}};
  const Setting line{{.size = {11, 3}, .pitch = 2e-6}, 5e-7, Precision::float64};
  double highest_usable = 1;
  const LossFunction loss = [&](const Records& records, Arrays& cotangents) {
    const double value = records.at("out").at({.x = 10, .y = 1}).real();
    const double error = std::log(value) + 2;
    cotangents["out"] = Array(records.at("out").shape(), SampleType::float64);
    cotangents["out"].set({.x = 10, .y = 1}, 2 * error / value);
    return 1 - value > highest_usable ? std::nan("") : 1 + error * error;
  };
  const Optimum best = optimize(beam, line, loss);
  CHECK_THAT(number(best, "beam/waist"), WithinRel(1e-5, 1e-6));
  CHECK(best.stop == Stop::stalled);

  Optimization how{.method = Optimizer::adam,
                   .iterations = 1000,
                   .tolerance = 1e-6,
                   .learning_rate = {{"beam/waist", 1e-6}}};
  CHECK(optimize(beam, line, loss, how).stop == Stop::tolerance);

  highest_usable = 1 - std::exp(-2 / (1.65 * 1.65));  // Waists from 16.5 µm up.
  try {
    optimize(beam, line, loss, how);
    FAIL("the NaN went unnoticed");
  } catch (const OptimizationError& error) {
    CHECK_THAT(error.what(), ContainsSubstring("iteration 4: the loss is NaN"));
    CHECK(error.last_good().history.size() == 4);
    CHECK_THAT(number(error.last_good(), "beam/waist"), WithinRel(1.7e-5, 0.01));
  }
}

TEST_CASE("Gerchberg-Saxton is the textbook's projection", "[optimize]") {
  const Array start = random_array(sheet, SampleType::float64, 7);
  const Array target = positive(planes.with(Axis::batch, 1), 8);
  const Array mask = min_by_magnitude(positive(sheet, 9), 1.0);
  const std::vector<double> distances{2e-5, 5e-5, 9e-5};
  const Field beam = GaussianBeam{.waist = 8e-6, .center = {2e-6, 0.0}}(
      setting.grid, setting.spectrum, Precision::float64);
  const Propagate out{.distance = distances, .boundary = Boundary::periodic};
  const System system{vary(PhaseMask{.phase = start}, "slm", {"phase"}), out};

  const Array fields = system(beam).samples();
  const Array wanted = lerp(fields, sqrt(target) * fields / abs(fields), mask);
  Array back(sheet, SampleType::complex128);
  for (Index plane = 0; plane < 3; ++plane) {
    const System home{Propagate{.distance = -distances[plane], .boundary = Boundary::periodic}};
    back = back + home(Field(wanted.slice(Axis::z, plane), beam.frame())).samples();
  }
  const System loss{AmplitudeError{.target = target, .mask = mask}};
  Optimization how{.method = Optimizer::gerchberg_saxton, .iterations = 1};
  const Optimum one = optimize(system, beam, loss, how);
  CHECK(relative_error(one.parameters.at("slm/phase"), arg(back)) < 1e-10);
  CHECK_THAT(one.history[0], WithinRel(system.gradient(beam, loss).run(beam), 1e-12));

  how.iterations = 20;
  const Optimum many = optimize(system, beam, loss, how);
  CHECK(std::is_sorted(many.history.rbegin(), many.history.rend()));
  CHECK_THROWS_WITH(optimize(system, beam, {Correlation{.target = target}}, how),
                    ContainsSubstring("only the losses amplitude_error and squared_error"));
  CHECK_THROWS_WITH(optimize({vary(out, "gap", {"distance"})}, beam, loss, how),
                    ContainsSubstring("only the phase of a phase_mask"));
}

}  // namespace design_test
}  // namespace
}  // namespace undula
