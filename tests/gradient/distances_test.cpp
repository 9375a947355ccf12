// Gradients of lengths from micrometres to kilometres. A length turns the carrier up to 10¹⁰ times
// faster than it changes an intensity.
#include "gradient/probes.hpp"
#include "support/catch.hpp"
#include "undula/optics/lenses.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/polarization.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/sources.hpp"
#include "undula/units.hpp"

namespace undula::gradient_distances_test {

using namespace literals;
using namespace testing;
using std::numbers::pi;

constexpr double wavelength = 632.8_nm;

/// An odd, oblong window of about eight waists.
Setting setting_for(double waist, Precision precision) {
  return {{.size = {75, 64}, .pitch = waist / 8}, wavelength, precision};
}

/// The derivative of Re Σ conj(cotangent)·record for the only parameter.
double gradient_of(GradientPlan& plan, const Array& cotangent) {
  plan.backward({{"out", cotangent}});
  return plan.gradients().begin()->second.at({}).real();
}

/// Picks the middle sample of a record.
Array middle_of(const Shape& shape, Complex weight, SampleType type) {
  Array cotangent(shape, type);
  cotangent.set({.x = shape.x / 2, .y = shape.y / 2}, weight);
  return cotangent;
}

TEST_CASE("A Gaussian beam dims with distance as theory says, at any scale") {
  const double distance = GENERATE(40_um, 7_mm, 1.3, 90.0, 2500.0);
  const Precision precision = GENERATE(Precision::float32, Precision::float64);
  CAPTURE(distance, precision);
  const double rayleigh = 2 * distance;
  const double waist = std::sqrt(rayleigh * wavelength / pi);
  const System system{GaussianBeam{.waist = waist},
                      vary(Propagate{.distance = distance}, "gap", {"distance"}),
                      Record{"out", Quantity::intensity}};
  GradientPlan plan = system.gradient(setting_for(waist, precision), {}, quiet());
  const Array image = plan.forward().at("out").samples();
  const Array middle = middle_of(image.shape(), 1, SampleType::float64);
  // The peak falls as 1/(z² + z_R²). The narrowest beam is only nearly paraxial.
  const double expected = -2 * distance / (distance * distance + rayleigh * rayleigh) *
                          inner_product(middle, image).real();
  const double paraxial_error = std::pow(wavelength / (pi * waist), 2);
  CHECK(std::abs(gradient_of(plan, middle) / expected - 1) < 1e-4 + 2 * paraxial_error);
}

TEST_CASE("A field's phase turns with distance as the carrier does, at any scale") {
  const double distance = GENERATE(7_mm, 1.3, 90.0, 2500.0);
  CAPTURE(distance);
  const double waist = std::sqrt(2 * distance * wavelength / pi);
  const System system{GaussianBeam{.waist = waist},
                      vary(Propagate{.distance = distance}, "gap", {"distance"}), Record{"out"}};
  GradientPlan plan = system.gradient(setting_for(waist, Precision::float64), {}, quiet());
  const Array field = plan.forward().at("out").samples();
  const Complex value = inner_product(middle_of(field.shape(), 1, field.type()), field);
  // Im(du/u) is k, less the rate of the Gouy phase.
  const Array along_phase =
      middle_of(field.shape(), Complex(0, 1) / std::conj(value), field.type());
  const double expected = 2 * pi / wavelength - 0.4 / distance;
  CHECK(std::abs(gradient_of(plan, along_phase) / expected - 1) < 1e-6);
}

/// Systems whose intensity depends on the length `size` over about that length.
std::vector<std::pair<std::string, System>> systems_of(double size, double waist) {
  const GaussianBeam beam{.waist = waist, .center = {waist / 5, -waist / 7}};
  const Propagate onward{.distance = size / 3};
  const GaussianApodizer stop{.radius = waist};
  const GridRequest focal{.size = Pair<Index>{33, 40}, .pitch = Pair<double>{waist / 9}};
  return {
      {"spherical_wave", {vary(SphericalWave{.distance = size}, "it", {"distance"}), stop, onward}},
      {"converging", {vary(SphericalWave{.distance = -size}, "it", {"distance"}), stop, onward}},
      {"dipole", {vary(Dipole{.distance = size}, "it", {"distance"}), stop, onward}},
      {"thin_lens", {beam, vary(ThinLens{.focal_length = size}, "it", {"focal_length"}), onward}},
      {"fourier_lens",
       {beam, vary(FourierLens{.focal_length = size, .output = focal}, "it", {"focal_length"})}},
      {"propagate", {beam, vary(Propagate{.distance = size}, "it", {"distance"}), stop, onward}},
      {"far field",
       {beam,
        vary(Propagate{.distance = 40 * size, .output = {21, 4 * waist}}, "it", {"distance"})}},
  };
}

TEST_CASE("An intensity's gradient for a length agrees with a difference, at any scale") {
  const double size = GENERATE(300_um, 20_mm, 3.1, 1700.0);
  const double waist = std::sqrt(size * wavelength / pi);
  for (auto [name, system] : systems_of(size, waist)) {
    CAPTURE(size, name);
    system.add(Record{"out", Quantity::intensity});
    GradientPlan exact = system.gradient(setting_for(waist, Precision::float64), {}, quiet());
    GradientPlan single = system.gradient(setting_for(waist, Precision::float32), {}, quiet());
    const Array image = exact.forward().at("out").samples().clone();
    const double gradient = gradient_of(exact, image);

    const auto [key, first] = *exact.parameters().begin();
    const double value = first.at({}).real();
    const auto loss_at = [&, key = key](double factor) {
      exact.set(key, Map(value * factor).read());
      return inner_product(image, exact.forward().at("out").samples()).real();
    };
    const double difference = (loss_at(1.001) - loss_at(0.999)) / (0.002 * value);
    CHECK(std::abs(gradient / difference - 1) < 1e-4);
    CHECK(std::abs(gradient_of(single, image) / difference - 1) < 1e-4);
  }
}

TEST_CASE("A parameter that has no effect at its first value has the gradient zero") {
  // A half-wave plate would turn the polarization, but this one has no retardance yet.
  const System system{GaussianBeam{.waist = 20_um, .polarization = jones::clockwise},
                      vary(WavePlate{.retardance = 0.0, .angle = 0.3}, "plate", {"angle"}),
                      Record{"out", Quantity::stokes}, vary(PhaseMask{0.3}, "late", {"phase"})};
  Options options = quiet();
  options.final_field = false;
  GradientPlan plan = system.gradient(setting_for(20_um, Precision::float64), {}, options);
  plan.backward(cotangents_for(plan.forward()));
  CHECK(std::abs(plan.gradients().at("plate/angle").at({})) < 1e-9);
  CHECK(plan.gradients().at("late/phase").at({}) == 0.0);
}

}  // namespace undula::gradient_distances_test
