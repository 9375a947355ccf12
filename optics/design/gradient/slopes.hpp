// How a graph's tables change with the parameters that are numbers, and are not its inputs.
//
// No element states its derivatives. The system is lowered again at two values close by, and the
// tables of the three graphs are differenced on the host, in double. No light is computed for that:
// one backward pass gives the tables' cotangents, which serve all parameters.
#pragma once

#include <array>

#include "optics/design/gradient/tables.hpp"
#include "optics/design/gradient/variables.hpp"
#include "optics/model/lowered.hpp"

namespace undula::engine {

/// Numbers of one parameter that move together, since each acts on planes of its own.
struct Direction {
  std::string name;
  Position first;  ///< Among the parameter's values.
  Value steps;     ///< How far each moves, along the plane axes from `first`.
  /// Of the tables here and in the two other graphs.
  std::array<double, 3> weights = {};
};

/// One table's change along one direction.
struct Slope {
  std::shared_ptr<const Direction> direction;
  std::array<Signal, 3> tables;
  /// Whether the results surely do not depend on the table's global phase.
  bool has_idle_phase = false;
  /// Of the global phase over one step, in radians. Zero where that phase is idle.
  Value phase_change = 0.0;
  /// What `change` gives, if there was room to keep it.
  PerPlane<Array> kept = {};

  /// The change over one step apart from the global phase's, dense and in complex128. `here` is
  /// that plane of the first table.
  Array change(const Position& plane, const Array& here) const;
};

/// The change of a step of free space in which only the distance moves: see distances.hpp.
struct DistanceSlope {
  std::shared_ptr<const Direction> direction;
  Value change;  ///< Of the distance over one step.
};

struct Linearised {
  Lowered lowered;
  std::shared_ptr<KeptTables> kept = std::make_shared<KeptTables>();
  std::unordered_map<const Node*, std::vector<Slope>> slopes;
  std::unordered_map<const Node*, std::vector<DistanceSlope>> distance_slopes;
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
