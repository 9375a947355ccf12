#include "optics/elements/real_lens/traced.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/real_lens.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {

Description ThickLens::describe() {
  constexpr std::string_view sign = "Positive if the centre of curvature lies beyond the surface.";
  return {
      "thick_lens",
      "A lens of two spherical surfaces, from its front vertex to its back one. It is a "
      "real_lens with an ideal coating.",
      {{"index", &index, "The lens's material."},
       {"thickness", &thickness, "On the axis.", Unit::length, allow::positive},
       {"front_radius", &front_radius, sign, Unit::length, allow::nonzero, "flat"},
       {"back_radius", &back_radius, sign, Unit::length, allow::nonzero, "flat"},
       {"output", &output, "The grid of the result.", Unit::length, allow::any, "the input's"}}};
}

Light ThickLens::lower(const Light& light) const {
  RealLens lens{.surfaces = {Surface{front_radius, thickness, index}, Surface{back_radius}},
                .output = output};
  if (const std::optional<Grid> stated = optics::stated_grid(light)) {
    const Grid grid = output.or_else(*stated);
    lens.output = {grid.size, grid.pitch, grid.center};
  }
  const Light behind = lens.lower(light);
  return behind.components() == light.components() ? behind : optics::without_ez(behind);
}

}  // namespace undula
