// Where light comes from.
#pragma once

#include "undula/engine/system.hpp"

namespace undula {

/// Jones vectors, for a source's `polarization`.
namespace jones {
inline const Polarization x{1, 0};
inline const Polarization y{0, 1};
inline const Polarization diagonal{1, 1};
inline const Polarization antidiagonal{1, -1};
/// Turns from +x towards +y in time: S3 > 0.
inline const Polarization counterclockwise{1, Complex(0, 1)};
inline const Polarization clockwise{1, Complex(0, -1)};
}  // namespace jones

struct PlaneWave {
  Pair<Value> tilt = 0.0;
  Polarization polarization = {};
  Value degree_of_polarization = {};
  bool transverse = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
  Field operator()(const Grid& grid, const Spectrum& spectrum,
                   Precision precision = Precision::float32) const {
    return System{*this}(grid, spectrum, precision);
  }
};

struct GaussianBeam {
  Value waist = {};
  Pair<Value> center = 0.0;
  Pair<Value> tilt = 0.0;
  Polarization polarization = {};
  Value degree_of_polarization = {};
  bool transverse = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
  Field operator()(const Grid& grid, const Spectrum& spectrum,
                   Precision precision = Precision::float32) const {
    return System{*this}(grid, spectrum, precision);
  }
};

/// The image of a point through a round pupil, in its focal plane.
struct PointSource {
  Value na = {};
  Pair<Value> center = 0.0;
  Pair<Value> tilt = 0.0;
  Polarization polarization = {};
  Value degree_of_polarization = {};
  bool transverse = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
  Field operator()(const Grid& grid, const Spectrum& spectrum,
                   Precision precision = Precision::float32) const {
    return System{*this}(grid, spectrum, precision);
  }
};

/// The wave from a point at `distance` before the plane, or towards one after it.
struct SphericalWave {
  Value distance = {};
  Pair<Value> center = 0.0;
  Polarization polarization = {};
  Value degree_of_polarization = {};
  bool transverse = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
  Field operator()(const Grid& grid, const Spectrum& spectrum,
                   Precision precision = Precision::float32) const {
    return System{*this}(grid, spectrum, precision);
  }
};

/// The whole electric field of a dipole at `distance` before the plane: three components.
struct Dipole {
  Value distance = {};
  Pair<Value> center = 0.0;
  Value polar_angle = std::numbers::pi / 2;
  Value angle = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
  Field operator()(const Grid& grid, const Spectrum& spectrum,
                   Precision precision = Precision::float32) const {
    return System{*this}(grid, spectrum, precision);
  }
};

/// The pupil of an aplanatic objective, lit by a point near its focus.
struct ObjectivePoint {
  Value focal_length = {};
  Value na = {};
  Material index = {};
  Pair<Value> center = 0.0;
  Value defocus = 0.0;
  Polarization polarization = {};
  Value degree_of_polarization = {};
  Material sample_index = {};
  Value depth = 0.0;
  Material cover_index = {};
  Value cover_thickness = 0.0;
  Material design_cover_index = {};
  Value design_cover_thickness = {};
  Distances stage = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
  Field operator()(const Grid& grid, const Spectrum& spectrum,
                   Precision precision = Precision::float32) const {
    return System{*this}(grid, spectrum, precision);
  }
};

/// The same, lit by a dipole: two components.
struct ObjectiveDipole {
  Value focal_length = {};
  Value na = {};
  Material index = {};
  Pair<Value> center = 0.0;
  Value defocus = 0.0;
  Value polar_angle = std::numbers::pi / 2;
  Value angle = 0.0;
  Material sample_index = {};
  Value depth = 0.0;
  Material cover_index = {};
  Value cover_thickness = 0.0;
  Material design_cover_index = {};
  Value design_cover_thickness = {};
  Distances stage = 0.0;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
  Field operator()(const Grid& grid, const Spectrum& spectrum,
                   Precision precision = Precision::float32) const {
    return System{*this}(grid, spectrum, precision);
  }
};

/// Takes the light from a map, plane by plane. If the map knows its own grid and spectrum, they
/// stand in for whatever the setting leaves out.
struct Load {
  Map samples = {};

  Description describe();
  Light lower(const Light& light) const;
};

/// Scales any light, so that each plane has the power, or the planes along `sum` together.
struct ScaleToPower {
  Value power = 1.0;
  std::vector<Axis> sum = {};

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

}  // namespace undula
