// Rays that are aimed at the output, for light that is steep against the lens's own rays.
//
// In an aberrated lens, the waves that a hard edge sends to the output differ much from the beam.
// All the light that arrives there lies close to the rays that meet in the output's middle. With
// their wavefront taken out of the envelope, it has a narrow band and needs few samples.
#pragma once

#include "optics/elements/real_lens/field_points.hpp"

namespace undula::optics {

struct AimedField {
  FieldPoints field;
  /// The frequencies, counted from the tilt, whose rays arrive on the output.
  Rectangle arriving;
};

/// There is none if such rays are lost, fan out wildly or cross each other in the exit pupil.
std::optional<AimedField> aimed_at(const Rectangle& window, FieldPoints field);

/// The light with the wavefronts of the aimed rays taken out.
Light riding_on(const PerPlane<FieldPoints>& fields, Light light);

}  // namespace undula::optics
