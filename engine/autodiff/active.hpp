// The part of a graph through which derivatives pass, in either mode.
#pragma once

#include <functional>
#include <unordered_set>

#include "engine/graph/primitives.hpp"

namespace undula::engine {

/// The origins among `order`, and all that follows from them short of a stop of the gradient.
std::unordered_set<const Node*> active_nodes(const std::vector<Signal>& order,
                                             const std::function<bool(const Signal&)>& is_origin);

}  // namespace undula::engine
