// The points that stand for an extended source.
#pragma once

#include "undula/optics/coherence.hpp"

namespace undula::optics {

/// A point of a source of unit half-width, and its share of the power.
struct Emitter {
  Pair<double> place;
  double share = 0;
};

class Emitters {
 public:
  /// A disc has Gauss–Legendre rings of equally spaced points.
  Emitters(SourceShape shape, Pair<Index> points);
  /// A picture is cut into cells, and each lit one has a point at its centroid.
  Emitters(const Map& radiance, Pair<Index> cells);

  Index size() const { return std::ssize(all_); }
  Emitter at(Index number, double obscuration) const;

 private:
  std::vector<Emitter> all_;
};

/// The fewest points resolve this much of v.
inline constexpr double least_phase = 5;

/// The points that give the coherence of two places up to v = k·distance·sin(half_angle) apart.
Pair<Index> points_to_resolve(SourceShape shape, bool is_picture, Pair<double> phase);

}  // namespace undula::optics
