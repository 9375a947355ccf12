// Lowers the steps of a term on the grids that were chosen for them.
#pragma once

#include "optics/model/continuous/terms.hpp"

namespace undula::engine {

struct LastPlane {
  grids::WorkingGrid working;
  /// Whether the samples there tell the power of the step that they belong to.
  bool shows_power = false;
  /// Given if the grid is that of a step on samples, which may not hold the light.
  Passage* passage = nullptr;
};

/// The term's light in its last plane. The steps' reports get their grids and errors.
Light evaluated(const Term& term, const LastPlane& last);

/// The envelope within an opening along one axis, with edges as its grid is to show them.
Signal within_aperture(const Light& light, Axis axis, const optics::Interval& open);

/// The light as it leaves a stage: within its aperture, tapered, and with its footprint.
Light leaving(Light light, const StepGrids& grids);

/// The light behind a transport, on the carrier for which its grid was chosen. Phases that the same
/// step adds afterwards count on from that.
Light arrived(Light light, const StepGrids& grids);

}  // namespace undula::engine
