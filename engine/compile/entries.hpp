// The entries of a pass: which instructions it needs, in what order, and how long each is alive.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "engine/compile/arena.hpp"
#include "engine/compile/schedule.hpp"

namespace undula::engine {

/// `wanted` and all that they need. A loop's body needs its end, and a state its next value. The
/// search does not go past an instruction for which `is_given` holds.
std::set<Index> needed_by(const Program& program, std::vector<Index> wanted,
                          const std::function<bool(Index)>& is_given);

/// An entry for each instruction, after its inputs, and with each loop's body just before its end.
std::vector<Pass::Entry> entries_of(const Program& program, const std::set<Index>& instructions,
                                    const std::function<bool(Index)>& is_given);

/// From each entry to its last use, without their bytes. What a loop's body takes from outside, and
/// its states, live through all of the body.
std::vector<Lifetime> lifetimes_of(const Program& program, const std::vector<Pass::Entry>& entries);

/// The next values that can be computed straight into their states' buffers, each with its state.
std::map<Index, Index> overwriting_states(const Program& program,
                                          const std::vector<Pass::Entry>& entries);

/// The chains in a loop that can write over their first input, and that input. It is a filtered
/// volume that nothing reads later, and the chain has read all of a pixel before it writes any.
std::map<Index, Index> overwriting_volumes(const Program& program,
                                           const std::vector<Pass::Entry>& entries,
                                           const std::vector<Lifetime>& lives);

/// Whether each component goes through the chain on its own.
bool keeps_components_apart(const Chain& chain, Index entering, Index leaving);

}  // namespace undula::engine
