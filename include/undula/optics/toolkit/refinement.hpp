// For a step with a discretisation of its own, whose error only a run can tell.
#pragma once

#include <optional>
#include <string>

#include "undula/engine/light.hpp"

namespace undula::optics {

/// The level that an earlier attempt of the run has asked for at this step, or else 0.
Index refinement_of(const Light& light);

struct Refinement {
  /// It is needed if, in any plane, `part` has over `share` of the power of `whole`.
  Signal part;
  Signal whole;
  double share = 0;
  /// Left out if no finer level fits.
  std::optional<Index> level;
  /// What the run says if it cannot have that level.
  std::string warning;
};

/// Has the run start again at a finer level if that is needed. The first of a step's requests that
/// is needed has its way. The step's records must keep their shapes at all levels.
void refine_if(const Light& light, const Refinement& request);

}  // namespace undula::optics
