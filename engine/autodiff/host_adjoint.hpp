// The way back through a map that the host computes by a pointwise formula.
#pragma once

#include <optional>

#include "engine/graph/host_formula.hpp"

namespace undula::engine {

class HostAdjoint {
 public:
  explicit HostAdjoint(const Signal& formula);

  /// See ComputedSource::pull_back.
  void pull_back(const Position& plane, const Array& cotangent) const;

 private:
  /// Stands for the formula's cotangent among the maps.
  Map seed_;
  /// The varied map that each result is a cotangent of.
  std::vector<Map> varied_;
  std::optional<HostFormula> cotangents_;
};

}  // namespace undula::engine
