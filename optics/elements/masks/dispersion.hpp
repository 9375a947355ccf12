// How an element that was made for one wavelength acts at the others.
#pragma once

#include "undula/engine/light.hpp"
#include "undula/engine/parameters.hpp"

namespace undula::optics {

/// The material's index less the medium's. Refuses a material that absorbs.
double index_step(const Material& material, const Plane& plane);

/// The design wavelength in the medium, or else the plane's own wavelength.
double design_wavelength_in_medium(const Light& light, const Plane& plane, const Value& design);

/// The optical path through a relief, as a share of that at the design wavelength.
Value path_ratio(const Light& light, const Value& design, const Material& material);
/// The same for its phase. Both are 1 without a design wavelength.
Value phase_ratio(const Light& light, const Value& design, const Material& material = {});

/// The design wavelength of an element that is one object for all colours: the mean of the light's
/// wavelengths, unless one is given.
Value design_or_mean(const Light& light, const Value& design);

Parameter design_wavelength_row(Value& design);
Parameter design_or_mean_row(Value& design);
Parameter relief_index_row(Material& index);

}  // namespace undula::optics
