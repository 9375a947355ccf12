// Maps that the host computes when they are read.
#pragma once

#include <span>

#include "undula/engine/light.hpp"

namespace undula::optics {

/// Fills `result` for one pixel from `given`: the polarization entries of all inputs, in order.
/// It is called later and from several threads, so it captures by value.
using PixelRule = std::function<void(std::span<const Complex> given, std::span<Complex> result)>;

/// A complex map with `entries` on its polarization axis. Each plane is computed when it is read,
/// on the host and in double, from that plane of the inputs alone. Gradients difference the rule.
Map derived(std::vector<Map> inputs, Index entries, PerPlane<PixelRule> rules);

/// The same by the rule that `function(plane)` returns.
template <class Function>
Map derived(const Light& light, std::vector<Map> inputs, Index entries, const Function& function) {
  return derived(std::move(inputs), entries,
                 light.per_plane([&](const Plane& plane) { return PixelRule(function(plane)); }));
}

/// A real map with each sample set to `nearest(sample)`. Gradients pass straight through it.
Map quantized(const Map& map, const std::function<double(double)>& nearest);

/// A volume at each of its places in a stack of `depth` planes. Entry k of the batch axis has slice
/// k in the middle plane.
Map moved_through_focus(Map volume, Index depth);

/// Adds one plane of a screen to dense samples that start at zero.
using Painter = std::function<void(const Grid& grid, double* samples)>;

/// A real map that is computed a whole plane at a time.
Map painted(const Grid& grid, PerPlane<Painter> painters);

}  // namespace undula::optics
