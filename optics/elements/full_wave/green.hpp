// The field that the polarization of all voxels makes at each of them.
#pragma once

#include "optics/elements/full_wave/lattice.hpp"

namespace undula::optics {

/// The convolution with k²g for scalar light, and with (k² + ∇∇·)g for a vector, where g is the
/// medium's outgoing Green's function. No absorbing layers are needed around the voxels.
class Green {
 public:
  /// The medium surrounds the voxels.
  static Green open(const Light& light, const Lattice& lattice);
  /// The voxels repeat along x and y, and their samples are counted from the light's tilt.
  static Green periodic(const Light& light, const Lattice& lattice);

  Signal operator()(const Signal& polarization) const {
    return volume_filter(polarization, transfer_, sizes_, dyad_);
  }
  Green adjoint() const { return {sizes_, conj(transfer_), dyad_}; }

  const VolumeSize& padded() const { return sizes_.padded; }

 private:
  Green(const VolumeFilter& sizes, Signal transfer, Signal dyad)
      : sizes_(sizes), transfer_(std::move(transfer)), dyad_(std::move(dyad)) {}

  VolumeFilter sizes_;
  Signal transfer_;
  Signal dyad_;
};

}  // namespace undula::optics
