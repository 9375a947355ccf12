// The light of a long repeat, without going through each of its rounds.
#pragma once

#include "optics/grids/path.hpp"

namespace undula::grids {

/// Paths that go on from `entry` to some of `count` rounds, and through that one: the first rounds,
/// and ever fewer of the later ones. It is empty unless the round only bends and moves rays.
std::vector<Path> paths_into_rounds(const Path& entry, const Path& round, Index count);

}  // namespace undula::grids
