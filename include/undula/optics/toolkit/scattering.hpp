// For a routing element that lets the light pass, and computes what it scatters on a grid of its
// own. The light may then be of any width, and the scattered waves of any angle.
#pragma once

#include "undula/optics/toolkit/interior.hpp"
#include "undula/optics/toolkit/matrix_pattern.hpp"
#include "undula/optics/toolkit/radiation.hpp"

namespace undula::optics {

/// What `step` makes of the deferred light. Where only rays are wanted, `interior` gives them.
Light around_scatterer(const Light& light, const Interior& interior, const StepOnSamples& step);

/// A plane wave without bounds.
struct UnboundedWave {
  /// Its field at the origin, with one sample for each component.
  Signal amplitude;
  PerPlane<Pair<double>> frequency;
};

/// Given if deferred light is such a wave.
std::optional<UnboundedWave> unbounded_wave(const Light& light);

/// Light with the frame of `like`, from samples that hold and resolve it.
Light scattered_samples(const Light& like, const Grid& grid, const Signal& samples);

/// The same light, deferred. Its records and maps lie where those of `like` do.
Light scattered_light(const Light& like, const Grid& grid, const Signal& samples);

/// A scatterer's samples are exact out to a distance beside it, and then fade too gently to
/// diffract. What they lose are waves that nearly graze the plane.
struct Fade {
  double start = 0;
  double width = 0;

  double end() const { return start + width; }
  /// The scale of its error function.
  double softness() const { return width / 5; }
  double operator()(double distance) const {
    return std::erfc((distance - start - width / 2) / softness()) / 2;
  }
};

/// The usual fade, or the longer one that a record behind this step has been found to need.
Fade fade_wanted(const Light& light, const Fade& usual);

/// What a scatterer knows beyond its radiation. The functions capture by value.
struct Scattering {
  /// The angular spectrum times the axial frequency, which has no pole. At each of the points,
  /// `frequencies` gives fx + i·fy.
  std::function<Signal(const Grid& points, const PerPlane<Pattern>& frequencies)> amplitudes;
  /// It sends no waves past this frequency. One of them costs as much as so many samples.
  double finest = 0;
  double cost_of_wave = 1;
  /// Ez of light with two components, at a distance of zero or more. It may be left out.
  std::function<Signal(const Grid& grid, const Value& distance)> axial_field = {};
  /// Of its samples, and what wider ones would count against the limit on grids.
  Fade fade = {};
  double samples_per_area = 0;
};

/// What gives Σ samples·exp(−2πi·f·r)·dx·dy over `grid`, at the frequencies of such points.
std::function<Signal(const Signal& samples)> spectrum_at(const Grid& grid, const Grid& points,
                                                         const PerPlane<Pattern>& frequencies,
                                                         double tolerance);

/// Says that deferred light is this radiation, less the waves that its samples do not hold. Records
/// and Fourier transforms take the light from the scatterer itself, behind steps that turn no plane
/// wave. Its `far_away` must serve at any distance, and it needs no `field`. If any other way lacks
/// waves that reach a record, the system is lowered again with another `fade_wanted`.
Light radiating(const Light& light, Radiation radiation, Scattering scattering);

/// Whether a part of the light is a scatterer's.
bool has_scattered_waves(const Light& light);

struct WaveAndRest {
  Light wave;
  Light rest;
};

/// The two parts of such light, if one is a plane wave without bounds.
std::optional<WaveAndRest> apart_from_wave(const Light& light);

struct KnownAxialField {
  Signal field;
  /// The part of the light that it is not of.
  Light rest;
};

/// Ez at a grid's points, of as much of deferred light as scatterers know it of.
std::optional<KnownAxialField> scattered_axial_field(const Light& light, const Grid& grid);

/// A change of medium, with the matrix for each plane wave (fx, fy).
struct Refraction {
  PerPlane<MatrixPattern> matrices;
  Spectrum beyond;
};

/// Says that the step's transport is this, and that the step does nothing else.
void declare_refraction(const Light& light, Refraction refraction);

}  // namespace undula::optics
