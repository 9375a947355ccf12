// A field's spectrum at frequencies that lie on no grid, by a non-uniform FFT.
#pragma once

#include "optics/toolkit/gridding.hpp"

namespace undula::optics {

class ScatteredSpectrum {
 public:
  /// For samples on `grid`. At each point of `points`, `frequencies` gives fx + i·fy.
  ScatteredSpectrum(const Grid& grid, const Grid& points, const PerPlane<Pattern>& frequencies,
                    double tolerance);

  /// Σ u·exp(−2πi·f·(r − grid.center))·dx·dy at each point. As a sum over samples it repeats past
  /// the Nyquist frequency; the band-limited field's spectrum is zero there.
  Signal operator()(const Signal& samples) const;

  Pair<Index> padded() const { return gridding_.padded; }

  /// In the units of fft::fft_cost.
  static double cost(Pair<Index> inputs, Pair<Index> outputs, double tolerance);

 private:
  Gridding gridding_;
  Pair<Signal> corrections_;
  Map points_;
};

}  // namespace undula::optics
