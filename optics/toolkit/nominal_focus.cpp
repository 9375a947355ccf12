#include "undula/optics/toolkit/nominal_focus.hpp"

#include <algorithm>
#include <cmath>

#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {

Value distance_to_focus(const Light& light) {
  return each(light.frame.z, [&](double z) { return light.frame.focus - z; });
}

Light with_focus_at(Light light, const Value& distance) {
  const Shape planes = broadcast(light.frame.z.shape(), distance.shape());
  const Value places = tabulate(planes.with(Axis::wavelength, 1), [&](Position plane) {
    plane.wavelength = planes.wavelength / 2;
    return light.frame.z.at(plane) + distance.at(plane);
  });
  const double first = places.values().front();
  const bool is_shared = std::ranges::all_of(places.values(), [&](double place) {
    return std::isinf(first) ? std::isinf(place)
                             : std::abs(place - first) <= 1e-9 * std::abs(first);
  });
  light.frame.focus = is_shared ? first : std::nan("");
  return light;
}

Light with_focus_of_lens(const Light& light, const Value& focal_length) {
  const Value ahead = distance_to_focus(light);
  return with_focus_at(light, light.per_plane([&](const Plane& plane) {
    return 1 / (1 / plane(ahead) + 1 / plane(focal_length));
  }));
}

}  // namespace undula::optics
