#include "undula/optics/toolkit/vortex.hpp"

#include "undula/optics/toolkit/band_limited.hpp"

namespace undula::optics {

ThinAction action_of(const Vortex& vortex) {
  const auto deflection = [charge = std::abs(vortex.charge)](const Rectangle& lit) {
    return Pair<double>(2 * charge / (std::numbers::pi * std::min(lit.x.width(), lit.y.width())));
  };
  const double jump = std::norm(turn(vortex.charge) - 1.0);
  if (jump > 1e-8) {
    return {.deflection = deflection,
            .edges = Edges{.center = vortex.center,
                           .crossings = jump / 2 + std::abs(vortex.charge) / 20,
                           .are_area_weighted = true}};
  }
  constexpr double point = 1e-10;
  return {.deflection = deflection,
          .edges = Edges{.center = vortex.center,
                         .outer = point,
                         .bounds = around(vortex.center, Pair<double>(point)),
                         .perimeter = 0,
                         .charge = vortex.charge}};
}

Pattern on_grid_of(const Light& light, const Vortex& vortex, Pattern pattern) {
  if (edge_model(light) != EdgeModel::band_limited) return pattern;
  return band_limited_about(vortex.center, vortex.charge, vortex.cut, std::move(pattern),
                            light.grid(), edge_filter(light));
}

}  // namespace undula::optics
