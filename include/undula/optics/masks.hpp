// Thin elements that multiply the light. docs/masks.md has their conventions.
#pragma once

#include "undula/engine/element.hpp"

namespace undula {

// Apertures. With `stop`, each blocks what it would have passed.

struct CircularAperture {
  Value radius = {};
  Pair<Value> center = 0.0;
  bool stop = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct AnnularAperture {
  Value radius = {};
  Value inner_radius = {};
  Pair<Value> center = 0.0;
  bool stop = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct EllipticalAperture {
  Pair<Value> radius = {};
  Pair<Value> center = 0.0;
  Value angle = 0.0;
  bool stop = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct RectangularAperture {
  Pair<Value> width = {};
  Pair<Value> center = 0.0;
  Value angle = 0.0;
  bool stop = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct Slit {
  Value width = {};
  Index count = 1;
  Value spacing = {};
  Value length = {};
  Pair<Value> center = 0.0;
  Value angle = 0.0;
  bool stop = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct PolygonAperture {
  List<Pair<double>> vertices = {};
  Pair<Value> center = 0.0;
  Value angle = 0.0;
  bool stop = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct RegularAperture {
  Value radius = {};
  Index sides = 6;
  Pair<Value> center = 0.0;
  Value angle = 0.0;
  bool stop = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct Spider {
  Value width = {};
  Index count = 4;
  Pair<Value> center = 0.0;
  Value angle = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct SegmentedAperture {
  Value width = {};
  Index rings = 1;
  Value gap = 0.0;
  bool central_segment = true;
  List<double> pistons = {};
  List<Pair<double>> tilts = {};
  Pair<Value> center = 0.0;
  Value angle = 0.0;
  bool stop = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

// Apodizers and test targets.

struct GaussianApodizer {
  Value radius = {};
  Value order = 1.0;
  Pair<Value> center = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct TukeyApodizer {
  Value radius = {};
  Value taper = 0.5;
  Pair<Value> center = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct SiemensStar {
  Value radius = {};
  Index count = 16;
  Pair<Value> center = 0.0;
  Value angle = 0.0;
  bool stop = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct BarTarget {
  Value period = {};
  Pair<Value> center = 0.0;
  Value angle = 0.0;
  bool stop = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

// Lenses and other refracting shapes.

enum class LensProfile { parabolic, ideal };

struct ThinLens {
  Value focal_length = {};
  LensProfile profile = LensProfile::ideal;
  Pair<Value> center = 0.0;
  Value design_wavelength = {};
  Material index = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct CylindricalLens {
  Value focal_length = {};
  Pair<Value> center = 0.0;
  Value angle = 0.0;
  Value design_wavelength = {};
  Material index = {};
  LensProfile profile = LensProfile::ideal;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct ThickLens {
  Material index = {};
  Value thickness = {};
  Value front_radius = {};
  Value back_radius = {};
  GridRequest output = {};

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

enum class Lattice { square, hexagonal };

struct MicrolensArray {
  Value focal_length = {};
  Value pitch = {};
  Lattice lattice = Lattice::square;
  Value radius = {};
  Pair<Value> center = 0.0;
  Value angle = 0.0;
  Value design_wavelength = {};
  Material index = {};
  LensProfile profile = LensProfile::ideal;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct Prism {
  Value apex_angle = {};
  Material index = {};
  Value angle = 0.0;

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

struct Axicon {
  Value base_angle = {};
  Material index = {};
  Pair<Value> center = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

// Diffractive elements.

struct SpiralPlate {
  Value charge = 1.0;
  Pair<Value> center = 0.0;
  Value angle = 0.0;
  Value design_wavelength = {};
  Material index = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

enum class Zones { amplitude, phase };

struct ZonePlate {
  Value focal_length = {};
  Zones zones = Zones::amplitude;
  Pair<Value> center = 0.0;
  Value design_wavelength = {};
  Material index = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

enum class GratingProfile { binary, sinusoidal, blazed };

struct AmplitudeGrating {
  Value period = {};
  GratingProfile profile = GratingProfile::binary;
  Value depth = 1.0;
  Value duty_cycle = 0.5;
  Pair<Value> center = 0.0;
  Value angle = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct PhaseGrating {
  Value period = {};
  GratingProfile profile = GratingProfile::binary;
  Value depth = {};
  Value duty_cycle = 0.5;
  Pair<Value> center = 0.0;
  Value angle = 0.0;
  Value design_wavelength = {};
  Material index = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

// Elements that are given by maps.

struct Mask {
  Map transmission = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct PhaseMask {
  Map phase = {};
  Value design_wavelength = {};
  Material index = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct HeightMap {
  Map height = {};
  Material index = {};

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

/// A mask that is larger than the window, with each of its points `position` on the axis in turn.
struct ScannedMask {
  Map transmission = {};
  Map phase = {};
  Pair<Value> position = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

/// A lattice of cells, each of which acts as a table says for its geometry.
struct Metasurface {
  Map geometry = {};
  Pair<Value> pitch = {};
  std::vector<double> geometries = {};
  std::vector<double> wavelengths = {};
  /// The table has the geometries along x and the wavelengths along y.
  Map transmission = {};
  Map matrix = {};
  Map angle = 0.0;
  Value focal_length = {};
  Value design_wavelength = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct SpatialLightModulator {
  Map phase = {};
  Pair<Value> pitch = {};
  Value fill_factor = 1.0;
  Value gap_transmission = 0.0;
  Index levels = 0;
  Pair<Value> center = 0.0;
  Value design_wavelength = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct DeformableMirror {
  Map displacement = {};
  Pair<Value> pitch = {};
  Value coupling = 0.15;
  Pair<Value> center = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

// Aberrations.

enum class ZernikeNorm { rms, peak };

struct Zernike {
  Value radius = {};
  std::vector<Index> noll = {};
  std::vector<Index> ansi = {};
  std::vector<Index> fringe = {};
  List<double> coefficients = {};
  ZernikeNorm norm = ZernikeNorm::rms;
  Value scale = 1.0;
  Pair<Value> center = 0.0;
  Value angle = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct Seidel {
  Value radius = {};
  Value defocus = 0.0;
  Value spherical = 0.0;
  Value coma = 0.0;
  Value astigmatism = 0.0;
  Value field_curvature = 0.0;
  Value distortion = 0.0;
  Pair<Value> field = {1.0, 0.0};
  Pair<Value> center = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

// Random screens. A batch of seeds gives independent ones.

struct Diffuser {
  Value path = {};
  Value correlation_length = {};
  Value seed = 0.0;
  Pair<Value> center = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

struct Turbulence {
  Value fried_parameter = {};
  Value outer_scale = {};
  Value inner_scale = 0.0;
  Pair<Value> wind = 0.0;
  Value time = 0.0;
  Value seed = 0.0;
  Value design_wavelength = {};
  Index waves_per_octave = 0;
  Value time_step = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

}  // namespace undula
