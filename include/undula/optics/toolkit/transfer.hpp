// Transfer functions that are known only by their values.
#pragma once

#include <functional>

#include "undula/engine/light.hpp"

namespace undula::optics {

/// A function of a plane wave's frequencies, evaluated in bulk. For each point of `entries`, the
/// result has its value at the fx + i·fy that `frequencies` gives there. It may be called later, so
/// it captures by value.
using Transfer = std::function<Map(const Grid& entries, const PerPlane<Pattern>& frequencies)>;

/// The light with each plane wave times the function, `distance` further on. Where this ends a
/// step, the light goes on past the step's window, however far the function moves or spreads it.
/// With a `padding`, the light instead repeats after so many windows.
Light transferred(const Light& light, const Transfer& transfer, const Value& distance = 0.0,
                  double padding = 0);

}  // namespace undula::optics
