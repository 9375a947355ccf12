// How far beside a scatterer its waves are kept, on the plane just behind it.
#pragma once

#include "undula/optics/toolkit/scattering.hpp"

namespace undula::optics {

/// The shortest that leaves the field near a scatterer of this depth as it is.
Fade near_fade(const Light& light, double depth);

/// One for whatever step follows. It keeps the waves up to 72°, as far as it can end within `room`.
Fade far_fade(const Light& light, double depth, double room);

/// One that keeps all the waves that reach `grid`, `distance` behind a scatterer within `bounds`.
/// It warns if the samples of the face would be too many at this pitch.
Fade fade_for_plane(const Light& light, const Rectangle& bounds, double depth, const Grid& grid,
                    const Value& distance, double pitch);

/// The angular spectrum of exp(ikR)/R from a point `depth` before the face, for the arguments of
/// `Radiation::spectrum`. Its evanescent waves end by the frequency `highest`.
Pattern spherical_spectrum(const Plane& plane, double depth, double highest, const Grid& grid,
                           double rate, bool is_summed);

/// The least and the greatest wavelength in the medium.
Interval medium_wavelengths(const Light& light);

}  // namespace undula::optics
