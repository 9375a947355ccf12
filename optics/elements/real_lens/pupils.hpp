// The choice of a lens's two pupils, and the steps between them and the light.
#pragma once

#include "optics/elements/real_lens/rim_rays.hpp"
#include "undula/engine/parameters.hpp"
#include "undula/optics/toolkit/free_space.hpp"
#include "undula/optics/toolkit/obliquity.hpp"

namespace undula::optics {

/// An envelope on its way through the entrance pupil.
struct Envelope {
  Light light;
  PerPlane<PupilSpace> pupils;
  /// Stands in for the beam of a plane that is dark, so that it still has a chief ray.
  PerPlane<PupilBeam> spare = {};
  /// How far it has gone from there through free space.
  Value distance = 0.0;
  /// The diffraction up to the last aperture, as Slopes gives it.
  PerPlane<Mat2> at_last_rim = Mat2(Mat2::Zero());

  /// Given if the faint waves from an object's edges fill this, which the light's bounds leave out.
  PerPlane<Rectangle> filled = {};
  /// The outer rims that have clipped it.
  std::vector<PerPlane<SharedRimRays>> rims = {};

  Envelope moved_to(const Value& new_distance) const;
  /// At the plane where a diffraction like that ends.
  Envelope at_rim(const PerPlane<Mat2>& diffraction) const;
  PerPlane<PupilBeam> beams() const;
};

/// Samples whose carrier is a tilt, after a diffraction by such matrices. The faint waves from
/// edges need that too, so it holds for the whole band of the grid.
Light with_astigmatism(Light light, const PerPlane<Mat2>& astigmatism);

bool is_dark(const RayBounds& rays);

/// The plane on which the light arrives. A wavefront that is curved alike along x and y is taken to
/// be a sphere, where that differs from the parabola.
PupilSpace arrival_plane(const RayBounds& rays, double wavelength);

/// The light with the wavefronts of these pupils taken out. They must be planes.
Envelope on_planes(const Light& light, const PerPlane<PupilSpace>& pupils);

Envelope entering(const Light& light);

/// What the rays of frequency zero do where the light leaves the lens.
struct LeavingRays {
  LeavingRays(const RayMap& map, const PupilBeam& beam);

  /// The exit pupil of each kind, for a plane at `z`.
  PupilSpace plane_pupil(double z) const;
  PupilSpace spectrum_pupil(double z) const;
  /// The greatest distance of a ray from the chief ray, there.
  double radius_at(double z) const;
  Vec2 chief_at(double z) const { return rays.front().place + z * rays.front().frequency; }
  /// Whether the spot there is not much wider than at the best focus.
  bool is_focused_at(double z) const;
  /// Whether diffraction lets them make a spot that is smaller than the beam at the last surface.
  bool converge() const { return wavelength / aperture < radius_at(last_surface); }

  double wavelength = 0;
  /// With slopes for their frequencies. The first is the chief ray.
  std::vector<PupilRay> rays;
  /// Where the chief ray leaves the last surface that bends it, and where the spot is smallest.
  double last_surface = 0;
  double best_focus = 0;
  /// The greatest difference of a ray's sines from the chief ray's.
  double aperture = 0;
};

/// Whether the rays keep their order on the way to the exit pupil, which is then free of caustics.
bool keeps_order(const RayMap& map, const PupilBeam& beam);

/// The light from the transform of the envelope in the exit pupil: see mapping.hpp.
Light leaving(const Light& transform, const PerPlane<PupilSpace>& pupils, const GridRequest& output,
              const Grid& natural);

}  // namespace undula::optics
