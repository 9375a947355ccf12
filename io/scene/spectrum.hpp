// The forms of a scene's `wavelength`.
#pragma once

#include "io/scene/entry.hpp"
#include "undula/engine/plan.hpp"

namespace undula::io {

/// From the keys `wavelength`, `weights` and `index`. What they leave out is empty.
Spectrum read_spectrum(const Entry& root);

/// The smooth spectrum that those wavelengths are samples of, if they are.
Continuum read_continuum(const Entry& root);

}  // namespace undula::io
