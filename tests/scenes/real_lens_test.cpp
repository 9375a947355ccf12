// Lenses from their prescriptions, against Gaussian algebra, Kirchhoff's integral and stigmatic
// conics.
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/optics/toolkit.hpp"
#include "undula/undula.hpp"

namespace undula::real_lens_test {
namespace {

using namespace literals;
using std::numbers::pi;
using testing::relative_error;
using testing::sampled;
using Function = std::function<Complex(double, double)>;

constexpr double wavelength = 633e-9;
constexpr double wavenumber = 2 * pi / wavelength;
constexpr double glass = 1.5;
const Grid any_grid{{97, 80}, 30_um};

GridRequest on(const Grid& grid) { return {grid.size, grid.pitch, grid.center}; }

Options without_warnings(Options options = {}) {
  options.on_warning = [](const std::string& text) { FAIL_CHECK(text); };
  return options;
}

Field light_of(const System& system, const Options& options = {}) {
  return system(Setting{any_grid, wavelength}, without_warnings(options));
}

double error_of(const Field& got, const Function& expected) {
  return relative_error(got.samples(), sampled(got.grid(), expected));
}

double power_of(System system, const Grid& grid = any_grid) {
  system.add(Record{"power", Quantity::power});
  const Results results = system.run(Setting{grid, wavelength}, without_warnings());
  return results.records.at("power").samples().at({}).real();
}

/// A paraxial Gaussian beam, which is exp(2πi·(a·x² + b·x + c)) along each axis.
class ParaxialBeam {
 public:
  ParaxialBeam(double waist, Pair<double> center = {}, Pair<double> tilt = {}) {
    for (const Axis axis : transverse_axes) {
      const Complex rate(0, 1 / (2 * pi * waist * waist));
      axes_[axis] = {rate, std::sin(tilt[axis]) / wavelength - 2.0 * rate * center[axis],
                     rate * center[axis] * center[axis]};
    }
  }

  ParaxialBeam& go(double distance, double index = 1) {
    const double reduced = wavelength * distance / index;
    for (const Axis axis : transverse_axes) {
      auto& [a, b, c] = axes_[axis];
      const Complex spread = 1.0 + 2.0 * reduced * a;
      c += index * distance / wavelength / 2 - reduced * b * b / (2.0 * spread) +
           Complex(0, 1) * std::log(spread) / (4 * pi);
      a /= spread;
      b /= spread;
    }
    return *this;
  }
  /// Through a surface of this power, in 1/m.
  ParaxialBeam& bend(double power) {
    for (const Axis axis : transverse_axes) axes_[axis][0] -= power / (2 * wavelength);
    return *this;
  }
  ParaxialBeam& singlet(double front, double thickness, double back) {
    return bend((glass - 1) / front).go(thickness, glass).bend((1 - glass) / back);
  }

  Complex operator()(double x, double y) const {
    const auto along = [](const std::array<Complex, 3>& terms, double at) {
      return (terms[0] * at + terms[1]) * at + terms[2];
    };
    return std::exp(Complex(0, 2 * pi) * (along(axes_.x, x) + along(axes_.y, y)));
  }

 private:
  Pair<std::array<Complex, 3>> axes_;
};

struct SurfacePoint {
  optics::Vector at;
  /// Towards the light, and as long as the point's area.
  optics::Vector normal;
  Complex field;
};

/// The points of a spherical mirror within a radius, with the field that falls on them.
std::vector<SurfacePoint> lit_mirror(double curvature_radius, double radius,
                                     const std::function<Complex(const optics::Vector&)>& field) {
  std::vector<SurfacePoint> points;
  constexpr int spokes = 192;
  for (const auto& [node, weight] : optics::gauss_legendre(64)) {
    const double r = radius * (node + 1) / 2;
    const double slope =
        r / std::copysign(std::sqrt(std::pow(curvature_radius, 2) - r * r), curvature_radius);
    const double sag = curvature_radius - r / slope;
    for (int spoke = 0; spoke < spokes; ++spoke) {
      const auto [x, y] = optics::direction(2 * pi * spoke / spokes);
      const optics::Vector at{r * x, r * y, sag};
      const double area = weight * radius / 2 * r * 2 * pi / spokes;
      points.push_back({at, optics::Vector{slope * x, slope * y, -1} * area, field(at)});
    }
  }
  return points;
}

/// The first Rayleigh–Sommerfeld integral over the mirror, at a plane in front of it.
Function reflected(std::vector<SurfacePoint> points, double z) {
  return [points = std::move(points), z](double x, double y) {
    Complex total;
    for (const auto& [at, normal, field] : points) {
      const optics::Vector way = optics::Vector{x, y, z} - at;
      const double length = std::sqrt(dot(way, way));
      total += field * turn(length / wavelength) * (dot(way, normal) / (length * length));
    }
    return total / Complex(0, wavelength);
  };
}

Complex plane_wave_at(Pair<double> tilt, const optics::Vector& at) {
  const Pair<double> sines{std::sin(tilt.x), std::sin(tilt.y)};
  const optics::Vector way{sines.x, sines.y, std::sqrt(1 - optics::dot(sines, sines))};
  return turn(dot(way, at) / wavelength);
}

}  // namespace

TEST_CASE("A slow beam goes through a real lens as Gaussian algebra says, phase and all") {
  const auto [waist, last, pitch] = GENERATE(table<double, double, double>({{30e-6, 0, 4e-6},
                                                                            {30e-6, 0.1, 50e-6},
                                                                            {300e-6, 0, 30e-6},
                                                                            {300e-6, 0.0985, 6e-6},
                                                                            {300e-6, 0.25, 40e-6},
                                                                            {900e-6, 0.0985, 2e-6},
                                                                            {900e-6, 0.09, 6e-6}}));
  const Pair<double> center{40_um, -25_um};
  const Pair<double> tilt{2e-4, 1e-4};
  const RealLens lens{.surfaces = {Surface{60_mm, 2_mm, glass}, Surface{-300_mm, last}},
                      .output = on({{81, 64}, pitch, {5_um, 3_um}})};
  const Field light = light_of(
      {GaussianBeam{.waist = waist, .center = {center.x, center.y}, .tilt = {tilt.x, tilt.y}},
       lens});
  CAPTURE(waist, last);
  CHECK(error_of(light, ParaxialBeam(waist, center, tilt).singlet(60_mm, 2_mm, -300_mm).go(last)) <
        3e-3);
  CHECK(light.frame().z.at({}) == Approx(2_mm + last));
}

TEST_CASE("A beam expander keeps the Gouy phase of its inner focus") {
  const double eyepiece = GENERATE(25e-3, -25e-3);
  const double gap = 150_mm + 2 * eyepiece - 0.7_mm;
  const RealLens lens{.surfaces = {Surface{eyepiece, 1_mm, glass}, Surface{{}, gap},
                                   Surface{{}, 2_mm, glass}, Surface{-75_mm, 300_mm}},
                      .output = on({{70, 75}, 50_um})};
  ParaxialBeam beam(200_um, {30_um, 0});
  beam.singlet(eyepiece, 1_mm, INFINITY).go(gap).singlet(INFINITY, 2_mm, -75_mm).go(300_mm);
  CHECK(error_of(light_of({GaussianBeam{.waist = 200_um, .center = {30_um, 0.0}}, lens}), beam) <
        3e-3);
}

TEST_CASE("A spherical mirror gives Kirchhoff's field through focus, on and off the axis") {
  const double angle = GENERATE(0.0, 0.03);
  const double defocus = GENERATE(0.0, -0.3e-3);
  const Pair<double> tilt{angle, angle / 3};
  const Grid image{{21, 18}, 3_um, {50_mm * std::tan(tilt.x), 50_mm * std::tan(tilt.y)}};
  const Surface mirror{
      .radius = -100_mm, .thickness = -49.9_mm, .mirror = true, .semi_diameter = 4_mm};
  const Field light =
      light_of({PlaneWave{.tilt = {tilt.x, tilt.y}},
                RealLens{.surfaces = {mirror}, .defocus = defocus, .output = on(image)}});
  const auto points =
      lit_mirror(-100_mm, 4_mm, [&](const optics::Vector& at) { return plane_wave_at(tilt, at); });
  CAPTURE(angle, defocus);
  CHECK(error_of(light, reflected(points, -49.9_mm - defocus)) < default_accuracy);
}

TEST_CASE("Each point of a wide field gets its own aberrations") {
  // A grating's orders are one envelope if it is given as a map.
  const double sine = 0.012;
  const Grid grid{288, 16_um};
  const Array fringes = sampled(grid, [&](double x, double y) {
    return std::exp(-(x * x + y * y) / std::pow(0.8_mm, 2)) * 2 * std::cos(wavenumber * sine * x);
  });
  const Grid image{{25, 20}, 1.5_um, {10_mm * sine, 0}};
  const RealLens mirror{
      .surfaces = {Surface{.radius = -20_mm, .thickness = -10_mm, .mirror = true}},
      .output = on(image)};
  const Field light = GENERATE(true, false)
                          ? System{mirror}(Field(fringes, grid, wavelength), without_warnings())
                          : System{PlaneWave{}, Mask{fringes}, mirror}(Setting{grid, wavelength},
                                                                       without_warnings());
  const auto points = lit_mirror(-20_mm, 2.5_mm, [&](const optics::Vector& at) {
    const double x = at.x - sine * at.z;
    return std::exp(-(x * x + at.y * at.y) / std::pow(0.8_mm, 2)) *
           plane_wave_at({std::asin(sine), 0}, at);
  });
  CHECK(error_of(light, reflected(points, -10_mm)) < default_accuracy);
}

TEST_CASE("So does a grating's order, and each of two beams that are joined") {
  const double sine = wavelength / 10_um;
  const RealLens lens{.surfaces = {Surface{26_mm, 3_mm, glass}, Surface{{}, 49.6_mm}},
                      .output = on({{33, 30}, 2_um, {3.28_mm, 0}})};
  const auto beam = [](double tilt) {
    return GaussianBeam{.waist = 1.2_mm, .tilt = {std::asin(tilt), 0.0}};
  };
  const Field alone = light_of({beam(sine), lens});
  const Field order =
      light_of({beam(0), PhaseGrating{.period = 10_um, .profile = GratingProfile::blazed}, lens});
  CHECK(relative_error(abs(order.samples()), abs(alone.samples())) < default_accuracy);
  const Field joined = light_of({beam(-sine), Arm{"other", {beam(sine)}}, Join{"other"}, lens});
  CHECK(relative_error(joined.samples(), alone.samples()) < default_accuracy);
}

TEST_CASE("Beams that lie far apart and are clipped in the lens are each what they are alone",
          "[large]") {
  const double angle = 0.35;
  const RealLens lens{.surfaces = {Surface{5.2_mm, 0.6_mm, glass}, Surface{{}, 2_mm},
                                   Surface{.thickness = 7.6_mm, .semi_diameter = 0.9_mm}},
                      .coating = Coating::none,
                      .output = on({{25, 22}, 8_um, {3.64_mm, 0}})};
  const auto beam = [](const Value& tilt) {
    return GaussianBeam{.waist = 0.1_mm, .tilt = {tilt, 0.0}};
  };
  const Field alone = light_of({beam(angle), lens});
  REQUIRE(std::abs(alone.samples().at({.x = 12, .y = 11})) > 1);
  const Field joined = light_of({beam(-angle), Arm{"other", {beam(angle)}}, Join{"other"}, lens});
  CHECK(relative_error(joined.samples(), alone.samples()) < default_accuracy);
  // The third order of a binary grating has 2/3π of the amplitude.
  const Field order =
      light_of({beam(0.0), PhaseGrating{.period = 3 * wavelength / std::sin(angle)}, lens});
  CHECK(relative_error(abs(order.samples()) * (1.5 * pi), abs(alone.samples())) < default_accuracy);
  // The stop blocks all of the last member.
  const Array members = light_of({beam(batch({angle, 0.7})), lens}).samples();
  CHECK(relative_error(members.slice(Axis::batch, 0), alone.samples()) < default_accuracy);
  CHECK(std::abs(members.at({.x = 12, .y = 11, .batch = 1})) < default_accuracy);
}

TEST_CASE("A field whose aberrations change by many waves is the sum of its beams") {
  const Grid grid{{320, 12}, {1.7_um, 30_um}};
  const double waist = 70_um;
  const Array both = sampled(grid, [&](double x, double y) {
    return std::exp(-(x * x + y * y) / (waist * waist)) *
           (turn(0.15 * x / wavelength) + turn(-0.07 * x / wavelength));
  });
  const RealLens lens{.surfaces = {Surface{0.8_mm, 0.3_mm, glass}, Surface{{}, 1.4_mm}},
                      .output = on({{128, 7}, {5_um, 4_um}})};
  const auto beam = [&](double sine) {
    return GaussianBeam{.waist = waist, .tilt = {std::asin(sine), 0.0}};
  };
  const Field light =
      System{lens}(Field(both, grid, wavelength), without_warnings({.accuracy = 0.1}));
  const Field beams = light_of({beam(0.15), Arm{"other", {beam(-0.07)}}, Join{"other"}, lens});
  CHECK(relative_error(light.samples(), beams.samples()) < default_accuracy);
}

TEST_CASE("A wide angle finds its pupil, although the ray through the first vertex is lost") {
  const double angle = 0.3;
  const auto spot = [&](double gap) {
    const Surface dome{
        .radius = 2_mm, .thickness = 5.5_mm, .index = glass, .semi_diameter = 0.1_mm};
    return light_of(
        {PlaneWave{.tilt = {0.0, angle}},
         RealLens{.surfaces = {Surface{.thickness = gap}, dome, Surface{.index = glass}},
                  .output = on({{21, 24}, 4_um, {0, 1.105_mm}})}});
  };
  const Array near = spot(0).samples();
  REQUIRE(std::abs(near.at({.x = 10, .y = 12})) > 5);
  CHECK(relative_error(spot(20_mm).samples(), near * turn(20_mm * std::cos(angle) / wavelength)) <
        default_accuracy);
}

TEST_CASE("A plate at the focus of a fast beam needs no grid that holds the focus's rings") {
  const System focus{PlaneWave{}, CircularAperture{0.2_mm}, ThinLens{2_mm}, Propagate{2_mm}};
  const Grid image{{25, 20}, 1.5_um};
  const RealLens plate{.surfaces = {Surface{{}, 0.15_mm, glass}, Surface{{}, -0.1_mm}},
                       .coating = Coating::none,
                       .output = on(image)};
  const Field waves = light_of({focus, Interface{glass}, Propagate{0.15_mm}, Interface{1.0},
                                Propagate{.distance = -0.1_mm, .output = on(image)}});
  CHECK(relative_error(light_of({focus, plate}, {.grid_limit = 256}).samples(), waves.samples()) <
        default_accuracy);
}

TEST_CASE("A flat plate passes each plane wave of a steep beam with its own phase") {
  const auto [waist, before, angle] = GENERATE(table<double, double, double>(
      {{1.2e-6, 0.3e-3, 0.0}, {1.2e-6, -0.4e-3, 0.2}, {20e-6, 0.0, 0.5}, {3e-6, 0.0, 0.0}}));
  const double thickness = 170_um;
  const double after = -before - thickness / glass;
  const Grid image{{41, 36}, waist / 3};
  const GaussianBeam beam{.waist = waist, .tilt = {angle, 0.0}};
  const RealLens plate{.surfaces = {Surface{{}, thickness, glass}, Surface{{}, after}},
                       .coating = Coating::none,
                       .output = on(image)};
  const Field light = light_of({beam, Propagate{before}, plate});
  const Field waves = light_of({beam, Interface{glass}, Propagate{thickness}, Interface{1.0},
                                Propagate{.distance = before + after, .output = on(image)}},
                               {.accuracy = 1e-3});
  CAPTURE(waist, before, angle);
  CHECK(relative_error(light.samples(), waves.samples()) < default_accuracy);
}

TEST_CASE("A paraboloid of high aperture gives the vector field of the Debye integral") {
  const double focal_length = 1_mm;
  const double radius = 1.2_mm;
  const Surface mirror{.radius = -2 * focal_length,
                       .thickness = -focal_length,
                       .conic = -1.0,
                       .mirror = true,
                       .semi_diameter = radius};
  const Field light = light_of({PlaneWave{.polarization = {1, 0}},
                                RealLens{.surfaces = {mirror}, .output = on({{33, 30}, 80_nm})}});
  const auto integral = [&](int order, double distance) {
    const double steepest = 2 * std::atan(radius / (2 * focal_length));
    double total = 0;
    for (const auto& [node, weight] : optics::gauss_legendre(32)) {
      const double angle = steepest * (node + 1) / 2;
      const double cosine = std::cos(angle);
      const std::array factors{1 + cosine, std::sin(angle), 1 - cosine};
      total += weight * steepest / 2 * std::sin(angle) * 2 / (1 + cosine) * factors.at(order) *
               std::cyl_bessel_j(order, wavenumber * distance * std::sin(angle));
    }
    return total * turn(focal_length / wavelength) * Complex(0, -wavenumber * focal_length / 2);
  };
  const auto component = [&](Index number) {
    return light.samples().slice(Axis::polarization, number);
  };
  CHECK(relative_error(component(0), sampled(light.grid(), [&](double x, double y) {
                         return integral(0, std::hypot(x, y)) +
                                integral(2, std::hypot(x, y)) * std::cos(2 * std::atan2(y, x));
                       })) < default_accuracy);
  CHECK(relative_error(component(2), sampled(light.grid(), [&](double x, double y) {
                         return integral(1, std::hypot(x, y)) *
                                Complex(0, -2 * std::cos(std::atan2(y, x)));
                       })) < default_accuracy);
}

TEST_CASE("A hyperboloid collimates a diode, and keeps its power") {
  const double waist = 1.3_um;
  const Surface front{
      .radius = 4_mm * (glass - 1), .thickness = 3_mm, .index = glass, .conic = -glass * glass};
  const System diode{
      GaussianBeam{.waist = waist}, Propagate{4_mm},
      RealLens{.surfaces = {front, Surface{{}, 10_mm}}, .output = on({{101, 96}, 50_um})}};
  CHECK(power_of(diode) ==
        Approx(power_of({GaussianBeam{.waist = waist}}, {128, 0.1_um})).epsilon(2e-3));
  const Field light = light_of(diode);
  for (const Index x : {50, 56, 62}) {
    const Complex ratio =
        light.samples().at({.x = x, .y = 48}) / light.samples().at({.x = 50, .y = 48});
    CHECK(std::abs(std::arg(ratio)) < 0.03);
  }
}

TEST_CASE("An ellipsoid images a point, whose light the lens's own aperture ends") {
  const double near = 40_mm;
  const double far = 120_mm;
  const double radius = 2 * near * far / (near + far);
  const Surface mirror{.radius = -radius,
                       .thickness = -far,
                       .conic = -std::pow((far - near) / (far + near), 2),
                       .mirror = true,
                       .semi_diameter = 4_mm};
  const Field light = light_of({SphericalWave{.distance = near},
                                RealLens{.surfaces = {mirror}, .output = on({{31, 28}, 2.5_um})}});
  const Complex peak = light.samples().at({.x = 15, .y = 14});
  CHECK(error_of(light, [&](double x, double y) {
          const double v = wavenumber * std::hypot(x, y) * 4_mm / far;
          return peak * turn((x * x + y * y) / (2 * wavelength * far)) *
                 (v == 0 ? 1 : 2 * std::cyl_bessel_j(1, v) / v);
        }) < default_accuracy);
  CHECK(std::abs(peak) == Approx(pi * 4_mm * 4_mm / (wavelength * far)).epsilon(0.01));
}

TEST_CASE("Apertures within a lens are those of the same optics in separate steps") {
  const auto perfect = [](double focal_length, double thickness) {
    return Surface{.thickness = thickness, .focal_length = focal_length};
  };
  const Grid image{{45, 40}, GENERATE(8e-6, 40e-6)};
  const bool is_spatial_filter = image.pitch.x > 10_um;
  const GaussianBeam beam{.waist = 0.6_mm, .center = {0.1_mm, 0.0}};
  System surfaces{
      Surface{.thickness = 30_mm, .semi_diameter = 0.8_mm, .aperture_center = {0.2_mm, 0.0}},
      perfect(100_mm, 20_mm),
      Surface{.thickness = 80_mm, .semi_diameter = 0.6_mm, .obscuration = 0.15_mm}};
  System steps{beam,
               CircularAperture{0.8_mm, {0.2_mm, 0.0}},
               Propagate{30_mm},
               ThinLens{100_mm},
               Propagate{20_mm},
               AnnularAperture{0.6_mm, 0.15_mm},
               Propagate{80_mm}};
  if (is_spatial_filter) {
    surfaces.add(Surface{.thickness = 50_mm, .semi_diameter = 45_um});
    surfaces.add(perfect(50_mm, 10_mm));
    steps = {steps, CircularAperture{45_um}, Propagate{50_mm}, ThinLens{50_mm}, Propagate{10_mm}};
  }
  steps.add(Propagate{.distance = 0.0, .output = on(image)});
  const Field light = light_of({beam, RealLens{.surfaces = surfaces, .output = on(image)}});
  CHECK(relative_error(light.samples(), light_of(steps, {.accuracy = 3e-3}).samples()) <
        default_accuracy);
}

TEST_CASE("A lens's aperture blurs the image of an edge, although the beam itself passes freely") {
  const System object{PlaneWave{}, RectangularAperture{{0.1_mm, 0.16_mm}, {20_um, 0.0}},
                      Propagate{40_mm}};
  const Grid image{{41, 48}, 5_um};
  const Surface lens{.thickness = 40_mm, .focal_length = 20_mm, .semi_diameter = 0.8_mm};
  const Field light = light_of({object, RealLens{.surfaces = {lens}, .output = on(image)}});
  const Field steps = light_of({object, CircularAperture{0.8_mm}, ThinLens{20_mm},
                                Propagate{.distance = 40_mm, .output = on(image)}},
                               {.paraxial = true});
  CHECK(relative_error(light.samples(), steps.samples()) < default_accuracy);
}

TEST_CASE("It does so behind other optics too, and for an object on the first surface") {
  const System object{PlaneWave{}, RectangularAperture{{0.1_mm, 0.16_mm}, {20_um, 0.0}}};
  const Grid image{{41, 48}, 5_um};
  const Surface lens{.thickness = 40_mm, .focal_length = 20_mm, .semi_diameter = 0.8_mm};
  const Field steps = light_of({object, Propagate{40_mm}, CircularAperture{0.8_mm}, ThinLens{20_mm},
                                Propagate{.distance = 40_mm, .output = on(image)}},
                               {.paraxial = true});
  const RealLens alone{.surfaces = {lens}, .output = on(image)};
  const RealLens with_gap{.surfaces = {Surface{.thickness = 40_mm}, lens}, .output = on(image)};
  for (const System& rest :
       {System{Propagate{40_mm}, Mask{1.0}, alone}, System{with_gap},
        System{Propagate{40_mm}, ThinLens{40_mm},
               RealLens{.surfaces = {Surface{
                            .thickness = 40_mm, .focal_length = 40_mm, .semi_diameter = 0.8_mm}},
                        .output = on(image)}}}) {
    CHECK(relative_error(light_of({object, rest}).samples(), steps.samples()) < default_accuracy);
  }
}

TEST_CASE("The waves from the rim of a small, fast lens cross a face on rays of their own") {
  constexpr double radius = 0.06e-3;
  constexpr double focus = 0.12e-3;
  constexpr double gap = 4e-6;
  const RealLens lens{.surfaces = {Surface{.thickness = focus - glass * gap,
                                           .index = glass,
                                           .focal_length = focus / glass,
                                           .semi_diameter = radius},
                                   Surface{.thickness = gap}},
                      .output = on({{24, 1}, 0.3_um})};
  // The plane waves of the lens's field, each through the flat face with all of its power.
  const auto rule = optics::gauss_legendre(360);
  std::vector<std::pair<double, Complex>> waves;
  for (const auto& [node, weight] : rule) {
    const double angle = pi / 4 * (1 + node);
    const double inside = std::sqrt(1 - std::pow(std::sin(angle) / glass, 2));
    Complex spectrum;
    for (const auto& [place, share] : rule) {
      const double r = radius * (1 + place) / 2;
      const double path = std::hypot(r, focus);
      spectrum += share * radius / 2 * r * std::sqrt(path / focus) *
                  turn(glass * (focus - path) / wavelength) *
                  ::j0(wavenumber * r * std::sin(angle));
    }
    const double length = glass * inside * (focus - glass * gap) + std::cos(angle) * gap;
    waves.emplace_back(wavenumber * std::sin(angle),
                       spectrum * turn(length / wavelength) * std::sqrt(inside * std::cos(angle)) *
                           std::sin(angle) * wavenumber * wavenumber * weight * pi / 4.0);
  }
  CHECK(error_of(light_of({PlaneWave{}, lens}), [&](double x, double) {
          Complex total;
          for (const auto& [across, amplitude] : waves) total += amplitude * ::j0(across * x);
          return total;
        }) < default_accuracy);
}

TEST_CASE("The waves from a stop within a lens start at the stop, and not at its image") {
  // A gap before the stop only delays a plane wave, but gives the stop's image aberrations.
  const double angle = 0.5;
  const auto spot = [&](double gap) {
    const Surface lens{.thickness = 0.4_mm, .focal_length = 0.4_mm, .semi_diameter = 40_um};
    return light_of({PlaneWave{.tilt = {0.0, angle}},
                     RealLens{.surfaces = {Surface{.thickness = gap}, lens},
                              .output = on({{13, 16}, 3_um, {0, 0.4_mm * std::tan(angle)}})}})
        .samples();
  };
  CHECK(relative_error(spot(2_mm), spot(0) * turn(2_mm * std::cos(angle) / wavelength)) <
        default_accuracy / 3);
}

TEST_CASE("The steepest waves from the rim of an aberrated mirror are Kirchhoff's", "[large]") {
  const Pair<double> tilt{0, 0.5};
  const Surface mirror{
      .radius = -2_mm, .thickness = -0.8_mm, .mirror = true, .semi_diameter = 0.15_mm};
  const Grid image{{9, 14}, 6_um, {0, 0.8_mm * std::tan(tilt.y)}};
  const Field light = light_of(
      {PlaneWave{.tilt = {tilt.x, tilt.y}}, RealLens{.surfaces = {mirror}, .output = on(image)}});
  const auto points =
      lit_mirror(-2_mm, 0.15_mm, [&](const optics::Vector& at) { return plane_wave_at(tilt, at); });
  CHECK(error_of(light, reflected(points, -0.8_mm)) < default_accuracy / 4);
}

TEST_CASE("Two stops that vignette a steep beam are those of separate steps", "[large]") {
  const double angle = 0.5;
  const double radius = 0.1_mm;
  const double gap = 0.4_mm;
  const Pair<Value> center{0.0, 0.6 * radius - gap * std::tan(angle)};
  const PlaneWave wave{.tilt = {0.0, angle}};
  const GridRequest image = on({{1, 16}, 6_um, {0, 0.8_mm * std::tan(angle)}});
  const Surface first{.thickness = gap, .semi_diameter = radius, .aperture_center = center};
  Surface lens{.thickness = 0.8_mm, .focal_length = 0.8_mm};
  const Field steps =
      light_of({wave, CircularAperture{radius, center}, Propagate{gap}, CircularAperture{radius},
                RealLens{.surfaces = {lens}, .output = image}});
  lens.semi_diameter = radius;
  const Field light = light_of(
      {wave, RealLens{.surfaces = {Surface{.thickness = 2_mm}, first, lens}, .output = image}});
  CHECK(
      relative_error(light.samples(), steps.samples() * turn(2_mm * std::cos(angle) / wavelength)) <
      0.7 * default_accuracy);
}

TEST_CASE("A fine map's band may be wider than a small lens has rays for") {
  const Grid grid{80, 1.8_um};
  const RealLens lens{
      .surfaces = {Surface{
          .thickness = 120_um, .index = glass, .focal_length = 80_um, .semi_diameter = 60_um}},
      .output = on({24, 0.3_um})};
  const Mask clear{sampled(grid, [](double, double) { return 1.0; })};
  const Field light =
      System{PlaneWave{}, clear, lens}(Setting{grid, wavelength}, without_warnings());
  CHECK(relative_error(light.samples(), light_of({PlaneWave{}, lens}).samples()) <
        default_accuracy);
}

TEST_CASE("A grating before a map is taken order by order") {
  // The map's samples do not resolve the fifth order.
  const Grid grid{{40, 36}, 8_um};
  const double sine = 5 * wavelength / 60_um;
  const System rest{
      Propagate{0.1_mm},
      PhaseMask{real(sampled(grid, [](double x, double) { return 0.5 * std::sin(x / 50_um); }))},
      RealLens{.surfaces = {Surface{.thickness = 5_mm, .focal_length = 5_mm}},
               .output = on({{9, 8}, 3_um, {5_mm * sine, 0}})}};
  const auto spot = [&](const System& source) {
    return abs(System{source, rest}(Setting{grid, wavelength}, without_warnings()).samples());
  };
  CHECK(relative_error(spot({GaussianBeam{60_um}, PhaseGrating{.period = 60_um}}) * (2.5 * pi),
                       spot({GaussianBeam{.waist = 60_um, .tilt = {std::asin(sine), 0.0}}})) <
        default_accuracy);
}

TEST_CASE("A colour whose orders miss the record is judged against one that lands") {
  const RealLens lens{
      .surfaces = {Surface{
                       .radius = 26_mm, .thickness = 3_mm, .index = glass, .semi_diameter = 3_mm},
                   Surface{.thickness = 48_mm}},
      .output = on({32, 8_um, {15.71_mm, 0}})};
  const System spectrometer{PlaneWave{}, AmplitudeGrating{.period = 1.5_um}, lens, Record{"out"}};
  CHECK_NOTHROW(spectrometer.check(Setting{{128, 40_um}, {450_nm, 900_nm}},
                                   {.strict = true, .final_field = false}));
}

TEST_CASE("A thick lens, flat side first, has the spherical aberration of its back face") {
  const double radius = 26_mm;
  const double focal_length = radius / (glass - 1);
  const double pupil = 2.5_mm;
  const Field focus =
      light_of({PlaneWave{}, CircularAperture{pupil}, ThickLens{glass, 4_mm, {}, -radius},
                Propagate{.distance = focal_length, .output = on({{9, 8}, 2_um})}});
  // On the axis, each zone of the pupil comes by its own path from the sphere to the focus.
  Complex mean;
  for (const auto& [node, weight] : optics::gauss_legendre(32)) {
    const double height = pupil * std::sqrt((node + 1) / 2);
    const double sag = radius - std::sqrt(radius * radius - height * height);
    mean += weight / 2 * turn((std::hypot(focal_length + sag, height) - glass * sag) / wavelength);
  }
  const double perfect = pi * pupil * pupil / (wavelength * focal_length);
  REQUIRE(std::abs(mean) < 0.8);
  CHECK(std::abs(focus.samples().at({.x = 4, .y = 4})) ==
        Approx(perfect * std::abs(mean)).epsilon(default_accuracy));

  // A perfect lens in the exit pupil takes the reference sphere out, and leaves the aberration.
  const double edge = pupil * focal_length / (focal_length + pupil * pupil / (2 * radius));
  const RealLens collimated{
      .surfaces = {Surface{{}, 4_mm, glass}, Surface{-radius},
                   Surface{.focal_length = -focal_length, .semi_diameter = edge}}};
  const Results results = System{PlaneWave{}, collimated, Record{"ratio", Quantity::strehl}}.run(
      Setting{any_grid, wavelength}, without_warnings());
  CHECK(results.records.at("ratio").samples().at({}).real() ==
        Approx(std::norm(mean)).epsilon(default_accuracy));
}

TEST_CASE("An output without a centre lies about the chief ray, also in a scene with no grid") {
  const RealLens lens{.surfaces = {Surface{.thickness = 50_mm, .focal_length = 50_mm}},
                      .output = {.size = Pair<Index>(24), .pitch = 4_um}};
  const Field spot = System{GaussianBeam{.waist = 1_mm, .tilt = {0.0, 0.06}}, lens}(
      Setting{.spectrum = wavelength}, without_warnings());
  CHECK(spot.grid().center.y == Approx(50_mm * std::tan(0.06)).margin(4_um));
}

TEST_CASE("A fold mirror turns the axes, and changes nothing else") {
  const Pair<Value> fold{45_deg, 0.0};
  const RealLens lens{.surfaces = {Surface{60_mm, 2_mm, glass}, Surface{-300_mm, 40_mm},
                                   Surface{.mirror = true, .semi_diameter = 10_mm, .tilt = fold},
                                   Surface{.thickness = -55_mm, .tilt = fold}},
                      .output = on({{61, 64}, 4_um})};
  const Field light = light_of({GaussianBeam{.waist = 0.5_mm, .center = {0.1_mm, 0.2_mm}}, lens});
  CHECK(error_of(light,
                 ParaxialBeam(0.5_mm, {0.1_mm, 0.2_mm}).singlet(60_mm, 2_mm, -300_mm).go(95_mm)) <
        3e-3);
  CHECK(light.frame().z.at({}) == Approx(97_mm));
}

TEST_CASE("Bare glass loses what Fresnel says, and a quarter-wave film nothing") {
  const System singlet{Surface{60_mm, 2_mm, glass}, Surface{{}, 100_mm}};
  const GaussianBeam beam{.waist = 0.3_mm, .polarization = {1, Complex(0, 1)}};
  const auto share = [&](const RealLens& lens) {
    return power_of({beam, lens}) / power_of({beam});
  };
  CHECK(share({.surfaces = singlet}) == Approx(1).epsilon(1e-3));
  CHECK(share({.surfaces = singlet, .coating = Coating::none}) ==
        Approx(0.96 * 0.96).epsilon(1e-3));
  const Film film{std::sqrt(glass), wavelength / (4 * std::sqrt(glass))};
  CHECK(share({.surfaces = singlet, .films = {film}}) == Approx(1).epsilon(1e-3));
}

TEST_CASE("Wavelengths, field angles and planes of one run are those of separate runs") {
  const std::vector<double> wavelengths{486_nm, 656_nm};
  const std::vector<double> angles{0, 2e-4};
  const std::vector<double> planes{-0.3_mm, 0.4_mm};
  const auto image = [](const Spectrum& spectrum, const Value& angle, const Distances& defocus) {
    const System singlet{Surface{.radius = 26_mm,
                                 .thickness = 3_mm,
                                 .index = Material::named("N-BK7"),
                                 .semi_diameter = 2_mm},
                         Surface{{}, 48.2_mm}};
    return System{
        PlaneWave{.tilt = {angle, 0.0}},
        RealLens{.surfaces = singlet, .defocus = defocus, .output = on({{40, 37}, 3_um})}}(
        Setting{any_grid, spectrum}, without_warnings());
  };
  const Field all = image(wavelengths, batch(angles), planes);
  for (const Position at :
       {Position{}, Position{.z = 1, .wavelength = 1}, Position{.z = 1, .batch = 1}}) {
    const Field one = image(wavelengths.at(at.wavelength), angles.at(at.batch), planes.at(at.z));
    CHECK(relative_error(all.samples().region(at, one.shape()), one.samples()) < default_accuracy);
  }
}

TEST_CASE("A real lens also serves in a paraxial scene, in the discrete model and with no grid") {
  const GaussianBeam beam{.waist = 0.3_mm};
  const System lens{
      beam,
      RealLens{
          .surfaces = {
              Surface{.radius = 60_mm, .thickness = 2_mm, .index = glass, .semi_diameter = 5_mm},
              Surface{-300_mm, 98_mm}}}};
  const ParaxialBeam focus = ParaxialBeam(0.3_mm).singlet(60_mm, 2_mm, -300_mm).go(98_mm);
  CHECK(error_of(light_of(lens, {.paraxial = true}), focus) < 1e-3);
  CHECK(error_of(light_of(lens, {.sampling = Sampling::grid}), focus) < 3e-3);
  CHECK(error_of(lens(Setting{.spectrum = wavelength}, without_warnings()), focus) < 3e-3);
}

TEST_CASE("A lens's gradients agree with differences of whole runs", "[large]") {
  const auto [key, step] = GENERATE(table<std::string, double>({{"surfaces.1.radius", 2e-7},
                                                                {"surfaces.1.thickness", 1e-6},
                                                                {"surfaces.1.conic", 1e-3},
                                                                {"surfaces.1.even", 1.0},
                                                                {"surfaces.2.thickness", 2e-7},
                                                                {"surfaces.2.tilt.y", 1e-6}}));
  const RealLens lens{
      .surfaces =
          {Surface{.radius = 8_mm, .thickness = 2_mm, .index = glass, .conic = -0.3, .even = {2e4}},
           Surface{.radius = -90_mm, .thickness = 13.45_mm, .tilt = {0.0, 1e-4}}},
      .output = on({{17, 14}, 1_um, {5_um, 2_um}})};
  const System system{GaussianBeam{.waist = 1.2_mm}, CircularAperture{1.5_mm},
                      vary(lens, "lens", {key}), Record{"spot", Quantity::intensity}};
  const Setting setting{any_grid, wavelength, Precision::float64};
  GradientPlan plan =
      system.gradient(setting, {SquaredError{.record = "spot", .target = 3e3}}, without_warnings());
  plan.run();
  const double slope = plan.gradients().at("lens/" + key).at({}).real();
  const Array first = plan.parameters().at("lens/" + key).clone();
  const auto loss_at = [&, name = "lens/" + key](double change) {
    plan.set(name, first + change);
    return plan.run();
  };
  CAPTURE(key);
  CHECK(slope == Approx((loss_at(step) - loss_at(-step)) / (2 * step)).epsilon(1e-3));
}

TEST_CASE("What is wrong with a prescription is told by its surface") {
  const auto run = [](const System& surfaces) {
    light_of(
        {GaussianBeam{.waist = 0.2_mm, .center = {1_mm, 0.0}}, RealLens{.surfaces = surfaces}});
  };
  CHECK_THROWS_WITH(run({Surface{9_mm, 1_mm, glass}, Surface{0.5_mm}}),
                    ContainsSubstring("misses surface 2"));
  CHECK_THROWS_WITH(run({Surface{}, Surface{.index = glass, .mirror = true}}),
                    ContainsSubstring("surface 2: a mirror"));
  CHECK_THROWS_WITH(run({ThinLens{1.0}}), ContainsSubstring("must be a surface"));
}

}  // namespace undula::real_lens_test
