// The grid of a record in a scene that states none.
#pragma once

#include "optics/model/continuous/terms.hpp"

namespace undula::engine {

/// Whether a grid that holds and resolves all of a record's light is worth saving on.
bool is_large_record(const grids::StagePlan& plan);

/// The part of a window that the terms reach through free space at moderate angles. Light that
/// grazes the plane lands arbitrarily far out.
optics::Rectangle without_grazing_light(const std::vector<Term>& terms,
                                        const optics::Rectangle& window);

/// The grid, made as coarse as the intensity far from a small source allows.
Grid for_far_field(Grid grid, const std::vector<Term>& terms);

/// A grid that shows the deferred light, which `holding` holds and resolves. It also serves the
/// record's other repetitions, and the other runs that the directions tell of.
Grid record_grid(const Light& light, const Grid& holding, const std::vector<Term>& terms);

}  // namespace undula::engine
