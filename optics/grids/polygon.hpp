// Sets of rays along x or y, as convex polygons in position and frequency.
#pragma once

#include <vector>

#include "undula/engine/footprint.hpp"
#include "undula/optics/toolkit/rays.hpp"

namespace undula::grids {

using optics::around;
using optics::GridAxis;
using optics::Interval;
using optics::Rectangle;

/// Stands for the extent of unbounded light, in metres. More would cost the corners their digits.
inline constexpr double horizon = 1e6;

inline bool is_bounded(const Interval& positions) { return positions.farthest() < horizon / 100; }

struct Ray {
  double position = 0;
  double frequency = 0;
};

/// A linear map of rays, which may miss the true ones by a little in position and in frequency.
struct RayMap {
  optics::RayMatrix matrix;
  Ray offset;
  Ray miss;
};

/// The rays for which a·position + b·frequency + offset lies in a range.
struct Slab {
  double a = 1;
  double b = 0;
  double offset = 0;
  Interval range;

  double at(const Ray& ray) const { return a * ray.position + b * ray.frequency + offset; }
  /// The rays that the map may take into this slab.
  Slab before(const RayMap& map) const;
};

class Polygon {
 public:
  /// No rays.
  Polygon() = default;
  /// The frequencies count from the carrier's.
  Polygon(const Interval& positions, const Interval& frequencies, const Carrier& carrier = {});
  /// The rays of a footprint, with its Gaussian tails out to `tails` times their width.
  Polygon(const Footprint& footprint, double tails);

  bool is_empty() const { return corners_.empty(); }
  Interval positions() const;
  Interval frequencies(const Carrier& counted_from = {}) const;
  /// The tilt and curvature from which the frequencies stray least.
  Carrier best_carrier() const;

  /// How much the ellipse within their box about a carrier must grow to hold the rays: up to √2.
  double roundness(const Carrier& carrier) const;

  Polygon mapped(const RayMap& map) const;
  /// With each ray also moved by up to this much, either way.
  Polygon widened(const Ray& by) const;
  Polygon within(const Slab& slab) const;
  Polygon within(const Interval& positions) const { return within(Slab{.range = positions}); }
  /// Grows to the convex hull of both.
  void include(const Polygon& other);

 private:
  void cut(const Slab& slab, double sign, double limit);
  void reduce_to_hull();

  std::vector<Ray> corners_;
};

}  // namespace undula::grids
