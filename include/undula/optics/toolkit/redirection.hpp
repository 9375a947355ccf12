// Flat elements that turn each ray by a law, such as a prism or a tilted mirror.
#pragma once

#include "undula/optics/toolkit/obliquity.hpp"

namespace undula::optics {

/// The direction cosines along x and y with which a ray leaves, from those with which it comes.
/// They are NaN if it does not leave. Several threads call it at once.
using RayLaw = std::function<Pair<double>(Pair<double> sines)>;

/// A law, expanded about the light's chief ray and along its wavefront. Where that misses the
/// accuracy, each plane wave is turned by itself, if the light has not too many.
class Redirection {
 public:
  /// The light may be deferred. Throws InputError, with `if_lost`, if its chief ray does not leave.
  Redirection(const Light& light, const PerPlane<RayLaw>& laws, std::string_view if_lost);

  /// An estimate of the relative error of the result, from the rays that stray from the wavefront.
  double error() const { return error_; }

  /// The light with the new direction, width and polarization, and with the flux that it had. It
  /// takes the light as a routing element does.
  Light operator()(const Light& light) const;

  /// The expansion in one plane.
  struct Turn {
    RayLaw law;
    double wavelength = 0;
    RayBounds rays;
    Pair<double> from;
    Pair<double> to;
    /// For the sine that leaves along each axis, its slopes by the two that come.
    Pair<Pair<double>> slopes = {{1, 0}, {0, 1}};
  };

 private:
  void expand(const PerPlane<Turn>& exact, double accuracy);

  PerPlane<Turn> turns_;
  double error_ = 0;
  /// Each of these is left out where it is well within the accuracy.
  bool changes_width_ = false;
  bool shears_ = false;
  bool is_steep_ = false;
  bool aberrates_ = false;
  bool turns_each_wave_ = false;
};

}  // namespace undula::optics
