// A range of points of the field of view, whose light rides on the rays of the one in its middle.
#pragma once

#include "optics/elements/real_lens/polynomials.hpp"
#include "optics/elements/real_lens/rim_rays.hpp"

namespace undula::optics {

/// A matrix of one entry for scalar light, and otherwise of 2 × 2, row by row.
using Jones = std::array<Complex, 4>;

/// The faint waves that hard edges have sent beyond the frequencies of the beam itself.
struct EdgeWaves {
  /// The share tail/K of the light has been turned by more than a frequency K.
  double tail = 0;
  /// Such a wave has moved by spread·K since.
  double spread = 0;
  /// The beam's own frequencies lie within `band` of `tilt`.
  Vec2 tilt = Vec2::Zero();
  Vec2 band = Vec2::Constant(endless);
  /// Past this turn, some waves that arrive have no ray of the beam that could stand for them.
  double sound_turn = endless;

  /// How much an error counts at this frequency, beside one in the beam itself.
  double weight(const Vec2& frequency) const;
};

/// Each frequency of the envelope is one point of the field.
struct FieldPoints {
  RayMap map;
  /// How far the envelope has gone from the entrance pupil, and where it is there.
  double distance = 0;
  PupilBeam beam;
  /// The astigmatism of its diffraction, as λ·distance.
  Mat2 astigmatism = Mat2::Zero();
  /// Along each axis, no lit part of the pupil is magnified more.
  Vec2 most_magnified = Vec2::Zero();
  /// The frequencies that matter lie within `band` of `tilt`, on whose rays they ride.
  Vec2 tilt = Vec2::Zero();
  Vec2 band = Vec2::Zero();
  EdgeWaves edge_waves = {};
  /// If it is given, the light has got its frequencies at that rim, and not before the lens.
  SharedRimRays rim = {};
  /// If it is given, all steep waves lie in this part of the beam's extent.
  std::optional<Rectangle> steep_part = {};
  /// If it is given, this wavefront in cycles has been taken out of the envelope, and its slope
  /// adds to all frequencies.
  std::shared_ptr<const SmoothFit> aim = {};

  /// Where a ray was in the pupil, before all that diffraction.
  PupilRay traced_back(const PupilRay& ray) const;
  /// As the map's, for a ray where the envelope now is.
  RayMap::Image image(const PupilRay& ray, std::span<Complex> factor = {}) const;
  Mat2 magnification(const PupilRay& ray, const RayMap::Image& image) const;
  /// Falls from 1 to 0 for rays that fan out far more than the samples resolve, as they do just
  /// before they are lost. Their waves would cancel each other.
  double tameness(const Mat2& magnification) const;
  /// Where a ray with this image arrives on the output grid.
  Vec2 landing(const RayMap::Image& image) const {
    return map.to.center - map.to.scale * image.ray.frequency;
  }

  /// The ray of the tilt at one place, which all the waves there ride on.
  struct Riding {
    Vec2 place;
    RayMap::Image image;
    Mat2 magnification;
    Jones factor;
  };
  Riding riding(const Vec2& place, std::size_t entries = 0) const;

  /// What a wave of the envelope lacks at a place, if it rides on the ray of the tilt.
  struct Residual {
    /// Of the factor that its path and its change of area give. NaN if either ray is lost.
    Complex logarithm;
    /// What its coatings and its polarization's turn add before those of the other ray.
    Jones jones = {1, 0, 0, 1};
  };
  /// With no `entries`, the matrix is left as it is. Otherwise the ray must have as many.
  Residual residual(const Riding& riding, const Vec2& frequency, std::size_t entries = 0) const;
  Residual residual(const PupilRay& ray, std::size_t entries = 0) const {
    return residual(riding(ray.place, entries), ray.frequency, entries);
  }
};

}  // namespace undula::optics
