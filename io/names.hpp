// Users' words in messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "optics/model/spelling.hpp"

namespace undula::io {

using engine::lower_case;
using engine::nearest;

using Names = std::vector<std::string_view>;

/// The text with its control characters escaped, so that it stays on one line of a terminal.
std::string printable(std::string_view text);
/// Printable, in double quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

/// "a, b, c"
template <class Texts>
std::string joined(const Texts& texts, std::string_view separator = ", ") {
  std::string result;
  std::string_view before;
  for (const auto& text : texts) {
    result.append(before).append(text);
    before = separator;
  }
  return result;
}

/// For messages: `unknown key "wiast"; the nearest is "waist" (valid: waist, center)`.
std::string unknown_name(std::string_view kind, std::string_view name, const Names& valid);

/// The place of `name` among `valid`. Throws InputError with the nearest if it is not there.
std::size_t find_name(std::string_view kind, std::string_view name, const Names& valid);

}  // namespace undula::io
