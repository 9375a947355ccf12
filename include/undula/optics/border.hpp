#pragma once

#include "undula/engine/element.hpp"

namespace undula {

/// Fades the light to zero towards the edges of its window.
struct AbsorbingBorder {
  Pair<Value> width = {};

  static constexpr Role role = Role::discrete;
  Description describe();
  Light lower(const Light& light) const;
};

}  // namespace undula
