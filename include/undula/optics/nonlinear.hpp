// Thin sheets whose effect depends on the intensity. The members of partly coherent light
// all see their total.
#pragma once

#include "undula/engine/element.hpp"

namespace undula {

struct KerrPhase {
  Value nonlinear_index = {};
  Value thickness = {};

  Description describe();
  Light lower(const Light& light) const;
};

struct SaturableGain {
  Map gain = {};
  Value saturation_intensity = {};

  Description describe();
  Light lower(const Light& light) const;
};

}  // namespace undula
