// The apertures within a lens, as their images in the entrance pupil.
#pragma once

#include "optics/elements/real_lens/pupils.hpp"

namespace undula::optics {

/// The rim of a surface, or that of its obscuration.
struct Rim {
  std::size_t face = 0;
  bool is_obscuration = false;
  auto operator<=>(const Rim&) const = default;
};

/// All that the lens has, in the order in which the light meets them.
std::vector<Rim> rims_of(const Prescription& lens);

/// For light without bounds: the box about the image of the aperture that ends it, if any does.
std::optional<Rectangle> accepted_by(RayMap map);

/// How far from that box the fringes of an edge in the entrance pupil would still reach the
/// aperture.
double fringe_width(const RayMap& map);

/// Those that touch the light of any plane.
std::vector<Rim> rims_that_clip(const PerPlane<RayMap>& maps, const PerPlane<PupilBeam>& beams,
                                bool is_bounded);

/// Whether an aperture is sure to block all of a bounded beam.
bool is_blocked(const RayMap& map, const PupilBeam& beam);

/// Whether a rim lies so near to a focus that it has no image in the pupil.
bool is_field_stop(const Rim& rim, const PerPlane<RayMap>& maps);

/// How far the rim's image moves between the points of the field, as a share of its size. It is 0
/// where that does not matter to this accuracy.
double wandering_of(const Rim& rim, const PerPlane<RayMap>& maps, const PerPlane<PupilBeam>& beams,
                    double accuracy);

/// The envelope behind the rim's image, which lies at a distance of its own.
Envelope clipped_by(const Envelope& envelope, const Rim& rim, const PerPlane<RayMap>& maps);

}  // namespace undula::optics
