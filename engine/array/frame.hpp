// Checks of a field's coordinates.
#pragma once

#include <string>
#include <string_view>

#include "undula/engine/field.hpp"

namespace undula::engine {

/// Throws InputError unless the grid and the spectrum are complete and physical.
void check_frame(const Frame& frame);

/// The frame with weights and an index of 1 where it has none, checked.
Frame completed(Frame frame);

/// Throws InputError, with the likely unit, for a wavelength of centimetres or more on a grid that
/// is far too fine for it. Such a number can only be nanometres or micrometres.
void refuse_forgotten_unit(const Spectrum& spectrum, const Grid& grid);

/// The same for a parameter that is a wavelength, and far longer than any of the light's.
void refuse_forgotten_unit(std::string_view key, double wavelength, const Spectrum& spectrum);

/// How two grids differ, for a message: "their centers are 4 um apart along x". Empty if they
/// differ by rounding at most.
std::string difference(const Grid& first, const Grid& second);

/// The same for two lists, whose entries are called `name`.
std::string difference(std::string_view name, const std::vector<double>& first,
                       const std::vector<double>& second);

/// z + times·(to − from) in each plane.
Distances shifted(const Distances& z, const Distances& from, const Distances& to, double times = 1);

}  // namespace undula::engine
