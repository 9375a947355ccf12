// Chooses how the light is mapped through a lens, and puts the steps together.
#include "optics/elements/real_lens/mapping.hpp"
#include "optics/elements/real_lens/traced.hpp"
#include "optics/elements/real_lens/vignetting.hpp"
#include "undula/error.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/toolkit/delays.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

/// Makes each perfect lens stigmatic for the wave that comes to it.
void aim_perfect_lenses(RayMap& map) {
  for (std::size_t number = 0; number < map.lens->faces.size(); ++number) {
    if (map.lens->faces[number].power == 0) continue;
    Prescription lens = *map.lens;
    Face& face = lens.faces[number];
    const Face own = face;
    face.power = 0;
    face.index = number == 0 ? lens.index : lens.faces[number - 1].index;
    const auto arriving = [&](const PupilRay& start) {
      const Ray ray = lens.trace(map.launched(start), number + 1);
      return PupilRay{{ray.position.x, ray.position.y},
                      Vec2(ray.direction.x, ray.direction.y) / std::abs(ray.direction.z)};
    };
    const Mat2 places =
        map.slopes({map.chief}, [&](const PupilRay& ray) { return arriving(ray).place; }).by_place;
    const Mat2 slopes =
        map.slopes({map.chief}, [&](const PupilRay& ray) { return arriving(ray).frequency; })
            .by_place;
    const PupilRay chief = arriving({map.chief});
    const double vergence = (slopes * places.inverse()).trace() / 2;
    face = own;
    // At a focus, the lens is a field lens, and any profile will do.
    if (!(std::abs(vergence) * chief.place.norm() < 10)) continue;
    face.vergence = vergence;
    const Vec2 central = chief.frequency - vergence * chief.place;
    face.slope = {central.x(), central.y()};
    map.lens = std::make_shared<const Prescription>(std::move(lens));
  }
}

PerPlane<RayMap> maps_for(const Envelope& envelope, const LensPart& part,
                          const PerPlane<PupilBeam>& beams) {
  return envelope.light.per_plane([&](const Plane& plane) {
    RayMap map{plane(part.lenses),          part.heading,
               plane(envelope.pupils),      {},
               middle_of(plane(beams).lit), half_widths(plane(beams).lit).maxCoeff()};
    aim_perfect_lenses(map);
    return map;
  });
}

/// Light without bounds fills the lens's own aperture, if that has one.
PerPlane<PupilBeam> beams_within(const Envelope& envelope, const LensPart& part) {
  const PerPlane<PupilBeam> beams = envelope.beams();
  return envelope.light.per_plane([&](const Plane& plane) {
    PupilBeam beam = plane(beams);
    const RayMap from_vertex{plane(part.lenses),     part.heading,
                             plane(envelope.pupils), {},
                             Vec2::Zero(),           1000 * plane.wavelength()};
    if (const std::optional<Rectangle> box = accepted_by(from_vertex)) {
      return PupilBeam{*box, *box};
    }
    if (stated_grid(envelope.light)) return beam;
    throw InputError(
        "the light has no bounds, so give it an aperture, or a surface a semi_diameter");
  });
}

bool is_curved(const Envelope& envelope) {
  return greatest(envelope.pupils, [](const Pupil& pupil) {
    return pupil.carrier.x.curvature != 0 || pupil.carrier.y.curvature != 0;
  });
}

/// A curved wave without bounds would end at the window as soon as it travels. So it is ended well
/// outside of the light that the lens accepts.
Light bounded(const Light& light, const PerPlane<RayMap>& maps) {
  const Value radius =
      each(maps, [](const RayMap& map) { return 1.2 * map.radius + fringe_width(map); });
  const Pair<Value> center{each(maps, [](const RayMap& map) { return map.chief.x(); }),
                           each(maps, [](const RayMap& map) { return map.chief.y(); })};
  return Element(CircularAperture{radius, center}).lower(light);
}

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

/// Where the light is put together behind the lens.
class Exit {
 public:
  Exit(const Envelope& envelope, const LensPart& part) : light_(envelope.light), part_(part) {
    const PerPlane<PupilBeam> beams = envelope.beams();
    const PerPlane<RayMap> entering = maps_for(envelope, part, beams);
    rays_ = light_.per_plane(
        [&](const Plane& plane) { return LeavingRays(plane(entering), plane(beams)); });
    const auto shared = [&](double LeavingRays::* z) {
      return shared_by_member(each(rays_, [&](const LeavingRays& rays) { return rays.*z; }));
    };
    const Value focused = light_.per_plane([&](const Plane& plane) {
      return plane(rays_).is_focused_at(plane(part.defocus)) ? 1.0 : 0.0;
    });
    is_at_focus_ = std::ranges::max(focused.values()) > 0;
    is_direct_ = is_at_focus_ && part.defocus.shape() == Shape{.batch = part.defocus.shape().batch};
    z = is_direct_ ? Value(part.defocus) : shared(&LeavingRays::best_focus);
    maps = with_exit(light_, entering, rays_, Pupil::Kind::spectrum, z);
    maps = light_.per_plane([&](const Plane& plane) {
      return about_reference_sphere(plane(maps), plane(envelope.at_last_rim));
    });
    const double of_spectrum = spreading(envelope, maps, beams);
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
    maps = on_plane;
    z = last;
    is_direct_ = false;
    is_at_focus_ = is_at_focus_ && greatest(rays_, [&](const LeavingRays& rays) {
                     return rays.wavelength / rays.aperture < rays.radius_at(rays.last_surface);
                   });
  }

  /// Whether the exit pupil's plane is the one on which the light leaves.
  bool is_direct() const { return is_direct_; }

  /// Whether the light leaves as plane waves whose Ez matters.
  bool is_steep() const {
    return maps.values().front().to.kind == Pupil::Kind::spectrum &&
           greatest(rays_, [](const LeavingRays& rays) {
             return std::pow(rays.aperture + rays.rays.front().frequency.norm(), 2);
           }) > accuracy_of(light_);
  }

  /// The grid of the result, if the user states none.
  Grid natural_grid(const Grid& input) const {
    Rectangle spots = nowhere;
    const Value pitches = light_.per_plane([&](const Plane& plane) {
      const LeavingRays& rays = plane(rays_);
      const double radius = rays.radius_at(plane(part_.defocus));
      const Vec2 chief = rays.chief_at(plane(part_.defocus));
      spots.x.include(around(chief.x(), radius));
      spots.y.include(around(chief.y(), radius));
      return is_at_focus_ ? rays.wavelength / (4 * rays.aperture) : radius / plane(maps).radius;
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

  PerPlane<RayMap> maps;
  /// Of the exit pupil's plane.
  Value z;

 private:
  Light light_;
  LensPart part_;
  PerPlane<LeavingRays> rays_;
  bool is_at_focus_ = false;
  bool is_direct_ = false;
};

/// Tells a source how the lens's colour delays the rim of the beam against its chief ray.
void note_colour(const Light& light, const PerPlane<RayMap>& maps) {
  const Vec2 common = maps.values().front().to.center;
  const auto lag = [&](const Vec2& way) {
    return each(maps, [&](const RayMap& map) {
      const RayMap::Image chief = map({map.chief});
      const RayMap::Image rim = map({map.chief + map.radius * way});
      const Vec2 frequency = (rim.ray.place - chief.ray.place) / map.to.scale;
      return rim.is_lost() ? 0 : rim.cycles - chief.cycles + frequency.dot(common - map.to.center);
    });
  };
  for (const int axis : {0, 1}) note_delay(light, Interval{0, full_turn}, lag(Vec2::Unit(axis)));
}

Light behind(const Light& light, const Envelope& clipped, LensPart part) {
  const Exit exit(clipped, part);
  note_colour(light, exit.maps);
  const Envelope envelope =
      clipped.moved_to(shared_by_member(each(exit.maps, [](const RayMap& map) {
        return map.chief_slopes().diffraction().trace() / (2 * map.from.wavelength);
      })));
  const Grid natural = exit.natural_grid(light.grid());
  if (part.output.size || part.output.pitch)
    part.output.center = part.output.or_else(natural).center;
  const Value length = part.length();
  const Value added = light.per_plane([&](const Plane& plane) {
    return plane(length) + plane(exit.z) - (plane(envelope.light.frame.z) - plane(light.frame.z));
  });
  const Light transform =
      mapped(envelope, exit.maps,
             {part.spectrum_behind(light), shared_by_member(added), part.output, natural,
              light.components() > 1 && part.may_add_ez && exit.is_steep()});
  Light result = leaving(transform, each(exit.maps, [](const RayMap& map) { return map.to; }),
                         part.output, natural);
  if (exit.is_direct()) return result;
  const Value rest =
      light.per_plane([&](const Plane& plane) { return plane(part.defocus) - plane(exit.z); });
  return on_other_plane(result, rest, part.output);
}

}  // namespace

std::variant<Light, std::size_t> along_exact_rays(const Light& light, const LensPart& part) {
  Envelope envelope = entering(light);
  const bool is_bounded = ray_bounds(light).values().front().is_bounded;
  const PerPlane<PupilBeam> beams = is_bounded ? envelope.beams() : beams_within(envelope, part);
  const PerPlane<RayMap> maps = maps_for(envelope, part, beams);
  if (!is_bounded && is_curved(envelope) && accepted_by(maps.values().front()))
    return along_exact_rays(bounded(light, maps), part);
  const std::vector<Rim> rims = rims_that_clip(maps, beams, is_bounded);
  for (const Rim& rim : rims) {
    if (is_field_stop(rim, maps)) return rim.face;
  }
  for (const Rim& rim : rims) envelope = clipped_by(envelope, rim, maps);
  return behind(light, envelope, part);
}

}  // namespace undula::optics
