// Samples for a step that takes them as all there is.
#pragma once

#include "optics/model/continuous/link.hpp"
#include "undula/optics/toolkit/interior.hpp"

namespace undula::engine {

/// Deferred light at the points of a grid. If that is a passage's, it keeps the light within.
Light sampled_on(const Light& light, const Grid& grid, Passage* passage = nullptr);

/// What a step whose role is `discrete` makes of the light.
Light on_stated_grid(const Light& light, const optics::StepOnSamples& step);

}  // namespace undula::engine
