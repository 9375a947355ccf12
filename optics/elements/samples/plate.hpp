// Matter in place of the medium, which ends on the light's plane and adds nothing to the distance.
#pragma once

#include "undula/engine/light.hpp"
#include "undula/optics/toolkit/interval.hpp"

namespace undula::optics {

/// Each plane wave gains the difference of k_z in the two media, times the thickness. The slab that
/// all places have in common is crossed exactly, and the rest along the ray at each place.
class Plate {
 public:
  /// Looks at the light's rays, so the light may be deferred.
  Plate(const Light& light, Map index, Map thickness);

  /// Takes the light through the slab as a routing element does.
  Light behind_slab(const Light& light) const;

  // These take the light behind the slab, as a continuous element does.

  /// Whether the plate is no more than its factor for the chief ray.
  bool is_plain(const Light& light) const;
  /// The factor that is left, from the two maps on the light's grid.
  Signal transmission(const Light& light, const Map& index, const Map& thickness) const;

 private:
  enum class Slab { none, free_space, filter };

  /// The square of n·sin θ of the ray at each place, if that of the chief ray does not serve.
  std::optional<Map> local_rays(const Light& light) const;
  /// The whole plate's factor for each plane wave, from its n·sin θ along x and y as one number.
  Map transfer(const Light& light, const Map& sideways) const;
  Light filtered(const Light& light) const;

  Map index_;
  Map thickness_;
  Slab slab_ = Slab::none;
  Value slab_index_ = 1.0;
  Value slab_thickness_ = 0.0;
  /// Whether free space crosses the slab's matter before it goes back through the medium.
  bool is_matter_first_ = false;
  /// Where the slab lies, if light passes beside it.
  Rectangle block_ = everywhere;
  /// How far a filter moves the steepest ray sideways.
  double walk_ = 0;
};

}  // namespace undula::optics
