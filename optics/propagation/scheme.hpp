// The numerical schemes for free space. Each says what it would cost in one plane, or that it
// cannot meet the tolerance there, and builds itself for a group of planes.
#pragma once

#include <limits>
#include <optional>

#include "undula/optics/toolkit/phase_space.hpp"

namespace undula::optics {

inline Axis other_than(Axis axis) { return axis == Axis::x ? Axis::y : Axis::x; }

/// What one plane asks of free space.
struct Geometry {
  double wavelength = 0;  ///< In the medium.
  double distance = 0;
  double tolerance = 0;
  Pair<PhaseSpaceBox> from;
  Grid to;
  /// The padded window that the user forces, as a multiple of the input's.
  std::optional<double> padding;
  /// How many geometries the step has, each with tables of its own.
  Index geometries = 1;
  /// A gradient's numbers move, so that tables are sampled and differenced again for each run.
  bool remakes_tables = false;

  /// distance/wavelength less its whole cycles. The fused product keeps it exact.
  double carrier_cycles() const {
    return std::fma(-std::trunc(distance / wavelength), wavelength, distance) / wavelength;
  }
  /// How far a plane wave moves along x and y. Not finite if it does not travel.
  Pair<double> travel(Pair<double> frequency) const;
  /// The range of that along `axis`, for a box of frequencies. Unbounded if some graze the plane.
  Interval travel(Axis axis, const Pair<Interval>& frequencies) const;
};

/// Planes with equal schemes are computed together.
struct Scheme {
  enum class Kind {
    angular_spectrum,     ///< A Fourier filter, padded to hold all the light.
    band_limited,         ///< The same with too little padding, which drops what would wrap.
    cropped_spectrum,     ///< The same with its response cropped to the two windows.
    rayleigh_sommerfeld,  ///< A Fourier filter by the sampled impulse response.
    scaled_spectrum,      ///< The angular spectrum between two scaled transforms.
    scalable,             ///< The same, with a Fresnel step for the paraxial part.
    far_field,            ///< The Rayleigh–Sommerfeld sum by a few non-uniform FFTs.
  };
  Kind kind = Kind::angular_spectrum;
  /// How much finer than the input it works, to resolve the carrier's curvature.
  Pair<Index> refinement = 1;
  /// How much finer again the impulse response is sampled.
  Pair<Index> oversampling = 1;
  /// Whether the impulse response's sharp middle is taken out and transformed by quadrature.
  bool split = false;
  /// For the far field: the part of the input that holds the light, before it is refined.
  Pair<GridAxis> source = {};
  /// It is cut into so many tiles, each of which is small as seen from the output.
  Pair<Index> tiles = 1;

  bool operator==(const Scheme&) const = default;
};

struct Estimate {
  Scheme scheme;
  /// In the units of fft::fft_cost. Infinite if the scheme cannot meet the tolerance.
  double cost = std::numeric_limits<double>::infinity();
  /// The samples in its largest plane.
  double samples = 0;

  bool is_valid() const { return std::isfinite(cost); }
};

/// A scheme whose result a later step could not use, since its samples alias a wavefront that
/// another scheme keeps as numbers, counts as this many times dearer.
inline constexpr double aliasing_penalty = 4;

/// The cost of one value of the impulse response, which is sampled on the host.
inline constexpr double sampling_cost = 300;

struct Propagated {
  Signal envelope;
  PerPlane<Pair<PhaseSpaceBox>> boxes;
  Pair<Index> padded;
};

// convolution.cpp
Estimate estimate_angular_spectrum(const Geometry& geometry);
Estimate estimate_band_limited(const Geometry& geometry);
Estimate estimate_cropped_spectrum(const Geometry& geometry);
Estimate estimate_rayleigh_sommerfeld(const Geometry& geometry);
Propagated convolve(const Light& light, const Scheme& scheme, const PerPlane<Geometry>& geometries);

// scaled_spectrum.cpp
Estimate estimate_scaled_spectrum(const Geometry& geometry, Scheme::Kind kind);
Propagated through_scaled_spectrum(const Light& light, const Scheme& scheme,
                                   const PerPlane<Geometry>& geometries);

// far_field.cpp. Working the estimate out is dear, so it is skipped if it cannot beat `best_cost`.
Estimate estimate_far_field(const Geometry& geometry, double best_cost);
Propagated to_far_field(const Light& light, const Scheme& scheme,
                        const PerPlane<Geometry>& geometries);

/// The Rayleigh–Sommerfeld impulse response in 1/m², as amplitude·exp(2πi·cycles).
class ImpulseResponse {
 public:
  explicit ImpulseResponse(const Geometry& geometry)
      : z_(std::abs(geometry.distance)),
        sign_(geometry.distance < 0 ? -1 : 1),
        cutoff_(1 / geometry.wavelength),
        carrier_(geometry.carrier_cycles()) {}

  /// At a sideways offset whose square is `sideways`. Going backward gives the conjugate.
  void at(double sideways, Complex& amplitude, double& cycles) const {
    const double r = std::sqrt(sideways + z_ * z_);
    const double nearness = 1 / r;
    const double scale = z_ * nearness * nearness;
    amplitude = {scale * nearness * (std::numbers::inv_pi / 2), -sign_ * scale * cutoff_};
    // r − z in a form that keeps its digits.
    cycles = carrier_ + sign_ * cutoff_ * sideways / (r + z_);
  }

 private:
  double z_;
  double sign_;
  double cutoff_;
  double carrier_;
};

/// The same as one number, at a sideways offset.
Complex impulse_response(const Geometry& geometry, double x, double y);

}  // namespace undula::optics
