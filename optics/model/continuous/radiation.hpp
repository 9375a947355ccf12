// Steps that take a source's light from the source itself, and not through a working grid.
#pragma once

#include "optics/model/continuous/link.hpp"
#include "undula/optics/toolkit/radiation.hpp"

namespace undula::engine {

struct DirectLight {
  /// It is deferred.
  Light light;
  /// Given if it lacks what a sample on the way scatters: the `links` of that sample's step.
  std::optional<Index> sample;
};

/// The light behind `link`, if the source of the path that ends at `before` can give it directly.
/// `after` is what the link's sketch has returned.
std::optional<DirectLight> straight_from_source(const std::shared_ptr<const Link>& before,
                                                const Link& link, const Light& after);

/// What gives the light that leaves `link` on any grid, if that is a scatterer's or a source's
/// after nothing but free space. Otherwise it is empty.
std::function<Light(const Grid&)> straight_from_scatterer(const Link& link);

/// The path that ends at `last`, for the step `next`. If that is an aperture far behind a
/// scatterer, the light in its plane comes from the scatterer itself.
std::shared_ptr<const Link> from_distant_scatterer(const std::shared_ptr<const Link>& last,
                                                   const Link& next);

/// The same deferred light, from sources that send all the waves which the demand takes.
Light with_sources_for(const Light& light, const optics::Demand& demand);

// What the ways from a source share.

/// Several steps of free space in one medium.
struct FreePath {
  /// The sum of the distances, and that of their magnitudes, over which evanescent waves decay.
  Value distance = 0.0;
  Value decay = 0.0;

  void cross(const Link& link);
  bool turns_back() const;
};

bool is_only_free_space(const Link& link);

/// The highest frequency that travels in the light's medium.
double highest_cutoff(const Light& light);

/// A source that meets the needs as well as it can, which may be the same one.
std::shared_ptr<const optics::Radiation> extended(std::shared_ptr<const optics::Radiation> source,
                                                  const optics::RadiationNeeds& needs);

/// A source's light with an envelope of these planes, whose samples a sketch does not need. `make`
/// works as a step on samples does.
Light with_planes(Light light, const Shape& planes, const std::function<Signal()>& make);

}  // namespace undula::engine
