// Numbers as people read them.
#pragma once

#include <string>

#include "undula/engine/grid.hpp"

namespace undula::engine {

/// "1.5 GB"
std::string bytes_text(Index bytes);

}  // namespace undula::engine
