// A lattice of flat cells that is opaque around them, as a modulator and a metasurface are.
#pragma once

#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {

/// A panel ends the light, and each of its cells has edges.
ThinAction panel_action(const Grid& panel, double fill_factor = 1);

/// The cells on a working grid whose edges are band-limited.
Signal band_limited_cells(const Light& light, const Signal& values, const Grid& panel);

}  // namespace undula::optics
