#include "optics/model/spelling.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace undula::engine {
namespace {

constexpr std::size_t longest_compared = 120;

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

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::string_view nearest(std::string_view name, const std::vector<std::string_view>& candidates) {
  const std::string typed = lower_case(name.substr(0, longest_compared));
  std::string_view best;
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (const std::string_view candidate : candidates) {
    const std::string meant = lower_case(candidate.substr(0, longest_compared));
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

}  // namespace undula::engine
