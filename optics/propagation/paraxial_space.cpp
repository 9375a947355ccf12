#include <algorithm>

#include "optics/propagation/request.hpp"
#include "optics/propagation/scheme.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/collins.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

using std::numbers::pi;

// These integrals are asked for as approximations, so only a gross error draws a warning: more
// than this phase, in radians, for more than this share of the power.
constexpr double gross_phase = 0.3;
constexpr double gross_share = 0.05;

/// Warns of light where `is_wrong(plane)` gives a pattern that is 1.
template <class Function>
void watch_places(const Light& light, const Function& is_wrong, const std::string& text) {
  const PerPlane<Pattern> patterns =
      light.per_plane([&](const Plane& plane) { return Pattern(is_wrong(plane)); });
  const auto at_a_corner = [&](const Pattern& pattern) {
    const Interval x = GridAxis(light.grid(), Axis::x).span();
    const Interval y = GridAxis(light.grid(), Axis::y).span();
    return pattern(x.low, y.low) + pattern(x.low, y.high) + pattern(x.high, y.low) +
               pattern(x.high, y.high) !=
           0.0;
  };
  if (std::ranges::none_of(patterns.values(), at_a_corner)) return;
  light.warn_if(light.envelope * sample(light.grid(), patterns), gross_share, text);
}

/// Fresnel's integral leaves out a phase of π·z·λ³·f⁴/4 from each plane wave.
void watch_angles(const Light& light, const Request& request) {
  const std::string text =
      "the light is at too wide an angle for the Fresnel approximation at this distance; use "
      "method = \"auto\"";
  const auto limit_of = [&](const Plane& plane) {
    const double scale =
        pi * std::abs(plane(request.distance)) * std::pow(plane.wavelength(), 3) / 4;
    return std::pow(gross_phase / scale, 0.25);
  };
  watch_places(
      light,
      [&](const Plane& plane) {
        return [limit = limit_of(plane), carrier = plane(light.carrier)](double x, double y) {
          return std::hypot(carrier.x.frequency_at(x), carrier.y.frequency_at(y)) > limit ? 1.0
                                                                                          : 0.0;
        };
      },
      text);

  // Light too steep for the approximation does no harm if it misses the output window.
  const PerPlane<Pair<PhaseSpaceBox>> boxes = boxes_of(light, request.tolerance);
  bool may_show = false;
  const PerPlane<Pattern> too_steep = light.per_plane([&](const Plane& plane) {
    Pair<double> landing;
    for (const Axis axis : transverse_axes) {
      const PhaseSpaceBox& box = plane(boxes)[axis];
      const double apart = (GridAxis(request.output, axis).span() - box.lit).farthest();
      landing[axis] =
          std::min(box.reach, apart / std::abs(plane.wavelength() * plane(request.distance)));
    }
    may_show = may_show || std::hypot(landing.x, landing.y) > limit_of(plane);
    return Pattern([limit = limit_of(plane), landing](double fx, double fy) {
      return std::hypot(fx, fy) > limit && std::abs(fx) <= landing.x && std::abs(fy) <= landing.y
                 ? 1.0
                 : 0.0;
    });
  });
  if (may_show) light.warn_if(spectral_part(light, too_steep), gross_share, text);
}

/// Fraunhofer's also leaves out π·r²/λz from each input sample.
void watch_size(const Light& light, const Request& request) {
  watch_places(
      light,
      [&](const Plane& plane) {
        const double limit =
            gross_phase * plane.wavelength() * std::abs(plane(request.distance)) / pi;
        return [limit](double x, double y) { return x * x + y * y > limit ? 1.0 : 0.0; };
      },
      "the light is too wide for this distance to be its far field; use method = \"auto\"");
}

Light by_integral(const Light& light, const Request& request, bool is_far) {
  const auto matrices = light.per_plane([&](const Plane& plane) {
    const double b = plane.wavelength() * plane(request.distance);
    if (is_far && b == 0)
      throw InputError("distance is 0, where the Fraunhofer integral has no value");
    return Pair<RayMatrix>(is_far ? RayMatrix{0, b, -1 / b, 1} : RayMatrix{1, b, 0, 1});
  });
  const Value cycles = light.per_plane([&](const Plane& plane) {
    return Geometry{plane.wavelength(), plane(request.distance)}.carrier_cycles();
  });
  return through_matrices(light, matrices, request.output, cycles, request.distance,
                          is_far ? "fraunhofer" : "fresnel", request.tolerance);
}

}  // namespace

Light through_paraxial_space(const Light& light, const Request& request, Method method) {
  const bool is_far = method == Method::fraunhofer;
  if (!is_paraxial(light)) watch_angles(light, request);
  if (is_far) watch_size(light, request);
  return by_integral(light, request, is_far);
}

}  // namespace undula::optics
