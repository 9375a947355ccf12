// Free space for samples that are bright at the end of their band, onto points that are not theirs.
#pragma once

#include "optics/propagation/request.hpp"
#include "optics/propagation/scheme.hpp"

namespace undula::optics {

/// Whether a scheme misses what the sharp end of a full band does to the output.
bool misses_band_end(const Geometry& geometry, const Scheme& scheme);

/// The exact rule for such light. None if that is past any sensible size.
std::optional<Light> through_full_band(const Light& light, const Request& request,
                                       const PerPlane<Geometry>& geometries);

}  // namespace undula::optics
