#include "optics/elements/samples/other_medium.hpp"

#include "undula/optics/propagate.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {

Light through_other_medium(Light light, const Value& index, const Value& thickness) {
  const auto in_medium = [](const Spectrum& spectrum) {
    return [spectrum](Light given) {
      given.frame.spectrum = spectrum;
      return given;
    };
  };
  const Spectrum outside = light.spectrum();
  Spectrum inside = outside;
  for (Index line = 0; line < inside.size(); ++line)
    inside.index[line] = index.at({.wavelength = line});
  // Each change of medium is a step of its own, so that no free space merges across it.
  light = continued(light, in_medium(inside));
  light = continued(light, [thickness](const Light& given) {
    return Propagate{.distance = thickness}.lower(given);
  });
  return continued(light, in_medium(outside));
}

Map sideways_indices(const Spectrum& spectrum, const Grid& grid, const Value& rate) {
  return sampled_map(grid, per_plane(spectrum, [&](const Plane& plane) {
                       return Pattern([scale = plane(rate) * plane.vacuum_wavelength()](
                                          double x, double y) { return Complex(x, y) * scale; });
                     }));
}

}  // namespace undula::optics
