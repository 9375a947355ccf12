// A sample as voxels of susceptibility.
#pragma once

#include "optics/elements/full_wave/lattice.hpp"
#include "optics/elements/samples/survey.hpp"
#include "undula/optics/samples.hpp"

namespace undula::optics {

/// χ = ε/ε_medium − 1 in each voxel: `matrix` + `weight`·nnᵀ, with n the `normal`.
struct Susceptibility {
  /// One entry, or nine.
  Signal matrix;
  /// These two are given for a shape with a surface.
  Signal weight = {};
  Signal normal = {};

  Signal operator()(const Signal& field) const;
  Susceptibility adjoint() const;
};

struct Scatterer {
  Lattice lattice;
  Susceptibility susceptibility;
  /// How far the sample's faces lie outside the lattice's.
  Value overhang = 0.0;
  /// The greatest |index/n − 1|.
  double contrast = 0;
  /// The relative error that these voxels cause for each radian of the light's stay in the sample.
  double error_per_radian = 0;
  /// Whether polarized light meets a metal.
  bool has_metal_surface = false;
  /// The lattice at any level of refinement.
  std::function<Lattice(Index level)> lattice_at = {};
};

/// From one level of refinement to the next, the voxels shrink by about this factor.
inline constexpr double refinement_ratio = 1.5;

/// What decides the size of the voxels.
struct Resolution {
  std::optional<double> voxel_size;
  /// Whether the reflected light is wanted.
  bool reflects = false;
  /// Whether the field inside is, so that every level must reach as far as the first.
  bool shows_inside = false;
  Index level = 0;
};

/// The voxels of a map, divided evenly where they are too coarse for the accuracy.
Scatterer voxels_of(const Light& light, const Volume& volume, const SampleSurvey& survey,
                    const Resolution& resolution);

/// The sphere within the band of its voxels. Across its surface they take the harmonic mean of ε.
Scatterer voxels_of(const Light& light, const Bead& bead, const SampleSurvey& survey,
                    const Resolution& resolution);

}  // namespace undula::optics
