// Results: measurements of the light, and what a camera makes of it. See docs/measurements.md.
#pragma once

#include <string>
#include <vector>

#include "undula/engine/element.hpp"

namespace undula {

enum class Quantity {
  field,
  intensity,
  stokes,
  power,
  amplitude,
  phase,
  ellipse,
  degree_of_polarization,
  xz_section,
  yz_section,
  centroid,
  width,
  m_squared,
  encircled_energy,
  mtf,
  image,
  strehl,
  overlap,
  zernike,
  far_field,
};

/// Keeps a quantity under a name. The light passes on.
struct Record {
  std::string name = {};
  Quantity quantity = Quantity::field;
  std::vector<Axis> sum = {};

  // Each of these is for some quantities only, and is refused with the others.
  Pair<Value> center = 0.0;
  Value radius = {};
  Index rings = 1;
  Index last_noll = 15;
  Value waist = {};
  Map mode = {};
  Map object = {};
  bool focal_stack = false;

  Index every = 1;

  /// For far_field.
  GridRequest output = {};
  std::optional<double> diameter = {};
  std::string relative_to = {};

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

/// What stands behind `Field::measure`. The record needs no name.
Field measured(const Field& light, Record record);
inline Field measured(const Field& light, Quantity quantity) {
  return measured(light, Record{.quantity = quantity});
}

/// Keeps the counts of a sensor's pixels under a name. The light passes on.
struct Camera {
  std::string name = {};
  GridRequest output = {};
  double fill_factor = 1;
  std::vector<Axis> sum = {};
  Map object = {};
  bool focal_stack = false;
  Value exposure = 1.0;
  std::vector<double> quantum_efficiency = {};
  Value dark_current = 0.0;
  bool shot_noise = true;
  Value full_well = {};
  Value read_noise = 0.0;
  Value gain = 1.0;
  Value offset = 0.0;
  Index bits = 0;
  Index seed = 0;
  Index every = 1;

  static constexpr Role role = Role::routing;
  Description describe();
  Light lower(const Light& light) const;
};

}  // namespace undula
