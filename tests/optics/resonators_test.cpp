// The modes of resonators against closed forms and dense eigenvalue problems.
#include "undula/optics/resonators.hpp"

#include <Eigen/Eigenvalues>
#include <chrono>
#include <thread>

#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/engine/gradient.hpp"
#include "undula/optics/lenses.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/nonlinear.hpp"
#include "undula/optics/paths.hpp"
#include "undula/optics/polarization.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/spectral.hpp"
#include "undula/optics/toolkit/quadrature.hpp"
#include "undula/units.hpp"

namespace undula::resonators_test {

using namespace literals;
using std::numbers::pi;

constexpr double wavelength = 1064_nm;
constexpr double length = 0.3_m;
const Grid grid{.size = {41, 45}, .pitch = {110_um, 100_um}};
const Setting setting{grid, wavelength, Precision::float64};

/// Two mirrors, from the first and back to it. The closed forms are paraxial, and so is this.
System two_mirrors(const Element& aperture, double g1, double g2) {
  const auto mirror = [](double g) {
    return g == 1 ? System{Mirror{}}
                  : System{Mirror{}, ThinLens{length / (1 - g) / 2, LensProfile::parabolic}};
  };
  const Propagate across{length, Method::fresnel};
  return {aperture, mirror(g1), across, mirror(g2), across};
}

/// The fundamental mode of those mirrors with a Gaussian aperture, from the complex ray matrix.
struct GaussianMode {
  Complex magnification;  ///< A + B/q.
  Complex inverse_q;
  double lambda;

  GaussianMode(double radius, double g1, double g2, double at = wavelength) : lambda(at) {
    const Eigen::Matrix2cd across{{1, length}, {0, 1}};
    const Eigen::Matrix2cd first{{1, 0}, {{2 * (g1 - 1) / length, at / (pi * radius * radius)}, 1}};
    const Eigen::Matrix2cd second{{1, 0}, {2 * (g2 - 1) / length, 1}};
    const Eigen::Matrix2cd trip = across * second * across * first;
    const Complex half = trip.trace() / 2.0;
    magnification = half + std::sqrt(half * half - 1.0);
    if (std::abs(magnification) < 1) magnification = 1.0 / magnification;
    inverse_q = (magnification - trip(0, 0)) / trip(0, 1);
  }
  Complex eigenvalue(int order) const {
    return turn(2 * length / lambda) * std::pow(magnification, -1 - order);
  }
  Complex operator()(double x, double y) const {
    return std::exp(Complex(0, pi / lambda) * (x * x + y * y) * inverse_q) *
           std::sqrt(2 * inverse_q.imag() / lambda);
  }
};

struct Modes {
  Field fields;
  Field eigenvalues;

  Modes(Eigenmodes element, const Setting& where) {
    element.name = "eigenvalues";
    Plan plan = System{element}.plan(where, {.strict = true});
    fields = plan();
    eigenvalues = plan.records().at(element.name);
  }
  Complex eigenvalue(Index mode) const { return eigenvalues.at({.batch = mode}); }
  Array field(Index mode) const { return fields.samples().slice(Axis::batch, mode); }
};

std::string warnings_of(const System& steps, const Setting& where) {
  std::string all;
  System{Eigenmodes{steps}}(where, {.on_warning = [&](const std::string& text) { all += text; }});
  return all;
}

const System apodized = two_mirrors(GaussianApodizer{1.2_mm}, 1, 0.7);

TEST_CASE("A stable resonator has the waist and the Gouy phases of its g parameters", "[large]") {
  const double g = 0.7;
  const Grid wide{.size = {45, 49}, .pitch = {110_um, 100_um}};
  const Modes modes({two_mirrors(GaussianApodizer{1.55_mm, 8}, 1, g), 3},
                    {wide, wavelength, Precision::float64});
  const double waist = std::sqrt(wavelength * length / pi * std::sqrt(g / (1 - g)));
  const double gouy = 2 * std::acos(std::sqrt(g));
  const std::array<Pair<unsigned>, 3> orders{{{0, 0}, {1, 0}, {0, 1}}};
  for (Index mode = 0; mode < 3; ++mode) {
    const auto [m, n] = orders.at(mode);
    const Complex expected = turn(2 * length / wavelength) * std::polar(1.0, -gouy * (1 + m + n));
    CHECK(std::abs(modes.eigenvalue(mode) - expected) < 1e-4);
  }
  const Array gaussian = testing::sampled(wide, [&](double x, double y) {
    return std::sqrt(2 / pi) / waist * std::exp(-(x * x + y * y) / (waist * waist));
  });
  CHECK(testing::relative_error(modes.field(0), gaussian) < 2e-3);
}

TEST_CASE("A Gaussian aperture gives the Hermite-Gauss modes of the complex ray matrix",
          "[large]") {
  const Precision precision = GENERATE(Precision::float32, Precision::float64);
  const Modes modes({apodized, 6}, {grid, wavelength, precision});
  const GaussianMode gaussian(1.2_mm, 1, 0.7);
  const std::array orders{0, 1, 1, 2, 2, 2};
  for (Index mode = 0; mode < 6; ++mode) {
    CHECK(std::abs(modes.eigenvalue(mode) - gaussian.eigenvalue(orders.at(mode))) <
          (precision == Precision::float32 ? 1e-7 : 1e-9));
  }
  // The first of two equal lobes is the one that is real and positive.
  const auto error = [&](Index mode, Pair<double> lobe) {
    const double width = std::sqrt(wavelength / (pi * gaussian.inverse_q.imag()));
    const Array expected = testing::sampled(grid, [&](double x, double y) {
      if (mode == 0) return gaussian(x, y);
      const double along = (x * lobe.x + y * lobe.y) / std::hypot(lobe.x, lobe.y);
      return gaussian(x, y) * 2.0 * along / width *
             std::polar(1.0, -std::arg(gaussian(lobe.x, lobe.y)));
    });
    return testing::relative_error(modes.field(mode), expected);
  };
  CHECK(error(0, 0.0) < 1e-6);
  CHECK(error(1, {-3 * grid.pitch.x, 0}) < 1e-6);
  CHECK(error(2, {0, -3 * grid.pitch.y}) < 1e-6);
}

TEST_CASE("Each wavelength has modes of its own, and meets its own part of a map") {
  const Spectrum colours{900_nm, 1064_nm, 1100_nm};
  const Value passed({.wavelength = 3}, {0.5, 0.9, 0.7});
  const Modes modes({{apodized, Mask{passed}}, 2}, {grid, colours, Precision::float64});
  for (Index colour = 0; colour < 3; ++colour) {
    const GaussianMode gaussian(1.2_mm, 1, 0.7, colours.wavelengths[colour]);
    for (const int order : {0, 1}) {
      CHECK(std::abs(modes.eigenvalues.at({.wavelength = colour, .batch = order}) -
                     passed.values()[colour] * gaussian.eigenvalue(order)) < 1e-8);
    }
  }
}

TEST_CASE("A confocal resonator loses what the prolate spheroidal functions leave outside",
          "[large]") {
  // The share that a transit keeps along one axis is an eigenvalue of the sinc kernel.
  const double fresnel_number = 0.6;
  const auto rule = optics::gauss_legendre(24);
  Eigen::MatrixXd kernel(24, 24);
  for (Index entry = 0; entry < kernel.size(); ++entry) {
    const auto [x, x_weight] = rule[entry / 24];
    const auto [y, y_weight] = rule[entry % 24];
    const double argument = 2 * pi * fresnel_number * (x - y);
    kernel(entry) = 2 * fresnel_number * std::sqrt(x_weight * y_weight) *
                    (x == y ? 1 : std::sin(argument) / argument);
  }
  const Eigen::VectorXd kept = kernel.selfadjointView<Eigen::Lower>().eigenvalues().reverse();

  const double side = 2 * std::sqrt(fresnel_number * wavelength * length);
  const Grid fine{.size = {105, 99}, .pitch = {side / 95, side / 89}};
  const System transit{Mirror{.focal_length = length / 2}, Propagate{length, Method::fresnel},
                       RectangularAperture{side}};
  const Modes modes({{transit, transit}, 4}, {fine, wavelength, Precision::float64});
  const std::array expected{kept[0] * kept[0], kept[0] * kept[1], kept[1] * kept[0],
                            kept[1] * kept[1]};
  for (Index mode = 0; mode < 4; ++mode) {
    CHECK_THAT(1 - std::abs(modes.eigenvalue(mode)), WithinRel(1 - expected.at(mode), 5e-3));
  }
}

TEST_CASE("A round trip without symmetry has the eigenvalues of its dense matrix") {
  const Grid small{.size = {11, 8}, .pitch = {110_um, 100_um}};
  const Shape shape{.x = 11, .y = 8};
  const System steps{Mask{testing::random_array(shape, SampleType::complex128, 1)},
                     Propagate{20_mm}};
  const Options quiet{.on_warning = [](const std::string&) {}};
  const Eigen::MatrixXcd identity = Eigen::MatrixXcd::Identity(88, 88);
  const Field columns =
      steps(Field(Array::view(identity.data(), shape.with(Axis::batch, 88)), small, wavelength));
  Eigen::VectorXcd dense =
      Eigen::MatrixXcd::Map(columns.samples().data<const Complex>(), 88, 88).eigenvalues();
  std::ranges::sort(std::span(dense.data(), dense.size()), std::greater(),
                    [](Complex value) { return std::abs(value); });

  const Results found = System{Eigenmodes{steps, 9, "values"}}.run(
      Setting{small, wavelength, Precision::float64}, quiet);
  for (Index mode = 0; mode < 9; ++mode) {
    CHECK(std::abs(found.records.at("values").at({.batch = mode}) - dense[mode]) < 1e-8);
  }
}

TEST_CASE("An unstable resonator with a Gaussian mirror has the closed form", "[large]") {
  // This is the confocal resonator of magnification 2.
  const Grid fine{.size = {99, 105}, .pitch = {64_um, 60_um}};
  const Modes modes({two_mirrors(GaussianApodizer{0.5_mm}, 1.5, 0.75), 3},
                    {fine, wavelength, Precision::float64});
  const GaussianMode gaussian(0.5_mm, 1.5, 0.75);
  for (Index mode = 0; mode < 3; ++mode) {
    CHECK(std::abs(modes.eigenvalue(mode) - gaussian.eigenvalue(mode == 0 ? 0 : 1)) < 1e-6);
  }
}

/// The greatest |γ| of a confocal unstable strip resonator, from Fox and Li's integral equation.
/// In units of the small mirror's half-width, the kernel is √(iF/M)·exp(−iπF(y − x/M)²).
double strip_eigenvalue(double magnification, double equivalent_fresnel_number) {
  const double f = 2 * equivalent_fresnel_number / (1 - 1 / (magnification * magnification));
  const auto rule = optics::gauss_legendre(64);
  Eigen::MatrixXcd kernel(64, 64);
  for (Index entry = 0; entry < kernel.size(); ++entry) {
    const double x = rule[entry % 64].first;
    const auto [y, weight] = rule[entry / 64];
    kernel(entry) = weight * std::polar(std::sqrt(f / magnification),
                                        -pi * f * std::pow(y - x / magnification, 2));
  }
  return kernel.eigenvalues().cwiseAbs().maxCoeff();
}

TEST_CASE("An unstable resonator with a hard edge loses a little less than its geometric share",
          "[large]") {
  const double magnification = 2;
  const double fresnel_number = 1.9;
  const double side = 2 * std::sqrt(2 * fresnel_number * wavelength * length / (magnification - 1));
  const Grid fine{.size = {195, 189}, .pitch = {side / 75, side / 71}};
  const Modes modes({two_mirrors(RectangularAperture{side}, 1.5, 0.75)}, {fine, wavelength});
  CHECK_THAT(std::abs(modes.eigenvalue(0)),
             WithinRel(std::pow(strip_eigenvalue(magnification, fresnel_number), 2), 5e-3));
  CHECK_THAT(1 - std::norm(modes.eigenvalue(0)),
             WithinAbs(1 - 1 / (magnification * magnification), 0.1));
}

TEST_CASE("A wave plate and a partial polarizer give the eigenstates of their Jones matrix") {
  const double retardance = 0.9;
  const Eigen::Matrix2cd axes{{std::cos(0.4), -std::sin(0.4)}, {std::sin(0.4), std::cos(0.4)}};
  const Eigen::Vector2cd delays{std::polar(1.0, -retardance / 2), std::polar(1.0, retardance / 2)};
  const Eigen::Matrix2cd jones =
      Eigen::Vector2cd(1, 0.95).asDiagonal() * (axes * delays.asDiagonal() * axes.transpose());
  const Eigen::Vector2cd values = Eigen::MatrixXcd(jones).eigenvalues();

  const System steps{apodized, WavePlate{retardance, 0.4},
                     JonesMatrix{components({1, 0, 0, 0.95})}};
  const Modes modes({.steps = steps, .count = 2, .polarized = true}, setting);
  const Complex scalar = GaussianMode(1.2_mm, 1, 0.7).eigenvalue(0);
  const Index stronger = std::abs(values[0]) > std::abs(values[1]) ? 0 : 1;
  for (Index mode = 0; mode < 2; ++mode) {
    const Complex value = values[mode == 0 ? stronger : 1 - stronger];
    CHECK(std::abs(modes.eigenvalue(mode) - scalar * value) < 1e-8);
    const Eigen::Vector2cd state{modes.field(mode).at({.x = 20, .y = 22}),
                                 modes.field(mode).at({.x = 20, .y = 22, .polarization = 1})};
    CHECK((jones * state - value * state).norm() < 1e-7 * state.norm());
  }
}

TEST_CASE("Modes are the same in every run, and follow a map that has changed") {
  const Array passed({}, SampleType::float64);
  passed.set({}, 1);
  const System system{Eigenmodes{{apodized, Mask{passed}}, 3, "values"}};
  Plan plan = system.plan(setting, {.threads = 1});
  CHECK(testing::relative_error(plan().samples(), system(setting, {.threads = 3}).samples()) <
        1e-12);
  const Complex before = plan.records().at("values").at({});
  passed.set({}, 0.5);
  plan.refresh();
  plan();
  CHECK(std::abs(plan.records().at("values").at({}) - 0.5 * before) < 1e-8);
}

TEST_CASE("Warnings are judged on the modes") {
  const System sharp{GaussianApodizer{0.5_mm}, Propagate{length}, ThinLens{20_mm}};
  CHECK_THAT(warnings_of(sharp, {grid, wavelength, Precision::float64, Sampling::grid}),
             ContainsSubstring("finer than the grid where"));
  CHECK_THAT(warnings_of(apodized, {{{15, 13}, 100_um}, wavelength}),
             ContainsSubstring("rim of the window"));
  CHECK_THAT(warnings_of(apodized, {{15, 600_um}, wavelength}), ContainsSubstring("finer pitch"));
}

TEST_CASE("Modes keep their order where sampling errs by more than their losses differ",
          "[large]") {
  // Light that the iris scatters aliases on this grid, and gives the third order a false gain.
  const Propagate across{length};
  const System trip{CircularAperture{1.25_mm}, Mirror{}, across, Mirror{.focal_length = 0.5},
                    across};
  const Setting coarse{{49, 90_um}, wavelength, Precision::float32, Sampling::grid};
  const Modes modes({trip, 2}, coarse);
  const double gouy = 2 * std::acos(std::sqrt(0.7));
  for (Index order = 0; order < 2; ++order) {
    const Complex expected = turn(2 * length / wavelength) * std::polar(1.0, -gouy * (1 + order));
    CHECK(std::abs(modes.eigenvalue(order) - expected) < 1e-4);
  }
  const double waist = std::sqrt(wavelength * length / pi * std::sqrt(0.7 / 0.3));
  const Array gaussian = testing::sampled(coarse.grid, [&](double x, double y) {
    return std::sqrt(2 / pi) / waist * std::exp(-(x * x + y * y) / (waist * waist));
  });
  CHECK(testing::relative_error(modes.field(0), gaussian) < 1e-3);

  // Without room for a finer grid, the run can only say so.
  const System system{Eigenmodes{trip}};
  CHECK_THROWS_WITH(system(coarse, {.strict = true, .max_memory = 3 * system.check(coarse).memory}),
                    ContainsSubstring("wrong order"));
}

TEST_CASE("The search for modes counts against the memory limit, and can be stopped") {
  const System system{Eigenmodes{apodized, 6}};
  const Index krylov_basis = Index{56 + 4 * 6} * 41 * 45 * 16;
  const Index predicted = system.check(setting).memory;
  CHECK(predicted > krylov_basis);
  CHECK_THROWS_WITH(system(setting, {.max_memory = krylov_basis}),
                    ContainsSubstring("the limit is"));

  struct Slow final : Source {
    Shape shape() const override { return {}; }
    SampleType type() const override { return SampleType::float64; }
    std::string name() const override { return "slow"; }
    void read(const Position&, const Array& into) const override {
      ++reads;
      std::this_thread::sleep_for(std::chrono::milliseconds(60));
      into.assign(Map(1.0).read());
    }
    mutable int reads = 0;
  };
  // The search reads the map first, and would end with an error of its own.
  const auto map = std::make_shared<Slow>();
  const Options impatient{.on_progress = [&](double) {
    if (map->reads > 0) throw RunError("stopped");
  }};
  const System lossless{Eigenmodes{{Mask{Map(map)}}}};
  CHECK_THROWS_WITH(lossless(setting, impatient), "stopped");
}

TEST_CASE("The round trip is not planned again for each mode that is read") {
  struct Counted {
    Index* count;
    Light lower(const Light& light) const {
      ++*count;
      return light;
    }
  };
  Index planned = 0;
  Plan plan = System{Eigenmodes{{apodized, Counted{&planned}}, 2, "values"}}.plan(setting);
  plan();
  const Index after_first_run = planned;
  plan.refresh();
  plan();
  CHECK(planned == after_first_run);
}

TEST_CASE("What is no round trip is refused while planning") {
  const auto refuses = [](const System& steps, const std::string& words) {
    CHECK_THROWS_WITH(System{Eigenmodes{steps}}.check(setting), ContainsSubstring(words));
  };
  refuses({apodized, SaturableGain{1.0, 1.0}}, "the round trip is not linear");
  refuses({FourierLens{0.1_m}}, "ends on one of");
  refuses({HalfWavePlate{0.1}}, "set polarized = true");
  refuses({Interface{1.5}}, "another medium");
  refuses({apodized, Record{"inside"}}, "records \"inside\"");
  refuses({Propagate{{1_mm, 2_mm}}}, "several distances");
  refuses({Propagate{batch({1_mm, 2_mm})}}, "a batch");
  const System to_three{Eigenmodes{.steps = {LongitudinalField{}}, .polarized = true}};
  CHECK_THROWS_WITH(to_three.check(setting), ContainsSubstring("gives back 3"));
}

TEST_CASE("A round trip without lowest modes is planned, and fails in the run", "[large]") {
  const System lossless{Eigenmodes{{Mirror{.flip = false}}}};
  CHECK_NOTHROW(lossless.check(setting));
  CHECK_THROWS_WITH(lossless(setting), ContainsSubstring("the same loss"));
  CHECK_THROWS_WITH(System{Eigenmodes{{Mask{0.0}}}}(setting), ContainsSubstring("only 0 modes"));
  const Setting small{{{21, 19}, 100_um}, wavelength};
  const System screen{PhaseMask{testing::random_array({21, 19}, SampleType::float64, 2)}};
  CHECK_THROWS_WITH(System{Eigenmodes{screen}}(small, {.threads = 1}),
                    ContainsSubstring("the same loss"));
}

TEST_CASE("Eigenvalues that are evenly spread round a circle do not converge") {
  const Array phases({21, 19}, SampleType::float64);
  const Index count = sample_count(phases.shape());
  for (Index sample = 0; sample < count; ++sample) {
    phases.data<double>()[sample] = 2 * pi * (sample + 0.25) / count;
  }
  const Setting small{{{21, 19}, 100_um}, wavelength};
  CHECK_THROWS_WITH(System{Eigenmodes{{PhaseMask{phases}}}}(small, {.threads = 1}),
                    ContainsSubstring("did not converge"));
  const System system{Eigenmodes{{PhaseMask{phases}}}};
  const Index limit = system.check(small).memory + 100'000;
  CHECK_THROWS_WITH(system(small, {.threads = 1, .max_memory = limit}),
                    ContainsSubstring("within the memory limit"));
}

TEST_CASE("A parameter has a gradient behind a resonator, and none within it") {
  const System within{Eigenmodes{{apodized, vary(Propagate{1_mm}, "gap", {"distance"})}}};
  CHECK_THROWS_WITH(within.gradient(setting),
                    ContainsSubstring("gap/distance: it has no gradient"));

  const double radius = 0.5_mm;
  const System behind{Eigenmodes{apodized}, vary(GaussianApodizer{radius}, "stop", {"radius"}),
                      Record{"power", Quantity::power}};
  GradientPlan plan = behind.gradient(setting, {}, {.final_field = false});
  plan.backward({{"power", Map(1.0).read()}});
  // The stop passes a²/(a² + w²) of a Gaussian beam.
  const double width2 = wavelength / (pi * GaussianMode(1.2_mm, 1, 0.7).inverse_q.imag());
  CHECK_THAT(plan.gradients().at("stop/radius").at({}).real(),
             WithinRel(2 * radius * width2 / std::pow(radius * radius + width2, 2), 1e-5));
}

}  // namespace undula::resonators_test
