// A fluorescent volume as its models see it, and the sheets of sources that make up its light.
#pragma once

#include "optics/elements/fluorescence/voxels.hpp"
#include "optics/elements/samples/survey.hpp"

namespace undula::optics {

struct EmittingVolume {
  /// `dark` has zeros on the stated grid. This checks that the maps fit that grid.
  EmittingVolume(const FluorescentVolume& source, const Light& dark);

  bool scatters() const;
  bool is_layered() const;

  /// That of so many slices.
  Value thickness(double count) const;
  Value depth() const { return thickness(static_cast<double>(slices)); }
  double greatest_depth() const;
  /// From the middle of a slice to the back face.
  Value depth_of(Index slice) const;
  /// That of the last slice that shines.
  double least_depth() const;

  Rectangle origins_with(double beside) const;
  /// Darkness on a grid that reaches this far beside the volume.
  Light dark_around(double beside, double fine_pitch) const;
  /// The map of index with a place of its own. A map without a pitch lies on the stated grid.
  Map placed_index() const;

  FluorescentVolume keys;
  Light dark;
  Index slices = 1;
  ShiningVoxels voxels;
  /// Where the volume shines or scatters.
  Rectangle origins;
  /// The shortest and the longest wavelength in the medium.
  Interval wavelengths;
  /// The pitch that holds all directions, and the evanescent waves next to them.
  double pitch = 0;
  /// Given for an index in continuous optics.
  std::optional<SampleSurvey> survey;
  /// A ray's sine in the volume over that in the medium.
  Interval sine_ratios{1, 1};
  /// The index of the densest layer, or without layers the medium's.
  Value densest;
};

/// Sources of light in one plane within the volume.
struct Sheet {
  enum class Kind : std::uint8_t {
    /// Each sample is the amplitude of a spherical wave from a voxel of `slice`.
    voxels,
    /// The same for matter that scatters. The samples stand for a band-limited density.
    matter,
    /// The samples are a field that travels forward.
    field
  };
  Kind kind = Kind::voxels;
  Signal samples;
  Grid grid;
  /// How far it lies before the back face.
  Value depth;
  Index slice = 0;
};

/// Visits all the sheets whose waves add up to the volume's light.
using Emission = std::function<void(const std::function<void(const Sheet&)>& visit)>;

/// The sheets of the voxels that shine.
std::vector<Sheet> voxel_sheets(const EmittingVolume& volume);

/// Adds a term to a sum that may not be given yet.
inline void add_term(Signal& total, const Signal& term) {
  total = total.given() ? total + term : term;
}

}  // namespace undula::optics
