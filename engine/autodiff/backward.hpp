// Builds the backward pass of a graph, as more signals.
#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "engine/autodiff/checkpoints.hpp"
#include "engine/autodiff/rules.hpp"
#include "engine/graph/graph.hpp"
#include "engine/graph/loop.hpp"

namespace undula::engine {

/// The value of a signal that is one real number in memory.
std::optional<double> constant_of(const Signal& signal);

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

  /// Whether the signal is wanted, or follows from one that is.
  bool is_active(const Signal& signal) const { return active_.contains(&signal.node()); }
  /// Whether the outputs are linear in the wanted signals, over the complex numbers.
  bool is_linear() const;
  AdjointRules& rules() { return rules_; }

  /// Visits the wanted signals from the last to the first, which is the order to compute them in.
  void build(const Receive& receive);
  /// What `receive` makes of a cotangent may lie in a loop's body, where it is a term of a sum over
  /// the iterations. This gives `take` the whole sum: at once, or when the loop is closed.
  void over_iterations(const Signal& term, std::function<void(const Signal& total)> take);
  /// For each fixed point: the share of its cotangent that was left when its iterations ran out.
  const std::vector<Signal>& unsettled() const { return unsettled_; }

 private:
  struct Term {
    Scaled cotangent;
    /// If given, the cotangent holds only in the planes where this is 1, and is zero elsewhere.
    /// So each branch of a Choose is followed back for its own planes alone.
    PerPlane<Index> planes;

    Scaled everywhere() const;
  };

  using Terms = std::unordered_map<const Node*, std::vector<Term>>;
  /// A state of a loop, and its next value.
  using Carried = std::pair<Signal, Signal>;
  /// What the results need of a loop.
  struct Body {
    std::vector<Carried> carried;
    std::vector<Signal> steps;  ///< All but the states, in order.
    /// All cotangents in the body have these, since planes cannot be added there.
    Shape planes;
  };

  Signal recalled(const Signal& signal) const;
  void find_streamed();
  void visit(const Signal& signal, const Receive& receive);
  void pass_on(const Signal& signal, const Term& term);
  void add(const Signal& signal, Term term);

  // Loops, in backward_loops.cpp.
  void find_bodies();
  bool has_cotangents(const Signal& end) const;
  void reverse_iterations(const Signal& end, const Receive& receive);
  void reverse_fixed_point(const Signal& end);
  void replay(const Body& body, const std::shared_ptr<Counter>& loop);
  Terms through_body(const Body& body, const std::vector<Carried>& carried,
                     const std::vector<Signal>& cotangents, const Receive& receive);
  static Signal take_total(Terms& terms, const Signal& signal, const Shape& planes);
  void close(LoopBuilder& loop, const Signal& done);

  Graph* graph_;
  std::vector<Seed> seeds_;
  std::vector<Signal> order_;
  ForwardCheckpoints checkpoints_;
  AdjointRules rules_;
  std::unordered_set<const Node*> wanted_;
  std::unordered_set<const Node*> active_;
  std::unordered_set<const Node*> streamed_;
  /// One term for each shape.
  Terms terms_;

  Index budget_;
  std::unordered_map<const Counter*, Body> bodies_;
  /// The values of the forward pass that a loop's adjoint reads in place of its body's.
  std::unordered_map<const Node*, Signal> replayed_;
  /// The loop of cotangents that is being built, and what waits for it to be closed.
  LoopBuilder* open_loop_ = nullptr;
  std::vector<std::function<void()>> after_loop_;
  std::vector<Signal> unsettled_;
};

}  // namespace undula::engine
