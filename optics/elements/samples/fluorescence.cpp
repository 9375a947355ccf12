// A volume of voxels that shine independently, and equally in all directions.
//
// Its light is a sum over the slices: the spherical waves of each slice's voxels, and what the
// slice scatters. Both start within the volume, so the sum needs no window that holds the light.
#include <fmt/core.h>

#include <algorithm>

#include "optics/elements/samples/point_waves.hpp"
#include "optics/elements/samples/slices.hpp"
#include "optics/elements/samples/voxels.hpp"
#include "undula/engine/placement.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/radiation.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace optics {
namespace {

/// Working grids carry the waves up to this sine. To hold all would take an endless window.
constexpr double steepest_sine = 0.95;

/// Beside the volume, the field is whole over one width and then fades over another.
struct FadingMargin {
  double whole = 0;
  double fading = 0;

  double width() const { return whole + fading; }
};

/// How the light of the slices adds up, each from a distance before the back face.
struct SliceSum {
  std::function<Signal(const Signal& amplitudes, const Value& behind)> of_voxels;
  std::function<Signal(const Light& scattered, const Value& behind)> of_scattered;
};

class Fluorescence {
 public:
  /// `dark` has zeros on the stated grid.
  Fluorescence(const FluorescentVolume& source, const Light& dark, Index slices)
      : source_(source), dark_(dark), slices_(slices), voxels_(source, dark, slices) {
    const Value wavelengths = dark.per_plane([](const Plane& plane) { return plane.wavelength(); });
    pitch_ = 0.4 * std::ranges::min(wavelengths.values());
    longest_ = std::ranges::max(wavelengths.values());
    origins_ = window_of(dark.grid());
    for (const Axis axis : transverse_axes) {
      const Interval bounds = scatters() ? bounds_of(dark, source.index)[axis] : everywhere;
      if (bounds != everywhere) origins_[axis].include(bounds);
    }
  }

  /// The light at the back face, as the stated grid carries it.
  Light on_stated_grid() const {
    const Map index = source_.index.given() ? medium_on_grid(dark_, source_.index, "index") : Map();
    const Signal kernel = emission_on_stated_grid();
    const auto advance = [&](const LoopState& state, const Round& slice, double share) {
      Light lit = index.given() ? state.light.times(screen(index, slice)) : state.light;
      lit.envelope =
          lit.envelope + fourier_filter(voxels_.amplitudes(slice), kernel, lit.grid().size);
      const Propagate onward{.distance = thickness(share), .boundary = source_.boundary};
      return LoopState{onward.lower(anywhere(lit))};
    };
    Light start = dark_;
    start.envelope = broadcast_to(start.envelope, {.batch = voxels_.members()});
    const LoopState last = iterate(
        {start}, slices_ - 1,
        [&](const LoopState& state, const Round& slice) { return advance(state, slice, 1); },
        {.keeps_scale = false});
    return advance(last, {slices_ - 1}, 0.5).light;
  }

  /// The same light in continuous optics.
  Radiation radiation() const {
    const auto self = std::make_shared<const Fluorescence>(*this);
    const double room = room_beside();
    const auto footprint = [&](Axis axis) {
      const double beside = std::clamp(room, 0.0, margin_for(steepest_sine).width());
      return Footprint{origins_[axis].middle(),
                       {origins_[axis].width() / 2 + beside},
                       {room > 0 ? highest() : dark_.grid().nyquist(axis)}};
    };
    Radiation waves{
        .planes = broadcast({.batch = voxels_.members()}, planes_of_maps()),
        .origins = origins_,
        .depth = depth(),
        .highest = highest(),
        .field = [self, room](const Grid& grid) { return self->faded_field(grid, room); },
        .footprint = {footprint(Axis::x), footprint(Axis::y)},
        .spectrum = [self](const Grid& grid, const Value& rate,
                           bool is_summed) { return self->spectrum(grid, rate, is_summed); }};
    if (room >= margin_for(steepest_sine).width()) {
      waves.far_away = [self](const Grid& grid, const Value& distance) {
        return self->far_away(grid, distance);
      };
    }
    return waves;
  }

  Value depth() const { return thickness(static_cast<double>(slices_)); }

 private:
  bool scatters() const { return source_.index.given() && !is_uniform(source_.index); }
  double highest() const { return 0.5 / pitch_; }

  Value thickness(double slices) const {
    return each(source_.slice_thickness, [slices](double one) { return slices * one; });
  }

  Shape planes_of_maps() const {
    const auto batch_of = [](const Map& map) {
      return Shape{.batch = map.given() ? map.shape().batch : 1};
    };
    return broadcast(broadcast(batch_of(source_.brightness), batch_of(source_.index)),
                     source_.slice_thickness.shape());
  }

  /// exp(2πi·(index − n)·thickness/λ₀).
  Signal screen(const Map& index, const Round& slice) const {
    const Value& thickness = source_.slice_thickness;
    const Value rate = dark_.per_plane([&](const Plane& plane) {
      return full_turn * plane(thickness) / plane.vacuum_wavelength();
    });
    const Map medium = dark_.per_plane(
        [&](const Plane& plane) { return turn(-plane(thickness) / plane.wavelength()); });
    return phasor(slice_of(dark_, index, slice), rate) * medium;
  }

  PerPlane<Pattern> waves(const Value& depth, double highest) const {
    return dark_.per_plane([&](const Plane& plane) {
      return PointWave{plane.wavelength(), highest, plane(depth)}.field();
    });
  }

  Signal emission_on_stated_grid() const {
    const Grid& grid = dark_.grid();
    const double pitch = std::max(grid.pitch.x, grid.pitch.y);
    const bool is_open = source_.boundary == Boundary::open;
    if (is_open && pitch <= pitch_ * (1 + 1e-9)) {
      const Grid offsets{doubled(grid), grid.pitch};
      return to_spectrum(sample(offsets, waves(0.0, 0.5 / pitch)), offsets.size);
    }
    const Grid bins = frequencies(grid, is_open ? doubled(grid) : grid.size);
    return sample(bins, dark_.per_plane([&](const Plane& plane) {
             return travelling_spectrum(bins, plane.wavelength());
           })) *
           (1 / (grid.pitch.x * grid.pitch.y));
  }

  /// A field that ends within this margin has its far field to 0.5 %, up to the sine.
  FadingMargin margin_for(double sine) const {
    const double held = std::lerp(sine, 1.0, 0.6);
    return {std::ranges::max(depth().values()) * held / std::sqrt(1 - held * held),
            3 * longest_ / (1 - sine)};
  }

  Rectangle origins_with(double beside) const {
    return {origins_.x + around(0, beside), origins_.y + around(0, beside)};
  }

  /// Darkness on a grid that resolves all waves, and reaches this far beside the volume.
  Light on_fine_grid(double beside) const {
    Light light = dark_;
    Grid& grid = light.frame.grid;
    for (const Axis axis : transverse_axes) {
      grid.size[axis] = std::lround(origins_with(beside)[axis].width() / pitch_);
      grid.pitch[axis] = pitch_;
      grid.center[axis] = origins_[axis].middle();
    }
    light.envelope = {};
    return light;
  }

  /// How far beside the volume the largest working grid reaches.
  double room_beside() const {
    constexpr double usable_share = 0.7;
    const double widest =
        usable_share * static_cast<double>(*sampling_of(dark_).grid_limit) * pitch_;
    return (widest - std::max(origins_.x.width(), origins_.y.width())) / 2;
  }

  Signal faded_field(const Grid& grid, double room) const {
    if (room <= 0) return without_steep_waves(grid);
    const FadingMargin margin = margin_for(steepest_sine);
    const double share = std::min(room / margin.width(), 1.0);
    const Rectangle flat = origins_with(share * margin.whole);
    if (flat.x.contains(GridAxis(grid, Axis::x).span()) &&
        flat.y.contains(GridAxis(grid, Axis::y).span()))
      return field(grid);
    if (share < 1) {
      dark_.warn(
          "no working grid holds the steepest waves from the volume's far side, so some are lost; "
          "raise grid_limit, or put a fourier_lens first");
    }
    return field(grid) * faded_outside(grid, flat, share * margin.fading);
  }

  Light far_away(const Grid& grid, const Value& distance) const {
    const Rectangle window = window_of(grid);
    const double sideways =
        std::hypot((window.x - origins_.x).farthest(), (window.y - origins_.y).farthest());
    const double sine =
        greatest(distance, [&](double own) { return sideways / std::hypot(sideways, own); });
    const FadingMargin margin = margin_for(std::clamp(sine, 0.5, steepest_sine));
    Light face = on_fine_grid(margin.width());
    face.envelope =
        field(face.grid()) * faded_outside(face.grid(), origins_with(margin.whole), margin.fading);
    return Propagate{.distance = distance, .output = {grid.size, grid.pitch, grid.center}}.lower(
        face);
  }

  Signal without_steep_waves(const Grid& grid) const {
    dark_.warn(
        "no working grid resolves the light of so wide a volume, so it stays on the stated grid, "
        "which lacks its steep waves; raise grid_limit, or put a fourier_lens first");
    Signal samples = on_stated_grid().flattened().envelope;
    for (const Axis axis : transverse_axes)
      samples = sinc_series(samples, axis, {dark_.grid(), axis}, {grid, axis});
    return samples;
  }

  Signal field(const Grid& grid) const {
    const WaveSum sum(dark_.grid(), grid, pitch_);
    const auto [direct, scattered] = over_slices(
        {[&](const Signal& amplitudes, const Value& behind) {
           return sum.spectrum(amplitudes, sum.kernel(waves(behind, highest())));
         },
         [&](const Light& sheet, const Value& behind) {
           const Propagate out{.distance = behind, .output = {grid.size, grid.pitch, grid.center}};
           return out.lower(sheet).flattened().envelope;
         }});
    return scattered.given() ? sum.field(direct) + scattered : sum.field(direct);
  }

  Signal spectrum(const Grid& grid, const Value& rate, bool is_summed) const {
    const Value backwards = each(rate, std::negate{});
    const auto radial = [&](const auto& function_of) {
      return sample(grid, dark_.per_plane([&](const Plane& plane) {
        return Pattern([function = function_of(plane), scale = std::abs(plane(rate))](
                           double x, double y) { return function(scale * std::hypot(x, y)); });
      }));
    };
    const auto of_voxels = [&](const Signal& amplitudes, const Value& behind) {
      return fourier_sum(amplitudes, dark_.grid(), grid, backwards) *
             radial([&](const Plane& plane) {
               const double cell = std::abs(plane(rate)) * std::max(grid.pitch.x, grid.pitch.y);
               return [wave = PointWave{plane.wavelength(), highest(), plane(behind)},
                       bin = is_summed ? cell : 1e-6 * highest()](double frequency) {
                 return wave.spectrum(frequency, bin);
               };
             });
    };
    const auto of_scattered = [&](const Light& sheet, const Value& behind) {
      return fourier_sum(sheet.envelope, sheet.grid(), grid, backwards) *
             radial([&](const Plane& plane) {
               return [cutoff = 1 / plane.wavelength(), distance = plane(behind), last = highest(),
                       area = pitch_ * pitch_](double frequency) {
                 const Complex cycles = distance * axial_index(cutoff, frequency);
                 return frequency < last ? area * std::exp(Complex(0, full_turn) * cycles) : 0;
               };
             });
    };
    const auto [direct, scattered] = over_slices({of_voxels, of_scattered});
    return scattered.given() ? direct + scattered : direct;
  }

  /// The sums of the voxels' own light, and of the scattered light if there is any.
  std::pair<Signal, Signal> over_slices(const SliceSum& sum) const {
    const auto add = [](Signal& total, const Signal& term) {
      total = total.given() ? total + term : term;
    };
    const auto behind = [&](Index slice) {
      return thickness(static_cast<double>(slices_ - slice) - 0.5);
    };
    std::vector<Signal> amplitudes(slices_);
    Signal direct;
    for (Index slice = 0; slice < slices_; ++slice) {
      if (direct.given() && source_.index.given() && !scatters())
        direct = direct * screen(source_.index, {slice});
      if (voxels_.is_dark(slice)) continue;
      amplitudes[slice] = voxels_.amplitudes({slice});
      add(direct, sum.of_voxels(amplitudes[slice], behind(slice)));
    }
    Signal scattered;
    if (scatters()) {
      scatter(amplitudes, [&](const Light& sheet, Index slice) {
        add(scattered, sum.of_scattered(sheet, behind(slice)));
      });
    }
    return {direct, scattered};
  }

  /// Takes the light through the volume, and visits what each slice adds to it by scattering. Light
  /// that leaves sideways never comes back, so a narrow margin may absorb it.
  void scatter(const std::vector<Signal>& amplitudes,
               const std::function<void(const Light& sheet, Index slice)>& visit) const {
    const double margin =
        5 * longest_ + 2 * std::sqrt(longest_ * std::ranges::max(depth().values()));
    const Light inside = on_fine_grid(2 * margin);
    const Grid& grid = inside.grid();
    const Map index = medium_on_grid(inside, placed_index(), "index");
    const Signal filling = faded_outside(grid, origins_with(-pitch_ / 2), pitch_);
    const Signal absorber = faded_outside(grid, origins_with(margin), margin);
    const WaveSum sum(dark_.grid(), grid, pitch_);
    const Signal kernel = sum.kernel(waves(0.0, highest()));
    const auto with = [&](const Signal& envelope) {
      Light light = inside;
      light.envelope = envelope;
      return light;
    };
    Signal field;
    for (Index slice = 0; slice < slices_; ++slice) {
      if (field.given()) {
        field = Propagate{thickness(1)}.lower(with(field * absorber)).flattened().envelope;
        const Signal added = field * ((screen(index, {slice}) - 1.0) * filling);
        visit(with(added), slice);
        field = field + added;
      }
      if (!amplitudes[slice].given()) continue;
      const Signal emitted = sum.field(sum.spectrum(amplitudes[slice], kernel));
      field = field.given() ? field + emitted : emitted;
    }
  }

  /// A map without a pitch lies on the stated grid.
  Map placed_index() const {
    Placement place = placement_of(source_.index).value_or(Placement{});
    for (const Axis axis : transverse_axes) {
      if (place.pitch[axis] > 0) continue;
      place.pitch[axis] = dark_.grid().pitch[axis];
      place.center[axis] = dark_.grid().center[axis];
    }
    return placed(source_.index, place);
  }

  FluorescentVolume source_;
  Light dark_;
  Index slices_;
  ShiningVoxels voxels_;
  /// The pitch that holds all directions, and the evanescent waves next to them.
  double pitch_ = 0;
  double longest_ = 0;
  /// Where the volume shines or scatters.
  Rectangle origins_;
};

/// How many slices the volume has. Checks that its maps fit the grid.
Index fluorescent_slices(const FluorescentVolume& source, const Light& dark) {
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
}  // namespace optics

Description FluorescentVolume::describe() {
  return {
      .type = "fluorescent_volume",
      .help =
          "Voxels that shine independently and equally in all directions, seen at the volume's "
          "back face. Sum the intensity over batch for their incoherent sum.",
      .parameters =
          {{"brightness", MapSlot{&brightness, MapSlot::Kind::volume},
            "Real: the power that each voxel sends into the half space ahead, over dx·dy."},
           {"index", MapSlot{&index, MapSlot::Kind::volume},
            "What the light crosses on its way, as in multislice.", Unit::none, allow::any,
            "the medium's"},
           optics::thickness_parameter(slice_thickness),
           {"draws",
            &draws,
            "Sets of random phases, which fill the batch axis. Speckle falls as 1/√draws. "
            "With 0 there are 1/accuracy², or one member for each lit voxel if those are fewer.",
            Unit::none,
            {.lowest = 0, .highest = optics::most_fluorescent_draws}},
           {"seed", &seed, "The same seed gives the same phases.", Unit::none, allow::nonnegative},
           optics::boundary_parameter(boundary)},
      .is_source = true};
}

Light FluorescentVolume::lower(const Light& light) const {
  const Pair<Index> size = light.grid().size;
  Light dark = light;
  dark.envelope = broadcast_to(Complex(0), {.x = size.x, .y = size.y});
  const optics::Fluorescence volume(*this, dark, optics::fluorescent_slices(*this, dark));
  Light back_face = light;
  back_face.frame.z = light.per_plane([&, depth = volume.depth()](const Plane& plane) {
    return plane(light.frame.z) + plane(depth);
  });
  if (boundary == Boundary::open) {
    if (std::optional<Light> waves = optics::radiated(back_face, volume.radiation())) return *waves;
  }
  Light result = volume.on_stated_grid();
  result.frame.z = back_face.frame.z;
  return result;
}

}  // namespace undula
