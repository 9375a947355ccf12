// The aberrations that change across the field of view.
//
// Each frequency of the envelope is one point of the field, and has aberrations of its own. Their
// difference from those of the frequency zero is interpolated between a few frequencies, so that it
// becomes a sum of filters, each followed by a mask.
#pragma once

#include "optics/elements/real_lens/ray_map.hpp"

namespace undula::optics {

struct FieldPoints {
  RayMap map;
  /// How far the envelope has gone from the entrance pupil, and where it is there.
  double distance = 0;
  PupilBeam beam;
  /// What one distance leaves out of the diffraction since the last aperture, where that differs
  /// between directions. It is λ·distance, as a matrix without a trace.
  Mat2 astigmatism = Mat2::Zero();
  /// The frequencies that matter lie within `band` of `tilt`.
  Vec2 tilt = Vec2::Zero();
  Vec2 band = Vec2::Zero();

  /// Where a ray was in the pupil, before all that diffraction.
  PupilRay traced_back(const PupilRay& ray) const;
};

/// The envelope of light whose carrier is the fields' tilt, changed so that the rays of frequency
/// zero take all of it to where it belongs. The run warns of light that is past the band which the
/// memory affords.
Signal with_field_dependence(const Light& light, const PerPlane<FieldPoints>& fields);

}  // namespace undula::optics
