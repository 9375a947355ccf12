// Steps that take a source's light from the source itself, and not through a working grid.
#pragma once

#include "optics/model/continuous/link.hpp"

namespace undula::engine {

/// The deferred light behind `link`, if the source of the path that ends at `before` can give it
/// directly. `after` is what the link's sketch has returned.
std::optional<Light> straight_from_source(const Link& before, const Link& link, const Light& after);

/// What gives the light that leaves `link` on any grid, if that is a scatterer's or a source's
/// after nothing but free space. Otherwise it is empty.
std::function<Light(const Grid&)> straight_from_scatterer(const Link& link);

bool is_only_free_space(const Link& link);

/// The path that ends at `last`, for the step `next`. If that is an aperture far behind a
/// scatterer, the light in its plane comes from the scatterer itself.
std::shared_ptr<const Link> from_distant_scatterer(const std::shared_ptr<const Link>& last,
                                                   const Link& next);

}  // namespace undula::engine
