// The way through a step that works on samples, as far as its table of parameters tells it.
#pragma once

#include <optional>

#include "undula/engine/system.hpp"

namespace undula::engine {

/// Steps that the light goes through again and again on one grid.
struct Interior {
  enum class Kind {
    repetitions,
    /// The light fades from trip to trip, so only the first of them matter.
    round_trips,
    /// The round is the free space of one slice. What the medium adds is not known.
    slices,
  };

  Kind kind = Kind::repetitions;
  System round;
  Index count = 0;
};

std::optional<Interior> interior_of(const Description& description);

}  // namespace undula::engine
