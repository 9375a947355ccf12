#include "optics/elements/real_lens/exit.hpp"

#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

PerPlane<RayMap> with_exit(const Light& light, const PerPlane<RayMap>& maps,
                           const PerPlane<LeavingRays>& rays, Pupil::Kind kind, const Value& z) {
  return light.per_plane([&](const Plane& plane) {
    RayMap map = plane(maps);
    map.to = kind == Pupil::Kind::plane ? plane(rays).plane_pupil(plane(z))
                                        : plane(rays).spectrum_pupil(plane(z));
    return map;
  });
}

/// Takes the wavefront of the waves from the last aperture's edge out of an exit spectrum. That is
/// then an image of the aperture, and the envelope need not diffract any further.
RayMap about_reference_sphere(RayMap map, const Mat2& at_rim) {
  const Slopes frequency = map.chief_slopes();
  const Slopes position = map.slopes({map.chief}, [&](const PupilRay& ray) -> Vec2 {
    return -map.to.scale * map(ray).ray.frequency;
  });
  const auto of_edge = [&](const Slopes& slopes) -> Mat2 {
    return slopes.by_frequency - slopes.by_place * at_rim;
  };
  const Vec2 curvatures =
      of_edge(frequency).diagonal().cwiseQuotient(of_edge(position).diagonal()) / map.to.scale;
  const double of_beam = frequency.by_place.norm() / map.to.scale;
  // An aperture whose image lies near the plane itself has no such wavefront.
  if (!(curvatures.norm() * position.by_place.norm() < 0.5 * of_beam &&
        curvatures.norm() < 100 * of_beam))
    return map;
  for (const int axis : {0, 1}) {
    Carrier& carrier = map.to.carrier[transverse_axes.at(axis)];
    carrier = {carrier.frequency - curvatures[axis] * map.to.center[axis], curvatures[axis]};
  }
  return map;
}

/// How far the envelope diffracts before it is mapped, over the beam's radius. It is endless where
/// the pupil has a caustic.
double spreading(const Envelope& envelope, const PerPlane<RayMap>& maps,
                 const PerPlane<PupilBeam>& beams) {
  const Value shares = envelope.light.per_plane([&](const Plane& plane) {
    const RayMap& map = plane(maps);
    if (!keeps_order(map, plane(beams))) return infinity;
    const Mat2 gone = Mat2::Identity() * plane(envelope.distance) * plane.wavelength();
    const double band = std::max(plane(beams).bright_band.maxCoeff(), 2 / map.radius);
    return (map.chief_slopes().diffraction() - gone).norm() * band / map.radius;
  });
  return std::ranges::max(shares.values());
}

}  // namespace

Exit::Exit(const Envelope& envelope, const PerPlane<PupilBeam>& beams,
           const PerPlane<RayMap>& entering, LensPart part)
    : light_(envelope.light),
      part_(std::move(part)),
      rays_(light_.per_plane(
          [&](const Plane& plane) { return LeavingRays(plane(entering), plane(beams)); })) {
  take_spectrum(envelope, entering);
  const double of_spectrum = spreading(envelope, maps_, beams);
  if (of_spectrum < 0.3) return;

  const Value last = shared(&LeavingRays::last_surface);
  const PerPlane<RayMap> on_plane = with_exit(light_, entering, rays_, Pupil::Kind::plane, last);
  const double of_plane = spreading(envelope, on_plane, beams);
  if (of_spectrum < of_plane) return;
  if (std::isinf(of_plane)) {
    light_.warn(
        "the rays cross each other both at the last surface and far behind it, so the field "
        "of the outer ones is wrong; narrow the beam, or end the lens at another surface");
  }
  maps_ = on_plane;
  z_ = last;
  is_direct_ = false;
  const auto converges = [](const LeavingRays& rays) {
    return rays.wavelength / rays.aperture < rays.radius_at(rays.last_surface);
  };
  is_at_focus_ = is_at_focus_ && greatest(rays_, converges);
}

Value Exit::shared(double LeavingRays::* plane) const {
  return shared_by_member(each(rays_, std::mem_fn(plane)));
}

void Exit::take_spectrum(const Envelope& envelope, const PerPlane<RayMap>& entering) {
  const Distances& defocus = part_.defocus;
  const Value focused = light_.per_plane(
      [&](const Plane& plane) { return plane(rays_).is_focused_at(plane(defocus)) ? 1.0 : 0.0; });
  is_at_focus_ = std::ranges::max(focused.values()) > 0;
  is_direct_ = is_at_focus_ && defocus.shape() == Shape{.batch = defocus.shape().batch};
  z_ = is_direct_ ? Value(defocus) : shared(&LeavingRays::best_focus);
  const PerPlane<RayMap> flat = with_exit(light_, entering, rays_, Pupil::Kind::spectrum, z_);
  maps_ = light_.per_plane([&](const Plane& plane) {
    return about_reference_sphere(plane(flat), plane(envelope.at_last_rim));
  });
}

bool Exit::is_steep() const {
  return maps_.values().front().to.kind == Pupil::Kind::spectrum &&
         greatest(rays_, [](const LeavingRays& rays) {
           return std::pow(rays.aperture + rays.rays.front().frequency.norm(), 2);
         }) > accuracy_of(light_);
}

Grid Exit::natural_grid(const Grid& input) const {
  Rectangle spots = nowhere;
  const Value pitches = light_.per_plane([&](const Plane& plane) {
    const LeavingRays& rays = plane(rays_);
    const double radius = rays.radius_at(plane(part_.defocus));
    const Vec2 chief = rays.chief_at(plane(part_.defocus));
    spots.x.include(around(chief.x(), radius));
    spots.y.include(around(chief.y(), radius));
    return is_at_focus_ ? rays.wavelength / (4 * rays.aperture) : radius / plane(maps_).radius;
  });
  const double pitch = std::ranges::max(pitches.values());
  const double to_hold =
      1.25 * std::max(spots.x.width() / input.size.x, spots.y.width() / input.size.y);
  Grid grid{input.size};
  for (const Axis axis : transverse_axes) {
    grid.pitch[axis] = is_at_focus_ ? std::max(pitch, to_hold) : pitch * input.pitch[axis];
    const double step = part_.output.pitch.value_or(grid.pitch)[axis];
    grid.center[axis] = step * std::round(spots[axis].middle() / step);
  }
  return grid;
}

}  // namespace undula::optics
