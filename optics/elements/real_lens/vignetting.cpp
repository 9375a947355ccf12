#include "optics/elements/real_lens/vignetting.hpp"

#include <set>

#include "undula/optics/masks.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

/// A rim as the entrance pupil sees it, along the rays of frequency zero.
class RimImage {
 public:
  RimImage(const RayMap& map, const Rim& rim)
      : map_(&map),
        rim_(rim),
        radius_(rim.is_obscuration ? face().obscuration : face().semi_diameter),
        slopes_(map.slopes({map.chief}, [&](const PupilRay& ray) { return offset(ray); })) {}

  const Rim& rim() const { return rim_; }
  /// Its radius, to first order.
  double size() const { return radius_ / magnification(); }
  /// λ times the distance of its plane.
  double depth() const { return slopes_.diffraction().trace() / 2; }

  Mat2 diffraction() const { return slopes_.diffraction(); }

  /// How far outside the rim the ray from this place passes. NaN for a ray that is lost.
  double excess(const Vec2& place) const { return offset({place}).norm() - radius_; }

  /// How far light strays from that ray, if its edge was in the plane at the depth `edge`.
  double blur(const PupilBeam& beam, double edge) const {
    constexpr double lobes = 30;
    const double lever = (slopes_.by_frequency - slopes_.by_place * edge).norm();
    return lever * (beam.band.norm() + lobes / map_->radius) +
           1.5 * std::sqrt(magnification() * lever);
  }

  /// Whether the rays from the corners of the beam, with their blur, all pass on one side of the
  /// rim.
  bool is_beside(const PupilBeam& beam) const {
    const Vec2 way = offset({map_->chief}).normalized();
    double nearest = offset({map_->chief}).norm();
    for (const double x : {beam.extent.x.low, beam.extent.x.high}) {
      for (const double y : {beam.extent.y.low, beam.extent.y.high}) {
        const double own = way.dot(offset({{x, y}}));
        // Those beside a ray that is lost may go anywhere.
        nearest = std::min(nearest, std::isnan(own) ? way.dot(offset({map_->chief})) / 2 : own);
      }
    }
    return !rim_.is_obscuration && nearest > radius_ + blur(beam, 0);
  }

  /// The place whose ray goes through the rim's centre, or else the chief ray's.
  Vec2 center() const {
    Vec2 place = map_->chief;
    for (int step = 0; step < 12; ++step) {
      const Slopes here = map_->slopes({place}, [&](const PupilRay& ray) { return offset(ray); });
      place -= here.by_place.inverse() * offset({place});
    }
    return excess(place) < 0 ? place : map_->chief;
  }

  /// From that centre outward, each direction ends at the rim or where rays are lost. If the light
  /// has ended before, it goes on past rays that are wild, as the light's diffracted waves do.
  std::vector<Vec2> outline(int corners, bool light_ends = false) const {
    const Vec2 middle = center();
    // Past the light, the rays to a rim whose centre has no image may be of any wildness.
    const double longest = excess(middle) > -radius_ / 2 ? map_->radius : endless;
    std::vector<Vec2> points;
    for (int corner = 0; corner < corners; ++corner) {
      const Vec2 way = vec(direction(full_turn * corner / corners));
      const double step = std::min(radius_ / (slopes_.by_place * way).norm(), longest) / 8;
      points.push_back(end_of_spoke(middle, step * way, light_ends));
    }
    return points;
  }

  /// How far the rim is from that outline for the rays of another frequency, in the pupil. It
  /// counts only where it ends light.
  double wandering(const PupilBeam& beam, const Vec2& band) const {
    constexpr int ways = 8;
    const Vec2 middle = center();
    const double wavelength = map_->from.wavelength;
    double most = 0;
    for (const Vec2& corner : outline(2 * ways)) {
      for (int way = 0; way < ways; ++way) {
        const Vec2 frequency = band.cwiseProduct(vec(direction(full_turn * way / ways)));
        const double cosine = std::sqrt(1 - (wavelength * frequency).squaredNorm());
        PupilRay ray{
            corner - depth() * frequency / cosine - astigmatism_of(diffraction()) * frequency,
            frequency};
        const double miss = (offset(ray).norm() - radius_) / magnification();
        if ((miss > 0) != rim_.is_obscuration) ray.place -= miss * (corner - middle).normalized();
        const Vec2 gap = (ray.place - middle_of(beam.extent)).cwiseAbs() - half_widths(beam.extent);
        if (gap.maxCoeff() < 0 && map_->passes(ray)) most = std::fmax(most, std::abs(miss));
      }
    }
    return most;
  }

 private:
  const Face& face() const { return map_->lens->faces[rim_.face]; }
  double magnification() const { return std::sqrt(std::abs(slopes_.by_place.determinant())); }

  Vec2 offset(const PupilRay& ray) const {
    const Vector at = map_->lens->trace(map_->launched(ray), rim_.face + 1).position;
    return Vec2(at.x, at.y) - vec(face().aperture_center);
  }

  Vec2 end_of_spoke(Vec2 place, const Vec2& step, bool light_ends) const {
    if (!step.allFinite()) return place;
    const Vec2 usual = slopes_.by_place * step;
    Vec2 here = offset({place});
    bool is_extrapolated = false;
    const auto ahead = [&](double steps) -> Vec2 {
      return is_extrapolated ? here + steps * usual : offset({place + steps * step});
    };
    for (int count = 0; count < 32; ++count) {
      Vec2 next = ahead(1);
      if (light_ends && !((next - here - usual).norm() < usual.norm()) && is_dark(place + step)) {
        is_extrapolated = true;
        next = ahead(1);
      }
      if (!(next.norm() < radius_)) break;
      here = next;
      place += step;
    }
    Interval edge{0, 1};
    for (int count = 0; count < 44; ++count)
      (ahead(edge.middle()).norm() < radius_ ? edge.low : edge.high) = edge.middle();
    return place + edge.low * step;
  }

  /// Whether a place is outside the beam, or its ray is blocked before it comes to this rim.
  bool is_dark(const Vec2& place) const {
    bool is_blocked = (place - map_->chief).norm() > map_->radius;
    map_->lens->trace(map_->launched({place}), [&](const Incidence& incidence) {
      const Face& met = incidence.face;
      const Vec2 at(incidence.leaving.position.x, incidence.leaving.position.y);
      if (&met < &face() && (at - vec(met.aperture_center)).norm() > met.semi_diameter)
        is_blocked = true;
    });
    return is_blocked;
  }

  const RayMap* map_;
  Rim rim_;
  double radius_;
  Slopes slopes_;
};

/// The smallest come first, and obscurations last.
std::vector<RimImage> images_of(const RayMap& map) {
  std::vector<RimImage> images;
  for (const Rim& rim : rims_of(*map.lens)) images.emplace_back(map, rim);
  std::ranges::stable_sort(images, {}, [](const RimImage& image) {
    return std::pair(image.rim().is_obscuration, std::fmin(image.size(), endless));
  });
  return images;
}

/// The outline of the light that the rims so far have left.
class LitOutline {
 public:
  LitOutline(const PupilBeam& beam, bool is_bounded) : beam_(beam), is_bounded_(is_bounded) {
    if (!is_bounded) return;
    const Vec2 middle = middle_of(beam.extent);
    for (int corner = 0; corner < corners; ++corner) {
      Vec2 unit = vec(direction(full_turn * corner / corners));
      if (!beam.is_smooth) unit /= unit.cwiseAbs().maxCoeff();
      edges_.push_back({middle + unit.cwiseProduct(half_widths(beam.extent)), 0});
    }
  }

  bool is_clipped_by(const RimImage& image) const {
    if (image.rim().is_obscuration) {
      const Vec2 gap =
          (image.center() - middle_of(beam_.extent)).cwiseAbs() - half_widths(beam_.extent);
      return !(gap.maxCoeff() > 2 * image.size());
    }
    // A ray that is lost may have been past the rim too.
    return edges_.empty() || std::ranges::any_of(edges_, [&](const Edge& edge) {
             return !(image.excess(edge.place) < -image.blur(beam_, edge.depth));
           });
  }

  void clip(const RimImage& image) {
    std::erase_if(edges_, [&](const Edge& edge) { return !(image.excess(edge.place) < 0); });
    for (const Vec2& place : image.outline(corners)) {
      if (is_lit(place)) edges_.push_back({place, image.depth()});
    }
    rims_.push_back(image);
  }

 private:
  static constexpr int corners = 32;
  struct Edge {
    Vec2 place;
    double depth = 0;
  };

  bool is_lit(const Vec2& place) const {
    const Vec2 gap = (place - middle_of(beam_.extent)).cwiseAbs() - half_widths(beam_.extent);
    return (!is_bounded_ || gap.maxCoeff() <= 0) &&
           std::ranges::all_of(rims_, [&](const RimImage& rim) { return rim.excess(place) < 0; });
  }

  PupilBeam beam_;
  bool is_bounded_;
  std::vector<Edge> edges_;
  std::vector<RimImage> rims_;
};

/// Of the places along the tilt of the light, the one whose ray passes the rims most nearly. At a
/// wide angle, the ray through the first vertex may not get through the lens at all.
Vec2 nearest_to_passing(const RayMap& map) {
  constexpr int steps = 64;
  const Vector way = map.launched({map.chief}).direction;
  double length = 0;
  for (const Face& face : map.lens->faces) length += std::abs(face.origin.z);
  const auto miss = [&](const Vec2& place) {
    double most = 0;
    const Ray last = map.lens->trace(map.launched({place}), [&](const Incidence& incidence) {
      const Vec2 at(incidence.leaving.position.x, incidence.leaving.position.y);
      most = std::max(
          most, (at - vec(incidence.face.aperture_center)).norm() / incidence.face.semi_diameter);
    });
    return last.is_lost() ? endless : std::max(most, 1.0);
  };
  Vec2 best = map.chief;
  for (int step = 1; step <= 2 * steps && miss(best) > 1; ++step) {
    const int signed_step = step % 2 == 0 ? step / 2 : -(step + 1) / 2;
    const Vec2 place = map.chief + Vec2(way.x, way.y) / way.z * length * signed_step / steps;
    if (miss(place) < miss(best)) best = place;
  }
  return best;
}

/// A rim's image about its own middle.
struct RimShape {
  Vec2 middle = Vec2::Zero();
  std::vector<Pair<double>> corners;
  double radius = 0;
  /// The greatest share by which a corner misses that radius.
  double unroundness = 0;
};

RimShape shape_of(const RimImage& image, bool light_ends) {
  constexpr int corners = 128;
  const std::vector<Vec2> outline = image.outline(corners, light_ends);
  RimShape shape;
  // Seen from a point off its centre, a circle's corners have their mean half way to that centre.
  for (const Vec2& corner : outline) shape.middle += corner * 2 / corners;
  shape.middle -= image.center();
  for (const Vec2& corner : outline) shape.radius += (corner - shape.middle).norm() / corners;
  // The polygon gets the area of the curve.
  const double growth = std::sqrt(full_turn / corners / std::sin(full_turn / corners));
  for (const Vec2& corner : outline) {
    const Vec2 offset = corner - shape.middle;
    shape.unroundness = std::max(shape.unroundness, std::abs(offset.norm() / shape.radius - 1));
    shape.corners.emplace_back(growth * offset.x(), growth * offset.y());
  }
  return shape;
}

}  // namespace

std::vector<Rim> rims_of(const Prescription& lens) {
  std::vector<Rim> rims;
  for (std::size_t face = 0; face < lens.faces.size(); ++face) {
    if (lens.faces[face].semi_diameter < endless) rims.push_back({face, false});
    if (lens.faces[face].obscuration > 0) rims.push_back({face, true});
  }
  return rims;
}

std::optional<Rectangle> accepted_by(RayMap map) {
  map.chief = nearest_to_passing(map);
  const std::vector<RimImage> images = images_of(map);
  if (images.empty() || images.front().rim().is_obscuration) return std::nullopt;
  Rectangle box = nowhere;
  for (const Vec2& corner : images.front().outline(32)) {
    box.x.include(corner.x());
    box.y.include(corner.y());
  }
  return box;
}

double fringe_width(const RayMap& map) {
  constexpr double zones = 5;
  return zones * std::sqrt(std::abs(images_of(map).front().depth()));
}

std::vector<Rim> rims_that_clip(const PerPlane<RayMap>& maps, const PerPlane<PupilBeam>& beams,
                                bool is_bounded) {
  std::set<Rim> rims;
  const Shape planes = broadcast(maps.shape(), beams.shape());
  for (Index number = 0; number < plane_count(planes); ++number) {
    LitOutline lit(beams.at(plane_at(planes, number)), is_bounded);
    for (const RimImage& image : images_of(maps.at(plane_at(planes, number)))) {
      if (!lit.is_clipped_by(image)) continue;
      rims.insert(image.rim());
      if (!image.rim().is_obscuration) lit.clip(image);
    }
  }
  return {rims.begin(), rims.end()};
}

bool is_blocked(const RayMap& map, const PupilBeam& beam) {
  return std::ranges::any_of(images_of(map),
                             [&](const RimImage& image) { return image.is_beside(beam); });
}

bool is_field_stop(const Rim& rim, const PerPlane<RayMap>& maps) {
  return rim.face > 0 && greatest(maps, [&](const RayMap& map) {
           const RimImage image(map, rim);
           return !(image.size() < 3 * map.radius ||
                    std::abs(image.depth()) < map.radius * map.radius / 30) ||
                  !(image.excess(image.center()) < 0);
         });
}

double wandering_of(const Rim& rim, const PerPlane<RayMap>& maps, const PerPlane<PupilBeam>& beams,
                    double accuracy) {
  double most = 0;
  const Shape planes = broadcast(maps.shape(), beams.shape());
  for (Index number = 0; number < plane_count(planes); ++number) {
    const RayMap& map = maps.at(plane_at(planes, number));
    const PupilBeam& beam = beams.at(plane_at(planes, number));
    // The main lobes of a beam's own diffraction are one point of the field.
    const Vec2 of_light = beam.is_known ? beam.bright_band : beam.band;
    const Vec2 band = (of_light.array() - 2 / map.radius).max(0);
    if (band.isZero(0)) continue;
    const RimImage image(map, rim);
    const double share = image.wandering(beam, band) / std::min(image.size(), map.radius);
    // All the waves that speckle loses at the rim are missing in its image.
    if (share > (beam.is_known ? accuracy / 5 : accuracy * accuracy)) most = std::max(most, share);
  }
  return most;
}

Envelope clipped_by(const Envelope& envelope, const Rim& rim, const PerPlane<RayMap>& maps) {
  Envelope result = envelope.at_rim(
      each(maps, [&](const RayMap& map) { return RimImage(map, rim).diffraction(); }));
  const bool light_ends = ray_bounds(envelope.light).values().front().is_bounded;
  const auto shapes =
      each(maps, [&](const RayMap& map) { return shape_of({map, rim}, light_ends); });
  const Pair<Value> middle{each(shapes, [](const RimShape& shape) { return shape.middle.x(); }),
                           each(shapes, [](const RimShape& shape) { return shape.middle.y(); })};
  const double unroundness =
      greatest(shapes, [](const RimShape& shape) { return shape.unroundness; });
  const Element aperture =
      unroundness < accuracy_of(envelope.light) / 20
          ? Element(
                CircularAperture{each(
                                     shapes, [](const RimShape& shape) { return shape.radius; }),
                                 middle, rim.is_obscuration})
          : Element(
                PolygonAperture{each(
                                    shapes, [](const RimShape& shape) { return shape.corners; }),
                                middle, 0.0, rim.is_obscuration});
  result.light = aperture.lower(result.light);
  if (rim.is_obscuration) return result;
  result.rims.push_back(result.light.per_plane([&](const Plane& plane) {
    return std::make_shared<const RimRays>(*plane(maps).lens, rim.face, plane(result.distance),
                                           astigmatism_of(plane(result.at_last_rim)));
  }));
  return result;
}

}  // namespace undula::optics
