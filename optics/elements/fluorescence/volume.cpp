#include "optics/elements/fluorescence/volume.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "optics/elements/full_wave/reach.hpp"
#include "optics/elements/samples/slices.hpp"
#include "undula/engine/placement.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

Index checked_slices(const FluorescentVolume& source, const Light& dark) {
  if (is_complex(source.brightness.type())) {
    throw InputError(fmt::format("brightness ({}) is complex, and must be real",
                                 source.brightness.source().name()));
  }
  require_isotropic(source.brightness, "brightness");
  const Index lit =
      slice_count(dark, dark.regridded(source.brightness, "brightness"), "brightness", 1);
  if (!source.index.given()) return lit;
  require_isotropic(source.index, "index");
  return slice_count(dark, medium_on_grid(dark, source.index, "index"), "index", lit);
}

}  // namespace

EmittingVolume::EmittingVolume(const FluorescentVolume& source, const Light& dark)
    : keys(source),
      dark(dark),
      slices(checked_slices(source, dark)),
      voxels(source, dark, slices),
      origins(window_of(dark.grid())),
      wavelengths(medium_wavelengths(dark)),
      pitch(0.4 * wavelengths.low),
      densest(dark.per_plane([](const Plane& plane) { return plane.index(); })) {
  for (const Axis axis : transverse_axes) {
    const Interval bounds = scatters() ? bounds_of(dark, source.index)[axis] : everywhere;
    if (bounds != everywhere) origins[axis].include(bounds);
  }
  if (!source.index.given() || !is_continuous(dark)) return;
  survey = survey_of(dark, Volume{source.index, "index", source.slice_thickness, slices});
  const auto [low, high] = std::ranges::minmax(dark.spectrum().index);
  sine_ratios.include(low / std::max(survey->indices.high, low));
  sine_ratios.include(high / std::clamp(survey->indices.low, high / 2, high));
  if (!is_layered()) return;
  const PerPlane<MapRange> ranges = ranges_along(source.index, Axis::wavelength);
  if (ranges.given()) densest = each(ranges, [](const MapRange& own) { return own.real.high; });
  pitch *= sine_ratios.low;
}

bool EmittingVolume::scatters() const { return keys.index.given() && !is_uniform(keys.index); }

bool EmittingVolume::is_layered() const { return keys.index.given() && is_uniform(keys.index); }

Value EmittingVolume::thickness(double count) const {
  return each(keys.slice_thickness, [count](double one) { return count * one; });
}

double EmittingVolume::greatest_depth() const { return std::ranges::max(depth().values()); }

Value EmittingVolume::depth_of(Index slice) const {
  return thickness(static_cast<double>(slices - slice) - 0.5);
}

double EmittingVolume::least_depth() const {
  Index last = slices - 1;
  while (last > 0 && voxels.is_dark(last)) --last;
  return std::ranges::min(depth_of(last).values());
}

Rectangle EmittingVolume::origins_with(double beside) const {
  return {origins.x + around(0, beside), origins.y + around(0, beside)};
}

Light EmittingVolume::dark_around(double beside, double fine_pitch) const {
  Light light = dark;
  Grid& grid = light.frame.grid;
  for (const Axis axis : transverse_axes) {
    grid.size[axis] = std::lround(origins_with(beside)[axis].width() / fine_pitch);
    grid.pitch[axis] = fine_pitch;
    grid.center[axis] = origins[axis].middle();
  }
  light.envelope = {};
  return light;
}

Map EmittingVolume::placed_index() const {
  Placement place = placement_of(keys.index).value_or(Placement{});
  for (const Axis axis : transverse_axes) {
    if (place.pitch[axis] > 0) continue;
    place.pitch[axis] = dark.grid().pitch[axis];
    place.center[axis] = dark.grid().center[axis];
  }
  return placed(keys.index, place);
}

std::vector<Sheet> voxel_sheets(const EmittingVolume& volume) {
  std::vector<Sheet> sheets;
  for (Index slice = 0; slice < volume.slices; ++slice) {
    if (volume.voxels.is_dark(slice)) continue;
    sheets.push_back({Sheet::Kind::voxels, volume.voxels.amplitudes({slice}), volume.dark.grid(),
                      volume.depth_of(slice), slice});
  }
  return sheets;
}

}  // namespace undula::optics
