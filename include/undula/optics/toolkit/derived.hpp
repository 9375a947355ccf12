// Maps that the host computes when they are read.
#pragma once

#include "undula/engine/light.hpp"

namespace undula::optics {

/// A formula for each pixel, from the signals of some maps at that pixel.
using PixelRule = std::function<Signal(const std::vector<Signal>& given)>;
/// Gets a plane of a map, dense and in complex128, and throws InputError for a bad sample.
using PlaneCheck = std::function<void(const Array& plane)>;

/// The rule's result, whose phases may be large: the host computes each plane in double when it is
/// read, after `check` has seen that of the first input. If an input is a signal, so is the result.
Map derived(const std::vector<Map>& inputs, const PixelRule& rule, PlaneCheck check = {});

/// A check that refuses the negative samples of a parameter's map.
PlaneCheck nonnegative(const Map& map, std::string_view key);

/// A volume at each of its places in a stack of `depth` planes. Entry k of the batch axis has slice
/// k in the middle plane.
Map moved_through_focus(Map volume, Index depth);

/// Adds one plane of a screen to dense samples that start at zero.
using Painter = std::function<void(const Grid& grid, double* samples)>;

/// A real map that is computed a whole plane at a time.
Map painted(const Grid& grid, PerPlane<Painter> painters);

}  // namespace undula::optics
