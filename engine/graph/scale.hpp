// Signals whose size is kept apart from their samples.
//
// Light that keeps 39 % of its power a round trip leaves the range of single precision after a
// hundred trips, though its shape is as well defined as ever. So a signal may be known as
// mantissa·exp(exponent), with one real exponent for each plane. Operations that commute with a
// factor then act on the mantissa, and factors that cancel are never computed. All other operations
// see the product, so no element needs to know of this.
#pragma once

#include <optional>

#include "engine/graph/primitives.hpp"

namespace undula::engine {

struct Scale {
  Signal exponent;
  double power = 1;
  Signal factor;  ///< exp(power·exponent).
  /// The exponent of a sum over planes takes a pass of its own. A signal with such a scale is
  /// computed plainly, and its parts serve only what would leave the range, such as a ratio.
  bool takes_a_pass = false;
};

/// mantissa·exp(exponent), with its parts remembered.
Signal with_exponent(const Signal& mantissa, const Signal& exponent);

/// The signal itself if it has no scale.
Signal mantissa_of(const Signal& signal);

/// The exponent of a signal that has a scale, and else zero.
Signal exponent_of(const Signal& signal);

/// The same value, with a mantissa whose power is within a factor of e⁸ of 1 in each plane. A dark
/// plane takes the exponent `if_dark`, if that is given, so that it hides no light that it meets.
Signal rescaled(const Signal& signal, const Signal& if_dark = {});

/// The node's operation done on its inputs' mantissas, if it has scaled inputs and allows that.
std::optional<Signal> on_mantissas(const Node& node);

}  // namespace undula::engine
