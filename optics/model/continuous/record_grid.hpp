// The grid of a record in a scene that states none.
#pragma once

#include "optics/model/continuous/link.hpp"

namespace undula::engine {

/// A grid that shows the deferred light, which `holding` holds and resolves. It also serves the
/// record's other repetitions, and the other runs that the directions tell of.
Grid record_grid(const Light& light, const Grid& holding);

}  // namespace undula::engine
