// What all the points of a scene will make, found before any is computed.
#pragma once

#include <filesystem>

#include "io/pending_file.hpp"
#include "optics/model/run.hpp"
#include "undula/io/scene.hpp"

namespace undula::io {

struct Survey {
  /// With the points one after another along batch.
  std::vector<RecordInfo> records;
  /// The first point's grids; the methods, notes and warnings of all; and the greatest memory,
  /// working grids and errors.
  Report report;
  /// What all points give to the records that have no stated grid.
  engine::RecordNeeds needs;
  /// The fewest planes that a point has at its widest step.
  Index least_planes = 0;
  InputVersions inputs;
  /// The plan, if there is just one point.
  std::unique_ptr<engine::Run> only_run;
};

/// Plans every point. Throws InputError if one is refused, or if their records cannot be joined.
/// Gives no warnings, unless the options are strict.
Survey survey(const Scene& scene, const std::shared_ptr<Destination>& destination,
              const Options& options);

/// Plans one point, whose records go to `destination`.
std::unique_ptr<engine::Run> plan_point(const Scene& scene, Index point,
                                        const std::shared_ptr<Destination>& destination,
                                        Options options, const engine::RecordNeeds& needs);

/// Calls `work`, and adds the point's values to an InputError from it.
void at_point(const Scene& scene, Index point, const std::function<void()>& work);

}  // namespace undula::io
