#include "optics/model/materials/built_in.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "optics/model/materials/dispersion.hpp"
#include "optics/model/spelling.hpp"
#include "undula/error.hpp"

namespace undula {
namespace engine {
namespace {

using enum MaterialRow::Form;
using Rows = std::vector<const MaterialRow*>;

constexpr MaterialRow all_rows[] = {
#include "optics/model/materials/table.inc"
};

/// In lower case, and without the marks that spellings of one name differ in.
std::string squeezed(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char mark) { return mark == '-' || mark == '_' || mark == ' '; });
  return letters;
}

Rows rows_spelled_like(std::string_view name) {
  static const std::map<std::string, Rows> index = [] {
    std::map<std::string, Rows> made;
    for (const MaterialRow& row : all_rows) made[squeezed(row.name)].push_back(&row);
    return made;
  }();
  const auto found = index.find(squeezed(name));
  return found == index.end() ? Rows{} : found->second;
}

/// Makers add a date to a catalogue's name, and Zemax has three catalogues for the one MISC here.
bool is_in(const MaterialRow& row, std::string_view catalogue) {
  const std::string wanted = squeezed(catalogue);
  if (wanted == "infrared" || wanted == "birefringent") return row.catalogue == "MISC";
  return wanted.starts_with(lower_case(row.catalogue));
}

/// Those spelled as `name` but for their case, or else those of the only name that is like it.
Rows best_spelled(Rows rows, std::string_view name) {
  const auto is_spelled = [](std::string_view spelling) {
    return [=](const MaterialRow* row) { return lower_case(row->name) == lower_case(spelling); };
  };
  if (std::ranges::any_of(rows, is_spelled(name)))
    std::erase_if(rows, std::not_fn(is_spelled(name)));
  return !rows.empty() && std::ranges::all_of(rows, is_spelled(rows[0]->name)) ? rows : Rows{};
}

const MaterialRow* find_row(std::string_view name, std::span<const std::string> catalogues = {}) {
  const std::size_t colon = name.find(':');
  const bool is_qualified = colon != std::string_view::npos;
  const std::string_view glass = is_qualified ? name.substr(colon + 1) : name;
  Rows rows = rows_spelled_like(glass);
  if (is_qualified) {
    std::erase_if(rows,
                  [&](const MaterialRow* row) { return !is_in(*row, name.substr(0, colon)); });
  }
  rows = best_spelled(std::move(rows), glass);
  for (const std::string& catalogue : catalogues) {
    for (const MaterialRow* row : rows) {
      if (is_in(*row, catalogue)) return row;
    }
  }
  return rows.empty() ? nullptr : rows.front();
}

std::string qualified(std::string_view catalogue, std::string_view name) {
  return fmt::format("{}:{}", catalogue, name);
}

/// The name that finds this row.
std::string name_of(const MaterialRow& row) {
  return find_row(row.name) == &row ? std::string(row.name) : qualified(row.catalogue, row.name);
}

std::vector<double> numbers_of(const MaterialRow& row) {
  std::vector<double> numbers;
  for (std::size_t start = 0; start < row.text.size();) {
    const std::size_t end = std::min(row.text.find(' ', start), row.text.size());
    std::from_chars(row.text.data() + start, row.text.data() + end, numbers.emplace_back());
    start = end + 1;
  }
  return numbers;
}

Material::Formula formula_of(const MaterialRow& row) {
  const std::vector<double> numbers = numbers_of(row);
  if (row.form == model) {
    const Material glass = Material::model_glass(numbers[0], numbers[1], numbers[2]);
    return [glass](double wavelength) { return glass.index(wavelength); };
  }
  if (row.form != table) return numbered_formula(row.form, numbers);
  std::vector<double> wavelengths;
  std::vector<Complex> indices;
  for (std::size_t i = 0; i < numbers.size(); i += 3) {
    wavelengths.push_back(numbers[i] * micrometre);
    indices.emplace_back(numbers[i + 1], numbers[i + 2]);
  }
  return interpolated(std::move(wavelengths), std::move(indices));
}

}  // namespace

std::span<const MaterialRow> material_rows() { return all_rows; }

const std::vector<std::string_view>& material_spellings() {
  static const std::vector<std::string> texts = [] {
    std::vector<std::string> made;
    for (const MaterialRow& row : all_rows) made.emplace_back(row.name);
    for (const MaterialRow& row : all_rows) made.push_back(qualified(row.catalogue, row.name));
    return made;
  }();
  static const std::vector<std::string_view> spellings(texts.begin(), texts.end());
  return spellings;
}

}  // namespace engine

std::optional<Material> Material::find(std::string_view name,
                                       std::span<const std::string> catalogues) {
  using namespace engine;
  const MaterialRow* row = find_row(name, catalogues);
  if (row == nullptr) return std::nullopt;
  if (row->form == alias) row = find_row(qualified(row->catalogue, row->text));
  return Material(name_of(*row),
                  relative_to_air(formula_of(*row), row->is_absolute, row->in_vacuum))
      .valid_between(row->shortest * micrometre, row->longest * micrometre);
}

Material Material::named(std::string_view name) {
  if (std::optional<Material> material = find(name)) return *std::move(material);
  throw InputError(fmt::format(R"(unknown material "{}"; the nearest is "{}")", name,
                               engine::nearest(name, engine::material_spellings())));
}

std::vector<std::string_view> Material::names() {
  static const std::vector<std::string> texts = [] {
    std::vector<std::string> made;
    for (const engine::MaterialRow& row : engine::all_rows) {
      if (row.form != engine::alias) made.push_back(engine::name_of(row));
    }
    return made;
  }();
  return {texts.begin(), texts.end()};
}

}  // namespace undula
