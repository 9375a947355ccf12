// The working grid of one stage.
#pragma once

#include "optics/grids/edge_band.hpp"

namespace undula::grids {

/// The light at a stage, in each plane.
struct StageLight {
  const Stage& stage;
  const PerPlane<Bundle>& arriving;
  /// Within the stage's apertures, and with its carrier and its smooth phases.
  const PerPlane<Bundle>& passed;
  /// The greatest frequency that those phases add.
  Pair<double> deflection;
  /// The samples that the light starts as, or the image of earlier ones.
  std::optional<Grid> samples;
  /// The light arrives by a transport, which may give it any carrier.
  bool may_change_carrier = false;
  bool is_smooth = false;
  bool is_unknown = false;
  /// The step that follows works on plane waves.
  bool needs_plane_waves = false;
  /// A step on either side is fastest between grids that share their lattice.
  bool prefers_lattice = false;
  /// Of the stage before, if it has a grid.
  Pair<double> nyquist_before = {};
  /// Given if a Fourier lens joins the stage to a known grid, of `fourier_size` samples. The pitch
  /// `fourier_period`/L then makes that lens one FFT of L points, in place of a chirp-z transform.
  Pair<double> fourier_period = {};
  Pair<Index> fourier_size = {};

  /// The light is the transform of samples, so it may end abruptly where their band does.
  bool ends_with_band() const {
    if (!is_unknown || !stage.arrival.given()) return false;
    const optics::Transport& way = stage.arrival.values().front();
    return way.matrix.x.b != 0 && !way.needs_plane_waves;
  }
  /// The grid that needs no resampling, if there is one.
  const std::optional<Grid>& own_grid() const { return samples ? samples : stage.stated; }
};

/// How far free space to the next stage takes the light sideways, which sets its padding.
struct Onward {
  Rectangle window = optics::nowhere;
  Pair<double> miss = {};
};

/// The stage on its own grid, if that holds and resolves the light, hard edges apart.
std::optional<StagePlan> on_own_grid(const StageLight& light);

/// For a stage with a sampled factor. It is that factor's grid, refined if the light needs it.
StagePlan sample_by_sample(const StageLight& light, const Limits& limits);

/// A grid that holds and resolves the light that can reach the goal. Its window is empty if there
/// is none. Edges get a narrower band than they need if it would have more than `edge_samples`.
StagePlan fitted_grid(const StageLight& light, const Outlook& outlook, const Onward& onward,
                      const Limits& limits, double edge_samples);

/// Whether the light meets any of the stage's edges.
bool meets_edges(const StageLight& light, double accuracy);

/// The light that leaves a stage on its grid.
PerPlane<Bundle> light_leaving(const StageLight& light, const WorkingGrid& working,
                               const Limits& limits);

/// The same, as far as it can be told without a grid.
PerPlane<Bundle> with_main_lobes(const StageLight& light, Pair<double> nyquist = optics::endless);

/// Gives the plan the carrier to put the light on, and its footprint.
void describe_light(StagePlan& plan, const StageLight& light, const Limits& limits);

}  // namespace undula::grids
