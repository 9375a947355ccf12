// What the elements that act on polarization share.
#pragma once

#include "undula/engine/light.hpp"

namespace undula::optics {

inline Map unit_matrix() { return components({1, 0, 0, 1}); }

/// The matrix that keeps the field along an angle a and negates the field across it,
/// [[cos 2a, sin 2a], [sin 2a, −cos 2a]], from exp(2ia).
Signal reflection(const Signal& doubled);

/// The matrix that keeps the field along `angle`, and nothing across it.
Signal projector(const Map& angle);

/// cos x and sin(x)/x, from x². Both are smooth where that is zero, though its root is not.
std::pair<Signal, Signal> cosine_and_sinc(const Signal& square);

/// Polarized light with Ez dropped, or added as zero. Scalar light is refused.
Light with_components(const Light& light, Index count);

/// Refuses a map that does not hold a 3 × 3 matrix; the error names `key`.
void require_three_by_three(const Map& map, std::string_view key);

}  // namespace undula::optics
