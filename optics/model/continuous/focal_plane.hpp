// The back focal plane of a lens, straight from a source that knows its angular spectrum.
#pragma once

#include "optics/model/continuous/radiation.hpp"

namespace undula::engine {

/// The light behind `lens`, if the steps up to `before` keep the direction of each of the source's
/// plane waves. `after` is what the lens's sketch has returned.
std::optional<DirectLight> in_focal_plane(const std::shared_ptr<const Link>& before,
                                          const Link& lens, const Light& after);

}  // namespace undula::engine
