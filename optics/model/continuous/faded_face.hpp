// A scatterer's samples fade out beside it. They are made wider if that would change a record.
#pragma once

#include "optics/model/continuous/link.hpp"

namespace undula::engine {

/// For the path that ends at `last`, and which is evaluated from its samples for a window. If its
/// scatterer needs wider samples that are cheap, it throws MustWiden. Otherwise a watch asks
/// for those, or warns, if what they lack is bright beside `total`, the light of all paths.
void review_face(const Link& last, const optics::Rectangle& window, const Light& total);

}  // namespace undula::engine
