// Builds the backward pass of a graph, as more signals.
#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "engine/autodiff/checkpoints.hpp"
#include "engine/autodiff/rules.hpp"
#include "engine/graph/graph.hpp"

namespace undula::engine {

/// A signal as a product of another and a real number, which costs nothing until it is applied.
struct Scaled {
  Signal signal;
  double factor = 1;

  /// Takes the constant factors out of the signal's last products.
  static Scaled of(Signal signal, double factor = 1);
  Signal applied() const { return factor == 1 ? signal : signal * factor; }
};

class BackwardPass {
 public:
  struct Seed {
    Signal output;
    Signal cotangent;  ///< Of the output's shape.
  };
  using Wanted = std::function<bool(const Signal&)>;
  /// Gets a wanted signal's cotangent, or one of several that add up to it. It may have plane axes
  /// that the signal lacks, and is then still to be summed along them.
  using Receive = std::function<void(const Signal& signal, const Signal& cotangent)>;

  /// `budget` is the memory that the forward pass's values may take before it needs checkpoints.
  BackwardPass(Graph& graph, std::vector<Seed> seeds, const Wanted& wanted, Index budget);
  BackwardPass(const BackwardPass&) = delete;
  BackwardPass& operator=(const BackwardPass&) = delete;

  /// The forward pass, each signal after its inputs.
  const std::vector<Signal>& order() const { return order_; }
  /// Whether the signal is wanted, or follows from one that is.
  bool is_active(const Signal& signal) const { return active_.contains(&signal.node()); }
  AdjointRules& rules() { return rules_; }

  /// Visits the wanted signals from the last to the first, which is the order to compute them in.
  void build(const Receive& receive);

 private:
  struct Term {
    Scaled cotangent;
    /// If given, the cotangent holds only in the planes where this is 1, and is zero elsewhere.
    /// So each branch of a Choose is followed back for its own planes alone.
    PerPlane<Index> planes;

    Scaled everywhere() const;
  };

  void find_streamed();
  void pass_on(const Signal& signal, const Term& term);
  void add(const Signal& signal, Term term);

  Graph* graph_;
  std::vector<Seed> seeds_;
  std::vector<Signal> order_;
  ForwardCheckpoints checkpoints_;
  AdjointRules rules_;
  std::unordered_set<const Node*> wanted_;
  std::unordered_set<const Node*> active_;
  std::unordered_set<const Node*> streamed_;
  /// One term for each shape.
  std::unordered_map<const Node*, std::vector<Term>> terms_;
};

}  // namespace undula::engine
