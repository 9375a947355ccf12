// Partly coherent light, as coherent members on the batch axis whose intensities add.
//
// Each member's weight is in its amplitude, so a plain sum over batch gives the whole. If the
// parameters are batches themselves, each of their entries gets its own run of members.
#pragma once

#include "undula/optics/sources.hpp"

namespace undula {

enum class SourceShape { disc, rectangle, gaussian };

/// A source whose points shine independently, with one member for each point.
struct ExtendedSource {
  SourceShape shape = SourceShape::disc;
  Pair<Value> half_angle = {};
  Value obscuration = 0.0;
  /// 0 takes as many as the system resolves.
  Pair<Index> points = 0;
  Value distance = {};
  Pair<Value> tilt = 0.0;
  Polarization polarization = {};
  Value degree_of_polarization = {};
  bool transverse = false;
  Map radiance = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
  Field operator()(const Grid& grid, const Spectrum& spectrum,
                   Precision precision = Precision::float32) const {
    return System{*this}(grid, spectrum, precision);
  }
};

/// A Gaussian Schell-model beam at its waist, with one member for each coherent mode.
struct GaussianSchellBeam {
  Value waist = {};
  Value coherence_width = {};
  double tolerance = 1e-3;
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

}  // namespace undula
