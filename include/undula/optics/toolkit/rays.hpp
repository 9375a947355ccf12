// What an element does to rays, which is all that the choice of working grids knows of it. A ray is
// a position and a spatial frequency, in cycles a metre.
#pragma once

#include <functional>
#include <optional>

#include "undula/optics/toolkit/interval.hpp"

namespace undula::optics {

/// Takes a ray's position and spatial frequency (x, f) to (a·x + b·f, c·x + d·f). From the usual
/// ABCD matrix, b = λB and c = C/λ.
struct RayMatrix {
  double a = 1;
  double b = 0;
  double c = 0;
  double d = 1;
  bool operator==(const RayMatrix&) const = default;
};

/// The way from one plane to the next: a matrix and a shift, or else free space.
struct Transport {
  Pair<RayMatrix> matrix = RayMatrix{};
  Pair<double> shift = {};
  /// In the medium. If it is not zero, this is free space of the length `distance`.
  double wavelength = 0;
  double distance = 0;
  /// The step works on plane waves, so the samples must resolve the wavefront's curvature.
  bool needs_plane_waves = false;
  /// The free space is Fresnel's, in which a ray's slope is its sine.
  bool is_paraxial = false;
  /// How far a ray's position and its frequency may be from those that the matrix gives it.
  Pair<double> miss = {};
  Pair<double> frequency_miss = {};
};

/// Lines along which a transmission jumps. They send a little light in all directions.
struct Edges {
  /// They all lie between two radii from a centre, and within `bounds`.
  Pair<double> center = {};
  double inner = 0;
  double outer = endless;
  Rectangle bounds = everywhere;
  /// Edges that all run along y send light along x alone.
  Pair<bool> diffracts = true;
  /// Twice the area of the open parts over their perimeter: a disc's radius, or a slit's width. It
  /// is endless for a stop.
  double grain = endless;
  /// Their whole length, and how many of them cross a beam that is smaller than the shape.
  double perimeter = endless;
  double crossings = 1;
  /// Not zero for a vortex, whose only edge is the point at the centre.
  double charge = 0;
  /// They send no light past this frequency.
  double highest = endless;
  /// The frequencies of a grating's strong orders.
  Pair<double> main_band = {};
  /// They end a phase and block nothing, so they do not count where an aperture hides them.
  bool end_a_phase = false;
  /// The element shows them by each pixel's share of area on any grid, which must then be finer.
  bool are_area_weighted = false;
};

/// How a grid shows an edge.
enum class EdgeModel {
  area,          ///< Each pixel has the mean of the amplitude over its area.
  power,         ///< Each has the root of the mean power.
  band_limited,  ///< The edge has been through a LowPass, and is exact in its passband.
};

/// What a thin element does in one plane, beyond the tilt and curvature that it adds as numbers.
struct ThinAction {
  /// No light passes outside the support, and most of it passes within `clear`.
  Rectangle support = everywhere;
  Rectangle clear = everywhere;
  /// The greatest frequency that its smooth part adds to the light within a rectangle.
  std::function<Pair<double>(const Rectangle& lit)> deflection = {};
  std::optional<Edges> edges = {};
};

}  // namespace undula::optics
