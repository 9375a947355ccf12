// One way through slices of anisotropic matter.
#pragma once

#include "optics/elements/samples/wide_angle.hpp"

namespace undula::optics {

/// `tensor_of` gives the permittivity for each step, within `bounds`.
Light through_crystal(const Light& light, const Slices& steps, const OneWay& way, bool walk_off,
                      const Rectangle& bounds, const std::function<Map(const Round&)>& tensor_of);

}  // namespace undula::optics
