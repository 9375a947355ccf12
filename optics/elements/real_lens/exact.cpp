// Puts together the steps that take the light along a lens's exact rays.
#include "optics/elements/real_lens/exit.hpp"
#include "optics/elements/real_lens/mapping.hpp"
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
  const PerPlane<PupilBeam> beams = clipped.beams();
  const Exit exit(clipped, beams, maps_for(clipped, part, beams), part);
  note_colour(light, exit.maps());
  const Envelope envelope =
      clipped.moved_to(shared_by_member(each(exit.maps(), [](const RayMap& map) {
        return map.chief_slopes().diffraction().trace() / (2 * map.from.wavelength);
      })));
  const Grid natural = exit.natural_grid(light.grid());
  if (part.output.size || part.output.pitch)
    part.output.center = part.output.or_else(natural).center;
  const Value length = part.length();
  const Value added = light.per_plane([&](const Plane& plane) {
    return plane(length) + plane(exit.z()) - (plane(envelope.light.frame.z) - plane(light.frame.z));
  });
  const Light transform =
      mapped(envelope, exit.maps(),
             {part.spectrum_behind(light), shared_by_member(added), part.output, natural,
              light.components() > 1 && part.may_add_ez && exit.is_steep()});
  Light result = leaving(transform, each(exit.maps(), [](const RayMap& map) { return map.to; }),
                         part.output, natural);
  if (exit.is_direct()) return result;
  const Value rest =
      light.per_plane([&](const Plane& plane) { return plane(part.defocus) - plane(exit.z()); });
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
