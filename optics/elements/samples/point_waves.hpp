// The spherical waves of points on a lattice, and their sums.
#pragma once

#include "undula/engine/light.hpp"
#include "undula/optics/toolkit/interval.hpp"

namespace undula::optics {

/// The wave exp(ikR)/iR of a point that lies `depth` before the plane, scaled to send the power 1
/// into the half space ahead. Its evanescent waves fade out over the last fifth of the band up to
/// `highest`, which changes it only within a few wavelengths of the point.
struct PointWave {
  double wavelength = 0;
  double highest = 0;
  double depth = 0;

  Pattern field() const;
  /// The field after free space, out to a radius. Evanescent waves also decay on the way back.
  Pattern field_after(double distance, double radius) const;
  /// Weyl's spectrum, exp(2πi·w·depth)/w, whose pole is averaged over frequencies `bin` wide.
  Complex spectrum(double frequency, double bin) const;
  /// The same spectrum just below the real axis, where it has no pole.
  Complex spectrum(Complex frequency) const;
};

/// That spectrum in the point's own plane and without evanescent waves, for a window that repeats.
/// The bins at 90° share the solid angle that the others leave.
Pattern travelling_spectrum(const Grid& bins, double wavelength);

/// Σ samples·exp(2πi·rate·r·r′), over the points r of `from`, at the points r′ of `to`.
Signal fourier_sum(Signal samples, const Grid& from, const Grid& to, const Value& rate);

/// 1 within `flat`, and falling smoothly to 0 over `width` outside it.
Signal faded_outside(const Grid& grid, const Rectangle& flat, double width);

/// Whether all the samples of `output` lie on the lattice of the points.
bool shares_lattice(const Grid& points, const Grid& output);

/// Adds the waves of points on one grid at the samples of another. Nothing wraps round.
class WaveSum {
 public:
  /// `pitch` resolves the waves.
  WaveSum(const Grid& points, const Grid& output, double pitch);

  /// Where a wave's field is needed, about its point.
  const Grid& offsets() const { return offsets_; }

  /// The spectrum of one wave, from its field there.
  Signal kernel(const Signal& wave) const;
  /// The spectrum of the waves of points with these amplitudes. Such spectra may be added.
  Signal spectrum(const Signal& amplitudes, const Signal& kernel) const;
  Signal field(const Signal& spectrum) const;

 private:
  Grid points_;
  Grid output_;
  /// From a point to a sample of the output.
  Rectangle reach_;
  Grid offsets_;
  Grid bins_;
  double margin_ = 0;
};

}  // namespace undula::optics
