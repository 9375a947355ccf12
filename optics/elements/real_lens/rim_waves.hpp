// Separates the waves of one rim from the rest, where several rims together end a beam.
//
// An edge sends its waves along its normal, and the outline of a vignetted beam is convex. So a
// wave's direction, and the side of the beam on which it lies, tell which rim it has come from.
#pragma once

#include "optics/elements/real_lens/field_points.hpp"

namespace undula::optics {

/// One rim's part of a beam's outline.
struct RimArc {
  /// The field for that rim's waves alone.
  FieldPoints field;
  /// The box of the whole beam.
  Rectangle beam;
  /// The outward normals at some places of the arc, and of the rest of the outline. With none of
  /// the first, the rim sends no waves.
  std::vector<Vec2> normals;
  std::vector<Vec2> other_normals;
};

/// The part of the envelope that these arcs have sent out. It leaves out the gentlest waves, for
/// which all rims have the same rays. It is not given if there is no such part.
Signal waves_of_arcs(const Light& light, const PerPlane<RimArc>& arcs);

}  // namespace undula::optics
