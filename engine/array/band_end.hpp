// How much of the samples' power lies near the end of their band.
#pragma once

#include "undula/engine/array.hpp"

namespace undula::engine {

/// Whether in each plane the waves near the Nyquist frequency, along x or y, have less than this
/// share of the amplitude. The samples are on the CPU, and are taken to be zero outside their
/// window.
bool is_dark_at_band_end(const Array& samples, double share);

}  // namespace undula::engine
