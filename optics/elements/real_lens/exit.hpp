// The choice of the exit pupil: a spectrum near the focus, or else the plane of the last surface.
#pragma once

#include "optics/elements/real_lens/pupils.hpp"
#include "optics/elements/real_lens/traced.hpp"

namespace undula::optics {

class Exit {
 public:
  /// The maps have no exit pupils yet.
  Exit(const Envelope& envelope, const PerPlane<PupilBeam>& beams, const PerPlane<RayMap>& entering,
       LensPart part);

  const PerPlane<RayMap>& maps() const { return maps_; }
  /// Of the exit pupil's plane.
  const Value& z() const { return z_; }
  /// Whether that is the plane on which the light leaves.
  bool is_direct() const { return is_direct_; }
  /// Whether the light leaves as plane waves whose Ez matters.
  bool is_steep() const;
  /// The grid of the result, if the user states none.
  Grid natural_grid(const Grid& input) const;

 private:
  Value shared(double LeavingRays::* plane) const;
  void take_spectrum(const Envelope& envelope, const PerPlane<RayMap>& entering);

  Light light_;
  LensPart part_;
  PerPlane<LeavingRays> rays_;
  PerPlane<RayMap> maps_;
  Value z_;
  bool is_at_focus_ = false;
  bool is_direct_ = false;
};

}  // namespace undula::optics
