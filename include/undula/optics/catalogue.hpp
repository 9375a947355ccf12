#pragma once

#include <vector>

#include "undula/engine/element.hpp"

namespace undula {

/// Every built-in element, with its defaults. Scenes, the help and the reference come from it.
std::vector<Element> catalogue();

/// The parts that those elements have lists of, which are no steps themselves.
std::vector<Element> part_catalogue();

}  // namespace undula
