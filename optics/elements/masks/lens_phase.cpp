#include "optics/elements/masks/lens_phase.hpp"

#include "undula/engine/array_math.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/moving_focus.hpp"
#include "undula/optics/toolkit/nominal_focus.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/smooth_phase.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

/// A lens in one plane.
struct PlaneLens {
  double wavelength = 0;
  double focal_length = 0;
  Point center;
  bool is_ideal = false;
  /// The direction of a cylinder.
  std::optional<Point> way;

  Point curvature() const {
    const double whole = -1 / (wavelength * focal_length);
    return way ? Point(whole * way->x * way->x, whole * way->y * way->y) : Point(whole);
  }
  double twist() const {
    return way && std::abs(way->x * way->y) > 1e-14 ? -way->x * way->y / (wavelength * focal_length)
                                                    : 0;
  }

  /// The cycles beyond that curvature along x and y.
  double operator()(double x, double y) const {
    const Point at = minus({x, y}, center);
    const double square = way ? dot(at, *way) * dot(at, *way) : dot(at, at);
    const double sag = is_ideal ? lens_sag(square, focal_length, true) : 0;
    // A parabola's sag exceeds a sphere's by sag²/2f.
    return sag * sag / (2 * focal_length * wavelength) + twist() * at.x * at.y;
  }
};

/// Adds the curvature about the lens's centre, as a carrier and a constant.
Light curved(const Light& light, const PerPlane<PlaneLens>& lenses, bool is_centered) {
  Light result = light.with_phase(each(lenses, [](const PlaneLens& lens) {
    const auto along = [&](Axis axis) {
      return Carrier{-lens.curvature()[axis] * lens.center[axis], lens.curvature()[axis]};
    };
    return Pair<Carrier>{along(Axis::x), along(Axis::y)};
  }));
  if (is_centered) return result;
  return result.times(Map(each(lenses, [](const PlaneLens& lens) {
    return turn(
        dot(lens.curvature(), {lens.center.x * lens.center.x, lens.center.y * lens.center.y}) / 2);
  })));
}

/// Whether the phase beyond the curvature is within the tolerance wherever there is light.
bool is_parabola_enough(const Light& light, const PerPlane<PlaneLens>& lenses) {
  if (!greatest(lenses, [](const PlaneLens& lens) { return lens.is_ideal || lens.twist() != 0; }))
    return true;
  if (is_sketch(light) || has_varied_parameters(light)) return false;
  const Value cycles = light.per_plane([&](const Plane& plane) {
    const Rectangle lit = lit_part(light, plane);
    const PlaneLens& lens = plane(lenses);
    return std::max({std::abs(lens(lit.x.low, lit.y.low)), std::abs(lens(lit.x.low, lit.y.high)),
                     std::abs(lens(lit.x.high, lit.y.low)),
                     std::abs(lens(lit.x.high, lit.y.high))});
  });
  return full_turn * std::ranges::max(cycles.values()) < default_tolerance(light.precision());
}

}  // namespace

bool is_ideal(const Light& light, LensProfile profile) {
  return profile == LensProfile::ideal && !is_paraxial(light);
}

Light focused_by(const Light& light, const LensPhase& lens) {
  const auto lenses = light.per_plane([&](const Plane& plane) {
    return PlaneLens{
        plane(lens.wavelength), plane(lens.focal_length), plane(lens.center),
        is_ideal(light, lens.profile),
        lens.angle.given() ? std::optional(direction(plane(lens.angle))) : std::nullopt};
  });
  Light parabola = curved(light, lenses, lens.center == Pair<Value>(0.0));
  if (!lens.angle.given()) parabola = with_focus_of_lens(parabola, lens.focal_length);
  if (is_parabola_enough(light, lenses)) return parabola;
  Light result = with_smooth_phase(
      parabola, each(lenses, [](const PlaneLens& one) { return RealPattern(one); }));
  // What is known of the band still holds, which keeps the padding of the next step small.
  result.footprint = light.per_plane([&](const Plane& plane) {
    Pair<Footprint> footprint = plane(parabola.footprint);
    const Point slope = steepest_slope(plane(lenses), lit_part(light, plane));
    for (const Axis axis : transverse_axes) footprint[axis].band.core += slope[axis];
    return footprint;
  });
  return result;
}

Light focused_by(const Light& light, const LensPhase& lens, const Value& focal_length,
                 const Pair<Value>& center) {
  const std::optional<FocusChange> change = change_of(
      light,
      Focus{&focal_length, &center, lens.wavelength, is_ideal(light, lens.profile), lens.angle});
  if (!change) return focused_by(light, lens);
  return focused_by(with_input_phase(light, change->sag * (-1 / Map(lens.wavelength))), lens);
}

Parameter profile_row(LensProfile& profile) {
  return {"profile", Choice(&profile, {"parabolic", "ideal"}),
          "The lens's phase profile. The ideal one, exp(−ik(√(r² + f²) − f)), focuses collimated "
          "light perfectly. The parabolic one, exp(−ik r²/2f), has spherical aberration at a high "
          "numerical aperture."};
}

}  // namespace undula::optics
