// Zemax's glass catalogues, `.agf`.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/materials/material_file.hpp"
#include "optics/model/materials/dispersion.hpp"
#include "undula/io/materials.hpp"

namespace undula {
namespace io {
namespace {

constexpr std::size_t most_catalogue_bytes = 16'000'000;

/// What follows a line's keyword. The number is 0 if there is no such line.
struct KeyLine {
  std::size_t number = 0;
  std::string_view rest;
};

struct GlassLines {
  std::string_view name;
  KeyLine heading;
  KeyLine coefficients = {};
  KeyLine range = {};
};

/// The other lines hold comments, and thermal, chemical and transmission data.
std::vector<GlassLines> glasses_in(const MaterialFile& file) {
  std::vector<GlassLines> glasses;
  std::size_t number = 0;
  KeyLine* open = nullptr;
  for (std::string_view text : text_lines(file.text())) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    const std::string_view key = text.substr(0, text.find_first_of(" \t"));
    const KeyLine line{++number, text.substr(key.size())};
    // Some makers break a long line of numbers into several.
    if (open != nullptr && key.find_first_of("+-.0123456789") == 0) {
      open->rest = {open->rest.begin(), text.end()};
      continue;
    }
    open = nullptr;
    if (key == "NM") {
      const std::vector<std::string_view> words = blank_separated(line.rest);
      if (words.size() < 2) file.refuse(number, "NM needs a name and the number of a formula");
      glasses.push_back({words[0], {number, words[1]}});
    } else if (key == "CD" || key == "LD") {
      if (glasses.empty()) file.refuse(number, fmt::format("{} comes before any NM line", key));
      KeyLine& slot = key == "CD" ? glasses.back().coefficients : glasses.back().range;
      if (slot.number != 0) file.refuse(number, fmt::format("this is a glass's second {}", key));
      slot = line;
      open = &slot;
    }
  }
  if (glasses.empty()) file.refuse(0, "it has no NM line, so it is no Zemax glass catalogue");
  return glasses;
}

/// n² = c₀ + Σ cᵢλ^pᵢ
Material::Formula power_series(const std::vector<double>& c, std::initializer_list<double> powers) {
  std::vector<double> terms{c[0]};
  std::size_t next = 1;
  for (const double power : powers) terms.insert(terms.end(), {c[next++], power});
  return engine::numbered_formula(3, std::move(terms));
}

/// How many coefficients each of Zemax's formulas has.
constexpr std::array<std::size_t, 13> coefficient_counts{6, 6, 6, 5, 3, 8, 4, 4, 5, 8, 10, 8, 9};

/// Each is a case of a formula of refractiveindex.info.
Material::Formula zemax_formula(int number, std::vector<double> c) {
  using engine::numbered_formula;
  switch (number) {
    case 1:  // Schott
      return power_series(c, {2, -2, -4, -6, -8});
    case 3:  // Herzberger
      return numbered_formula(7, std::move(c));
    case 4:  // Sellmeier 2
      return numbered_formula(4, {1 + c[0], c[1], 2, c[2], 2, c[3], 0, c[4], 2});
    case 5:  // Conrady
      return numbered_formula(5, {c[0], c[1], -1, c[2], -3.5});
    case 7:  // Handbook of Optics 1
      return numbered_formula(4, {c[0], c[1], 0, c[2], 1, 0, 0, 0, 0, -c[3], 2});
    case 8:  // Handbook of Optics 2
      return numbered_formula(4, {c[0], c[1], 2, c[2], 1, 0, 0, 0, 0, -c[3], 2});
    case 9:  // Sellmeier 4
      return numbered_formula(4, {c[0], c[1], 2, c[2], 1, c[3], 2, c[4], 1});
    case 10:  // Extended
      return power_series(c, {2, -2, -4, -6, -8, -10, -12});
    case 12:  // Extended 2
      return power_series(c, {2, -2, -4, -6, -8, 4, 6});
    case 13:  // Extended 3
      return power_series(c, {2, 4, -2, -4, -6, -8, -10, -12});
    default:  // Sellmeier 1, 3 and 5
      c.insert(c.begin(), 0);
      return numbered_formula(2, std::move(c));
  }
}

int formula_number(std::string_view word) {
  const double number = decimal_number(word);
  if (number < 1 || number > coefficient_counts.size() || number != std::trunc(number)) {
    throw InputError(fmt::format("there is no formula {:g}; they run from 1 to 13", number));
  }
  return static_cast<int>(number);
}

std::vector<double> first_numbers(std::string_view text, std::size_t count, std::string_view what) {
  std::vector<std::string_view> words = blank_separated(text);
  if (words.size() < count) {
    throw InputError(fmt::format("{} needs {} numbers, but has {}", what, count, words.size()));
  }
  std::vector<double> numbers(count);
  std::transform(words.begin(), words.begin() + std::ssize(numbers), numbers.begin(),
                 decimal_number);
  return numbers;
}

Material glass_of(const MaterialFile& file, const GlassLines& lines) {
  const int number =
      file.placing(lines.heading.number, [&] { return formula_number(lines.heading.rest); });
  if (lines.coefficients.number == 0) {
    file.refuse(lines.heading.number, in_quotes(lines.name) + " has no CD line of coefficients");
  }
  std::vector<double> coefficients = file.placing(lines.coefficients.number, [&] {
    return first_numbers(lines.coefficients.rest, coefficient_counts[number - 1],
                         fmt::format("formula {}", number));
  });
  Material glass = file.material(fmt::format("{} of {}", printable(lines.name), file.name()),
                                 zemax_formula(number, std::move(coefficients)));
  if (lines.range.number == 0) return glass;
  return file.placing(lines.range.number, [&] {
    const std::vector<double> ends = first_numbers(lines.range.rest, 2, "LD");
    return glass.valid_between(ends[0] * engine::micrometre, ends[1] * engine::micrometre);
  });
}

}  // namespace
}  // namespace io

std::map<std::string, Material> read_glass_catalogue(const std::filesystem::path& path) {
  const io::MaterialFile file(path, io::most_catalogue_bytes);
  std::map<std::string, Material> glasses;
  for (const io::GlassLines& lines : io::glasses_in(file)) {
    glasses.emplace(lines.name, io::glass_of(file, lines));
  }
  return glasses;
}

Material read_glass(const std::filesystem::path& path, std::string_view name) {
  const io::MaterialFile file(path, io::most_catalogue_bytes);
  const std::vector<io::GlassLines> glasses = io::glasses_in(file);
  io::Names names(glasses.size());
  std::ranges::transform(glasses, names.begin(), &io::GlassLines::name);
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, io::lower_case(name), io::lower_case);
  if (found == names.end()) file.refuse(0, io::unknown_name("glass", name, names));
  return io::glass_of(file, glasses[found - names.begin()]);
}

}  // namespace undula
