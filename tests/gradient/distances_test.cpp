// Gradients of lengths from micrometres to kilometres. A length turns the carrier up to 10¹⁰ times
// faster than it changes an intensity.
#include "gradient/probes.hpp"
#include "optics/design/gradient/differentiator.hpp"
#include "support/catch.hpp"
#include "undula/optics/lenses.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/paths.hpp"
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

TEST_CASE("An intensity's gradient for a length agrees with a difference, at any scale",
          "[large]") {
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

std::unique_ptr<engine::Backend> one_thread() { return engine::make_backend(Device::cpu, 1); }

TEST_CASE("A length that turns the phases of several beams alike leaves their sum's slope clean") {
  // Behind the lens, the beam has 1/q = i/z_R − 1/f, and on the axis the field 1/(1 + z/q).
  const double waist = 1_mm;
  const double focal_length = 3;
  const double distance = 4;
  const Complex flat(0, wavelength / (pi * waist * waist));
  const Complex curved = flat - 1 / focal_length;
  const Complex reflection(0, 1);
  const Complex field = 1.0 / (1.0 + distance * flat) + reflection / (1.0 + distance * curved);
  const Complex slope = -flat / std::pow(1.0 + distance * flat, 2) -
                        reflection * curved / std::pow(1.0 + distance * curved, 2);
  const double expected = 2 * (slope / field).real();

  // With the field as the record, only the cotangent tells that the global phase does not matter.
  const Quantity quantity = GENERATE(Quantity::intensity, Quantity::field);
  const System system{GaussianBeam{.waist = waist},
                      BeamSplitter{"lens"},
                      Arm{"lens", {ThinLens{.focal_length = focal_length}}},
                      Join{"lens"},
                      vary(Propagate{.distance = distance}, "gap", {"distance"}),
                      Record{"out", quantity}};
  Options options = quiet();
  options.final_field = false;
  engine::Differentiator plan(one_thread, system, {}, setting_for(waist, Precision::float32),
                              options);
  const Array out = plan.forward({}).at("out").samples();
  const Complex value = inner_product(middle_of(out.shape(), 1, out.type()), out);
  const Complex weight = (quantity == Quantity::field ? 2.0 : 1.0) / std::conj(value);
  const Array middle = middle_of(out.shape(), weight, out.type());
  plan.backward({{"out", middle}}, {});
  CHECK_THAT(plan.gradients().at("gap/distance").at({}).real(), WithinRel(expected, 1e-3));
  if (quantity == Quantity::field) return;
  const Array tangent =
      plan.push_forward({{"gap/distance", Map(1.0).read()}}, {}).at("out").samples();
  CHECK_THAT(inner_product(middle, tangent).real(), WithinRel(expected, 1e-3));
}

TEST_CASE("A far point's distance has the slope of an intensity that the caller takes") {
  // Behind the apodizer, the wave is a Gaussian beam with 1/q = i/z_R + 1/R.
  const double radius = 1_mm;
  const double away = 20;
  const double onward = 4;
  const Complex spread = 1.0 + onward * Complex(1 / away, wavelength / (pi * radius * radius));
  const double expected = 2 * onward / (away * away) * (1.0 / spread).real();
  const System system{vary(SphericalWave{.distance = away}, "point", {"distance"}),
                      GaussianApodizer{.radius = radius}, Propagate{.distance = onward},
                      Record{"out"}};
  GradientPlan plan = system.gradient(setting_for(radius, Precision::float32), {}, quiet());
  const Array field = plan.forward().at("out").samples();
  const Complex value = inner_product(middle_of(field.shape(), 1, field.type()), field);
  CHECK_THAT(gradient_of(plan, middle_of(field.shape(), 2.0 / std::conj(value), field.type())),
             WithinRel(expected, 1e-3));
}

TEST_CASE("A slow objective's focus dims with defocus as the sinc says") {
  const double na = 0.003;
  const double defocus = 0.1;
  const HighNaFocus lens{.focal_length = 1.0, .na = na, .defocus = defocus, .output = {3, 40_um}};
  const System system{PlaneWave{.polarization = {1, 0}}, vary(lens, "it", {"defocus"}),
                      Record{"out", Quantity::intensity}};
  GradientPlan plan = system.gradient(setting_for(1_mm, Precision::float32), {}, quiet());
  const Array image = plan.forward().at("out").samples();
  const double peak = image.at({.x = 1, .y = 1}).real();
  const double u = pi * na * na * defocus / (2 * wavelength);
  CHECK_THAT(gradient_of(plan, middle_of(image.shape(), 1 / peak, image.type())),
             WithinRel(2 * (u / std::tan(u) - 1) / defocus, 1e-3));
}

/// The CPU, with a count of the bytes that plans take from it.
class CountingBackend final : public engine::Backend {
 public:
  explicit CountingBackend(Index& bytes) : bytes_(&bytes) {}

  Device device() const override { return Device::cpu; }
  Index free_memory() const override { return cpu_->free_memory(); }
  Index block_planes(Index plane_bytes) const override { return cpu_->block_planes(plane_bytes); }
  engine::FilterTraits filter_traits() const override { return cpu_->filter_traits(); }
  std::shared_ptr<void> allocate(Index bytes) override {
    *bytes_ += bytes;
    return cpu_->allocate(bytes);
  }
  std::unique_ptr<engine::Kernel> prepare(const engine::Task& task) override {
    return cpu_->prepare(task);
  }
  void copy(const Array& from, const Array& to) override { cpu_->copy(from, to); }
  void finish() override { cpu_->finish(); }

 private:
  std::unique_ptr<engine::Backend> cpu_ = one_thread();
  Index* bytes_;
};

TEST_CASE("New lengths keep a plan's memory, and give what a fresh plan does") {
  const double waist = 60_um;
  const GridRequest fine{.size = Pair<Index>{21, 16}, .pitch = Pair<double>{90_nm}};
  const auto system = [&](int kind, double factor) {
    const Element last = kind == 0 ? vary(Propagate{.distance = factor * 2_mm}, "it", {"distance"})
                         : kind == 1
                             ? vary(FourierLens{.focal_length = factor * 100_um, .output = fine},
                                    "it", {"focal_length"})
                             : vary(HighNaFocus{.focal_length = 100_um,
                                                .na = 0.8,
                                                .defocus = factor * 500_nm,
                                                .output = fine},
                                    "it", {"defocus"});
    return System{GaussianBeam{.waist = waist, .center = {9_um, -4_um}, .polarization = {1, 0}},
                  CircularAperture{.radius = 70_um}, last, Record{"out", Quantity::intensity}};
  };
  const int kind = GENERATE(0, 1, 2);
  CAPTURE(kind);
  Setting setting = setting_for(waist, Precision::float64);
  setting.sampling = Sampling::grid;
  Index bytes = 0;
  engine::Differentiator plan([&] { return std::make_unique<CountingBackend>(bytes); },
                              system(kind, 1), {}, setting, quiet());
  const Arrays cotangents{{"out", plan.forward({}).at("out").samples().clone()}};
  plan.backward(cotangents, {});
  const Index planned = bytes;

  GradientPlan fresh = system(kind, 0.99).gradient(setting, {}, quiet());
  const auto [name, values] = *fresh.parameters().begin();
  plan.set(name, values);
  const Array plain = system(kind, 0.99).run(setting, quiet()).records.at("out").samples();
  CHECK(relative_error(plan.forward({}).at("out").samples(), plain) < 1e-7);
  plan.backward(cotangents, {});
  fresh.backward(cotangents);
  CHECK(relative_error(plan.gradients().at(name), fresh.gradients().at(name)) < 1e-7);
  CHECK(bytes == planned);
}

TEST_CASE("A plan keeps the samples of each aperture apart, and follows one that moves") {
  const Setting setting = setting_for(60_um, Precision::float64);
  const auto system = [](double radius) {
    return System{PlaneWave{}, vary(CircularAperture{.radius = radius}, "it", {"radius"}),
                  CircularAperture{.radius = 50_um, .center = {9_um, 0.0}, .stop = true},
                  CircularAperture{.radius = 200_um, .center = {0.0, 70_um}}};
  };
  GradientPlan plan = system(150_um).gradient(setting, {}, quiet());
  plan.forward();
  plan.set("it/radius", Map(110_um).read());
  CHECK(relative_error(plan.forward().at("").samples(), system(110_um)(setting).samples()) < 1e-12);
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
