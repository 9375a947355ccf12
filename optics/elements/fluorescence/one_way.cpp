#include "optics/elements/fluorescence/one_way.hpp"

#include <algorithm>

#include "optics/elements/samples/point_waves.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {

OneWayEmission::OneWayEmission(std::shared_ptr<const EmittingVolume> volume)
    : volume_(std::move(volume)) {
  const EmittingVolume& own = *volume_;
  if (!own.survey || own.keys.model == SampleModel::split_step) return;
  way_ = one_way_from_within(own.dark, *own.survey, own.greatest_depth(), own.slices);
  if (way_.is_wide && own.scatters()) {
    // Screens a wavelength apart would be a grating that turns grazing waves towards the axis.
    const double needed = std::ranges::max(own.keys.slice_thickness.values()) / (2 * own.pitch);
    way_.steps = std::max<Index>(way_.steps, std::lround(std::min(std::ceil(needed), 32.0)));
  }
  // The voxels shine from the middle of a step.
  way_.steps |= 1;
}

Value OneWayEmission::step_length(double steps) const {
  return volume_->thickness(steps / static_cast<double>(way_.steps));
}

/// What a step through a slice does to the light, beyond what the medium does. Light that starts
/// there crosses half of it.
Screen OneWayEmission::matter(const Map& index, Origin origin) const {
  if (!index.given()) return [](const Light& light, const Round&) { return light; };
  const Light& dark = volume_->dark;
  const Value length = step_length(origin == Origin::here ? 0.5 : 1);
  if (!way_.is_wide) return index_screens(dark, index, length);
  return wide_angle_screen(
      {.thickness = length, .boundary = volume_->keys.boundary}, way_,
      [dark, index](const Round& slice) { return slice_of(dark, index, slice); }, origin);
}

Signal OneWayEmission::emission_on_stated_grid() const {
  const Light& dark = volume_->dark;
  const Grid& grid = dark.grid();
  const double pitch = std::max(grid.pitch.x, grid.pitch.y);
  const bool is_open = volume_->keys.boundary == Boundary::open;
  if (is_open && pitch <= volume_->pitch * (1 + 1e-9)) {
    const Grid offsets{doubled(grid), grid.pitch};
    const auto in_medium = dark.per_plane(
        [&](const Plane& plane) { return PointWave{plane.wavelength(), 0.5 / pitch}.field(); });
    return to_spectrum(sample(offsets, in_medium), offsets.size);
  }
  const Grid bins = frequencies(grid, is_open ? doubled(grid) : grid.size);
  return sample(bins, dark.per_plane([&](const Plane& plane) {
           return travelling_spectrum(bins, plane.wavelength());
         })) *
         (1 / (grid.pitch.x * grid.pitch.y));
}

Light OneWayEmission::on_stated_grid() const {
  const EmittingVolume& volume = *volume_;
  const Light& dark = volume.dark;
  const Map index =
      volume.keys.index.given() ? medium_on_grid(dark, volume.keys.index, "index") : Map();
  const Signal kernel = emission_on_stated_grid();
  const Screen whole = matter(index, Origin::within);
  const Screen half = matter(is_continuous(dark) ? index : Map(), Origin::here);
  const auto advance = [&](const LoopState& state, const Round& slice, double last_share) {
    Light light = state.light;
    for (Index step = 0; step < way_.steps; ++step) {
      light = whole(light, slice);
      if (step == way_.steps / 2) {
        Light emitted = dark;
        emitted.envelope =
            fourier_filter(volume.voxels.amplitudes(slice), kernel, light.grid().size);
        light.envelope = light.envelope + half(emitted, slice).envelope;
      }
      const Propagate onward{.distance = step_length(step + 1 == way_.steps ? last_share : 1),
                             .boundary = volume.keys.boundary};
      light = onward.lower(anywhere(light));
    }
    return LoopState{light};
  };
  Light start = dark;
  start.envelope = broadcast_to(start.envelope, {.batch = volume.voxels.members()});
  const LoopState last =
      iterate({start}, volume.slices - 1,
              [&](const LoopState& state, const Round& slice) { return advance(state, slice, 1); },
              {.keeps_scale = false});
  return advance(last, {volume.slices - 1}, 0.5).light;
}

void OneWayEmission::operator()(const std::function<void(const Sheet&)>& visit) const {
  std::vector<Signal> amplitudes(volume_->slices);
  for (const Sheet& sheet : voxel_sheets(*volume_)) {
    amplitudes[sheet.slice] = sheet.samples;
    visit(sheet);
  }
  if (volume_->scatters()) scatter(amplitudes, visit);
}

/// Light that leaves sideways never comes back, so a narrow margin may absorb it.
void OneWayEmission::scatter(const std::vector<Signal>& amplitudes,
                             const std::function<void(const Sheet&)>& visit) const {
  const EmittingVolume& volume = *volume_;
  const double longest = volume.wavelengths.high;
  const double margin = 5 * longest + 2 * std::sqrt(longest * volume.greatest_depth());
  const Light inside = volume.dark_around(2 * margin, volume.pitch);
  const Grid& grid = inside.grid();
  const Map index = medium_on_grid(inside, volume.placed_index(), "index");
  const Signal filling = faded_outside(grid, volume.origins_with(-volume.pitch / 2), volume.pitch);
  const Signal absorber = faded_outside(grid, volume.origins_with(margin), margin);
  const WaveSum sum(volume.dark.grid(), grid, volume.pitch);
  const Signal kernel = sum.kernel(sample(sum.offsets(), inside.per_plane([&](const Plane& plane) {
    return PointWave{plane.wavelength(), 0.5 / volume.pitch}.field();
  })));
  const auto with = [&](const Signal& envelope) {
    Light light = inside;
    light.envelope = envelope;
    return light;
  };
  const Screen whole = matter(index, Origin::within);
  const Screen half = matter(index, Origin::here);
  const Index steps = volume.slices * way_.steps;
  Signal field;
  for (Index step = 0; step < steps; ++step) {
    const Index slice = step / way_.steps;
    Signal added;
    const auto meet = [&](const Screen& screen, const Signal& arriving) {
      const Signal within = arriving * filling;
      add_term(added, screen(with(within), {slice}).envelope - within);
    };
    if (field.given()) {
      field = Propagate{step_length(1)}.lower(with(field * absorber)).flattened().envelope;
      meet(whole, field);
    }
    if (amplitudes[slice].given() && step % way_.steps == way_.steps / 2) {
      const Signal emitted = sum.field(sum.spectrum(amplitudes[slice], kernel));
      meet(half, emitted);
      add_term(field, emitted);
    }
    if (!added.given()) continue;
    visit({Sheet::Kind::field, added, grid, step_length(static_cast<double>(steps - step) - 0.5)});
    field = field + added;
  }
}

}  // namespace undula::optics
