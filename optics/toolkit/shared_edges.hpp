// The transmission of a shape on a grid, also where the light has just passed another with the same
// edge. A grid blurs each edge, and the product of two blurred edges is not the blurred product.
#pragma once

#include "undula/optics/toolkit/band_limited.hpp"

namespace undula::optics {

/// The part of a plane that passes light.
struct ClearArea {
  AreaShare share;
  /// The width of its narrowest part or gap, and the length of its edges.
  double finest = 0;
  double perimeter = 0;
};

/// The factor that ends the light at the areas' edges, as its grid is to show them. Together with
/// such factors before it in the same plane, it shows the area that they all pass.
Signal transmission_of(const Light& light, const PerPlane<ClearArea>& areas);

/// The samples of the sharp image of `object`, marked with the areas that the object has just
/// passed. The image takes the object's points `from` to `to`.
Signal with_imaged_areas(const Signal& image, const Signal& object, const Grid& from,
                         const Grid& to, Pair<bool> is_inverted);

}  // namespace undula::optics
