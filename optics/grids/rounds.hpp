// The light of a long repeat, without going through each of its rounds.
#pragma once

#include "optics/grids/path.hpp"

namespace undula::grids {

/// The planes in which a round differs.
Shape planes_in(const Path& round);

/// Paths that go on from `entry` to some of `count` rounds, and through that one: the first rounds,
/// and ever fewer of the later ones. It is empty unless the round only bends and moves rays.
std::vector<Path> paths_into_rounds(const Path& entry, const Path& round, Index count);

/// The way through all rounds.
struct AllRounds {
  Path path;
  /// The stages in which the light is on the grid that the rounds share.
  std::vector<std::size_t> on_samples = {};
};

/// Between ever fewer of the later rounds, it has only the ray matrix of those that it leaves out.
AllRounds path_through_rounds(const Path& round, Index count);

}  // namespace undula::grids
