#include "io/materials/material_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/text_file.hpp"

namespace undula::io {
namespace {

std::vector<std::string_view> cut_at(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

}  // namespace

MaterialFile::MaterialFile(std::filesystem::path path, std::size_t most_bytes)
    : path_(std::move(path)),
      claim_(std::make_shared<InputClaim>(path_)),
      text_(read_text_file(path_, most_bytes)) {}

void MaterialFile::refuse(std::size_t line, std::string_view cause) const {
  throw InputError(fmt::format("{}{}: {}", printable(path_.string()),
                               line == 0 ? "" : fmt::format(":{}", line), cause));
}

Material MaterialFile::material(std::string name, Material::Formula formula) const {
  return Material::from_formula(std::move(name),
                                [claim = claim_, index = std::move(formula)](double wavelength) {
                                  return index(wavelength);
                                });
}

std::vector<std::string_view> text_lines(std::string_view text) { return cut_at(text, "\n"); }

std::vector<std::string_view> blank_separated(std::string_view text) {
  std::vector<std::string_view> words = cut_at(text, " \t\n");
  std::erase(words, "");
  return words;
}

double decimal_number(std::string_view word) {
  std::string digits(word.substr(word.starts_with('+') ? 1 : 0));
  std::ranges::replace(digits, ',', '.');
  double value = 0;
  const char* end = digits.data() + digits.size();
  const std::from_chars_result result = std::from_chars(digits.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) {
    throw InputError(in_quotes(word) + " is not a finite number");
  }
  return value;
}

std::vector<double> decimal_numbers(std::string_view text) {
  const std::vector<std::string_view> words = blank_separated(text);
  std::vector<double> numbers(words.size());
  std::ranges::transform(words, numbers.begin(), decimal_number);
  return numbers;
}

}  // namespace undula::io
