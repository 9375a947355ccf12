// The forms of a scene's `wavelength`.
#pragma once

#include "io/scene/entry.hpp"
#include "undula/engine/field.hpp"

namespace undula::io {

/// From the keys `wavelength`, `weights` and `index`. What they leave out is empty.
Spectrum read_spectrum(const Entry& root);

}  // namespace undula::io
