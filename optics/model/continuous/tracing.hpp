// What the interior of a step on samples does to rays, found without any samples.
#pragma once

#include "optics/model/continuous/link.hpp"
#include "undula/optics/toolkit/interior.hpp"

namespace undula::engine {

/// A step of the round has no rays that could be told.
struct CannotTrace {};

struct TracedRound {
  grids::Path path;
  /// Of a round that fades, only those that are still bright.
  Index count = 1;
  /// No light goes another way, or waits in an arm.
  bool is_whole = true;
};

/// The interior's round, or one slice of its medium. None for a thin step, and where only a run
/// could tell.
std::optional<TracedRound> traced_round(const Light& light, const optics::Interior& interior);

/// A step on samples as a part of the round that is being traced.
Light traced_through(const Light& light, const optics::Interior& interior);

/// In the medium.
double longest_wavelength(const Spectrum& spectrum);

/// The rays of a medium that scatters within some bounds, or of such a thin step.
grids::Path path_through_medium(const optics::Rectangle& scatters, double wavelength, double depth);

}  // namespace undula::engine
