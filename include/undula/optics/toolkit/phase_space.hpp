// The light along x or y in one plane, as a box in position and frequency. Every choice of method
// and padding is made by following this box.
#pragma once

#include <algorithm>

#include "undula/engine/light.hpp"
#include "undula/optics/toolkit/interval.hpp"

namespace undula::optics {

struct PhaseSpaceBox {
  GridAxis sampling;
  Carrier carrier;
  double phase = 0;  ///< Cycles that are not yet in the samples.
  Interval lit;      ///< Where there is light.
  /// Half-widths of the envelope's spectrum. `band` has all that the tolerance covers. `reach` also
  /// has what an unresolved field may hold, and `smooth_band` leaves out what hard edges add.
  double band = 0;
  double reach = 0;
  double smooth_band = 0;
  /// Not zero if the light may fill the band up to its sharp end. That end gives a step's response
  /// long tails, and this is the relative error that they may cause by wrapping round.
  double wrap_error = 0;

  double half() const { return lit.width() / 2; }
  /// The carrier's frequency in the middle of the light.
  double tilt() const { return carrier.frequency_at(lit.middle()); }
  /// How far the curvature takes the frequency from there.
  double sweep() const { return std::abs(carrier.curvature) * half(); }
  bool is_sharp() const { return reach > band || wrap_error > 0; }
  /// The further padding that those tails need, in samples, if the band's ends travel `spread`
  /// samples to each side of its middle, and that middle `shift` samples.
  double room_for_tails(double spread, double shift = 0.5) const;
  bool operator==(const PhaseSpaceBox&) const = default;
};

double default_tolerance(Precision precision);

/// The amplitude, beside a peak of 1, that a step may ignore. It is well under the tolerance since
/// an output window may catch only a dim part of the light.
inline double negligible(double tolerance) { return std::max(tolerance * 1e-3, 1e-15); }

/// What is known of the light in each plane.
PerPlane<Pair<PhaseSpaceBox>> boxes_of(const Light& light, double tolerance);

/// The light that a step leaves: `envelope` on `grid`, described by `boxes`, `distance` further on.
Light arrived(const Light& light, const Signal& envelope, const Grid& grid,
              const PerPlane<Pair<PhaseSpaceBox>>& boxes, const Value& distance);

/// `envelope`, which lies on `sampling` along `axis`, with `phases` multiplied into its samples.
Signal times_phase(const Signal& envelope, Axis axis, const GridAxis& sampling,
                   const PerPlane<Carrier>& phases);

/// Every step that reads samples as a band-limited field calls this first. If an earlier step's
/// grid may have been too coarse, the run looks for the signs of it.
void watch_sampling(const Light& light);

/// The light's part at the frequencies of its envelope where `pattern(fx, fy)` is 1.
Signal spectral_part(const Light& light, const PerPlane<Pattern>& pattern);

/// The smallest size from `least` up that transforms fast. Past any memory it is not rounded.
Index padded_size(double least);

}  // namespace undula::optics
