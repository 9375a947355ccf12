// Whether the voxels are fine enough. A resonance multiplies their error, so only a run can tell.
#pragma once

#include "optics/elements/full_wave/scatterer.hpp"
#include "optics/elements/full_wave/voxel_radiation.hpp"
#include "optics/elements/samples/models.hpp"

namespace undula::optics {

struct SolvedVoxels {
  Scatterer sample;
  /// The field in the voxels, were they empty, and as it is.
  std::function<Signal()> incident;
  std::function<Signal()> field;
  Signal polarization;
  /// Given if the light starts within the sample. Errors then count against the light of this.
  std::optional<PolarizedVoxels> source = {};
};

/// Asks for the first level of refinement if the light stays long in the sample. It needs no
/// further solve.
void watch_stored_energy(const Light& light, const ModelKeys& keys, const SolvedVoxels& solved);

/// The same if light from within an open, isotropic sample meets sharp faces along z. Light from
/// outside only grazes those.
void watch_side_faces(const Light& light, const Scatterer& sample);

/// Asks for a level past `level` if the light that leaves differs too much from that of the level
/// before.
void watch_convergence(const Light& light, const ModelKeys& keys, Index level,
                       const SolvedVoxels& fine, const SolvedVoxels& coarse);

}  // namespace undula::optics
