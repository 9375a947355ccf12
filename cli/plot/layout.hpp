// The drawing of a lens in section.
#pragma once

#include "cli/plot/canvas.hpp"
#include "undula/io/zemax.hpp"

namespace undula::cli {

/// With a fan of rays for each of the first fields, at the primary wavelength. The section is that
/// of y and z, unless the lens is folded, or has its fields, only along x.
Canvas layout_of(const LensDesign& design, const std::string& title);

}  // namespace undula::cli
