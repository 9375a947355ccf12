// The adjoint of each primitive, written in primitives.
//
// The cotangent of a signal y is ∂L/∂Re y + i·∂L/∂Im y, so that dL = Re Σ conj(cotangent)·dy.
#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "engine/graph/primitives.hpp"

namespace undula::engine {

/// A row or a column of the numbers of a signal's samples, counted from the centre.
Signal sample_numbers(const Signal& signal, Axis axis);

/// The points of an Interpolate, all moved by one offset.
Map moved_points(Map points, Complex offset);

class AdjointRules {
 public:
  /// `recalled` gives the signal to read where a rule needs a value of the forward pass.
  AdjointRules(Precision precision, std::function<Signal(const Signal&)> recalled)
      : is_single_(precision == Precision::float32), recalled_(std::move(recalled)) {}

  /// What the cotangent of `output` adds to that of one of its inputs. It is not yet summed along
  /// the axes where that input repeats. A Choose passes it on whole.
  ///
  /// The cotangent is always the first operand, so that a value which has to be computed again is
  /// computed after it, and so as late as can be.
  Signal pull_back(const Signal& output, std::size_t input, const Signal& cotangent);

  /// Says that no result depends on the phase that all of a factor's samples share. The rule of a
  /// uniform Phasor then leaves that phase out, since a long path would magnify its rounding.
  void ignore_phase_of(const Signal& factor) { idle_phases_.insert(&factor.node()); }
  bool ignores_phase_of(const Signal& factor) const {
    return idle_phases_.contains(&factor.node());
  }

  /// The signal that the backward pass reads for one of the forward pass.
  Signal recalled(const Signal& signal) const { return recalled_(signal); }

  /// What the run must check of each OwnAdjoint that has been met.
  struct Limit {
    Signal excess;
    std::string failure;
  };
  const std::vector<Limit>& limits() const { return limits_; }

 private:
  Signal of_pointwise(const Signal& output, std::size_t input, const Signal& cotangent);
  Signal of_function(const Signal& output, const Signal& cotangent);
  Signal of_phasor(const Signal& output, std::size_t input, const Signal& cotangent);
  Signal of_filter(const Signal& output, std::size_t input, const Signal& cotangent);
  Signal of_volume_filter(const Signal& output, std::size_t input, const Signal& cotangent);
  Signal of_interpolate(const Signal& output, std::size_t input, const Signal& cotangent);
  Signal conjugate_transfer(const Signal& transfer);

  Signal operand(const Signal& output, std::size_t input) const {
    return recalled_(output.node().inputs[input]);
  }

  bool is_single_;
  std::function<Signal(const Signal&)> recalled_;
  std::unordered_map<const Node*, Signal> conjugate_transfers_;
  std::vector<Limit> limits_;
  std::unordered_set<const Node*> idle_phases_;
};

}  // namespace undula::engine
