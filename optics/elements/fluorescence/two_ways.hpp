// The light of a fluorescent volume by the Helmholtz equation, with the voxels as its sources.
#pragma once

#include "optics/elements/fluorescence/volume.hpp"

namespace undula::optics {

/// The voxels, and the matter that their waves polarize. There is none if the solver would need
/// more voxels than `most`.
std::optional<Emission> full_wave_emission(const EmittingVolume& volume, double most);

}  // namespace undula::optics
