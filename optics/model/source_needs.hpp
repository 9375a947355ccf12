// What a system asks of its sources, which one lowering finds out and the next takes into account.
#pragma once

#include <limits>
#include <map>
#include <string>

#include "optics/grids/goal_grid.hpp"
#include "undula/engine/plan.hpp"

namespace undula::engine {

class Lowering;

struct SourceNeeds {
  /// The members of each partly coherent source, by its number among the sources.
  std::map<Index, Index> members;
  bool has_coherent_source = false;
  /// The greatest distance in a source's plane, and the greatest difference of optical paths, over
  /// which light interferes.
  double separation = 0;
  double path_difference = 0;
  /// How often those two have been raised.
  Index revisions = 0;
};

/// What one lowering finds.
struct Interference {
  double separation = 0;
  /// The separation up to which the sources' members hold.
  double resolved_separation = std::numeric_limits<double>::infinity();
  /// The optical path between two arms, and the fringes from the axis to the edge of a record.
  double arm_difference = 0;
  double fringes = 0;
  /// The optical path between the rays that meet in one point.
  double pencil_delay = 0;
  bool counts_fringes = false;
  /// The group delays within the light, under the empty name, and within that of each arm.
  std::map<std::string, optics::Interval> delays;
};

/// The system must be lowered again, with these needs known from the start.
struct MustResample {
  SourceNeeds needs;
};

/// Notes which light interferes within a window, at the end of the paths. A step that `takes_field`
/// may go on to bring any of that light together.
void note_interference(const Light& light, const std::vector<grids::PlannedPath>& paths,
                       const optics::Rectangle& window, bool takes_field);

/// The setting's spectrum, with enough samples for the path difference if it may choose them.
Spectrum spectrum_for(const Setting& setting, double path_difference);

/// At the end of a lowering. Throws MustResample if the sources or the spectrum fell short.
void review_sources(Lowering& lowering, const Setting& setting, const Spectrum& spectrum);

}  // namespace undula::engine
