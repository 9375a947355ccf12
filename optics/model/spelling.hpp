// Comparing names as users type them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace undula::engine {

/// With its ASCII letters in lower case.
std::string lower_case(std::string_view text);

/// The candidate that the fewest typing errors turn into `name`. There must be one.
std::string_view nearest(std::string_view name, const std::vector<std::string_view>& candidates);

}  // namespace undula::engine
