#include "optics/elements/real_lens/aimed_rays.hpp"

#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

/// The wavefront that cancels the beam's aberration at a point of the output. It need not do so
/// exactly, since the rays normal to it are traced.
SmoothFit wavefront_towards(const Vec2& point, const FieldPoints& field) {
  constexpr double tolerance = 2;
  const auto cycles = [&](const Vec2& place) {
    const RayMap::Image image = field.image({place, field.tilt});
    return image.cycles + image.ray.place.dot(point - field.map.to.center) / field.map.to.scale;
  };
  const double of_chief = cycles(field.map.chief);
  return {middle_of(field.beam.lit), half_widths(field.beam.lit), tolerance,
          [&](const Vec2& place) {
            return field.map.passes({place}) ? of_chief - cycles(place) : NAN;
          }};
}

/// The frequency, counted from the tilt, whose ray goes from a place to a point of the output.
std::optional<Vec2> turn_towards(const Vec2& point, const FieldPoints& field, const Vec2& place) {
  constexpr int most_steps = 6;
  const double lobe = 1 / field.map.radius;
  const auto landing = [&](const Vec2& turn) {
    return field.landing(field.image({place, field.tilt + turn}));
  };
  Vec2 turn = Vec2::Zero();
  for (int count = 0; count < most_steps && turn.allFinite(); ++count) {
    const Vec2 reached = landing(turn);
    Mat2 slopes;
    for (const int axis : {0, 1})
      slopes.col(axis) = (landing(turn + lobe * Vec2::Unit(axis)) - reached) / lobe;
    const Vec2 step = slopes.inverse() * (point - reached);
    turn += step;
    if (step.norm() < lobe + 0.02 * turn.norm()) return turn;
  }
  return std::nullopt;
}

Rectangle arriving_on(const Rectangle& window, const FieldPoints& field,
                      const std::vector<Vec2>& places) {
  Rectangle band = nowhere;
  for (const Vec2& place : places) {
    for (const Vec2& corner : {Vec2(1, 1), Vec2(-1, 1), Vec2(1, -1), Vec2(-1, -1)}) {
      const Vec2 point = middle_of(window) + corner.cwiseProduct(half_widths(window));
      if (const std::optional<Vec2> turn = turn_towards(point, field, place)) {
        band.x.include(turn->x());
        band.y.include(turn->y());
      }
    }
  }
  return band;
}

}  // namespace

std::optional<AimedField> aimed_at(const Rectangle& window, FieldPoints field) {
  // The wavefront is known only within the beam, which the waves from a distant edge have left.
  if (std::abs(field.edge_waves.spread) * field.band.maxCoeff() > field.map.radius / 10)
    return std::nullopt;
  field.aim = std::make_shared<const SmoothFit>(wavefront_towards(middle_of(window), field));
  field.edge_waves = {};
  const std::vector<Vec2> places = field.map.open_points(field.beam.lit, 2);
  Rectangle arriving = arriving_on(window, field, places);
  if (arriving.x.is_empty()) return std::nullopt;
  for (const Axis axis : transverse_axes)
    arriving[axis] = arriving[axis] + around(0, 2 / field.map.radius);
  field.band = {arriving.x.farthest(), arriving.y.farthest()};

  // So narrow a band blurs the rim, and the rays must be sound that far outside it.
  const Vec2 blur = half_widths(arriving).cwiseInverse();
  const Mat2 to_chief = field.map.chief_slopes().by_place.inverse();
  for (const Vec2& place : places) {
    const Vec2 outward = (place - places.front()).normalized();
    const PupilRay ray{place + outward.cwiseProduct(blur), field.tilt};
    const Mat2 magnification = field.magnification(ray, field.image(ray));
    const Mat2 relative = to_chief * magnification;
    if (!(field.tameness(magnification) == 1 && relative.determinant() > 0.02 &&
          relative.trace() > 0))
      return std::nullopt;
  }
  return AimedField{field, arriving};
}

Light riding_on(const PerPlane<FieldPoints>& fields, Light light) {
  const auto phases = each(fields, [](const FieldPoints& field) {
    return Pattern([aim = field.aim](double x, double y) {
      return -full_turn * aim->extrapolated({x, y}).real();
    });
  });
  light.envelope = light.envelope * phasor(sampled_map(light.grid(), phases));
  return light;
}

}  // namespace undula::optics
