// The grid that a step which works on samples starts with.
#pragma once

#include "optics/model/continuous/tracing.hpp"

namespace undula::engine {

struct StepGrid {
  Grid grid;
  /// The light is smooth, and the grid holds and resolves it at the end of every round.
  bool holds_all = false;
  /// It is the stated grid, and does so in every plane of those rounds.
  bool is_plain = false;
};

StepGrid first_grid(const Light& light, const optics::Interior& interior,
                    const std::optional<TracedRound>& round);

/// The grid with its cells divided evenly, down to `pitch`. Its own samples stay.
Grid divided(const Grid& grid, Pair<double> pitch);

/// The stated grid, unless the deferred light is known to need more as it comes.
Grid grid_that_holds(const Light& light);

}  // namespace undula::engine
