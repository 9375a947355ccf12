// For a routing element whose steps depend on where the light is and on its direction.
#pragma once

#include <vector>

#include "undula/engine/light.hpp"

namespace undula::optics {

struct SeparateBeam {
  Light light;
  /// The most of the amplitude that its gratings' orders pass.
  double amplitude = 1;
};

/// The beams whose sum deferred light is: one for each path that it has taken, and for each order
/// of a grating that parts its orders. The strongest come first.
std::vector<SeparateBeam> separate_beams(const Light& light);

/// How far one beam has come through free space since it last met anything. It is 0 unless a step
/// back would cancel that.
Value free_path_of(const Light& beam);

/// The sum of what has become of the beams of `whole`, with the frame of the first. It stays
/// deferred, however many they are.
Light rejoined(const Light& whole, const std::vector<Light>& beams);

}  // namespace undula::optics
