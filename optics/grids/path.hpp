// What the choice of working grids is given, and what it returns.
#pragma once

#include <optional>
#include <vector>

#include "optics/grids/polygon.hpp"
#include "undula/engine/per_plane.hpp"
#include "undula/optics/toolkit/demand.hpp"

namespace undula::grids {

/// A factor of which only samples are known: a map, or a random screen.
struct SampledFactor {
  /// Where its samples lie, if not on the stated grid.
  std::optional<Grid> lattice = {};
  /// No light passes outside this.
  Rectangle window = optics::everywhere;
  /// There is no such factor, but the plane's edges are imaged on the goal's points.
  bool is_image = false;
  /// That image is inverted along an axis.
  Pair<bool> is_inverted = {};
  /// It has samples here too, if this reaches past the lattice.
  Rectangle extent = optics::nowhere;
  /// Whatever the light does at the rim of the lattice, none passes beyond it.
  bool is_opaque_outside = false;
  /// It turns no light outside this.
  Rectangle varies = optics::everywhere;
  /// It turns nearly all light by small angles, as turbulence does.
  bool is_gentle = false;
};

/// One plane of a system, with all the thin elements in it. Their order does not matter here.
struct Stage {
  /// How the light comes from the stage before. The first has none.
  PerPlane<optics::Transport> arrival = {};
  std::optional<Grid> stated = {};
  PerPlane<Pair<Carrier>> carrier = Pair<Carrier>{};
  std::vector<PerPlane<optics::ThinAction>> actions = {};
  std::optional<SampledFactor> factor = {};
};

/// One way that light takes from a source, or from samples, to the plane where it is wanted.
struct Path {
  /// Of the first envelope. Its carrier is part of the first stage's.
  PerPlane<Pair<Footprint>> footprint = {};
  /// The share of the source's power that lies past a radius r is skirt/r.
  double skirt = 0;
  /// Given if the light starts as samples.
  std::optional<Grid> samples = {};
  std::vector<Stage> stages = {};
};

/// What is wanted of the light in the last plane.
struct Goal {
  Rectangle window = optics::everywhere;
  /// The length over which the intensity is averaged. It is 0 for values at points.
  double pixel = 0;
  /// The next step takes samples as all there is, so the finest waves from edges are lost anyway.
  bool takes_samples = false;
  /// Without, the phases in the last plane need not be resolved.
  bool needs_phase = true;
  /// Other light reaches the goal, so this path's error counts against that.
  bool is_bright = false;
  /// If given, the waves from edges are all wanted up to this far from the light's own, and no
  /// further.
  Pair<double> band = optics::endless;
};

struct Limits {
  double accuracy = 0;
  /// The tolerance of a step, which light that its grid may hold and resolve keeps.
  double tolerance = 0;
  double most_samples = 0;
  /// Grids are this many times wider and finer than they need be, so that parameters can move.
  double slack = 1;
  /// Tapers are as smooth as the tolerance needs, and not only the accuracy.
  bool keeps_tolerance = false;
  /// Samples are bright at the end of their band, which spreads far past its rays.
  bool holds_tails = false;
};

/// Fades the light to zero outside `flat`, over the length `width`.
struct Taper {
  Interval flat = optics::everywhere;
  double width = 0;
  double sharpness = 0;
  bool operator==(const Taper&) const = default;
};

/// How one stage is sampled.
struct WorkingGrid {
  Grid grid;
  optics::EdgeModel edges = optics::EdgeModel::area;
  /// Nothing has made sure that the grid resolves the elements, so they watch for aliasing.
  bool may_alias = false;
  /// The light fills the band, up to its sharp end at the Nyquist frequency.
  bool fills_band = false;
  Pair<Taper> taper = {};
  /// The carrier to put the light on as it arrives, and its footprint as it leaves. Where these are
  /// not given, the light keeps what the steps give it.
  PerPlane<Pair<Carrier>> carrier = {};
  PerPlane<Pair<Footprint>> footprint = {};

  bool operator==(const WorkingGrid&) const = default;
};

/// A stage's grid, and why it is so.
struct StagePlan {
  WorkingGrid working;
  /// The positions that it must hold and the frequencies that it must resolve.
  Rectangle window = optics::nowhere;
  Pair<double> band = {};
  /// The window of a sampled factor ends light that may reach past it.
  bool cuts_light = false;
  /// For a stage that keeps the carrier of the step before, if that turns out to alias.
  PerPlane<Pair<Carrier>> spare_carrier = {};
  /// An estimate of the relative L2 error that it leaves in the result.
  double error = 0;
  /// The samples that would have met the accuracy, if it has fewer.
  double wanted_samples = 0;
};

inline double samples_in(const Grid& grid) {
  return static_cast<double>(grid.size.x) * static_cast<double>(grid.size.y);
}

}  // namespace undula::grids
