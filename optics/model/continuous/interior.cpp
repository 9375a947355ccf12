#include "optics/model/continuous/interior.hpp"

#include <algorithm>

#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::engine {
namespace {

/// The rays of free space. It is only ever sketched, so it need not carry samples.
struct Gap {
  Value distance;

  static constexpr Role role = Role::continuous;
  Description describe() { return {.type = "gap"}; }
  Light lower(const Light& light) const {
    const auto rays = light.per_plane([&](const Plane& plane) {
      return optics::Transport{.wavelength = plane.wavelength(), .distance = plane(distance)};
    });
    return optics::transported(light, {rays, distance}, {});
  }
};

}  // namespace

std::optional<Interior> interior_of(const Description& description) {
  Interior interior;
  Index slices = 0;
  for (const Parameter& parameter : description.parameters) {
    const auto& slot = parameter.slot;
    if (auto* const* steps = std::get_if<System*>(&slot)) {
      interior.round = **steps;
    } else if (const auto* map = std::get_if<MapSlot>(&slot);
               map != nullptr && map->member->given()) {
      slices = std::max(slices, map->member->shape().z);
    } else if (parameter.counts == Counts::slices) {
      slices = std::max(slices, *std::get<Index*>(slot));
    } else if (parameter.counts == Counts::rounds) {
      interior.count = *std::get<Index*>(slot);
    } else if (description.type == "steady_state" && parameter.name == "max_trips") {
      interior.kind = Interior::Kind::round_trips;
      interior.count = *std::get<Index*>(slot);
    } else if (auto* const* thickness = std::get_if<Value*>(&slot);
               thickness != nullptr && parameter.name == "slice_thickness") {
      // The step refuses a bad thickness in its own words.
      if (!(*thickness)->given() || !(std::ranges::min((*thickness)->values()) > 0)) return {};
      interior.kind = Interior::Kind::slices;
      interior.round = {Gap{**thickness}};
    }
  }
  if (interior.kind == Interior::Kind::slices) interior.count = slices;
  if (interior.count <= 0 || interior.round.elements().empty()) return std::nullopt;
  return interior;
}

}  // namespace undula::engine
