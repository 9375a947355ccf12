// What the interior of a step on samples does to rays, found without any samples.
#pragma once

#include "optics/model/continuous/link.hpp"
#include "undula/optics/toolkit/interior.hpp"

namespace undula::engine {

/// A step of the round has no rays that could be told.
struct CannotTrace {};

struct TracedRound {
  /// The longest way that the light takes.
  grids::Path path;
  /// Of a round that fades, only those that are still bright.
  Index count = 1;

  /// A way between the light, which is port 0, and the arms. One from a source has no `from`.
  struct Way {
    grids::Path path;
    std::optional<std::size_t> from;
    std::size_t to = 0;
    Pair<bool> is_unbounded = false;
  };
  std::vector<Way> ways = {};
  /// The arm of each port. The first is empty.
  std::vector<std::string> ports = {""};
  /// A step of the round works on the stated grid.
  bool has_discrete_steps = false;

  /// No light goes another way, or waits in an arm.
  bool is_whole() const { return ways.size() <= 1 && ports.size() == 1; }
};

/// The interior's round, or one slice of its medium. None for a thin step, and where only a run
/// could tell.
std::optional<TracedRound> traced_round(const Light& light, const optics::Interior& interior);

/// A step on samples as a part of the round that is being traced.
Light traced_through(const Light& light, const optics::Interior& interior);

/// The same for a step that works on the stated grid.
Light traced_on_stated_grid(const Light& light);

/// Stages that end the light outside a window, and may take it anywhere within.
std::vector<grids::Stage> anywhere_within(const optics::Rectangle& window);

/// In the medium.
double longest_wavelength(const Spectrum& spectrum);

/// The rays of a medium that scatters within some bounds, or of such a thin step.
grids::Path path_through_medium(const optics::Rectangle& scatters, const optics::Transport& way);

}  // namespace undula::engine
