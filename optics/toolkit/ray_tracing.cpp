#include "undula/optics/toolkit/ray_tracing.hpp"

#include <limits>

namespace undula::optics {
namespace {

constexpr double lost_ray = std::numeric_limits<double>::quiet_NaN();

Vector normalised(const Vector& vector) { return vector * (1 / std::sqrt(dot(vector, vector))); }

/// A sag, and its derivative by r².
struct Sag {
  double height = 0;
  double rate = 0;
};

Sag sag_at(const Face& face, double radius_squared) {
  const double c = face.curvature;
  const double root = std::sqrt(1 - (1 + face.conic) * c * c * radius_squared);
  double series = 0;
  double series_rate = 0;
  for (std::size_t term = face.terms.size(); term-- > 0;) {
    series_rate = series_rate * radius_squared + series;
    series = series * radius_squared + face.terms[term];
  }
  return {radius_squared * (c / (1 + root) + series),
          c / (2 * root) + series + radius_squared * series_rate};
}

/// How far the ray goes to the conic. It crosses from the side of −z if `sense` is positive.
double distance_to_conic(const Face& face, const Ray& ray, double sense) {
  const Vector& way = ray.direction;
  if (face.curvature == 0) return -ray.position.z / way.z;
  // The root keeps its digits if it is counted from the point nearest to the vertex.
  const double to_nearest = -dot(ray.position, way);
  const Vector near = ray.position + way * to_nearest;
  const double c = face.curvature;
  const double quadratic = c * (1 + face.conic * way.z * way.z);
  const double linear = way.z * (1 - c * face.conic * near.z);
  const double constant = c * (dot(near, near) + face.conic * near.z * near.z) - 2 * near.z;
  const double root = std::copysign(std::sqrt(linear * linear - quadratic * constant), sense);
  return to_nearest + constant / (linear + root);
}

/// Newton's method, from the conic.
double distance_to_asphere(const Face& face, const Ray& ray, double sense) {
  constexpr int most_steps = 40;
  const Vector& way = ray.direction;
  double distance = distance_to_conic(face, ray, sense);
  if (std::isnan(distance)) distance = -ray.position.z / way.z;
  for (int step = 0; step < most_steps && !std::isnan(distance); ++step) {
    const Vector at = ray.position + way * distance;
    const double radius_squared = at.x * at.x + at.y * at.y;
    const Sag sag = sag_at(face, radius_squared);
    const double change =
        (sag.height - at.z) / (way.z - 2 * sag.rate * (at.x * way.x + at.y * way.y));
    distance += change;
    // The error that is left is about the square of the last change.
    if (change * change <= 1e-20 * (radius_squared + distance * distance)) return distance;
  }
  return lost_ray;
}

/// Towards +z. A point on the far half of a conic has none.
Vector normal_at(const Face& face, const Vector& at) {
  if (!face.terms.empty()) {
    const double rate = sag_at(face, at.x * at.x + at.y * at.y).rate;
    return normalised({-2 * rate * at.x, -2 * rate * at.y, 1});
  }
  const double c = face.curvature;
  const double along = 1 - c * (1 + face.conic) * at.z;
  const Vector normal{-c * at.x, -c * at.y, along > 0 ? along : lost_ray};
  return face.conic == 0 ? normal : normalised(normal);
}

/// The optical path of a spherical wave over a plane, and its gradient there.
struct Wavefront {
  double path = 0;
  Vector gradient;
};

/// For the wave whose rays have the slopes central + vergence·at.
Wavefront spherical_wave(const Vector& central, double vergence, const Vector& at, double index) {
  const Vector slope = central + at * vergence;
  const double slant = std::sqrt(1 + dot(slope, slope));
  return {index * dot(central + slope, at) / (slant + std::sqrt(1 + dot(central, central))),
          slope * (index / slant)};
}

/// The phase plate that turns one spherical wave into its paraxial image.
void through_perfect_lens(const Face& face, double before, Ray& ray) {
  const double after = face.index.real();
  const Vector central{face.slope.x, face.slope.y, 0};
  const Vector at{ray.position.x, ray.position.y, 0};
  const Wavefront from = spherical_wave(central, face.vergence, at, before);
  const Wavefront to = spherical_wave(central * (before / after),
                                      (before * face.vergence - face.power) / after, at, after);
  Vector way = (ray.direction * before + to.gradient - from.gradient) * (1 / after);
  way.z = std::copysign(std::sqrt(1 - way.x * way.x - way.y * way.y), ray.direction.z);
  ray.direction = way;
  ray.path += to.path - from.path;
}

Vector deflected(const Face& face, double before, const Vector& way, const Vector& normal) {
  const double cosine = dot(way, normal);
  if (face.is_mirror) return way - normal * (2 * cosine);
  const double ratio = before / face.index.real();
  return way * ratio +
         normal * (std::sqrt(1 - ratio * ratio * (1 - cosine * cosine)) - ratio * cosine);
}

/// A surface that only changes the axes. Rays need not cross it, and may run along it.
bool is_dummy(const Face& face, Complex before) {
  return face.index == before && !face.is_mirror && face.power == 0 && face.obscuration == 0 &&
         face.semi_diameter == endless && !face.is_stop && (!face.films || face.films->empty());
}

template <class Visit>
Ray traced(std::span<const Face> faces, Complex index, Ray ray, const Visit& visit) {
  double sense = 1;
  for (const Face& face : faces) {
    ray.position = face.local_point(ray.position);
    ray.direction = face.local_direction(ray.direction);
    const Vector arriving = ray.direction;
    // A ray that runs across the axis keeps the sense that the mirrors so far have given it.
    if (std::abs(arriving.z) > 0.5) sense = arriving.z;
    const bool is_skipped = std::abs(arriving.z) < 0.1 && is_dummy(face, index);
    Vector normal{0, 0, 1};
    if (!is_skipped) {
      const double distance = face.terms.empty() ? distance_to_conic(face, ray, sense)
                                                 : distance_to_asphere(face, ray, sense);
      ray.position = ray.position + arriving * distance;
      ray.path += index * distance;
      normal = normal_at(face, ray.position);
    }
    if (dot(normal, arriving) < 0) normal = normal * -1.0;
    if (face.power != 0) {
      through_perfect_lens(face, index.real(), ray);
    } else if (face.is_mirror || face.index != index) {
      ray.direction = deflected(face, index.real(), arriving, normal);
    }
    visit(Incidence{face, index, arriving, normal, ray});
    index = face.index;
    if (face.is_mirror) sense = -sense;
  }
  return ray;
}

}  // namespace

double Face::sag(double radius) const { return sag_at(*this, radius * radius).height; }

std::array<Vector, 3> turned_axes(const Vector& angles) {
  std::array<Vector, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const auto turn = [](Vector& first, Vector& second, double angle) {
    const Vector turned = first * std::cos(angle) + second * std::sin(angle);
    second = second * std::cos(angle) - first * std::sin(angle);
    first = turned;
  };
  turn(axes[1], axes[2], angles.x);
  turn(axes[2], axes[0], angles.y);
  turn(axes[0], axes[1], angles.z);
  return axes;
}

Ray Prescription::trace(const Ray& ray) const { return trace(ray, faces.size()); }

Ray Prescription::trace(const Ray& ray, std::size_t count) const {
  return traced(std::span(faces).first(count), index, ray, [](const Incidence&) {});
}

Ray Prescription::trace(const Ray& ray, const std::function<void(const Incidence&)>& visit) const {
  return traced(faces, index, ray, visit);
}

}  // namespace undula::optics
