// Samples that light passes through. docs/samples.md has their models and limits.
#pragma once

#include "undula/optics/propagate.hpp"

namespace undula {

/// A sample so thin that the light which it scatters does not diffract inside it.
struct ThinSample {
  Map index = {};
  Map thickness = {};

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

/// How light goes through a thick sample.
enum class SampleModel { automatic, split_step, wide_angle, full_wave };

inline constexpr Index default_max_iterations = 10'000;

/// A volume of refractive index, with its slices on the z axis.
struct Multislice {
  Map index = {};
  Value slice_thickness = {};
  Index slices = 1;
  Boundary boundary = Boundary::open;
  SampleModel model = SampleModel::automatic;
  /// These four are for `full_wave` alone.
  std::string reflected = {};
  std::string inside = {};
  std::optional<double> voxel_size = {};
  Index max_iterations = default_max_iterations;

  Role role() const;
  Description describe();
  Light lower(const Light& light) const;
};

/// A volume of anisotropic material, with its slices on the z axis.
struct BirefringentMultislice {
  /// Relative to vacuum. Nine entries on the polarization axis, row by row.
  Map permittivity = {};
  Value slice_thickness = {};
  Index slices = 1;
  Boundary boundary = Boundary::open;
  bool walk_off = true;
  SampleModel model = SampleModel::automatic;
  /// These four are for `full_wave` alone.
  std::string reflected = {};
  std::string inside = {};
  std::optional<double> voxel_size = {};
  Index max_iterations = default_max_iterations;

  Role role() const;
  Description describe();
  Light lower(const Light& light) const;
};

/// A sphere of isotropic or uniaxial material. The light goes from its front pole to its back pole.
struct Bead {
  Value radius = {};
  Pair<Value> center = 0.0;
  Material index = {};
  Material extraordinary_index = {};
  Value angle = 0.0;
  Value elevation = 0.0;
  /// 0 takes as many as the grid needs.
  Index slices = 0;
  Boundary boundary = Boundary::open;
  SampleModel model = SampleModel::automatic;
  /// These four are for `full_wave` alone.
  std::string reflected = {};
  std::string inside = {};
  std::optional<double> voxel_size = {};
  Index max_iterations = default_max_iterations;

  Role role() const;
  Description describe();
  Light lower(const Light& light) const;
};

/// A source: voxels that shine with random phases. A sum of intensity over the batch axis tends to
/// their incoherent sum.
struct FluorescentVolume {
  Map brightness = {};
  Map index = {};
  Value slice_thickness = {};
  /// 0 takes as many as the accuracy needs.
  Index draws = 0;
  Index seed = 0;
  Boundary boundary = Boundary::open;
  SampleModel model = SampleModel::automatic;

  Description describe();
  Light lower(const Light& light) const;
};

}  // namespace undula
