// Points and weights for integrals.
#pragma once

#include <utility>
#include <vector>

#include "undula/engine/shape.hpp"

namespace undula::optics {

/// The nodes and weights of Gauss–Legendre quadrature on [−1, 1].
std::vector<std::pair<double, double>> gauss_legendre(int count);

/// Equally spaced nodes for the density exp(−2u²), with weights that add up to 1. The spacing
/// balances the tails that are left out against the detail that is missed.
std::vector<std::pair<double, double>> gaussian_rule(Index count);

}  // namespace undula::optics
