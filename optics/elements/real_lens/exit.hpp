// The choice of the exit pupil: a spectrum near the focus, or else the plane of the last surface.
#pragma once

#include "optics/elements/real_lens/pupils.hpp"
#include "optics/elements/real_lens/traced.hpp"

namespace undula::optics {

/// Where light lies as it leaves.
struct Spots {
  /// Of all rays, and of the chief rays.
  Rectangle extent = nowhere;
  Rectangle chiefs = nowhere;
  /// The pitch that resolves them, if they are foci, or else how much the beams have grown.
  double pitch = 0;
  double growth = 0;

  void include(const Spots& other);
  /// Whether so many samples can hold them all, and still show a focus.
  bool are_shown(Pair<Index> size) const;
  /// The grid of the result, as far as `output` states none.
  Grid natural_grid(const Grid& input, const GridRequest& output) const;
};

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
  /// Whether the rays cross in this pupil, as they do in the other.
  bool has_caustic() const { return has_caustic_; }
  Spots spots() const;

 private:
  Value shared(double LeavingRays::* plane) const;
  void take_spectrum(const Envelope& envelope, const PerPlane<PupilBeam>& beams,
                     const PerPlane<RayMap>& entering);

  Light light_;
  LensPart part_;
  PerPlane<LeavingRays> rays_;
  PerPlane<RayMap> maps_;
  Value z_;
  bool is_at_focus_ = false;
  bool is_direct_ = false;
  bool has_caustic_ = false;
};

}  // namespace undula::optics
