// Puts together the steps that take the light along a lens's exact rays.
#include "optics/elements/real_lens/exit.hpp"
#include "optics/elements/real_lens/mapping.hpp"
#include "optics/elements/real_lens/objects.hpp"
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

/// The chief ray lies in the middle of the light that the lens's apertures leave.
Vec2 middle_of_open_part(const RayMap& map, const Rectangle& lit) {
  constexpr int steps = 5;
  Vec2 total = Vec2::Zero();
  int count = 0;
  for (int row = -steps; row <= steps; ++row) {
    for (int column = -steps; column <= steps; ++column) {
      const Vec2 offset = Vec2(column, row).cwiseProduct(half_widths(lit)) / steps;
      if (row * row + column * column > steps * steps || !map.passes({map.chief + offset}))
        continue;
      total += offset;
      ++count;
    }
  }
  const Vec2 middle = map.chief + total / std::max(count, 1);
  return (middle - map.chief).norm() > map.radius / 8 && map.passes({middle}) ? middle : map.chief;
}

PerPlane<RayMap> maps_for(const Envelope& envelope, const LensPart& part,
                          const PerPlane<PupilBeam>& beams) {
  return envelope.light.per_plane([&](const Plane& plane) {
    RayMap map{plane(part.lenses),          part.heading,
               plane(envelope.pupils),      {},
               middle_of(plane(beams).lit), half_widths(plane(beams).lit).maxCoeff()};
    aim_perfect_lenses(map);
    map.chief = middle_of_open_part(map, plane(beams).lit);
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
  return greatest(envelope.pupils, [](const PupilSpace& pupil) {
    return pupil.carrier.x.curvature != 0 || pupil.carrier.y.curvature != 0;
  });
}

/// A curved wave without bounds would end at the window as soon as it travels. So it is ended well
/// outside of the light that the lens accepts.
Light bounded(const Light& light, const PerPlane<RayMap>& maps) {
  const Value radius = each(
      maps, [](const RayMap& map) { return 1.2 * map.radius + std::fmax(fringe_width(map), 0); });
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

/// The waves of an object, as far as the lens accepts them.
struct FillingWaves {
  FillingWaves(const EdgedObject& object, const LensPart& part) : envelope(object.envelope) {
    envelope.spare = beams_within(envelope, part);
    maps = maps_for(envelope, part, envelope.spare);
    envelope.filled = each(envelope.spare, std::mem_fn(&PupilBeam::extent));
    passes = std::ranges::none_of(maps.values(), [](const RayMap& map) {
      // A rim accepts all the rays of an object in its own plane, so it limits no cone of them.
      const bool is_grazing = map.from.sphere != 0 && map.radius > 1e3 * std::abs(map.from.sphere);
      return is_grazing || map.lens->trace(map.launched({map.chief})).is_lost();
    });
    if (!passes) return;
    const Value focused = envelope.light.per_plane([&](const Plane& plane) {
      const LeavingRays rays(plane(maps), plane(envelope.spare));
      return rays.is_focused_at(plane(part.defocus)) && rays.converge() ? 1.0 : 0.0;
    });
    is_imaged = std::ranges::max(focused.values()) > 0;
  }

  Envelope envelope;
  PerPlane<RayMap> maps;
  /// Whether their chief ray gets through in all planes, and whether they focus in any.
  bool passes = false;
  bool is_imaged = false;
};

/// A beam as it enters the lens.
struct Arrival {
  Arrival(const Light& light, const LensPart& part)
      : envelope(entering(light)),
        is_bounded(ray_bounds(light).values().front().is_bounded),
        beams(is_bounded ? envelope.beams() : beams_within(envelope, part)),
        maps(maps_for(envelope, part, beams)) {
    envelope.spare = beams;
    if (is_bounded && !rims_of(part.any()).empty()) look_for_object(light, part);
  }

  /// The waves from an object's edges may fill the lens, although the beam itself passes freely.
  /// Where they make an image, they are the light whose rays count.
  void look_for_object(const Light& light, const LensPart& part) {
    if (!accepted_by(maps.values().front())) return;
    std::optional<FillingWaves> taken;
    for (const EdgedObject& object : edged_objects(light, part.length())) {
      const FillingWaves waves(object, part);
      const bool is_reached =
          greatest(waves.maps, [](const RayMap& map) { return map.radius; }) <= object.reach;
      fills_lens = fills_lens || is_reached || waves.is_imaged;
      const bool is_far_field = is_reached && waves.passes && object.fresnel_number <= 1;
      if (waves.is_imaged || (is_far_field && !taken)) taken = waves;
      if (waves.is_imaged) break;
    }
    if (!taken) return;
    envelope = taken->envelope;
    beams = envelope.beams();
    maps = taken->maps;
  }

  std::vector<Rim> rims() const { return rims_that_clip(maps, beams, is_bounded && !fills_lens); }
  bool ends_at_rim() const { return !is_bounded && accepted_by(maps.values().front()); }

  Envelope envelope;
  bool is_bounded;
  bool fills_lens = false;
  PerPlane<PupilBeam> beams;
  PerPlane<RayMap> maps;
};

std::optional<Cut> first_cut(const Arrival& arrival, const std::vector<Rim>& rims,
                             const LensPart& part) {
  const double accuracy = accuracy_of(arrival.envelope.light);
  for (const Rim& rim : rims) {
    if (rim.face == part.baffle) continue;
    if (is_field_stop(rim, arrival.maps)) return Cut{rim.face};
    const double wandering = wandering_of(rim, arrival.maps, arrival.beams, accuracy);
    // A cut would forget that an object's waves fill the lens, and only those meet the rim.
    const double allowed = arrival.envelope.filled.given() ? 2 * accuracy : 0;
    if (wandering > allowed) return Cut{rim.face, 1.15 + 3 * wandering};
  }
  return std::nullopt;
}

/// Whether the rays of all points of the field that meet in the exit pupil leave in one direction,
/// so that they share their Ez.
bool has_one_direction(const Light& light, const PerPlane<RayMap>& maps,
                       const PerPlane<PupilBeam>& beams) {
  const Value angles = light.per_plane([&](const Plane& plane) {
    const RayMap& map = plane(maps);
    const Vec2 reach = map.to.scale * map.chief_slopes().by_place.inverse().cwiseAbs().transpose() *
                       plane(beams).band;
    return map.to.wavelength * reach.norm() *
           std::max(std::abs(map.to.carrier.x.curvature), std::abs(map.to.carrier.y.curvature));
  });
  return std::ranges::max(angles.values()) < accuracy_of(light);
}

/// The warning comes only if the light is computed, as a grating's faint order may never be.
Light with_warning_of_caustic(const Light& light) {
  return continued(light, [](const Light& given) {
    if (!is_sketch(given)) {
      given.warn(
          "the rays cross each other both at the last surface and far behind it, so the field "
          "of the outer ones is wrong; narrow the beam, or end the lens at another surface");
    }
    return given;
  });
}

Light behind(const Light& light, const Envelope& clipped, LensPart part) {
  const PerPlane<PupilBeam> beams = clipped.beams();
  const Exit exit(clipped, beams, maps_for(clipped, part, beams), part);
  if (part.notes_colour) note_colour(light, exit.maps());
  Envelope envelope = clipped.moved_to(shared_by_member(each(exit.maps(), [](const RayMap& map) {
    return map.chief_slopes().diffraction().trace() / (2 * map.from.wavelength);
  })));
  if (exit.has_caustic()) envelope.light = with_warning_of_caustic(envelope.light);
  const Grid natural = part.natural.value_or(exit.spots().natural_grid(light.grid(), part.output));
  if (part.output.size || part.output.pitch)
    part.output.center = part.output.or_else(natural).center;
  const Value length = part.length();
  const Value added = light.per_plane([&](const Plane& plane) {
    return plane(length) + plane(exit.z()) - (plane(envelope.light.frame.z) - plane(light.frame.z));
  });
  const bool needs_ez = light.components() > 1 && part.may_add_ez && exit.is_steep();
  const Light transform =
      mapped(envelope, exit.maps(),
             {part.spectrum_behind(light), shared_by_member(added), part.output, natural,
              needs_ez && has_one_direction(light, exit.maps(), beams), !part.may_be_lost});
  Light result = leaving(transform, each(exit.maps(), [](const RayMap& map) { return map.to; }),
                         part.output, natural);
  if (!exit.is_direct()) {
    const Value rest =
        light.per_plane([&](const Plane& plane) { return plane(part.defocus) - plane(exit.z()); });
    result = on_other_plane(result, rest, part.output);
  }
  return needs_ez ? with_ez(result) : result;
}

}  // namespace

std::variant<Light, Cut> along_exact_rays(const Light& light, const LensPart& part) {
  const Arrival arrival(light, part);
  if (is_curved(arrival.envelope) && arrival.ends_at_rim())
    return along_exact_rays(bounded(light, arrival.maps), part);
  const std::vector<Rim> rims = arrival.rims();
  if (const std::optional<Cut> cut = first_cut(arrival, rims, part)) return *cut;
  Envelope envelope = arrival.envelope;
  for (const Rim& rim : rims) envelope = clipped_by(envelope, rim, arrival.maps);
  return behind(light, envelope, part);
}

std::optional<Light> where_not_lost(const Light& beam, const LensPart& part) {
  const PerPlane<RayBounds> rays = ray_bounds(beam);
  const auto travels = [&](const Plane& plane) {
    const RayBounds& own = plane(rays);
    return int{!is_dark(own) && plane.wavelength() * std::hypot(own.chief.x, own.chief.y) < 1};
  };
  if (std::ranges::max(beam.per_plane(travels).values()) == 0) return std::nullopt;
  const Arrival arrival(beam, part);
  const Value passes = beam.per_plane([&](const Plane& plane) {
    const RayMap& map = plane(arrival.maps);
    const bool arrives = map.radius > 0 && !map.lens->trace(map.launched({map.chief})).is_lost();
    const bool is_open = !arrival.is_bounded || !is_blocked(map, plane(arrival.beams));
    return arrives && is_open && travels(plane) != 0 ? 1.0 : 0.0;
  });
  const auto [least, most] = std::ranges::minmax(passes.values());
  if (least == most) return most > 0 ? std::optional(beam) : std::nullopt;
  return continued(beam, [passes](const Light& given) {
    declare(given, [&](const Plane& plane) {
      return ThinAction{.support = plane(passes) > 0 ? everywhere : nowhere};
    });
    return given.times(Map(passes));
  });
}

Grid natural_grid_for(const std::vector<Light>& beams, const LensPart& part) {
  const Pair<Index> size = part.output.size.value_or(beams.front().grid().size);
  Spots all;
  for (const Light& beam : beams) {
    const Arrival arrival(beam, part);
    Spots more = Exit(arrival.envelope, arrival.beams, arrival.maps, part).spots();
    more.include(all);
    if (&beam == &beams.front() || more.are_shown(size)) all = more;
  }
  return all.natural_grid(beams.front().grid(), part.output);
}

}  // namespace undula::optics
