// The sum of the waves from a fluorescent volume's sheets. They all start within the volume, so the
// sum needs no window that holds the light.
#pragma once

#include "optics/elements/fluorescence/volume.hpp"

namespace undula::optics {

struct SheetWaves {
  std::shared_ptr<const EmittingVolume> volume;
  Emission emission;
  /// The frequency by which the evanescent waves have faded out.
  double highest = 0;

  /// The field at a distance behind the back face.
  Signal field(const Grid& grid, const Value& distance = 0.0) const;
  /// Whether the work for that field does not grow with `highest`.
  bool needs_no_fine_samples(const Grid& grid) const;

  /// Whether each member is one spherical wave.
  bool is_spherical() const;

  /// As that of a `Radiation`.
  Signal spectrum(const Grid& grid, const Value& rate, bool is_summed) const;
};

}  // namespace undula::optics
