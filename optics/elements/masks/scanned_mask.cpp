// Patches of a large map, for ptychography and scanning.
#include <algorithm>

#include "undula/engine/placement.hpp"
#include "undula/error.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/inputs.hpp"
#include "undula/optics/toolkit/spread.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace {

using optics::GridAxis;

constexpr Index scan_reach = 8;

/// A windowed sinc, which interpolates up to 0.6 of the Nyquist frequency to 1e-4.
double scan_kernel(double offset) {
  constexpr double sharpness = 10;
  const double inside = 1 - offset * offset / (scan_reach * scan_reach);
  if (inside <= 0) return 0;
  const double angle = std::numbers::pi * offset;
  return std::exp(sharpness * (std::sqrt(inside) - 1)) * (angle == 0 ? 1 : std::sin(angle) / angle);
}

/// From the map's samples to the light's, or the derivative of that by the map's position.
BandedMatrix scan_band(Axis axis, const GridAxis& from, const GridAxis& to, double position,
                       bool is_slope) {
  constexpr double step = 1e-5;
  if (from.size == 1)
    return {axis, 1, std::vector<Index>(to.size), std::vector<double>(to.size, is_slope ? 0 : 1)};
  BandedMatrix band{axis, std::min(2 * scan_reach, from.size)};
  for (Index sample = 0; sample < to.size; ++sample) {
    const double place = (to.at(sample) + position - from.at(0)) / from.pitch;
    band.first.push_back(std::lround(
        std::clamp<double>(std::floor(place) - scan_reach + 1, 0, from.size - band.width)));
    for (Index tap = 0; tap < band.width; ++tap) {
      const double offset = place - static_cast<double>(band.first.back() + tap);
      band.weights.push_back(is_slope ? (scan_kernel(offset + step) - scan_kernel(offset - step)) /
                                            (2 * step * from.pitch)
                                      : scan_kernel(offset));
    }
  }
  return band;
}

/// Where a map's samples lie. Without a pitch of its own, it has that of the stated grid.
Grid own_grid(const Light& light, const Map& map) {
  const Placement own = placement_of(map).value_or(Placement{});
  Grid grid{{map.shape().x, map.shape().y}, own.pitch, own.center};
  for (const Axis axis : transverse_axes) {
    if (grid.pitch[axis] == 0)
      grid.pitch[axis] = optics::stated_grid(light).value_or(Grid{}).pitch[axis];
    if (grid.pitch[axis] == 0)
      throw InputError("the map has no pitch of its own, so the scene needs a grid");
  }
  return grid;
}

Map patches_of(const Light& light, const Map& map, const Pair<Value>& position) {
  if (map.shape().x * map.shape().y == 1) return map;
  const Grid own = own_grid(light, map);
  const double pitch = std::min(own.pitch.x, own.pitch.y);
  if (const auto stated = optics::stated_grid(light); !stated || stated->pitch != own.pitch)
    optics::declare_screen(light, 1.001 * pitch);
  const auto patches = [&](std::optional<Axis> slope) {
    return optics::spread(unplaced(map), light.per_plane([&](const Plane& plane) {
      const auto along = [&](Axis axis) {
        return scan_band(axis, {own, axis}, {light.grid(), axis}, plane(position[axis]),
                         slope == axis);
      };
      return Pair<BandedMatrix>{along(Axis::x), along(Axis::y)};
    }));
  };
  // Over so short a way the patches are linear in their positions, to 1e-9.
  const std::optional<Pair<Map>> moving = optics::as_input(light, position, 1e-5 * pitch);
  if (!moving) return patches({});
  return optics::derived({patches({}), patches(Axis::x), patches(Axis::y), moving->x, moving->y},
                         [&](const std::vector<Signal>& given) {
                           return given[0] + given[1] * (given[3] - Map(position.x)) +
                                  given[2] * (given[4] - Map(position.y));
                         });
}

}  // namespace

Description ScannedMask::describe() {
  return {"scanned_mask",
          "Multiplies the field by a patch of a large map, transmission·exp(i·phase), at each of a "
          "batch of positions.",
          {{"transmission", MapSlot{&transmission, MapSlot::Kind::complex},
            "The factor on the amplitude, of any size. It is 0 past its edges.", Unit::none,
            allow::any, "1"},
           {"phase", MapSlot{&phase, MapSlot::Kind::real},
            "The delay, of any size and not wrapped. It is 0 past its edges.", Unit::angle,
            allow::any, "0"},
           {"position", &position, "The point of the maps that lies on the axis.", Unit::length}}};
}

Light ScannedMask::lower(const Light& light) const {
  if (!transmission.given() && !phase.given()) throw InputError("give transmission, phase or both");
  Light result = light;
  if (transmission.given()) result = result.times(patches_of(light, transmission, position));
  return phase.given() ? result.times(phasor(patches_of(light, phase, position))) : result;
}

}  // namespace undula
