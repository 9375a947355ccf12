// The modes of a resonator. docs/resonators.md has the conventions.
#pragma once

#include <optional>
#include <string>

#include "undula/engine/system.hpp"

namespace undula {

/// A source: the `count` fields of lowest loss that a round trip through `steps` only multiplies
/// by a number. They lie along the batch axis, each with unit power.
struct Eigenmodes {
  System steps = {};
  Index count = 1;
  std::string name = {};  ///< Of the record of the eigenvalues.
  bool polarized = false;
  std::optional<double> tolerance = {};

  Description describe();
  Light lower(const Light& light) const;
};

}  // namespace undula
