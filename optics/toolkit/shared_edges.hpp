// The transmission of a shape on a grid, also where the light has just passed another with the same
// edge. A grid blurs each edge, and the product of two blurred edges is not the blurred product.
#pragma once

#include "optics/model/continuous/area_factor.hpp"
#include "undula/optics/toolkit/band_limited.hpp"
#include "undula/optics/toolkit/inputs.hpp"

namespace undula::optics {

/// The factor that ends the light at the areas' edges, as its grid is to show them. Together with
/// such factors before it in the same plane, it shows the area that they all pass. With `numbers`
/// that tell the areas from all others, a gradient's plan keeps its samples.
Signal transmission_of(const Light& light, const PerPlane<ClearArea>& areas,
                       const TableNumbers& numbers);

}  // namespace undula::optics
