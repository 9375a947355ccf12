// Forward-mode derivatives of a graph, as more signals.
//
// The tangent of a signal is its change to first order. It has the signal's shape, and is real if
// the signal is. A tangent that is not given is zero.
#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "engine/array/varied_maps.hpp"
#include "engine/autodiff/rules.hpp"

namespace undula::engine {

class TangentPass {
 public:
  /// Where the change enters a graph.
  struct Origins {
    /// Whether a signal changes by itself, and not only through its inputs.
    std::function<bool(const Signal& signal)> changes;
    /// That part of its tangent. It is to be built on `copy`, which stands for the signal.
    std::function<Signal(const Signal& signal, const Signal& copy)> change_of;
    /// Factors on whose global phase no root depends: see AdjointRules::ignore_phase_of.
    std::unordered_set<const Node*> idle_phases = {};
  };

  /// A loop carries its tangents beside its states. So all that follows from one is copied, and a
  /// plan must not compute both the roots and their tangents.
  TangentPass(const std::vector<Signal>& roots, Origins origins, Precision precision);

  /// Zeros if the signal does not change.
  Signal tangent_of(const Signal& signal) const;
  const std::vector<AdjointRules::Limit>& limits() const { return limits_; }

 private:
  void visit(const Signal& signal);
  void close_loop(const Signal& end);
  Signal through_loop(const Signal& signal) const;
  Signal through_inputs(const Signal& signal, const Signal& output);

  Origins origins_;
  bool is_single_;
  std::unordered_set<const Node*> active_;
  std::unordered_map<const Node*, Signal> copies_;
  std::unordered_map<const Node*, Signal> tangents_;
  std::vector<AdjointRules::Limit> limits_;
};

/// The tangent of a primitive's output from those of its inputs, of which at least one is given. It
/// may still lack some of the output's axes. With `has_idle_phase`, a Phasor leaves its phase out.
Signal tangent_rule(const Signal& output, const std::vector<Signal>& tangents, bool is_single,
                    bool has_idle_phase);

/// The sum of two tangents.
Signal plus(const Signal& first, const Signal& second);

/// The tangent of a map that the host computes by a pointwise formula.
Map host_tangent(const Signal& formula, const TangentOf& tangent_of);

}  // namespace undula::engine
