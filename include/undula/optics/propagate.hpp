#pragma once

#include <optional>

#include "undula/engine/element.hpp"

namespace undula {

enum class Method {
  automatic,
  angular_spectrum,
  rayleigh_sommerfeld,
  scalable_angular_spectrum,
  fresnel,
  fraunhofer,
};

enum class Boundary { open, periodic };

/// Free space, forward or backward. docs/propagation.md says how the method is chosen.
struct Propagate {
  Distances distance = {};
  Method method = Method::automatic;
  Boundary boundary = Boundary::open;
  std::optional<double> padding = {};
  GridRequest output = {};
  std::optional<double> tolerance = {};

  Role role() const;
  Description describe();
  Light lower(const Light& light) const;
};

}  // namespace undula
