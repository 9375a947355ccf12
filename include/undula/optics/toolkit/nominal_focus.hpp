// Keeping `Frame::focus` up to date. Only pictures use it, so no field depends on it.
#pragma once

#include "undula/engine/light.hpp"

namespace undula::optics {

/// From the light's plane to its nominal focus. It is infinite for collimated light.
Value distance_to_focus(const Light& light);

/// The light with its nominal focus at this distance from its plane. The middle wavelength stands
/// for all. If the other planes disagree, as for a batch of lenses, the focus is not known.
Light with_focus_at(Light light, const Value& distance);

/// The light with the nominal focus that a thin lens in its plane gives it.
Light with_focus_of_lens(const Light& light, const Value& focal_length);

}  // namespace undula::optics
