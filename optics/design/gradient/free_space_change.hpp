// The exact derivative of the transfer function H of free space, by any of its numbers.
#pragma once

#include <array>

#include "engine/graph/primitives.hpp"
#include "optics/model/kept_samples.hpp"

namespace undula::engine {

class FreeSpaceChange {
 public:
  /// The numbers of `tables[0]` change by Σ weight·numbers. The weights add up to zero.
  FreeSpaceChange(const std::array<Signal, 3>& tables, const std::array<double, 3>& weights);

  /// Whether nothing changes but the distance.
  bool is_of_distance() const;
  Value distance() const;
  /// The change of the central wave's phase, in radians.
  Value phase() const;
  /// The most by which the phase of a corner of the band changes beyond that.
  double at_corners() const;

  /// dH/H, less i·phase().
  Signal rate() const;
  /// The same for each metre of distance. All planes of a stack share it, and all values.
  Signal rate_by_distance(KeptSamples& kept) const;

  /// One plane's numbers, and the change of each.
  struct Numbers {
    FreeSpacePlane value;
    FreeSpacePlane change;
    bool operator==(const Numbers&) const = default;
  };

 private:
  Pair<Index> size_;
  PerPlane<Numbers> planes_;
};

}  // namespace undula::engine
