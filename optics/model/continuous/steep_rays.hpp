// The steepest waves of a radiating source, which its field holds only where a record needs them.
#pragma once

#include "optics/model/continuous/terms.hpp"
#include "undula/optics/toolkit/radiation.hpp"

namespace undula::engine {

/// The step that gives the field of a radiating source. It is null if the term has none.
const Link* radiating_source_of(const Term& term);

/// Given if waves that have faded out of that field would land in the window.
std::optional<optics::SteepWaves> faded_waves_in(const Term& term, const optics::Rectangle& window);

/// Warns of such waves.
void warn_of_steep_rays(const Term& term, const Grid& grid);

}  // namespace undula::engine
