// The light that polarized voxels send into open space.
#pragma once

#include "optics/elements/full_wave/lattice.hpp"

namespace undula::optics {

struct PolarizedVoxels {
  Lattice lattice;
  /// How far the sample's faces lie outside the lattice's.
  Value overhang;
  Signal polarization;

  /// The same voxels after half a turn about y, so that their front face is at the back.
  PolarizedVoxels turned() const;
};

/// One slice of a volume on the lattice.
Signal slice_of(const Signal& volume, const Lattice& lattice, Index slice);

/// The amplitudes of the waves that leave the back face, over as many sines as a scatterer of the
/// size of `sized` needs.
Signal far_amplitudes(const PolarizedVoxels& voxels, const Light& like, const Lattice& sized);

/// The deferred light that leaves the back face. It has the frame and the components of `like`.
Light radiated_by(const PolarizedVoxels& voxels, const Light& like);

}  // namespace undula::optics
