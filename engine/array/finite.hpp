// Finding NaN and infinity.
#pragma once

#include <string_view>

#include "undula/engine/array.hpp"

namespace undula::engine {

/// Throws InputError, with `name` and the place of the first sample that is NaN or infinite.
void require_finite(const Array& samples, std::string_view name);

}  // namespace undula::engine
