// A lens as its ray matrix, for scenes that are paraxial.
#include "optics/elements/real_lens/ray_map.hpp"
#include "optics/elements/real_lens/traced.hpp"
#include "undula/error.hpp"
#include "undula/optics/lenses.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

/// From the plane on which the light arrives to that on which it leaves, about the axis.
RayMap about_axis(const LensPart& part, const Plane& plane) {
  const Prescription& lens = *plane(part.lenses);
  const RayMap map{plane(part.lenses),
                   part.heading,
                   {.wavelength = plane.wavelength()},
                   {.wavelength = lens.vacuum_wavelength / lens.faces.back().index.real()},
                   Vec2::Zero(),
                   100 * plane.wavelength()};
  const auto [place, frequency] = map({}).ray;
  if (!(place.norm() < 1e-6 * plane.wavelength() && frequency.norm() * plane.wavelength() < 1e-9)) {
    throw InputError(
        "a paraxial scene needs a lens that keeps the ray along the axis on that axis");
  }
  return map;
}

}  // namespace

Light along_paraxial_rays(const Light& light, const LensPart& part) {
  const auto maps = light.per_plane([&](const Plane& plane) { return about_axis(part, plane); });
  const auto places = each(maps, [](const RayMap& map) { return map.chief_slopes(); });
  const auto frequencies = each(maps, [](const RayMap& map) {
    return map.slopes({}, [&](const PupilRay& ray) { return map(ray).ray.frequency; });
  });
  const auto entries = [&](const PerPlane<Slopes>& slopes, Mat2 Slopes::* by, int power) {
    const auto along = [&](int axis) -> Value {
      return light.per_plane([&](const Plane& plane) {
        return (plane(slopes).*by)(axis, axis) * std::pow(plane.wavelength(), power);
      });
    };
    return Pair<Value>{along(0), along(1)};
  };
  const Abcd matrix{entries(places, &Slopes::by_place, 0),
                    entries(places, &Slopes::by_frequency, -1),
                    entries(frequencies, &Slopes::by_place, 1),
                    entries(frequencies, &Slopes::by_frequency, 0),
                    part.length(),
                    part.output};
  const Map factor = light.per_plane([&](const Plane& plane) {
    std::array<Complex, 1> of_coatings;
    const RayMap::Image axis = plane(maps)({}, of_coatings);
    return of_coatings[0] * axis.gain *
           turn(axis.cycles - plane(matrix.length) / plane.wavelength());
  });
  const Light result =
      continued(light, [=, spectrum = part.spectrum_behind(light)](const Light& given) {
        Light behind = matrix.lower(given).times(factor);
        behind.frame.spectrum = spectrum;
        return behind;
      });
  return part.defocus == Distances(0.0) ? result : Element(Propagate{part.defocus}).lower(result);
}

}  // namespace undula::optics
