// Jones optics. All but PolarizationMatrix act on Ex and Ey, and set Ez to zero.
// docs/polarization.md has their conventions.
#pragma once

#include "undula/engine/system.hpp"
#include "undula/optics/masks.hpp"

namespace undula {

struct LinearPolarizer {
  Map angle = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

/// Counterclockwise light turns from +x towards +y in time: S3 > 0.
enum class Handedness { counterclockwise, clockwise };

struct CircularPolarizer {
  Handedness handedness = Handedness::counterclockwise;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct Diattenuator {
  Map angle = {};
  Value transmittance_along = 1.0;
  Value transmittance_across = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct Rotator {
  Map angle = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct WavePlate {
  Map retardance = {};
  Map angle = {};
  Value design_wavelength = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct HalfWavePlate {
  Map angle = {};
  Value design_wavelength = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct QuarterWavePlate {
  Map angle = {};
  Value design_wavelength = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

/// A q-plate: at the azimuth φ, its fast axis lies at q·φ + angle.
struct VortexRetarder {
  Value q = {};
  Value angle = 0.0;
  Pair<Value> center = 0.0;
  Value retardance = std::numbers::pi;
  Value design_wavelength = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

/// Focuses counterclockwise light, spreads clockwise light, and exchanges the two.
struct GeometricPhaseLens {
  Value focal_length = {};
  Pair<Value> center = 0.0;
  Value retardance = std::numbers::pi;
  Value design_wavelength = {};
  LensProfile profile = LensProfile::ideal;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

/// A thin nematic cell, whose director may turn evenly from front to back.
struct LiquidCrystal {
  Value thickness = {};
  Material index = {};
  Material extraordinary_index = {};
  Map angle = 0.0;
  Map elevation = 0.0;
  Map twist = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct JonesMatrix {
  /// Four entries on the polarization axis, row by row: `components({a, b, c, d})`.
  Map matrix = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

/// Acts on Ex, Ey and Ez.
struct PolarizationMatrix {
  /// Nine entries on the polarization axis, row by row.
  Map matrix = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

/// Records the Mueller matrix of `steps` for scalar light's profile, column j as the Stokes record
/// `name`_j. The light passes on unchanged.
struct MuellerMatrix {
  std::string name = {};
  System steps = {};
  std::vector<Axis> sum = {};

  static constexpr Role role = Role::discrete;
  Description describe();
  Light lower(const Light& light) const;
};

/// The Mueller matrix at each pixel that leaves `system`, when a plane wave enters along the axis.
/// The polarization axis has its 16 entries, row by row.
Array mueller_matrix(const System& system, const Setting& setting, const Options& options = {});

}  // namespace undula
