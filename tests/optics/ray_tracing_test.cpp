// Exact rays, coatings and first-order data against closed forms.
#include <numbers>

#include "support/catch.hpp"
#include "undula/optics/toolkit/first_order.hpp"

namespace undula::ray_tracing_test {
namespace {

using namespace optics;
using std::numbers::pi;

constexpr double vacuum = 600e-9;

Prescription lens_of(std::vector<Face> faces, double index = 1) {
  return {vacuum, index, std::move(faces)};
}

Vector towards(const Vector& way) { return way * (1 / std::sqrt(dot(way, way))); }
Vector at_angle(double angle) { return {0, std::sin(angle), std::cos(angle)}; }
double distance(const Vector& one, const Vector& other) {
  return std::sqrt(dot(one - other, one - other));
}

/// Collimated rays all reach the origin of the last surface, by one optical path.
void check_stigmatic(const Prescription& lens, double radius, double path) {
  for (const Vector& start :
       {Vector{}, Vector{radius, 0, 0}, Vector{-0.3 * radius, 0.8 * radius, 0}}) {
    const Ray ray = lens.trace({start});
    CHECK(distance(ray.position, {}) < 1e-13 * path);
    CHECK_THAT(ray.path.real(), WithinRel(path, 1e-14));
  }
}

/// Of the s and the p wave, at a flat surface.
std::array<Complex, 2> amplitudes_at(const Face& face, double angle, double before = 1) {
  std::array<Complex, 2> found;
  lens_of({face}, before).trace({{}, at_angle(angle)}, [&](const Incidence& incidence) {
    found = amplitudes(incidence, vacuum);
  });
  return found;
}

TEST_CASE("Conics are stigmatic") {
  constexpr double n = 1.6;
  SECTION("a paraboloid") {
    check_stigmatic(lens_of({{.curvature = -1 / 0.2, .conic = -1, .is_mirror = true},
                             {.origin = {0, 0, -0.1}}}),
                    0.15, 0.1);
  }
  SECTION("the same, as a term of r²") {
    check_stigmatic(lens_of({{.terms = {-1 / 0.4}, .is_mirror = true}, {.origin = {0, 0, -0.1}}}),
                    0.15, 0.1);
  }
  SECTION("an ellipsoid, into the glass") {
    constexpr double f = 0.01 * n / (n - 1);
    check_stigmatic(lens_of({{.curvature = 100, .conic = -1 / (n * n), .index = n},
                             {.origin = {0, 0, f}, .index = n}}),
                    0.012, n * f);
  }
  SECTION("a hyperboloid, out of the glass") {
    constexpr double f = 0.01 / (n - 1);
    check_stigmatic(lens_of({{.curvature = -100, .conic = -n * n}, {.origin = {0, 0, f}}}, n), 0.03,
                    f);
  }
  SECTION("a Cassegrain") {
    // The secondary takes the focus from 1 m behind it to 5 m in front.
    check_stigmatic(
        lens_of({{.curvature = -1 / 10.0, .conic = -1, .is_mirror = true},
                 {.origin = {0, 0, -4}, .curvature = -0.4, .conic = -2.25, .is_mirror = true},
                 {.origin = {0, 0, 5}}}),
        1.2, 9);
  }
  SECTION("a perfect lens") {
    check_stigmatic(lens_of({{.index = n, .power = 100}, {.origin = {0, 0, 0.01 * n}, .index = n}}),
                    0.02, 0.01 * n * n);
  }
}

TEST_CASE("A paraboloid collimates the light that crosses its axis at a right angle") {
  constexpr double f = 0.05;
  const Prescription mirror =
      lens_of({{.axes = turned_axes({pi / 2, 0, 0})},
               {.origin = {0, 0, f}, .curvature = -1 / (2 * f), .conic = -1, .is_mirror = true},
               {.origin = {0, 0, -3 * f}}});
  for (const double angle : {-0.2, -0.01, 0.0, 0.01, 0.2}) {
    const Ray ray = mirror.trace({{}, at_angle(angle)});
    CHECK(distance(ray.direction, {0, 0, -1}) < 1e-14);
    CHECK_THAT(ray.position.y, WithinRel(2 * f * std::tan(pi / 4 + angle / 2), 1e-13));
    CHECK_THAT(ray.path.real(), WithinRel(4 * f, 1e-14));
  }
}

TEST_CASE("A sphere has its aplanatic points") {
  constexpr double n = 1.7;
  constexpr double radius = 2e-3;
  const Prescription sphere = lens_of({{.curvature = -1 / radius}}, n);
  const Vector object{0, 0, -radius * (1 + 1 / n)};
  const Vector image{0, 0, -radius * (1 + n)};
  for (const double angle : {0.1, 0.7, 1.0}) {
    const Ray ray = sphere.trace({object, at_angle(angle)});
    CHECK(distance(ray.direction, towards(ray.position - image)) < 1e-14);
    CHECK_THAT(ray.direction.y, WithinRel(std::sin(angle) / n, 1e-14));
    CHECK_THAT(ray.path.real(), WithinRel(distance(ray.position, image), 1e-14));
  }
}

TEST_CASE("Rays keep to Fermat's principle through tilted aspheres") {
  const Prescription lens = lens_of({
      {.curvature = 60, .conic = -0.7, .terms = {3, 2e4, -4e7}, .index = 1.6},
      {.origin = {3e-4, -2e-4, 5e-3}, .axes = turned_axes({0.05, -0.08, 0.4}), .curvature = -20},
      {.origin = {0, 0, 8e-3},
       .axes = turned_axes({0.3, 0, 0}),
       .curvature = -5,
       .is_mirror = true},
      {.origin = {0, 0, -4e-3}, .index = 1.3},
  });
  const Ray start{{2e-3, -3e-3, 0}, towards({0.05, 0.1, 1})};
  const Ray middle = lens.trace(start);
  // A neighbour's path differs only by what its ends move along the ray.
  for (const Vector& step : {Vector{1e-7, 0, 0}, Vector{0, 1e-7, 0}}) {
    const Ray one = lens.trace({start.position + step, towards(start.direction + step * 30.0)});
    const Ray other = lens.trace({start.position - step, towards(start.direction - step * 30.0)});
    const double expected =
        1.3 * dot(middle.direction, one.position - other.position) - 2 * dot(start.direction, step);
    CHECK_THAT((one.path - other.path).real(), WithinAbs(expected, 1e-15));
  }
}

TEST_CASE("Tilted axes turn about x, the new y and the new z") {
  const auto [x, y, z] = turned_axes({pi / 2, pi / 2, pi / 2});
  CHECK(distance(x, {0, 0, 1}) + distance(y, {0, -1, 0}) + distance(z, {1, 0, 0}) < 1e-15);

  const auto half_turn = turned_axes({pi / 4, 0, 0});
  const Ray folded =
      lens_of(
          {{.axes = half_turn, .is_mirror = true}, {.axes = half_turn}, {.origin = {0, 0, -0.1}}})
          .trace({{1e-3, 2e-3, 0}});
  CHECK(distance(folded.position, {1e-3, 2e-3, 0}) + distance(folded.direction, {0, 0, -1}) <
        1e-15);
  CHECK_THAT(folded.path.real(), WithinRel(0.1, 1e-14));

  constexpr double tilt = 0.5;
  const double inside = std::asin(std::sin(tilt) / 1.5);
  const Ray shifted = lens_of({{.axes = turned_axes({tilt, 0, 0}), .index = 1.5},
                               {.origin = {0, 0, 0.01}},
                               {.axes = turned_axes({-tilt, 0, 0})}})
                          .trace({});
  CHECK(distance(shifted.direction, {0, 0, 1}) < 1e-15);
  CHECK_THAT(shifted.position.y - 0.01 * std::sin(tilt),
             WithinRel(-0.01 * std::sin(tilt - inside) / std::cos(inside), 1e-13));
}

TEST_CASE("A ray is lost past the edge of a sphere, and past the critical angle") {
  const Prescription ball = lens_of({{.curvature = 100, .index = 1.5}});
  CHECK_FALSE(ball.trace({{0, 0.0099, 0}}).is_lost());
  CHECK(ball.trace({{0, 0.0101, 0}}).is_lost());
  const Prescription face = lens_of({{}}, 2);
  CHECK_FALSE(face.trace({{}, at_angle(pi / 6 - 1e-6)}).is_lost());
  CHECK(face.trace({{}, at_angle(pi / 6 + 1e-6)}).is_lost());
}

TEST_CASE("Bare glass passes all of the p wave at Brewster's angle") {
  constexpr double n = 1.5;
  const Face bare{.index = n, .films = std::vector<ThinFilm>{}};
  const auto [s, p] = amplitudes_at(bare, std::atan(n));
  CHECK(std::abs(p - 1.0) < 1e-14);
  CHECK(std::abs(s - 2 * n / (1 + n * n)) < 1e-14);
  for (const Complex amplitude : amplitudes_at(bare, 0))
    CHECK_THAT(std::norm(amplitude), WithinRel(0.96, 1e-14));
  for (const Complex amplitude : amplitudes_at({.index = n}, 1)) CHECK(amplitude == 1.0);
}

TEST_CASE("Quarter-wave films have their reflectances") {
  constexpr double n = 1.7;
  const auto quarter = [](double index) { return ThinFilm{index, vacuum / (4 * index)}; };
  for (const Complex amplitude :
       amplitudes_at({.index = n, .films = {{quarter(std::sqrt(n))}}}, 0)) {
    CHECK(std::abs(amplitude - Complex(0, 1)) < 1e-14);
  }
  const double admittance = n * std::pow(1.38 / 2.3, 2);
  for (const Complex amplitude :
       amplitudes_at({.index = n, .films = {{quarter(1.38), quarter(2.3)}}}, 0)) {
    CHECK_THAT(1 - std::norm(amplitude),
               WithinRel(std::pow((1 - admittance) / (1 + admittance), 2), 1e-12));
  }
}

TEST_CASE("A metal mirror has Fresnel's reflectance") {
  const Complex metal(1.2, 7.3);
  const Face mirror{.is_mirror = true, .films = {{ThinFilm{metal}}}};
  const auto normal = amplitudes_at(mirror, 0);
  CHECK(std::abs(normal[0] - (metal - 1.0) / (metal + 1.0)) < 1e-14);
  CHECK(std::abs(normal[0] + normal[1]) < 1e-14);
  // Abelès's relation holds at 45°.
  const auto [s, p] = amplitudes_at(mirror, pi / 4);
  CHECK(std::abs(p + s * s) < 1e-14);
  // A thick layer hides its substrate.
  const Face layer{.is_mirror = true, .films = {{ThinFilm{metal, 1e-3}, ThinFilm{1.5}}}};
  CHECK(std::abs(amplitudes_at(layer, pi / 4)[0] - s) < 1e-14);
}

TEST_CASE("The field turns with its ray") {
  const auto field_behind = [](const Face& face, const Vector& start, Vector3<Complex> field) {
    lens_of({face}).trace({start}, [&](const Incidence& incidence) {
      field = passed(field, incidence, amplitudes(incidence, vacuum));
    });
    return Vector{field.x.real(), field.y.real(), field.z.real()};
  };
  const Face lens{.power = 100};
  CHECK(distance(field_behind(lens, {0.0075, 0, 0}, {1, 0, 0}), {0.8, 0, 0.6}) < 1e-15);
  CHECK(distance(field_behind(lens, {0.0075, 0, 0}, {0, 1, 0}), {0, 1, 0}) < 1e-15);
  CHECK(distance(field_behind({.is_mirror = true}, {}, {0.6, 0.8, 0}), {0.6, 0.8, 0}) < 1e-15);
}

TEST_CASE("A thick lens has the lensmaker's focal length, and its stop's images for pupils") {
  constexpr double n = 1.5;
  constexpr double front = (n - 1) / 0.04;
  constexpr double back = (n - 1) / 0.06;
  constexpr double reduced = 0.008 / n;
  constexpr double f = 1 / (front + back - reduced * front * back);
  const Prescription lens =
      lens_of({{.curvature = 1 / 0.04, .index = n},
               {.origin = {0, 0, 0.008}, .curvature = -1 / 0.06, .semi_diameter = 0.005},
               {.origin = {0, 0, 0.05}}});
  const FirstOrder data = first_order(lens);
  const double narrowing = 1 - reduced * front;
  CHECK(data.stop == 1);
  CHECK_THAT(data.focal_length, WithinRel(f, 1e-14));
  CHECK_THAT(data.back_focal_length, WithinRel(f * narrowing, 1e-14));
  CHECK_THAT(data.entrance_pupil.position, WithinRel(reduced / narrowing, 1e-14));
  CHECK_THAT(data.entrance_pupil.diameter, WithinRel(0.01 / narrowing, 1e-14));
  CHECK_THAT(data.exit_pupil.position, WithinRel(-0.05, 1e-14));
  CHECK_THAT(data.exit_pupil.diameter, WithinRel(0.01, 1e-14));
  CHECK_THAT(data.f_number, WithinRel(f * narrowing / 0.01, 1e-14));
}

TEST_CASE("Each kind of system aperture gives the same beam") {
  using enum SystemAperture::Kind;
  // A mirror of 100 mm images an object at 300 mm, through a pupil of 20 mm.
  const Prescription mirror = lens_of(
      {{.curvature = -5, .is_mirror = true, .semi_diameter = 0.01}, {.origin = {0, 0, -0.1}}});
  const double angle = std::atan(0.01 / 0.3);
  for (const SystemAperture& aperture : {SystemAperture{stop_size},
                                         {entrance_pupil_diameter, 0.02},
                                         {f_number, 5},
                                         {working_f_number, 7.5},
                                         {object_na, std::sin(angle)},
                                         {object_cone_angle, angle}}) {
    const FirstOrder data = first_order(mirror, {0.3, aperture});
    CHECK_THAT(data.focal_length, WithinRel(0.1, 1e-14));
    CHECK_THAT(data.image_position, WithinRel(-0.05, 1e-14));
    CHECK_THAT(data.entrance_pupil.diameter, WithinRel(0.02, 1e-14));
    CHECK_THAT(data.working_f_number, WithinRel(7.5, 1e-14));
  }
  CHECK_THROWS_WITH(first_order(mirror, {.aperture = {object_na, 0.1}}),
                    ContainsSubstring("at infinity"));
}

}  // namespace
}  // namespace undula::ray_tracing_test
