// How the signals of a graph change with numbers that are not its inputs, for either mode.
#pragma once

#include <array>
#include <unordered_map>

#include "optics/design/gradient/free_space_change.hpp"
#include "optics/design/gradient/steps.hpp"
#include "optics/design/gradient/tables.hpp"

namespace undula::engine {

/// The change of one number in each plane, over one step of a direction.
struct Change {
  std::shared_ptr<const Direction> direction;
  Value amount;
};

/// The exact derivative of a primitive by one of its numbers, and the changes of that number.
struct Derivative {
  /// From the primitive's first input, or from its result if it has none.
  std::function<Signal(const Signal& operand)> from;
  std::vector<Change> changes;
};

/// What a Derivative of the signal is made from.
inline Signal operand_of(const Signal& signal) {
  return signal.node().inputs.empty() ? signal : signal.node().inputs.front();
}

/// The change of a sampled table over one step of a direction.
struct Slope {
  std::shared_ptr<const Direction> direction;
  /// The table here and in two other graphs, and the weights of their difference.
  std::array<Signal, 3> tables;
  std::array<double, 3> weights = {};
  /// What `change` gives, if there was room to keep it.
  PerPlane<Array> kept = {};

  /// Apart from the global phase's, dense and in complex128.
  Array change(const Position& plane, KeptTables& sampled) const;
};

/// All the ways in which one signal changes, apart from those through its inputs.
struct Dependence {
  std::vector<Slope> slopes;
  std::vector<Derivative> derivatives;
  /// Of its global phase in radians, unless the results surely do not depend on that.
  std::vector<Change> phases;
};

/// Gathers the dependences of a graph's signals.
class Dependences {
 public:
  /// `order` is the whole graph.
  explicit Dependences(const std::vector<Signal>& order);

  void add(const Slope& slope, KeptTables& sampled);
  void add(const Signal& space, const FreeSpaceChange& change,
           const std::shared_ptr<const Direction>& along, KeptSamples& kept);
  void add_phase(const Signal& table, const Change& phase);

  std::unordered_map<const Node*, Dependence> all() && { return std::move(all_); }

 private:
  std::vector<Signal> showing(const Signal& table) const;

  std::unordered_map<const Node*, Dependence> all_;
  /// Of each FreeSpace.
  std::unordered_map<const Node*, std::vector<Signal>> users_;
};

}  // namespace undula::engine
