// What a look at a thick sample tells, for the choice of its model and its voxels.
#pragma once

#include "undula/optics/samples.hpp"
#include "undula/optics/toolkit/interval.hpp"

namespace undula::optics {

/// A map of indices or of permittivity tensors, in slices.
struct Volume {
  Map map;
  std::string_view key;
  Value thickness;
  /// Of its slices. A map without a z axis is the same in all.
  Index count = 1;
  Boundary boundary = Boundary::open;

  bool is_tensor() const { return map.shape().polarization == 9; }
  Value depth() const;
};

/// `slices` is the key of that name, which must not contradict the map.
Volume volume_of(const Map& map, std::string_view key, const Value& thickness, Index slices,
                 Boundary boundary);

/// The index of a tensor is here the mean one for light along the axis.
struct SampleSurvey {
  /// The real parts of the indices.
  Interval indices = nowhere;
  double mean_index = 0;
  /// The greatest magnitude of an index, and of index/n − 1.
  double densest = 0;
  double contrast = 0;
  /// The greatest difference between two indices of one voxel.
  double birefringence = 0;
  bool is_metallic = false;

  /// The greatest amplitude that a step between slices reflects, or that the slices do together.
  double reflection = 0;
  /// The greatest r.m.s. of that amplitude over one face between slices.
  double mean_reflection = 0;

  // These are typical of the rays along the axis that meet matter.

  /// Σ|index − n|·thickness.
  double path = 0;
  /// The gradient and the Laplacian of the optical path across the rays.
  double slope = 0;
  double curvature = 0;
  /// The wavenumber of the detail that makes this Laplacian. A sharp edge has no bound on it.
  double finest_detail = 0;
  /// In a period, the share of its area that those rays take. It is zero in open space.
  double coverage = 0;
};

/// Of a large volume it looks at evenly spaced slices. Of a signal it knows nothing, and takes it
/// to be of glass in air.
SampleSurvey survey_of(const Light& light, const Volume& volume);
SampleSurvey survey_of(const Light& light, const Bead& bead);

}  // namespace undula::optics
