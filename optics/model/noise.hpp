// Whether results depend on random draws.
#pragma once

#include "engine/graph/graph.hpp"

namespace undula::engine {

/// A solver's random start is no noise. It lies behind a stop of the gradient, with all iterations.
bool has_noise(const std::vector<Signal>& results);

}  // namespace undula::engine
