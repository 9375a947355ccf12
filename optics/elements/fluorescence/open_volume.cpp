#include "optics/elements/fluorescence/open_volume.hpp"

#include <algorithm>

#include "optics/elements/samples/point_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

/// Beside the volume, the field is whole over one width and then fades over another.
struct FadingMargin {
  double whole = 0;
  double fading = 0;

  double width() const { return whole + fading; }
};

/// A field that ends within this margin has its far field to 0.5 %, up to the sine.
FadingMargin margin_for(const EmittingVolume& volume, double sine) {
  // Rays that graze the matter carry little light.
  constexpr double grazing = 0.98;
  const double wider = std::lerp(sine, 1.0, 0.6);
  const double held = std::min(wider * volume.sine_ratios.high, std::max(wider, grazing));
  return {volume.greatest_depth() * held / std::sqrt(1 - held * held),
          3 * volume.wavelengths.high / (1 - sine)};
}

/// Either the field fades gently enough for the steepest ray, or it fades beyond all the rays. The
/// waves from such a margin go outward, and never meet those.
FadingMargin margin_for(const EmittingVolume& volume, const SteepWaves& wanted) {
  const double longest = volume.wavelengths.high;
  const FadingMargin beyond{wanted.beside + 2 * std::sqrt(longest * wanted.distance), 20 * longest};
  return std::ranges::min(margin_for(volume, std::clamp(wanted.sine, 0.5, 1 - 1e-9)), beyond, {},
                          &FadingMargin::width);
}

/// The waves that go straight from the volume to a window.
SteepWaves waves_towards(const EmittingVolume& volume, const Rectangle& window,
                         const Value& distance) {
  const Rectangle& origins = volume.origins;
  // A plane before the back face may lie among the voxels.
  const auto gap = [depth = volume.greatest_depth()](double own) {
    return std::max({own, -own - depth, 0.0});
  };
  const double sideways =
      std::hypot((window.x - origins.x).farthest(), (window.y - origins.y).farthest());
  const auto [nearest, farthest] = std::ranges::minmax(distance.values());
  SteepWaves waves{
      .sine =
          greatest(distance, [&](double own) { return sideways / std::hypot(sideways, gap(own)); }),
      .beside = nearest < 0 ? endless : 0,
      .distance = std::abs(farthest)};
  for (const Axis axis : transverse_axes) {
    waves.beside = std::max({waves.beside, origins[axis].low - window[axis].low,
                             window[axis].high - origins[axis].high});
  }
  return waves;
}

Shape planes_of(const EmittingVolume& volume) {
  Shape planes = broadcast({.batch = volume.voxels.members()}, volume.keys.slice_thickness.shape());
  for (const Map& map : {volume.keys.brightness, volume.keys.index}) {
    if (map.given()) planes = broadcast(planes, {.batch = map.shape().batch});
  }
  return planes;
}

class OpenVolume {
 public:
  OpenVolume(SheetWaves waves, OneWayEmission one_way)
      : waves_(std::move(waves)),
        one_way_(std::move(one_way)),
        // The working grids need some room to spare.
        samples_(0.7 * static_cast<double>(*sampling_of(volume().dark).grid_limit)),
        margin_(margin_for(volume(), steepest_sine)) {}

  Radiation radiation() const {
    const auto self = std::make_shared<const OpenVolume>(*this);
    const Rectangle& origins = volume().origins;
    const auto footprint = [&](Axis axis) {
      return Footprint{origins[axis].middle(),
                       {origins[axis].width() / 2 + std::clamp(room(), 0.0, margin_.width())},
                       {room() > 0 ? waves_.highest : volume().dark.grid().nyquist(axis)}};
    };
    Radiation light{.planes = planes_of(volume()),
                    .origins = origins,
                    .depth = volume().depth(),
                    .highest = waves_.highest,
                    .field = std::bind_front(&OpenVolume::faded_field, self),
                    .footprint = {footprint(Axis::x), footprint(Axis::y)},
                    .spectrum = std::bind_front(&SheetWaves::spectrum, waves_),
                    .steepest_sine = sine_,
                    .least_depth = volume().least_depth(),
                    .extended = std::bind_front(&OpenVolume::extended, self)};
    if (waves_.is_spherical() || room() >= margin_.width())
      light.far_away = std::bind_front(&OpenVolume::far_away, self);
    return light;
  }

 private:
  const EmittingVolume& volume() const { return *waves_.volume; }
  double widest() const { return std::max(volume().origins.x.width(), volume().origins.y.width()); }

  /// How far beside the volume the largest working grid reaches.
  double room() const { return (samples_ * 0.5 / waves_.highest - widest()) / 2; }

  std::optional<Radiation> extended(const RadiationNeeds& needs) const {
    OpenVolume more = *this;
    more.waves_.highest = std::max(waves_.highest, needs.frequency / resolved_share);
    if (needs.gap) {
      // Faster waves have decayed to about 1 % on their way.
      const double decay = 0.7 / (volume().least_depth() + *needs.gap);
      const double band = std::hypot(1 / volume().wavelengths.low, decay) / resolved_share;
      if (band > 1.03 * waves_.highest) more.near_band_ = band;
    }
    if (needs.steep) {
      const FadingMargin wide = margin_for(volume(), *needs.steep);
      const FadingMargin both{std::max(wide.whole, margin_.whole),
                              std::max(wide.fading, margin_.fading)};
      if (both.width() <= more.room()) {
        more.margin_ = both;
        more.sine_ = 1;
      }
    }
    if (more.waves_.highest == waves_.highest && more.near_band_ == near_band_ &&
        more.sine_ == sine_)
      return std::nullopt;
    return more.radiation();
  }

  /// The waves with the near field that is wanted, if a grid of this width can resolve that.
  SheetWaves with_near_field(double width) const {
    SheetWaves near = waves_;
    near.highest = std::max(waves_.highest, std::min(near_band_, samples_ * 0.5 / width));
    if (near.highest < near_band_) {
      volume().dark.warn(
          "no working grid resolves the near field of the voxels next to the record, so it is "
          "blurred; raise grid_limit");
    }
    return near;
  }

  Signal whole_field(const Grid& grid, const Value& distance = 0.0) const {
    const double width = widest() + std::max(grid.width(Axis::x), grid.width(Axis::y));
    return with_near_field(waves_.needs_no_fine_samples(grid) ? 0 : width).field(grid, distance);
  }

  Light summed_at(const Grid& grid, const Value& distance) const {
    Light light = volume().dark;
    light.frame.grid = grid;
    light.envelope = whole_field(grid, distance);
    return anywhere(light);
  }

  Signal faded_field(const Grid& grid) const {
    const double share = std::clamp(room() / margin_.width(), 0.0, 1.0);
    const Rectangle flat = volume().origins_with(share * margin_.whole);
    const bool is_within = flat.x.contains(GridAxis(grid, Axis::x).span()) &&
                           flat.y.contains(GridAxis(grid, Axis::y).span());
    if (share == 0) return without_steep_waves(grid);
    if (is_within) return whole_field(grid);
    if (share < 1) {
      volume().dark.warn(
          "no working grid holds the steepest waves from the volume's far side, so some are lost; "
          "raise grid_limit, or put a fourier_lens first");
    }
    return whole_field(grid) * faded_outside(grid, flat, share * margin_.fading);
  }

  Signal without_steep_waves(const Grid& grid) const {
    volume().dark.warn(
        "no working grid resolves the light of so wide a volume, so it stays on the stated grid, "
        "which lacks its steep waves; raise grid_limit, or put a fourier_lens first");
    Signal samples = one_way_.on_stated_grid().flattened().envelope;
    for (const Axis axis : transverse_axes)
      samples = sinc_series(samples, axis, {volume().dark.grid(), axis}, {grid, axis});
    return samples;
  }

  Light far_away(const Grid& grid, const Value& distance) const {
    const bool goes_back = std::ranges::min(distance.values()) < 0;
    if (waves_.is_spherical() && !goes_back) return summed_at(grid, distance);
    const SteepWaves steep = waves_towards(volume(), window_of(grid), distance);
    // The waves that return at a steep angle have crossed the back face beyond any margin.
    const double half = std::max(grid.width(Axis::x), grid.width(Axis::y)) / 2;
    // The work for the waves from layers also grows with the distance.
    const double way =
        volume().is_layered() ? greatest(distance, [](double own) { return std::abs(own); }) : 0;
    if (goes_back && steep.sine > steepest_sine && std::max(half, way) <= room())
      return summed_at(grid, distance);
    FadingMargin margin = margin_for(volume(), steep);
    if (margin.width() > room()) {
      volume().dark.warn(
          "no working grid holds the waves that reach the window at a grazing angle, so those past "
          "72° are lost; raise grid_limit, narrow the window, or put a fourier_lens first");
      margin = margin_for(volume(), steepest_sine);
    }
    const SheetWaves waves = with_near_field(widest() + 2 * margin.width());
    Light face = volume().dark_around(margin.width(), 0.5 / waves.highest);
    face.envelope = waves.field(face.grid()) *
                    faded_outside(face.grid(), volume().origins_with(margin.whole), margin.fading);
    return Propagate{.distance = distance, .output = {grid.size, grid.pitch, grid.center}}.lower(
        face);
  }

  SheetWaves waves_;
  OneWayEmission one_way_;
  /// The most samples across a working grid.
  double samples_;
  FadingMargin margin_;
  /// The margin holds the waves up to this sine. It is 1 if it holds all that are wanted.
  double sine_ = steepest_sine;
  /// The band of the field at the points of a record just behind the volume.
  double near_band_ = 0;
};

}  // namespace

Radiation radiation_of(const SheetWaves& waves, const OneWayEmission& one_way) {
  return OpenVolume(waves, one_way).radiation();
}

}  // namespace undula::optics
