// What a step needs of the light that it takes.
#pragma once

#include <optional>

#include "undula/engine/grid.hpp"

namespace undula::optics {

struct Demand {
  enum class Detail {
    values,     ///< The field at the grid's points, however fine it is between them.
    samples,    ///< The same, for a step that takes those samples as all there is.
    power,      ///< Samples that resolve the envelope, so that sums over them are integrals.
    intensity,  ///< Samples that resolve the intensity, so that it can be interpolated.
    field,      ///< Samples that resolve the field with its carrier.
  };
  enum class Extent {
    window,         ///< That of the grid.
    all,            ///< All the light, unless it is unbounded.
    all_if_smooth,  ///< The window behind a hard edge or a map, and otherwise all the light.
  };

  Detail detail = Detail::values;
  Extent extent = Extent::window;
  /// Left out, it is the stated grid. If a finer one is needed, each cell is divided evenly.
  std::optional<Grid> grid = {};
  /// The length over which the step averages the intensity, if it does.
  double pixel = 0;
  /// A frequency that the grid must resolve on top of the light's own.
  double band = 0;
  /// Without, the step does not look at the phase, which the samples then need not resolve.
  bool needs_phase = false;
};

}  // namespace undula::optics
