#include "optics/elements/paths/superposition.hpp"

#include <algorithm>

#include "undula/error.hpp"
#include "undula/optics/toolkit/members.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/working_grids.hpp"
#include "undula/optics/windows.hpp"

namespace undula::optics {
namespace {

Footprint united(const Footprint& first, const Footprint& second) {
  const double center = (first.center + second.center) / 2;
  const auto core = [&](const Footprint& of) {
    return of.extent.core + std::abs(of.center - center);
  };
  return {.center = center,
          .extent = {std::max(core(first), core(second)),
                     std::max(first.extent.tail, second.extent.tail)},
          .band = {std::max(first.band.core, second.band.core),
                   std::max(first.band.tail, second.band.tail)},
          .has_edges = first.has_edges || second.has_edges,
          .may_alias = first.may_alias || second.may_alias,
          .has_travelled = first.has_travelled};
}

void require_alike(const Light& light, const Light& other) {
  if ((light.components() == 1) != (other.components() == 1)) {
    throw InputError("scalar light meets polarized light: give every source a polarization");
  }
  if (light.spectrum().wavelengths != other.spectrum().wavelengths ||
      light.spectrum().index != other.spectrum().index) {
    throw InputError("the two fields that meet differ in their wavelengths or their medium");
  }
}

/// A sum has the z of its first part, unless the second has more planes.
Light with_longer_stack(Light light, const Light& other) {
  if (light.frame.z.shape().z < other.frame.z.shape().z) {
    light.frame.z = other.frame.z;
    light.frame.focus = other.frame.focus;
    light.z_follows_input = other.z_follows_input;
  }
  return light;
}

}  // namespace

Light added(Light light, Light other) {
  if (is_dark(light) || is_dark(other)) return is_dark(light) ? other : light;
  require_alike(light, other);
  if (light.components() != other.components()) {
    for (Light* one : {&light, &other})
      if (one->components() == 2) *one = continued(*one, with_transverse_ez);
  }
  light.per_plane([&](const Plane& plane) {
    note_path_difference(light, plane.index() * (plane(light.frame.z) - plane(other.frame.z)));
    return 0;
  });
  if (std::optional<Light> sum = deferred_sum(light, other)) return with_longer_stack(*sum, other);
  const Grid& grid = light.grid();
  other = Resample{{grid.size, grid.pitch, grid.center}}.lower(other);
  other = other
              .with_phase(light.per_plane([&](const Plane& plane) {
                const Pair<Carrier>& own = plane(light.carrier);
                return Pair<Carrier>{{-own.x.frequency, -own.x.curvature},
                                     {-own.y.frequency, -own.y.curvature}};
              }))
              .resolved();

  light.envelope = light.envelope + broadcast_to(other.envelope, other.frame.z.shape());
  light.footprint = light.per_plane([&](const Plane& plane) {
    const Pair<Footprint>& first = plane(light.footprint);
    const Pair<Footprint>& second = plane(other.footprint);
    return Pair<Footprint>{united(first.x, second.x), united(first.y, second.y)};
  });
  return with_longer_stack(light, other);
}

}  // namespace undula::optics
