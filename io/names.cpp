#include "io/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "undula/error.hpp"

namespace undula::io {
namespace {

constexpr std::size_t longest_shown = 120;
constexpr std::size_t most_listed = 16;

/// Insertions, deletions, replacements and swaps of neighbours count one each.
std::size_t typing_errors(std::string_view typed, std::string_view meant) {
  std::vector<std::size_t> row(meant.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= typed.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= meant.size(); ++j) {
      const std::size_t replaced = above[j - 1] + (typed[i - 1] == meant[j - 1] ? 0 : 1);
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, replaced});
      if (i > 1 && j > 1 && typed[i - 1] == meant[j - 2] && typed[i - 2] == meant[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (const char character : text) {
    const auto code = static_cast<unsigned char>(character);
    result += code < 0x20 || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string{character};
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  if (text.size() <= longest_shown) return fmt::format("\"{}\"", printable(text));
  std::size_t end = longest_shown;
  const auto continues_a_character = [](char byte) { return (byte & 0xc0) == 0x80; };
  while (end > 0 && continues_a_character(text[end])) --end;
  return fmt::format("\"{}…\"", printable(text.substr(0, end)));
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::string_view nearest(std::string_view name, const Names& candidates) {
  const std::string typed = lower_case(name.substr(0, longest_shown));
  std::string_view best;
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (const std::string_view candidate : candidates) {
    const std::string meant = lower_case(candidate.substr(0, longest_shown));
    std::size_t errors = typing_errors(typed, meant);
    // A part of a name, such as "lens", is as near as a slip or two.
    if (typed.size() > 2 && meant.find(typed) != std::string::npos) {
      errors = std::min<std::size_t>(errors, 2);
    }
    if (errors < least) {
      least = errors;
      best = candidate;
    }
  }
  return best;
}

std::string unknown_name(std::string_view kind, std::string_view name, const Names& valid) {
  std::string text = fmt::format("unknown {} {}", kind, in_quotes(name));
  if (valid.empty()) return text;
  text += "; the nearest is " + in_quotes(nearest(name, valid));
  if (valid.size() > 1 && valid.size() <= most_listed) {
    text += fmt::format(" (valid: {})", joined(valid));
  }
  return text;
}

std::size_t find_name(std::string_view kind, std::string_view name, const Names& valid) {
  const auto found = std::find(valid.begin(), valid.end(), name);
  if (found == valid.end()) throw InputError(unknown_name(kind, name, valid));
  return found - valid.begin();
}

}  // namespace undula::io
