// A lens as a map of rays from one pupil to another.
//
// On each side, the light is described by an envelope over a pupil, where it is nearly collimated.
// A ray is a place in that pupil and a frequency of the envelope. The rays of frequency zero follow
// the wavefront that the light is known to have, and the envelope rides on them.
#pragma once

#include <Eigen/Dense>
#include <memory>

#include "undula/engine/light.hpp"
#include "undula/optics/toolkit/ray_tracing.hpp"

namespace undula::optics {

using Vec2 = Eigen::Vector2d;
using Mat2 = Eigen::Matrix2d;

/// The step between neighbouring rays, as a share of the beam's radius.
constexpr double difference_step = 1e-6;

inline Vec2 vec(Pair<double> pair) { return {pair.x, pair.y}; }
inline Vec2 middle_of(const Rectangle& box) { return {box.x.middle(), box.y.middle()}; }
inline Vec2 half_widths(const Rectangle& box) { return {box.x.width() / 2, box.y.width() / 2}; }

/// What one distance leaves out of a diffraction that differs between directions.
inline Mat2 astigmatism_of(const Mat2& diffraction) {
  return (diffraction + diffraction.transpose() - Mat2::Identity() * diffraction.trace()) / 2;
}

struct PupilRay {
  Vec2 place = Vec2::Zero();
  Vec2 frequency = Vec2::Zero();
};

/// How a pupil stands for the light on a plane.
struct PupilSpace {
  enum class Kind {
    plane,    ///< It is that plane, with a wavefront taken out.
    spectrum  ///< It is the plane's angular spectrum, as behind a Fourier lens.
  };
  Kind kind = Kind::plane;
  /// How far that plane lies behind the one on which the light arrives or leaves.
  double z = 0;
  /// In the medium.
  double wavelength = 0;
  /// The wavefront that is taken out of the plane.
  Pair<Carrier> carrier = {};
  /// The point about which a spectrum is taken, or that from which a spherical wavefront comes.
  Vec2 center = Vec2::Zero();
  /// Not zero if the wavefront is a sphere, whose centre lies so far before the plane.
  double sphere = 0;
  /// λf of the Fourier lens.
  double scale = 0;

  /// The phase in cycles that the field has beyond the envelope, for a ray of the plane.
  double cycles(const Vec2& position, const Vec2& frequency) const;
  /// Between a ray of the pupil and the same ray's position and frequency on the plane.
  PupilRay on_plane(const PupilRay& ray) const;
  PupilRay in_pupil(const PupilRay& ray) const;

 private:
  Vec2 wavefront_frequency(const Vec2& position) const;
};

/// The derivatives of a place by the place and by the frequency of the entering ray.
struct Slopes {
  Mat2 by_place;
  Mat2 by_frequency;

  /// λ·distance. As that place sees it, the envelope has first gone so far through free space.
  Mat2 diffraction() const { return by_place.inverse() * by_frequency; }
};

/// Where the light is in the entrance pupil, at the plane that its envelope has reached.
struct PupilBeam {
  Rectangle lit;     ///< Most of the power.
  Rectangle extent;  ///< All rays.
  Vec2 bright_band = Vec2::Zero();
  Vec2 band = Vec2::Zero();
  /// Such light fades before the corners of its extent.
  bool is_smooth = false;
  /// Without, it has been through a map, and may be speckle.
  bool is_known = true;
};

/// What the surfaces that it visits do to the field on one ray.
class CarriedField {
 public:
  /// The factor is one number, or a matrix of 2 × 2 or 3 × 2, row by row.
  CarriedField(const Ray& first, std::span<Complex> factor, double vacuum_wavelength);

  void operator()(const Incidence& incidence);
  /// Turns the field with a ray that is diffracted.
  void turn(const Vector& from, const Vector& to);
  /// Sets the factor.
  void leave(const Ray& last) const;

 private:
  std::span<Complex> factor_;
  double vacuum_wavelength_;
  Complex scalar_ = 1;
  /// Those that began with a unit Ex and a unit Ey.
  std::array<Vector3<Complex>, 2> fields_;
};

struct RayMap {
  std::shared_ptr<const Prescription> lens;
  /// −1 if the light arrives towards −z, as it does in the part of a lens behind a mirror.
  double heading = 1;
  PupilSpace from;
  PupilSpace to;
  /// The ray of frequency zero from here is the chief ray. The radius sets the steps of
  /// differences.
  Vec2 chief = Vec2::Zero();
  double radius = 0;

  /// A ray in the exit pupil, with the phase and the amplitude that the envelope has gained.
  struct Image {
    PupilRay ray;
    double cycles = 0;
    /// It keeps the flux, apart from the change of area and the coatings.
    double gain = 0;

    bool is_lost() const { return std::isnan(cycles + gain); }
  };

  Ray launched(const PupilRay& ray) const;
  /// Whether the ray passes the lens's apertures, or nearly does.
  bool passes(const PupilRay& ray) const;
  /// The middle of a rectangle, and on each of 16 spokes of its ellipse up to `rings` points whose
  /// rays pass. If none do, a few others stand in.
  std::vector<Vec2> open_points(const Rectangle& box, int rings) const;
  Image image_of(const Ray& first, const Ray& last) const;
  Image operator()(const PupilRay& ray) const;
  /// The same with the coatings' factor, as CarriedField sets it.
  Image operator()(const PupilRay& ray, std::span<Complex> factor) const;

  /// ∂(exit place)/∂(entrance place), where the image is `image`.
  Mat2 magnification(const PupilRay& ray, const Image& image) const;
  /// Of any function of the entering ray.
  Slopes slopes(const PupilRay& ray, const std::function<Vec2(const PupilRay&)>& place) const;
  Slopes chief_slopes() const;

  /// The Gouy phase of the foci on a ray's way, in cycles: a multiple of a quarter.
  double focal_cycles(const PupilRay& ray) const;
};

/// The mean over the wavelengths and the planes along z, which share all distances.
Value shared_by_member(const Value& distances);

}  // namespace undula::optics
