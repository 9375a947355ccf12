// The voxels of a fluorescent volume, as the amplitudes of the light's members.
#pragma once

#include <memory>

#include "undula/optics/samples.hpp"
#include "undula/optics/toolkit/loops.hpp"
#include "undula/optics/toolkit/members.hpp"

namespace undula::optics {

class ShiningVoxels {
 public:
  /// `dark` is on the grid of the voxels. This claims the source's members.
  ShiningVoxels(const FluorescentVolume& source, const Light& dark, Index slices);

  Index members() const { return members_.total; }
  /// Whether a slice is known to have no voxel that shines.
  bool is_dark(Index slice) const;
  /// The one voxel of each member that shines. It is not given if the members are random draws.
  PerPlane<std::optional<Position>> lone_voxels() const;
  /// The roots of the voxels' powers, with each member's phases.
  Signal amplitudes(const Round& slice) const;

  struct Draws;

 private:
  Light dark_;
  Map brightness_;
  Index slices_;
  Round repetition_;
  std::shared_ptr<const Draws> draws_;
  MemberRange members_;
};

inline constexpr Index most_fluorescent_draws = 10'000;

}  // namespace undula::optics
