// Steps that move the field or change its grid. Tilts and curvatures stay exact through them.
#pragma once

#include "undula/engine/element.hpp"

namespace undula {

struct Pad {
  Pair<Index> size = {};

  static constexpr Role role = Role::discrete;
  Description describe();
  Light lower(const Light& light) const;
};

struct Crop {
  Pair<Index> size = {};
  Pair<Value> center = {};

  static constexpr Role role = Role::discrete;
  Description describe();
  Light lower(const Light& light) const;
};

/// u(r) becomes u(r − offset), on the same grid.
struct Shift {
  Pair<Value> offset = {};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

/// Reverses x, y or both about the optical axis, and with each its component of the field.
struct Flip {
  std::vector<Axis> axes = {Axis::x};

  static constexpr Role role = Role::continuous;
  Description describe();
  Light lower(const Light& light) const;
};

/// The same band-limited field on another grid.
struct Resample {
  GridRequest output = {};

  static constexpr Role role = Role::discrete;
  Description describe();
  Light lower(const Light& light) const;
};

}  // namespace undula
