// Apertures and stops of any shape, with exact edges.
#pragma once

#include "undula/optics/toolkit/band_limited.hpp"
#include "undula/optics/toolkit/geometry.hpp"

namespace undula::optics {

/// The sizes of a shape's edges. They only guide the choice of grids, so estimates will do.
struct Outline {
  /// Twice the shape's area over its perimeter: a disc's radius, or a slit's width.
  double grain = endless;
  double perimeter = endless;
  /// How many edges cross a beam that is smaller than the shape.
  double crossings = 1;
  /// No edge is nearer to the centre than `inner`, or further from it than `outer`.
  double inner = 0;
  double outer = endless;
  /// The width of the narrowest part or gap, if that is less than the grain.
  double finest = endless;
};

/// What an aperture passes.
struct Opening {
  Pose pose;
  Point half_widths;  ///< Of a box about the centre that holds all of it, in its own axes.
  AreaShare share;
  Outline outline;
};

/// The opening of a shape that tells how much area of a patch it covers.
Opening opening_of(const Pose& pose, Point half_widths, const Outline& outline,
                   std::function<double(const Patch&)> area);

/// A ring, or with no inner radius a disc.
Opening ring(const Pose& pose, double radius, double inner_radius = 0);

/// What an opening, or a stop of its shape, does to rays.
ThinAction action_of(const Opening& opening, bool stop = false);

/// The light that passes the openings, or for a stop the light that misses them.
Light through(const Light& light, const PerPlane<Opening>& openings, bool stop);
/// The same light, known to be dark outside the openings.
Light confined(const Light& light, const PerPlane<Opening>& openings);

}  // namespace undula::optics
