// Exact rays through a sequence of surfaces, in double.
#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "undula/optics/toolkit/interval.hpp"

namespace undula::optics {

template <class T>
struct Vector3 {
  T x = 0;
  T y = 0;
  T z = 0;

  Vector3 operator+(const Vector3& other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector3 operator-(const Vector3& other) const { return {x - other.x, y - other.y, z - other.z}; }
  template <class Factor>
  auto operator*(Factor factor) const {
    return Vector3<decltype(x * factor)>{x * factor, y * factor, z * factor};
  }
};
using Vector = Vector3<double>;

/// Neither is conjugated.
template <class First, class Second>
auto dot(const Vector3<First>& first, const Vector3<Second>& second) {
  return first.x * second.x + first.y * second.y + first.z * second.z;
}
template <class T>
Vector3<T> cross(const Vector3<T>& first, const Vector3<T>& second) {
  return {first.y * second.z - first.z * second.y, first.z * second.x - first.x * second.z,
          first.x * second.y - first.y * second.x};
}

/// A ray that misses a surface or is totally reflected is lost, and has NaN for its numbers.
struct Ray {
  Vector position;
  Vector direction = {0, 0, 1};
  /// The optical path so far, in metres. Its imaginary part is what absorption has taken.
  Complex path = 0;

  bool is_lost() const { return std::isnan(direction.z + path.real()); }
};

/// A layer of a coating, whose thickness is in metres.
struct ThinFilm {
  Complex index;
  double thickness = 0;
};

/// One surface in numbers. It has axes of its own, with the vertex at their origin.
struct Face {
  /// That origin and those axes, in the axes of the surface before.
  Vector origin;
  std::optional<std::array<Vector, 3>> axes;

  /// The sag is c·r²/(1 + √(1 − (1 + conic)·c²r²)), and then the terms of r², r⁴, …
  double curvature = 0;
  double conic = 0;
  std::vector<double> terms;

  /// Of the medium that the light leaves in.
  Complex index = 1;
  bool is_mirror = false;

  /// Not zero for a flat, perfect lens: 1/f in air. It is stigmatic for the rays whose slopes are
  /// slope + vergence·(x, y).
  double power = 0;
  Pair<double> slope;
  double vergence = 0;

  /// Light passes between these two radii about a centre. Rays themselves ignore them.
  double obscuration = 0;
  double semi_diameter = endless;
  Pair<double> aperture_center;
  bool is_stop = false;

  /// In the order in which the light meets them, and none for bare glass. A mirror's last film is
  /// its substrate. Not given for an ideal coating.
  std::optional<std::vector<ThinFilm>> films;

  /// NaN past the edge of the conic.
  double sag(double radius) const;
  /// A point or a direction in this surface's axes, from those of the surface before.
  Vector local_point(const Vector& point) const { return local_direction(point - origin); }
  template <class T>
  Vector3<T> local_direction(const Vector3<T>& way) const {
    if (!axes) return way;
    return {dot((*axes)[0], way), dot((*axes)[1], way), dot((*axes)[2], way)};
  }
};

/// The axes after turns about x, then about the new y, and then about the new z.
std::array<Vector, 3> turned_axes(const Vector& angles);

/// What happens to a ray at one surface, in that surface's axes.
struct Incidence {
  const Face& face;
  Complex index_before;
  /// The direction before, and the normal on the side to which that points.
  Vector arriving;
  Vector normal;
  const Ray& leaving;
};

/// A lens at one wavelength. Rays start in the axes of the plane on which the light arrives.
struct Prescription {
  double vacuum_wavelength = 0;
  /// Of the medium in front.
  Complex index = 1;
  /// The last is the plane on which the light leaves.
  std::vector<Face> faces;

  /// The ray as it leaves the last surface, in that surface's axes. Behind an odd number of mirrors
  /// it travels towards −z.
  Ray trace(const Ray& ray) const;
  /// The same, with a call at each surface. A ray may be traced through only the first `count`.
  Ray trace(const Ray& ray, const std::function<void(const Incidence&)>& visit) const;
  Ray trace(const Ray& ray, std::size_t count) const;
};

/// What a surface passes of the s and the p wave, with the factor that keeps power. The p axis is
/// direction × s on both sides, and an ideal mirror gives the field's mirror image.
std::array<Complex, 2> amplitudes(const Incidence& incidence, double vacuum_wavelength);

/// The field that leaves a surface, from the field before it in the previous surface's axes.
Vector3<Complex> passed(const Vector3<Complex>& field, const Incidence& incidence,
                        const std::array<Complex, 2>& amplitudes);

}  // namespace undula::optics
