// A fluorescent volume in continuous optics. Its waves reach any distance along its back face, so a
// working grid takes them within a margin that suits what follows.
#pragma once

#include "optics/elements/fluorescence/one_way.hpp"
#include "optics/elements/fluorescence/sheet_waves.hpp"
#include "undula/optics/toolkit/radiation.hpp"

namespace undula::optics {

/// The light of these waves. `one_way` stands in for a field that no working grid can hold.
Radiation radiation_of(const SheetWaves& waves, const OneWayEmission& one_way);

}  // namespace undula::optics
