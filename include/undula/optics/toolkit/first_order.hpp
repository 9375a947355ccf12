// Focal lengths and pupils of a prescription, from paraxial rays.
#pragma once

#include "undula/optics/toolkit/ray_tracing.hpp"

namespace undula::optics {

/// What sets the width of the beam from the object's point on the axis.
struct SystemAperture {
  enum class Kind {
    stop_size,  ///< The stop's own semi-diameter, so there is no value.
    entrance_pupil_diameter,
    f_number,          ///< The focal length over that diameter.
    working_f_number,  ///< 1/(2·n·u), for the paraxial slope u at the image.
    object_na,
    object_cone_angle,  ///< Half of it, in radians.
  };
  Kind kind = Kind::stop_size;
  double value = 0;
};

/// How a lens is used.
struct Conjugates {
  /// From the object to the first vertex.
  double object_distance = INFINITY;
  SystemAperture aperture = {};
  /// The chief rays leave the object along the axis, wherever the stop is.
  bool is_telecentric = false;
};

/// In front of the lens, on the plane of the first vertex.
struct ParaxialRay {
  double height = 0;
  double slope = 0;
};

struct Pupil {
  double position = 0;
  double diameter = 0;
};

/// Lengths are in metres, and positions are along z. What does not exist, such as the focus of a
/// beam expander, is not finite.
struct FirstOrder {
  /// The inverse of the power, and so the focal length in air.
  double focal_length = 0;
  /// From the last surface that refracts or reflects to the focus of collimated light.
  double back_focal_length = 0;
  /// From the plane on which the light leaves to the object's image.
  double image_position = 0;
  /// Its position is from the first vertex.
  Pupil entrance_pupil;
  /// Its position is from the plane on which the light leaves.
  Pupil exit_pupil;
  double f_number = 0;
  double working_f_number = 0;

  /// The place of the stop among the faces. If none is marked, the one that limits the beam most.
  std::size_t stop = 0;
  /// From the object's point on the axis to the edge of the pupil.
  ParaxialRay marginal;
  /// Through the centre of the pupil, to a height of 1 on the plane on which the light leaves.
  ParaxialRay chief;
};

/// Tilts and decentres are ignored, as in Zemax. Throws InputError if the aperture does not suit
/// the object's distance.
FirstOrder first_order(const Prescription& lens, const Conjugates& conjugates = {});

}  // namespace undula::optics
