// The surfaces of a Zemax file, as those of a real lens.
#pragma once

#include "io/zemax/glasses.hpp"

namespace undula::io::zemax {

/// The lines of all surfaces, with what is needed to read them.
struct SurfaceTable {
  std::vector<Lines> surfaces;
  /// The lens unit, in metres.
  double unit;
  Glasses glasses;

  double object_distance() const;
  /// What follows the surface, if that is no mirror.
  Material medium_behind(std::size_t number) const;
  /// The surface that is marked, or else surface 1.
  std::size_t stop() const;
  /// The surface's DIAM, and whether that comes from the designer and not from Zemax's rays.
  double semi_diameter(std::size_t number) const;
  bool has_fixed_semi_diameter(std::size_t number) const;

  /// One for each of the file's, from surface 1 on. The image's is there only if it is the stop.
  std::vector<Surface> read() const;
};

}  // namespace undula::io::zemax
