// Indices in the forms that databases and catalogues publish. Wavelengths in them are in
// micrometres.
#pragma once

#include <vector>

#include "undula/engine/material.hpp"

namespace undula::engine {

inline constexpr double micrometre = 1e-6;

/// Formula 1 to 9 of refractiveindex.info. Coefficients that are left out at the end are 0.
/// Throws InputError for another number, or for too many coefficients.
Material::Formula numbered_formula(int number, std::vector<double> coefficients);

/// Linear between the entries, and past the ends. There are two or more, and the wavelengths rise.
Material::Formula interpolated(std::vector<double> wavelengths, std::vector<Complex> indices);

/// The formula for indices and wavelengths in air, given one whose indices may be absolute and
/// whose wavelengths may be those in vacuum.
Material::Formula relative_to_air(Material::Formula formula, bool is_absolute, bool in_vacuum);

}  // namespace undula::engine
