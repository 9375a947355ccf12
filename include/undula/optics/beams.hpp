// Structured beams and fibre modes, as sources. Orders are whole numbers, held as Values so that
// they can vary over the batch axis.
#pragma once

#include "undula/optics/sources.hpp"

namespace undula {

struct HermiteGaussBeam {
  Value waist = {};
  Pair<Value> order = 0.0;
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

struct LaguerreGaussBeam {
  Value waist = {};
  Value charge = 0.0;
  Value radial_order = 0.0;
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

struct BesselGaussBeam {
  Value waist = {};
  Value half_angle = {};
  Value charge = 0.0;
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

struct AiryBeam {
  Pair<Value> scale = {};
  Value decay = 0.1;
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

/// A linearly polarized (LP) mode of a weakly guiding step-index fibre, at its end face.
struct FiberMode {
  Value radius = {};
  Value na = {};
  Value azimuthal_order = 0.0;
  Value radial_order = 1.0;
  Value angle = 0.0;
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

enum class VectorPattern { radial, azimuthal };

/// A beam whose linear polarization turns about its centre.
struct VectorBeam {
  VectorPattern pattern = VectorPattern::radial;
  Value waist = {};
  Value charge = 1.0;
  Value angle = 0.0;
  Pair<Value> center = 0.0;
  Pair<Value> tilt = 0.0;
  bool transverse = false;

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
  Field operator()(const Grid& grid, const Spectrum& spectrum,
                   Precision precision = Precision::float32) const {
    return System{*this}(grid, spectrum, precision);
  }
};

}  // namespace undula
