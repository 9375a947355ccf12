// The part of a plane that a working grid holds, and the samples that it has there.
#pragma once

#include "optics/grids/bundle.hpp"

namespace undula::grids {

/// The positions of the rays that are both lit and accepted, in any plane. Each lit ray may turn by
/// up to `turn` first.
Rectangle wanted_positions(const PerPlane<Bundle>& light, const PerPlane<Acceptances>& accepted,
                           Pair<double> turn = {});

/// The frequencies that a taper adds to the light.
double added_band(const Taper& taper);

/// A cut of the light that is smooth enough, and far enough out, that the goal cannot tell.
struct Cut {
  Taper taper;

  double band() const { return added_band(taper); }
  /// What is left of an interval.
  Interval kept(const Interval& lit) const { return lit & (taper.flat + around(0, taper.width)); }
};

/// The cuts that need the fewest samples, for light whose envelope has about the given band.
Pair<Cut> cheapest_cuts(const PerPlane<Bundle>& light, const PerPlane<Acceptances>& accepted,
                        Pair<double> band, double sharpness);

/// The pitch for a Nyquist frequency, as a whole fraction or multiple of a lattice's pitch.
double aligned_pitch(double nyquist, const GridAxis& lattice);

/// Samples at `pitch` that hold `span`. One of them would lie at `anchor`.
GridAxis samples_over(const Interval& span, double pitch, double anchor);

/// All the positions of a plane's light.
Rectangle lit_positions(const PerPlane<Bundle>& light);

}  // namespace undula::grids
