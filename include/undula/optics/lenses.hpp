// Steps that take the light through a whole optical system. docs/lenses.md has their conventions.
#pragma once

#include "undula/engine/element.hpp"

namespace undula {

/// From a lens's front focal plane to its back focal plane.
struct FourierLens {
  Value focal_length = {};
  GridRequest output = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

/// A paraxial system that takes a ray (x, θ) to (a·x + b·θ, c·x + d·θ). Pairs let y differ from x.
struct Abcd {
  Pair<Value> a = 1.0;
  Pair<Value> b = 0.0;
  Pair<Value> c = 0.0;
  Pair<Value> d = 1.0;
  Value length = 0.0;
  GridRequest output = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

/// The vector field near the focus of an aplanatic objective, from the field in its pupil.
struct HighNaFocus {
  Value focal_length = {};
  Value na = {};
  Distances defocus = 0.0;
  GridRequest output = {};
  Material sample_index = {};
  Value depth = 0.0;
  Material cover_index = {};
  Value cover_thickness = 0.0;
  Material design_cover_index = {};
  Value design_cover_thickness = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

}  // namespace undula
