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
  /// The greatest frequencies that matter.
  Vec2 band;
};

/// Where a ray was in the pupil, before it went `distance` through free space.
PupilRay traced_back(const PupilRay& ray, double distance, const Pupil& pupil);

/// The envelope of light without a carrier, changed so that the rays of frequency zero take all of
/// it to where it belongs. The run warns of light that is past the band which the memory affords.
Signal with_field_dependence(const Light& light, const PerPlane<FieldPoints>& fields);

}  // namespace undula::optics
