#include "undula/optics/toolkit/moving_focus.hpp"

#include <algorithm>

#include "undula/engine/array_math.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

struct FocusLeeways {
  double distance = endless;
  double center = endless;
};

/// How far each may move with this share of the room for a phase.
FocusLeeways leeways_of(const Light& light, const Focus& focus, double share) {
  const PerPlane<PhaseRoom> rooms = phase_room(light);
  FocusLeeways least;
  light.per_plane([&](const Plane& plane) {
    const double distance = std::abs(plane(*focus.distance));
    const double sine = share * plane(rooms).slope * plane(focus.wavelength);
    double radius = 0;
    for (const Axis axis : transverse_axes) {
      const Interval offsets = plane(rooms).lit[axis] - around(plane(*focus.center)[axis], 0);
      radius = std::hypot(radius, offsets.farthest());
    }
    // A ray at that radius turns by radius·Δ(1/d) + Δcenter/d, and the distance d at most halves.
    const double power = sine > 0 ? std::min(sine / radius, 1 / distance) : 0;
    least.distance = std::min(least.distance, power * distance * distance / (1 + power * distance));
    least.center = std::min(least.center, sine / (1 / distance + power) / std::numbers::sqrt2);
    return 0;
  });
  return least;
}

/// r² as it was planned, and its change.
std::pair<Signal, Signal> squared_radii(const Light& light, const Focus& focus,
                                        const Pair<Map>& moved) {
  const auto offset = [&](Axis axis) -> Signal {
    return coordinates(light.grid(), axis) - Map((*focus.center)[axis]);
  };
  const auto along = [](const Signal& planned, const Signal& move) {
    return std::pair(planned * planned, move * (move - planned * 2.0));
  };
  if (focus.angle.given()) {
    const Map cosine = each(focus.angle, [](double angle) { return std::cos(angle); });
    const Map sine = each(focus.angle, [](double angle) { return std::sin(angle); });
    return along(offset(Axis::x) * cosine + offset(Axis::y) * sine,
                 moved.x * cosine + moved.y * sine);
  }
  const auto [x, x_change] = along(offset(Axis::x), moved.x);
  const auto [y, y_change] = along(offset(Axis::y), moved.y);
  return {x + y, x_change + y_change};
}

/// The way from the focus to a point of the plane, and the sag there.
std::pair<Signal, Signal> way_and_sag(const Signal& square, const Map& distance) {
  const Signal way = sqrt(square * (1 / (distance * distance)) + 1.0) * distance;
  return {way, square / (way + distance)};
}

}  // namespace

// The sag's change has a form that loses no digits, however small a part of the sag it is.
std::optional<FocusChange> change_of(const Light& light, const Focus& focus) {
  const int varied = int{is_varied(light, *focus.distance)} + int{is_varied(light, *focus.center)};
  if (varied == 0) return std::nullopt;
  const FocusLeeways leeways = leeways_of(light, focus, 1.0 / varied);
  const std::optional<Map> further = change_of(light, *focus.distance, leeways.distance);
  const std::optional<Pair<Map>> moved = change_of(light, *focus.center, leeways.center);
  if (!further && !moved) return std::nullopt;

  const Map planned(*focus.distance);
  const Map change = further.value_or(Map(0.0));
  const Map now = planned + change;
  const auto [square, square_change] =
      squared_radii(light, focus, moved.value_or(Pair<Map>(Map(0.0))));
  if (!focus.is_sphere) {
    return FocusChange{change, (square_change - square * (change / planned)) * (0.5 / now),
                       square * (0.5 / planned)};
  }
  const auto [planned_way, planned_sag] = way_and_sag(square, planned);
  const auto [way, sag] = way_and_sag(moved ? square + square_change : square, now);
  const Signal by_distance = (sag + planned_sag) * -change;
  return FocusChange{change,
                     (moved ? by_distance + square_change : by_distance) / (way + planned_way),
                     planned_sag};
}

}  // namespace undula::optics
