// Sources whose waves reach any distance from them, so that no window holds their light.
#pragma once

#include <functional>
#include <optional>

#include "undula/engine/light.hpp"
#include "undula/optics/toolkit/interval.hpp"

namespace undula::optics {

/// The steepest waves that reach a record.
struct SteepWaves {
  double sine = 0;
  /// Where they matter, they lie up to so far beside the source, and have come this distance.
  double beside = 0;
  double distance = 0;
};

/// What a record takes of a source, beyond what that usually gives.
struct RadiationNeeds {
  std::optional<SteepWaves> steep = {};
  /// The waves up to this frequency travel on, as they may in a denser medium.
  double frequency = 0;
  /// Given if the record takes `field` or `far_away` at its points, so that those may have any
  /// band: its least distance from the source's plane.
  std::optional<double> gap = {};
};

/// A source that can give its field and its angular spectrum on any grid. The functions may be
/// called later, so they capture by value. They work as a step on samples does.
struct Radiation {
  /// The axes of the light, apart from x and y.
  Shape planes;
  /// The waves start within `origins`, up to `depth` before the plane, and have no frequency past
  /// `highest`.
  Rectangle origins;
  Value depth;
  double highest = 0;

  /// The field, which must fade out within `footprint`.
  std::function<Signal(const Grid& grid)> field;
  Pair<Footprint> footprint;

  /// ∫u·exp(−2πi·f·r) d²r of the whole field, at the frequencies f = `rate` times a grid's points.
  /// With `is_summed` the samples stand for their cells, and otherwise for those points.
  std::function<Signal(const Grid& grid, const Value& rate, bool is_summed)> spectrum;
  /// The light on a grid that is further away than the footprint is wide. It may be left out.
  std::function<Light(const Grid& grid, const Value& distance)> far_away = {};

  /// Past this sine, `field` has faded out. The run warns if such waves go through it to a record.
  double steepest_sine = 1;
  /// No wave starts nearer to the plane than this.
  double least_depth = 0;
  /// The same source with what it can add to meet the needs, if anything. It may be left out.
  std::function<std::optional<Radiation>(const RadiationNeeds& needs)> extended = {};
};

/// False where the light must stay on one grid.
bool may_radiate(const Light& dark);

/// The source's light, deferred. Behind steps that turn no plane wave, a Fourier transform takes
/// the spectrum. Behind free space, a plane takes `far_away`. Any other step takes the field.
Light radiated(const Light& dark, Radiation radiation);

/// A factor or a matrix for the plane waves whose frequencies are `rate` times a grid's points.
using PlaneWaveResponse = std::function<Signal(const Grid& grid, const Value& rate)>;

/// Says that the step's transport multiplies each plane wave by this, and that the step does
/// nothing else. It may be called later, so it captures by value.
void declare_response(const Light& light, PlaneWaveResponse response);

/// Says that the step's transport is a Fourier transform with the phase `cycles`, and that the step
/// does nothing else.
void declare_fourier_transform(const Light& light, const Value& cycles);

}  // namespace undula::optics
