// A loss as a function of one long vector, which is all that the optimisers see.
#pragma once

#include <Eigen/Core>
#include <optional>

#include "undula/optics/optimize.hpp"

namespace undula::optics {

using Unknowns = Eigen::VectorXd;

/// Hands the numbers to a read-only array, whose copies then cost nothing.
Array frozen(Unknowns numbers);
Eigen::Map<const Unknowns> numbers_in(const Array& frozen_numbers);

/// A loss of named parameters.
struct Objective {
  Arrays start;
  std::map<std::string, Range> ranges;
  /// Returns the loss at `values`, and sets `gradients`.
  std::function<double(const Arrays& values, Arrays& gradients)> evaluate;
  /// The plan behind it, whose report has the warnings of the latest evaluation.
  std::shared_ptr<const GradientPlan> plan;
};

/// Values, with their loss and its gradient.
struct Iterate {
  Array values;
  double loss = 0;
  Unknowns gradient;
  std::vector<std::string> warnings;
};

/// A loss or a gradient that is NaN or infinite.
class NotFinite : public RunError {
 public:
  using RunError::RunError;
};

/// A loss of +∞, which a line search takes for a step that is too long.
class InfiniteLoss : public NotFinite {
 public:
  InfiniteLoss() : NotFinite("the loss is infinite") {}
};

class Problem {
 public:
  /// One parameter's part of the vector. Complex samples take two numbers each.
  struct Block {
    std::string name;
    Shape shape;
    SampleType type = SampleType::float64;
    Index first = 0;
    Index count = 0;
    Range bounds;              ///< Of the real parts.
    bool avoids_zero = false;  ///< For numbers such as a focal length or a waist.

    template <class Numbers>
    auto of(Numbers&& all) const {
      return all.segment(first, count);
    }
  };

  Problem(Objective objective, const std::map<std::string, Range>& bounds);

  const std::vector<Block>& blocks() const { return blocks_; }
  Index size() const { return blocks_.back().first + blocks_.back().count; }
  bool is_bounded() const;
  /// What the plan behind the loss takes.
  Index plan_memory() const { return objective_.plan ? objective_.plan->report().memory : 0; }
  /// Throws InputError unless a parameter has this name. `key` says where it was given.
  void require_parameter(const std::string& name, std::string_view key) const;

  Unknowns start() const { return packed(objective_.start); }
  /// Views of the parameters within frozen values.
  Arrays unpacked(const Array& values) const;
  Unknowns clamped(Unknowns values) const;
  /// The largest multiple of `step` that at most halves each number that avoids zero. Near zero,
  /// a lens or a beam can need more samples than any machine holds.
  double safe_multiple(const Iterate& from, const Unknowns& step) const;
  /// The values after `step`, or after its safe part.
  Unknowns moved(const Iterate& from, const Unknowns& step) const;
  /// Clamps the values first. Throws NotFinite.
  Iterate evaluate(Unknowns values) const;

 private:
  Unknowns packed(const Arrays& arrays) const;

  Objective objective_;
  std::vector<Block> blocks_;
};

/// How the loss bends along one parameter's gradient.
struct Bend {
  double reach = 1;      ///< The largest change of an entry over which the gradient changes wholly.
  double curvature = 1;  ///< The loss's second derivative.
};

/// Measures it with a few trial steps, so that neither units nor the size of the loss matter.
Bend measure_bend(const Problem& problem, const Iterate& at, const Problem::Block& block);

/// Takes one step, or none if no step lowers the loss. It replaces entries of `state`, which is all
/// that it remembers, and leaves them fit to go on from `from` if it throws.
using Stepper = std::function<std::optional<Iterate>(const Iterate& from, Arrays& state)>;

Stepper lbfgs(const Problem& problem);

/// An entry of the state, which a file may have supplied. Throws InputError unless it has `size`
/// numbers.
Eigen::Map<const Unknowns> recall(const Arrays& state, const std::string& name, Index size);

/// The objective of a plan, where `run` computes the loss and the plan's gradients.
Objective objective_of(const std::shared_ptr<GradientPlan>& plan, std::function<double()> run);

/// An objective whose "gradient" is what one projection takes from the phase.
Objective gerchberg_saxton(const System& system, const Input& input, const System& loss,
                           const Options& options);

/// The field that a plan's calls take: none if the system starts with a source.
Field field_in(const Input& input);

}  // namespace undula::optics
