// Keys that lead into the parts of an element, such as a lens's surfaces.
#pragma once

#include "undula/engine/parameters.hpp"

namespace undula::engine {

/// Where a key such as "surfaces.2.radius" leads.
struct KeyInPart {
  /// The innermost part's table, or else the element's own. Its slots point into the element.
  Description description;
  /// What is left of the key: "radius".
  std::string key;
  /// The key of each list on the way, and the place in it, from 0.
  std::vector<std::pair<std::string_view, std::size_t>> way = {};
};

/// A key counts parts from 1. Throws InputError for one that the element does not have.
KeyInPart follow_parts(const Description& description, const std::string& key);

}  // namespace undula::engine
