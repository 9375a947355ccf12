#include "io/zemax/lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <sstream>

#include "io/names.hpp"
#include "io/pending_file.hpp"
#include "io/text_file.hpp"

namespace undula::io::zemax {
namespace {

/// Text that is copied from a page has no-break spaces, which would hide a line's key.
std::string with_plain_spaces(std::string text) {
  constexpr std::string_view no_break = "\u00a0";
  for (auto at = text.find(no_break); at != std::string::npos; at = text.find(no_break, at)) {
    text.replace(at, no_break.size(), no_break.size(), ' ');
  }
  return text;
}

}  // namespace

bool Line::has(std::size_t place, std::string_view word) const {
  return place < words.size() && words[place].size() == word.size() &&
         lower_case(words[place]) == lower_case(word);
}

const std::string& Line::word(std::size_t place) const {
  if (place >= words.size()) refuse(fmt::format("{} lacks its value {}", words[0], place));
  return words[place];
}

double Line::number(std::size_t place) const {
  std::string text = word(place);
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const char* end = text.data() + text.size();
  const auto read = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
  if (read.ec != std::errc{} || read.ptr != end || !std::isfinite(value)) {
    refuse(fmt::format("{} needs a finite number, not {}", words[0], in_quotes(word(place))));
  }
  return value;
}

double Line::positive(std::size_t place) const {
  if (number(place) <= 0)
    refuse(fmt::format("{} must be above 0, not {}", words[0], number(place)));
  return number(place);
}

std::size_t Line::count(std::size_t place, std::size_t most) const {
  const double value = number_or_zero(place);
  if (value < 0 || value > static_cast<double>(most) || value != std::trunc(value)) {
    refuse(fmt::format("{} needs a whole number from 0 to {}, not {}", words[0], most, value));
  }
  return static_cast<std::size_t>(value);
}

void Line::refuse(const std::string& cause) const {
  throw InputError(printable(fmt::format("{}:{}: {}", file->string(), number_in_file, cause)));
}

std::vector<Line> read_lines(const std::filesystem::path& path) {
  const InputClaim claim(path);
  std::istringstream text(read_text_file(path, limits::bytes));
  std::vector<Line> lines;
  std::size_t number = 0;
  for (std::string characters; std::getline(text, characters);) {
    std::istringstream words(with_plain_spaces(characters));
    Line line{&path, ++number, {std::istream_iterator<std::string>(words), {}}};
    if (number > limits::lines) {
      line.refuse(fmt::format("the file is past the limit of {} lines", limits::lines));
    }
    if (!line.words.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

const Line* find(Lines lines, std::string_view key) {
  const auto found =
      std::ranges::find_if(lines, [&](const Line& line) { return line.has(0, key); });
  return found == lines.end() ? nullptr : &*found;
}

std::vector<Lines> split_at_surfaces(Lines lines) {
  std::vector<Lines> surfaces;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const Line& line = lines[at];
    if (!line.has(0, "SURF")) continue;
    if (line.number(1) != static_cast<double>(surfaces.size())) {
      line.refuse(fmt::format("SURF {} must come here, not {}", surfaces.size(), line.number(1)));
    }
    if (surfaces.size() > limits::surfaces) {
      line.refuse(fmt::format("the file is past the limit of {} surfaces", limits::surfaces));
    }
    if (!surfaces.empty()) surfaces.back() = Lines(surfaces.back().data(), &line);
    surfaces.push_back(lines.subspan(at));
  }
  return surfaces;
}

}  // namespace undula::io::zemax
