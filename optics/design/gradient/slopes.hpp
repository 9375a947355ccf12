// How a graph changes with the varied numbers that are not its inputs.
//
// No element states such a derivative. The system is lowered again at values close by, and what the
// graphs' primitives hold is differenced on the host, in double. No light is computed for that: one
// backward pass serves all parameters.
#pragma once

#include <array>
#include <unordered_map>

#include "engine/array/box.hpp"
#include "optics/design/gradient/tables.hpp"
#include "optics/design/gradient/variables.hpp"
#include "optics/model/kept_samples.hpp"
#include "optics/model/lowered.hpp"

namespace undula::engine {

/// Numbers of one parameter that move together, since each acts on planes of its own.
struct Direction {
  std::string name;
  Position first;  ///< Among the parameter's values.
  Value steps;     ///< How far each moves, along the plane axes from `first`.

  /// The place among the parameter's values of the number that acts on a plane.
  Position entry_for(const Position& plane) const {
    return offset(first, Box{plane, {}}.within(steps.shape()).first);
  }
};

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

struct Linearised {
  Lowered lowered;
  std::shared_ptr<KeptTables> kept = std::make_shared<KeptTables>();
  std::unordered_map<const Node*, Dependence> dependences;
};

/// Lowers the system for the values that it is given.
using Lower = std::function<Lowered(const Arrays& values, const Choices& choices)>;

/// The terms of the loss, and then the records.
std::vector<Signal> results_of(const Lowering& lowering);

/// Throws InputError, by name, for a parameter on which the tables do not depend smoothly. Up to
/// `room` bytes of tables are kept, so that runs need not sample them again.
Linearised linearised(const Variables& variables, const Arrays& numbers, const Lower& lower,
                      const Choices& choices, Index room);

}  // namespace undula::engine
