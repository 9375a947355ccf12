// Maps with a grid of their own.
#pragma once

#include <optional>

#include "undula/engine/map.hpp"

namespace undula {

/// How a map's values are found between its samples.
enum class Interpolation {
  /// Smooth, and averaged where the map is finer than the light. Real values keep to their range.
  cubic,
  /// As `cubic`, but in a map that spans at most 2π, a jump of more than π is a wrap.
  phase,
  /// Each sample is a pixel with one value.
  nearest,
};

/// Sample i of n lies at center + (i − floor(n/2))·pitch, as in a Grid.
struct Placement {
  /// Along an axis where this is 0, the map's samples are the light's.
  Pair<double> pitch;
  Pair<double> center = {};
  /// Left out, it is `phase` for a parameter that is an angle, and else `cubic`.
  std::optional<Interpolation> interpolation = std::nullopt;

  bool operator==(const Placement&) const = default;
};

/// The same samples at these positions. A step resamples them onto the grid of its light.
Map placed(Map map, const Placement& placement);

/// The samples without their place, for a step that gives them its own.
Map unplaced(const Map& map);

/// Where the samples lie, if the map is placed or its file tells. Samples in memory have no place.
std::optional<Placement> placement_of(const Map& map);

/// The samples along each axis that it takes to hold all of the map at `pitch`.
Pair<Index> size_at_pitch(const Map& map, Pair<double> pitch);

/// Whether the source is a record, whose frame holds more than a grid and wavelengths.
bool is_record(const Source& source);

/// What a map holds where the light's grid reaches past it.
enum class Beyond { zero, edge };

}  // namespace undula
