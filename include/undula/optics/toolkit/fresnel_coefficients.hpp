// What a flat boundary between two media passes of a plane wave.
#pragma once

#include "undula/engine/shape.hpp"

namespace undula::optics {

/// n·cos θ of a wave with n·sin θ = `sideways`, which is the same in every layer. Past the critical
/// angle it is imaginary, with the sign of a wave that decays towards +z.
inline Complex axial_index(double index, double sideways) {
  const double square = (index - sideways) * (index + sideways);
  return square >= 0 ? Complex(std::sqrt(square), 0) : Complex(0, std::sqrt(-square));
}

/// Ratios of the transmitted to the incident field, each with the factor √(n₂/n₁) that lets power
/// compare across the boundary.
struct Transmission {
  Complex s = 1;
  Complex p = 1;
  Complex p_tangential = 1;  ///< Of the p wave's part along the boundary.
  Complex p_normal = 1;      ///< Of its Ez.
};

inline Transmission transmission(double from, double to, double sideways) {
  if (from == to) return {};
  const Complex before = axial_index(from, sideways);
  const Complex after = axial_index(to, sideways);
  const double scale = 2 * std::sqrt(to / from);
  const Complex p_scale = scale * from / (to * to * before + from * from * after);
  return {.s = scale * before / (before + after),
          .p = p_scale * to * before,
          .p_tangential = p_scale * from * after,
          .p_normal = p_scale * from * before};
}

}  // namespace undula::optics
