// The rays of the waves that an aperture within a lens diffracts.
//
// The aperture acts on the envelope in the plane of its image. That image has aberrations, so a
// steep ray from its edge misses the rim itself. The wave really comes to the rim along the beam,
// and is turned there.
#pragma once

#include "optics/elements/real_lens/ray_map.hpp"

namespace undula::optics {

class RimRays {
 public:
  /// The aperture acted on the envelope when that had gone `distance` with this astigmatism.
  RimRays(const Prescription& lens, std::size_t face, double distance, Mat2 astigmatism);

  double distance() const { return distance_; }
  const Mat2& astigmatism() const { return astigmatism_; }

  /// The ray that follows the beam from a place of the aperture's image to its surface, and gets
  /// its frequency there. The factor is as the map's, and may be empty.
  RayMap::Image operator()(const RayMap& map, const PupilRay& ray, std::span<Complex> factor) const;

  /// The distance of the beam's ray from the rim's centre, over the rim's radius.
  double height(const RayMap& map, const Vec2& place) const;
  /// The direction in which that grows.
  Vec2 normal(const RayMap& map, const Vec2& place) const;

 private:
  Ray on_surface(const RayMap& map, const Vec2& place) const;

  double distance_;
  Mat2 astigmatism_;
  /// The surfaces up to its own, and those behind that.
  Prescription before_;
  Prescription rest_;
};

using SharedRimRays = std::shared_ptr<const RimRays>;

}  // namespace undula::optics
