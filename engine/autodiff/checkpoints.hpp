// Trading memory for work in the backward pass.
#pragma once

#include <unordered_map>
#include <vector>

#include "engine/graph/primitives.hpp"

namespace undula::engine {

/// Cuts a long forward pass into about √n segments. Only what crosses a cut is kept; the backward
/// pass reads the rest from a copy of its segment, which it computes when it gets there.
class ForwardCheckpoints {
 public:
  /// `order` has each signal after its inputs. A plane's forward pass of `budget` bytes is not cut.
  ForwardCheckpoints(const std::vector<Signal>& order, Precision precision, Index budget);

  /// A signal with the same values.
  Signal recalled(const Signal& signal) const;

 private:
  std::unordered_map<const Node*, Signal> copies_;
};

}  // namespace undula::engine
