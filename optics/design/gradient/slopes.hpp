// How a graph changes with the varied numbers that are not its inputs.
//
// No element states such a derivative. The system is lowered again at values close by, and what the
// graphs' primitives hold is differenced on the host, in double. No light is computed for that: one
// backward pass serves all parameters.
#pragma once

#include "optics/design/gradient/dependence.hpp"

namespace undula::engine {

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
