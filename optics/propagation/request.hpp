// The kinds of step that `Propagate` lowers to.
#pragma once

#include "undula/optics/propagate.hpp"

namespace undula::optics {

struct Request {
  Value distance;
  Grid output;
  double tolerance = 0;
  std::optional<double> padding;
};

/// The exact rule, by the cheapest scheme that `method` allows in each plane.
Light through_open_space(const Light& light, const Request& request, Method method);

/// The exact rule, or Fresnel's, for a field that repeats with its window.
Light through_periodic_space(const Light& light, const Request& request, bool is_fresnel);

/// Fresnel's or Fraunhofer's integral.
Light through_paraxial_space(const Light& light, const Request& request, Method method);

}  // namespace undula::optics
