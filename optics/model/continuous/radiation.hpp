// Steps that take a source's light from the source itself, and not through a working grid.
#pragma once

#include "optics/model/continuous/link.hpp"

namespace undula::engine {

/// The light behind `link`, if a source can give it directly. `before` is deferred, and `after` is
/// what the link's sketch has returned.
std::optional<Light> straight_from_source(const Light& before, const Link& link,
                                          const Light& after);

}  // namespace undula::engine
