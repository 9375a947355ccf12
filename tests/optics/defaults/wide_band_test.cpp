// Plates, mirrors, prisms and images, for light that has many directions.
#include "gradient/probes.hpp"
#include "optics/defaults/physics.hpp"

namespace undula::defaults_test {
namespace {

double axial(Complex index, double sine) { return std::sqrt(index * index - sine * sine).real(); }

/// The focus of a Gaussian beam behind a plate, as a sum of its rings of plane waves.
Pattern focus_behind(double waist, Complex index, double thickness) {
  return [=](double x, double y) {
    constexpr int rings = 300;
    const double step = 4 / (pi * waist * rings);
    Complex total = 0;
    for (int ring = 0; ring < rings; ++ring) {
      const double frequency = (ring + 0.5) * step;
      const double sine = green * frequency;
      const Complex delay = std::sqrt(index * index - sine * sine) - axial(1, sine);
      total += std::exp(Complex(-std::pow(pi * waist * frequency, 2)) +
                        Complex(0, wavenumber * thickness) * delay) *
               std::cyl_bessel_j(0, 2 * pi * frequency * std::hypot(x, y)) * frequency;
    }
    return total * 2.0 * std::pow(pi * waist, 2) * step;
  };
}

TEST_CASE("A cover slip moves a focus, whether a number or a map gives it", "[defaults]") {
  constexpr double waist = 3.5_um;
  const Setting setting{{{31, 28}, {1_um, 1.1_um}}, green};
  const Map even = testing::sampled(setting.grid, [](double, double) { return 1.5; });
  const auto error = [&](const Element& plate, Complex index) {
    return error_from(measure({GaussianBeam{waist}, plate}, setting, Quantity::field),
                      focus_behind(waist, index, 170_um));
  };
  CHECK(error(ThinSample{1.5, 170_um}, 1.5) < 1e-3);
  CHECK(error(HeightMap{170_um, 1.5}, 1.5) < 1e-3);
  CHECK(error(ThinSample{even, 170_um}, 1.5) < 1e-3);
  const Complex grey(1.5, 0.002);
  CHECK(error(ThinSample{grey, 170_um}, grey) < 3e-3);
}

TEST_CASE("Gradients hold through a plate at a focus, and a wedge behind a map", "[defaults]") {
  const Setting setting{{{31, 28}, {1_um, 1.1_um}}, green, Precision::float64};
  const Map ripple = testing::sampled(
      setting.grid, [](double x, double) { return 1.5 + 1e-4 * std::sin(x / 2_um); });
  const auto check = [&](const System& before, const Element& element, const std::string& key) {
    INFO(key);
    const System system{GaussianBeam{3.5_um}, before, vary(element, "step", {key}),
                        Record{"out", Quantity::intensity}};
    GradientPlan plan = system.gradient(setting, {}, testing::quiet());
    CHECK(testing::difference_error(plan, "step/" + key, {}).value() < 1e-5);
  };
  check({}, ThinSample{1.5, 170_um}, "thickness");
  check({}, HeightMap{170_um, 1.5}, "index");
  check({}, ThinSample{ripple, 170_um}, "index");
  check({Mask{ripple}}, Prism{10_deg, 1.5}, "apex_angle");
  check({Mask{ripple}}, Mirror{.tilt = {10_deg, 3_deg}}, "tilt");
}

TEST_CASE("A step in a converging beam delays each ray by its own angle", "[defaults]") {
  constexpr double f = 4_mm;
  const Setting setting{bench, green};
  const Map step =
      real(Map(testing::sampled(bench, [](double x, double) { return x > 5_um ? 40_um : 0.0; })));
  const System beam{GaussianBeam{250_um}, ThinLens{f}};
  // The phase of the lens is finer than the grid, so a second lens takes it out.
  const Field field = measure({beam, HeightMap{step, 1.5}, ThinLens{-f}}, setting, Quantity::field);
  CHECK(error_from(field, [&](double x, double y) {
          const double sine = std::hypot(x, y) / std::hypot(x, y, f);
          return std::exp(-(x * x + y * y) / std::pow(250_um, 2)) *
                 turn((x > 5_um ? 40_um : 0.0) * (axial(1.5, sine) - axial(1, sine)) / green);
        }) < 3e-3);
}

/// The field of a Gaussian beam with these sines, as the sum of its plane waves after a law for x.
Complex turned_beam(double x, double y, double waist, double tilt,
                    const std::function<double(double, double)>& law) {
  constexpr int reach = 20;
  const double step = 3 / (pi * waist * reach);
  Complex total = 0;
  for (int row = -reach; row <= reach; ++row) {
    for (int column = -reach; column <= reach; ++column) {
      const double along = tilt + green * column * step;
      const double across = green * row * step;
      const double leaving = law(along, across);
      const double slope = (law(along + 1e-6, across) - leaving) / 1e-6;
      const double gain =
          slope * axial(1, std::hypot(along, across)) / axial(1, std::hypot(leaving, across));
      total += std::exp(-std::pow(pi * waist * step, 2) * (row * row + column * column)) *
               std::sqrt(gain) * turn((leaving * x + across * y) / green);
    }
  }
  return total * pi * std::pow(waist * step, 2);
}

TEST_CASE("A mirror and a prism turn each wave that a map has made", "[defaults]") {
  constexpr double waist = 60_um;
  constexpr double sine = 0.04;
  const Grid grid{{97, 90}, {4_um, 4.4_um}};
  const Map fringes =
      testing::sampled(grid, [](double x, double) { return std::cos(wavenumber * sine * x); });
  const auto error = [&](const Element& element, const std::function<double(double, double)>& law) {
    const Field field = measure(
        {GaussianBeam{waist}, Mask{fringes}, element,
         Propagate{.distance = 0.0,
                   .output = {.size = Pair<Index>{25, 6}, .pitch = Pair<double>{11_um, 31_um}}}},
        Setting{grid, green}, Quantity::intensity);
    return error_from(field, [&](double x, double y) {
      return std::norm(turned_beam(x, y, waist, sine, law) + turned_beam(x, y, waist, -sine, law)) /
             4;
    });
  };
  const auto rotated = [](double along, double across, double index, double angle) {
    return along * std::cos(angle) + axial(index, std::hypot(along, across)) * std::sin(angle);
  };
  CHECK(error(Mirror{.tilt = {10_deg, 0.0}, .flip = false}, [&](double along, double across) {
          return rotated(along, across, 1, 20_deg);
        }) < 2e-3);
  CHECK(error(Prism{17_deg, 1.5}, [&](double along, double across) {
          return rotated(rotated(along, across, 1.5, 17_deg), across, 1, -17_deg);
        }) < 2e-3);
}

TEST_CASE("A mirror behind a map keeps the power of a beam that outgrows the window",
          "[defaults][large]") {
  const Grid grid{{49, 40}, 4_um};
  const Map fringes =
      testing::sampled(grid, [](double x, double) { return turn(0.3 * std::sin(x / 9_um)); });
  const System system{GaussianBeam{.waist = 30_um, .polarization = jones::diagonal},
                      ScaleToPower{},
                      Mask{fringes},
                      Propagate{.distance = 10_mm},
                      Mirror{.tilt = {10_deg, 5_deg}},
                      Propagate{.distance = 0.0, .output = {.size = 512}}};
  check_near(number(system, Setting{grid, green}, Quantity::power), 1, 3e-3);
}

TEST_CASE("A point of an object sends its rings past the light's window", "[defaults]") {
  constexpr double f = 100_mm;
  constexpr double radius = 2_mm;
  const Grid cells{{33, 30}, green * f / (4 * radius)};
  const Pair<double> source{cells.coordinate(Axis::x, 2), cells.coordinate(Axis::y, 27)};
  const Map object = real(Map(testing::sampled(cells, [&](double x, double y) {
    return std::hypot(x - source.x, y - source.y) < 1_um ? 1.0 : 0.0;
  })));
  const System optics{PlaneWave{}, CircularAperture{radius},
                      FourierLens{f, {cells.size, cells.pitch}}};
  const Setting setting{{64, 80_um}, green};
  const Field image = result_of(
      {optics, Record{.name = "out", .quantity = Quantity::image, .object = object}}, setting);
  const Field frame =
      result_of({optics, Camera{.name = "out", .object = object, .shot_noise = false}}, setting);
  const auto airy = [&](double x, double y) {
    const double v = wavenumber * radius / f * std::hypot(x - source.x, y - source.y) + 1e-9;
    return std::pow(pi * radius * radius / (green * f) * 2 * std::cyl_bessel_j(1, v) / v, 2);
  };
  // The far half of the picture has only rings from beyond the window.
  const auto far_share = [](const Array& picture) {
    double far = 0;
    for (Index y = 0; y < 30; ++y) {
      for (Index x = 20; x < 33; ++x) far += picture.at({.x = x, .y = y}).real();
    }
    return far;
  };
  const double expected = far_share(testing::sampled(cells, airy));
  CHECK_THAT(far_share(image.samples()), WithinRel(expected, 0.01));
  CHECK_THAT(far_share(frame.samples()) / frame.sum().real(),
             WithinRel(expected / image.sum().real(), 0.05));
}

}  // namespace
}  // namespace undula::defaults_test
