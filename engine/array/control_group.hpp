// The memory that a container or a cluster's scheduler grants.
#pragma once

#include <optional>
#include <string>

#include "undula/engine/shape.hpp"

namespace undula::engine {

/// The lowest limit on the memory of this process's control group and of those above it, in
/// versions 1 and 2 of Linux's interface. `root` goes before the paths in /proc and /sys.
std::optional<Index> control_group_limit(const std::string& root = {});

}  // namespace undula::engine
