// The way of the light of points out of the endless layers in which they lie.
#pragma once

#include <vector>

#include "undula/engine/light.hpp"

namespace undula::optics {

struct EmittingLayers {
  /// The same over x and y.
  Map index;
  Value thickness;
  Index count = 1;
};

/// For a point in the middle of each layer, the factor that turns its plane waves in a uniform
/// medium of the reference index into those that leave the last layer. `squares` has the waves'
/// (n·sin θ)². All faces reflect, but the first layer fills the space before the volume.
std::vector<Signal> out_of_layers(const Light& dark, const EmittingLayers& layers,
                                  const Signal& squares, const Value& reference_index);

}  // namespace undula::optics
