// Finds out what a transfer function does to rays, by probing it within the light's band.
#pragma once

#include "undula/optics/toolkit/interval.hpp"
#include "undula/optics/toolkit/transfer.hpp"

namespace undula::optics {

/// How far a phase with a constant curvature moves the plane wave of each frequency.
struct Walk {
  double shift = 0;
  double rate = 0;

  double at(double frequency) const { return shift + rate * frequency; }
  /// That phase.
  double cycles(double frequency) const { return -frequency * (shift + rate * frequency / 2); }
};

struct TransferSurvey {
  /// The light's frequencies lie within `band` of `middle`.
  PerPlane<Pair<double>> middle;
  Pair<double> band;
  /// The function is zero outside these frequencies, which count from `middle`.
  Rectangle support = everywhere;
  /// Whether it jumps on the way along an axis.
  Pair<bool> jumps = false;

  /// The closest to its phase, in each of its planes.
  PerPlane<Pair<Walk>> walk;
  /// How far its phase moves any wave, and how far that may be from the walk.
  Pair<double> move;
  Pair<double> miss;
  /// How much further its smooth changes spread the light.
  Pair<double> spread;

  bool has_jumps() const { return jumps.x || jumps.y; }
};

/// Over this share of a window's own frequency step, a move of up to 2048 windows turns the phase
/// by less than half a cycle.
inline constexpr double slope_step = 1.0 / 4096;

/// For light that has samples. While a gradient's parameters move, the result stays the same for as
/// long as it holds.
TransferSurvey survey_of(const Transfer& transfer, const Light& light);

}  // namespace undula::optics
