// Bringing a map that has a grid of its own onto the light's.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/array/interpolated_map.hpp"
#include "optics/model/continuous/link.hpp"
#include "undula/error.hpp"

namespace undula {
namespace {

using engine::MapPositions;
using engine::same_position;

MapPositions positions_for(const Shape& shape, const Placement& own, const Grid& grid, Axis axis) {
  const Index count = shape[axis];
  if (count == 1 || own.pitch[axis] == 0) return {count, count};
  const Index middle = count / 2;
  const double offset = (grid.coordinate(axis, 0) - own.center[axis]) / own.pitch[axis];
  return {count, grid.size[axis], offset + static_cast<double>(middle),
          grid.pitch[axis] / own.pitch[axis]};
}

/// What is probably not meant by a map's place along one axis. Empty if all looks well.
std::string doubt_about(const MapPositions& positions, const Placement& own, const Grid& grid,
                        Axis axis) {
  if (positions.is_identity()) return {};
  const Grid map_grid{positions.map_size, own.pitch, own.center};
  if (positions.at(positions.size - 1) < -0.5 ||
      positions.start > static_cast<double>(positions.map_size) - 0.5) {
    return fmt::format("lies outside the grid along {}; check its center", name_of(axis));
  }
  if (positions.size > 1 &&
      (grid.width(axis) < own.pitch[axis] || map_grid.width(axis) < grid.pitch[axis])) {
    return fmt::format("has a pitch of {}, and the grid {}; check its units, or give its pitch",
                       length_text(own.pitch[axis]), length_text(grid.pitch[axis]));
  }
  const bool starts_at_zero =
      std::abs(map_grid.coordinate(axis, 0)) < same_position * own.pitch[axis];
  if (starts_at_zero && positions.map_size > 2 && positions.start < -1) {
    return fmt::format("starts at {} = 0, so its edge lies on the axis; give it center = 0",
                       name_of(axis));
  }
  return {};
}

/// Whether the map is a field in memory whose samples are not where the grid's are.
bool lies_elsewhere(const Map& map, const Grid& grid) {
  const std::optional<Frame> frame = map.source().frame();
  if (map.source().in_memory() == nullptr || !frame || frame->legend.axes != Legend{}.axes) {
    return false;
  }
  return std::ranges::any_of(transverse_axes, [&](Axis axis) {
    return !positions_for(map.shape(), {frame->grid.pitch, frame->grid.center}, grid, axis)
                .is_identity();
  });
}

/// A map without a pitch lies on the stated grid, whatever grid the light is carried on.
Placement on_stated_grid(const Shape& shape, const std::optional<Placement>& own,
                         const Grid& stated) {
  Placement place = own.value_or(Placement{});
  for (const Axis axis : transverse_axes) {
    if (place.pitch[axis] > 0 || shape[axis] != stated.size[axis]) continue;
    place.pitch[axis] = stated.pitch[axis];
    place.center[axis] = stated.center[axis];
  }
  return place;
}

/// A map is taken on the stated grid, or on its own where that is finer. Without a place of its
/// own, it ends the light at the window.
grids::SampledFactor factor_of(const Shape& shape, const std::optional<Placement>& own,
                               const std::optional<Grid>& stated) {
  if (!own) return {stated, optics::window_of(*stated)};
  Grid lattice = stated.value_or(Grid{1, optics::endless});
  for (const Axis axis : transverse_axes) {
    if (shape[axis] == 1 || own->pitch[axis] == 0) continue;
    const optics::GridAxis of_map(shape[axis], own->pitch[axis], own->center[axis]);
    if (of_map.pitch < 0.99 * lattice.pitch[axis]) {
      lattice.size[axis] = of_map.size;
      lattice.pitch[axis] = of_map.pitch;
      lattice.center[axis] = of_map.center;
    } else {
      const double half = (of_map.window() - lattice.center[axis]).farthest() / lattice.pitch[axis];
      if (half > 0.5 * static_cast<double>(lattice.size[axis]) + 1 && half < 1e5)
        lattice.size[axis] = 2 * std::lround(std::ceil(half));
    }
  }
  if (lattice.pitch.x == optics::endless) lattice.pitch.x = lattice.pitch.y;
  if (lattice.pitch.y == optics::endless) lattice.pitch.y = lattice.pitch.x;
  return {lattice};
}

/// The window of a map that has a place, with the samples that its interpolation reaches.
optics::Rectangle bounds_of(const Shape& shape, const Placement& own) {
  const auto along = [&](Axis axis) {
    if (shape[axis] == 1 || own.pitch[axis] == 0) return optics::everywhere;
    return optics::GridAxis(shape[axis] + 4, own.pitch[axis], own.center[axis]).window();
  };
  return {along(Axis::x), along(Axis::y)};
}

}  // namespace

Map Light::regridded(const Map& map, std::string_view key, Beyond beyond) const {
  std::optional<Placement> own = placement_of(map);
  if (map.shape().x > 1 || map.shape().y > 1) {
    const std::optional<Grid> stated = optics::stated_grid(*this);
    if (!stated && (!own || own->pitch.x == 0 || own->pitch.y == 0)) {
      throw InputError(fmt::format("{} ({}) has no pitch of its own, so the scene needs a grid",
                                   key, map.source().name()));
    }
    if (engine::Sketch* sketch = lowering().sampler.sketch) {
      grids::SampledFactor factor = factor_of(map.shape(), own, stated);
      factor.is_opaque_outside = key == "transmission" && map.shape().x > 1 && map.shape().y > 1;
      if (own && beyond != Beyond::edge) factor.varies = bounds_of(map.shape(), *own);
      sketch->after.add(factor);
    } else if (stated && *stated != grid() && lowering().sampler.working == grid()) {
      own = on_stated_grid(map.shape(), own, *stated);
    }
  }
  if (!own) {
    if (!lies_elsewhere(map, grid())) return map;
    throw InputError(fmt::format(
        "{} is a field on another grid than the light's; give its samples alone to take them as "
        "they are, or give them a pitch and a center to have them resampled",
        key));
  }
  Pair<MapPositions> both;
  std::string doubt;
  for (const Axis axis : transverse_axes) {
    MapPositions& positions = both[axis] = positions_for(map.shape(), *own, grid(), axis);
    if (!std::isfinite(positions.at(positions.size)) || positions.step <= 0) {
      throw InputError(
          fmt::format("{} ({}) has a pitch too far from the grid's", key, map.source().name()));
    }
    if (positions.is_identity()) positions = {positions.size, positions.size};
    // A working grid follows the light, which may well pass beside a map on the stated grid.
    const Grid stated = optics::stated_grid(*this).value_or(grid());
    const bool is_as_meant =
        doubt_about(positions_for(map.shape(), *own, stated, axis), *own, stated, axis).empty();
    if (doubt.empty() && !is_as_meant) doubt = doubt_about(positions, *own, grid(), axis);
  }
  if (both.x.is_identity() && both.y.is_identity()) return map;
  if (!doubt.empty()) warn(fmt::format("{} ({}) {}", key, map.source().name(), doubt));
  const Interpolation usual =
      lowering().unit_of(key) == Unit::angle ? Interpolation::phase : Interpolation::cubic;
  return engine::interpolated_map(map, both, own->interpolation.value_or(usual), beyond,
                                  key == "angle");
}

}  // namespace undula
