// Smooth cuts, in position and in frequency. Both are made of the window exp(β(√(1 − t²) − 1)) of
// Barnett, Magland and af Klinteberg, whose spectrum ends almost as abruptly as any can.
#pragma once

#include <vector>

#include "undula/engine/shape.hpp"

namespace undula::optics {

/// Rises from 0 at t = −1 to 1 at t = 1. Past sharpness/2π cycles in a unit of t, its spectrum is
/// about exp(−sharpness) of a hard step's.
double soft_step(double t, double sharpness);

/// A filter that keeps the frequencies up to a share of the Nyquist frequency, and removes those
/// from the Nyquist frequency on. A hard edge that has been through it can be sampled without
/// aliases. Positions are in samples, and frequencies in cycles a sample.
class LowPass {
 public:
  /// `ripple` is about the error of its gain in those two bands.
  LowPass(double passband, double ripple);

  /// How far the impulse response reaches to each side.
  Index reach() const { return reach_; }
  double ripple() const { return ripple_; }

  double impulse(double offset) const;
  /// What becomes of a step from 0 to 1 at the origin.
  double step(double offset) const;
  /// What becomes of a strip about the origin.
  double strip(double offset, double width) const {
    return step(offset + width / 2) - step(offset - width / 2);
  }
  /// The gain of a filter with the same two bands, which is exactly 1 and 0 in them.
  double gain(double frequency) const;

 private:
  double passband_;
  double ripple_;
  Index reach_;
  double scale_ = 1;
  /// The step's response and its slope, at even intervals from zero to the reach.
  std::vector<double> steps_;
  std::vector<double> slopes_;
};

/// The ripple of the filters and tapers for a result of this accuracy. A record may be a hundred
/// times dimmer than the beam, and is still judged against itself.
inline double ripple_for(double accuracy) { return accuracy / 200; }

/// The share of the Nyquist frequency up to which band-limited edges are exact.
inline constexpr double edge_passband = 0.75;

/// The samples over which such an edge is blurred to each side.
double edge_blur(double accuracy);

}  // namespace undula::optics
