// The transfer function of free space, as plain numbers that any device can read.
#pragma once

#include <limits>

namespace undula::engine {

/// Sample i of n lies at the frequency f = center + δ, with δ = (i − floor(n/2))·step.
struct FreeSpaceAxis {
  double center = 0;
  double step = 0;
  /// An added phase of shift·δ + chirp·δ²/2 cycles.
  double shift = 0;
  double chirp = 0;
  /// A travelling wave is dropped unless it moves sideways by distance·f/w within these limits.
  double least_travel = -std::numeric_limits<double>::max();
  double most_travel = std::numeric_limits<double>::max();

  bool operator==(const FreeSpaceAxis&) const = default;
};

/// With f² = fx² + fy² and w = √|cutoff² − f²|, and apart from the axes' added phases, a sample is
///   exp(2πi·(carrier − distance·f²/(cutoff + w)))   where f ≤ cutoff,
///   exp(−2π·|distance|·w)                           beyond.
/// The first is exp(2πi·distance·w) in a form that keeps its digits. Reduce its cycles in double.
struct FreeSpacePlane {
  double cutoff = 0;  ///< 1/λ in the medium.
  double distance = 0;
  double carrier = 0;  ///< The fraction of distance/λ.
  FreeSpaceAxis x;
  FreeSpaceAxis y;

  bool operator==(const FreeSpacePlane&) const = default;
};

}  // namespace undula::engine
