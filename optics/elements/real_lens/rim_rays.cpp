#include "optics/elements/real_lens/rim_rays.hpp"

namespace undula::optics {
namespace {

/// The direction behind a grating on the surface that two tangents span. The grating adds `paths`
/// along them, as lengths in the medium.
Vector diffracted(const Vector& way, const Vector& first, const Vector& second, const Vec2& paths) {
  const Vector normal = cross(first, second);
  const double area_squared = dot(normal, normal);
  const Vector turned =
      way + cross(second * paths.x() - first * paths.y(), normal) * (1 / area_squared);
  const double before = dot(way, normal);
  const double after = std::sqrt(before * before + (1 - dot(turned, turned)) * area_squared);
  return turned + normal * ((std::copysign(after, before) - before) / area_squared);
}

}  // namespace

RimRays::RimRays(const Prescription& lens, std::size_t face, double distance, Mat2 astigmatism)
    : distance_(distance), astigmatism_(std::move(astigmatism)), before_(lens), rest_(lens) {
  before_.faces.resize(face + 1);
  rest_.faces.erase(rest_.faces.begin(), rest_.faces.begin() + static_cast<Index>(face) + 1);
  rest_.index = lens.faces[face].index;
}

RayMap::Image RimRays::operator()(const RayMap& map, const PupilRay& ray,
                                  std::span<Complex> factor) const {
  const Ray first = map.launched({ray.place});
  const Ray there = on_surface(map, ray.place);
  const double step = 1e-5 * map.radius;
  const auto tangent = [&](int axis) {
    return on_surface(map, ray.place + step * Vec2::Unit(axis)).position - there.position;
  };
  const double wavelength = rest_.vacuum_wavelength / rest_.index.real();
  Ray turned = there;
  turned.direction =
      diffracted(there.direction, tangent(0), tangent(1), wavelength * step * ray.frequency);
  if (factor.empty()) return map.image_of(first, rest_.trace(turned));

  CarriedField field(first, factor, rest_.vacuum_wavelength);
  before_.trace(first, std::ref(field));
  field.turn(there.direction, turned.direction);
  const Ray last = rest_.trace(turned, std::ref(field));
  field.leave(last);
  return map.image_of(first, last);
}

double RimRays::height(const RayMap& map, const Vec2& place) const {
  const Face& face = before_.faces.back();
  const Vector at = on_surface(map, place).position;
  return (Vec2(at.x, at.y) - vec(face.aperture_center)).norm() / face.semi_diameter;
}

Vec2 RimRays::normal(const RayMap& map, const Vec2& place) const {
  const auto rise = [&](int axis) {
    return height(map, place + difference_step * map.radius * Vec2::Unit(axis)) -
           height(map, place);
  };
  return Vec2(rise(0), rise(1)).normalized();
}

Ray RimRays::on_surface(const RayMap& map, const Vec2& place) const {
  return before_.trace(map.launched({place}));
}

}  // namespace undula::optics
