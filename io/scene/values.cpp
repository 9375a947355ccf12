#include "io/scene/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/map_files.hpp"
#include "io/quantity.hpp"
#include "optics/model/materials/built_in.hpp"
#include "undula/io/materials.hpp"

namespace undula::io {
namespace {

void require_within(const Entry& entry, double value, const Range& range) {
  if (!range.contains(value)) entry.refuse_as_not(to_string(range));
}

/// The half of `[x, y]` for `axis`. A single value stands for both.
Entry half_of(const Entry& pair, Axis axis) {
  if (!pair.is_list()) return pair;
  const std::vector<Entry> items = pair.items();
  if (items.size() != 2) pair.refuse_as_not("one value or a pair [x, y]");
  return items[axis == Axis::x ? 0 : 1];
}

template <class Read>
auto read_pair(const Entry& entry, const Read& read) {
  using Half = decltype(read(entry));
  return Pair<Half>{read(half_of(entry, Axis::x)), read(half_of(entry, Axis::y))};
}

using ReadNumber = std::function<double(const Entry&)>;

bool is_energy(const Entry& entry) { return written_quantity(entry).is_energy(); }

/// A range of photon energies has equal steps in energy.
std::vector<double> read_range(const Entry& entry, const ReadNumber& read) {
  entry.allow_keys({"from", "to", "count"});
  const double from = read(entry.at("from"));
  const double to = read(entry.at("to"));
  const Entry count_entry = entry.at("count");
  const Index count = read_whole_number(count_entry, allow::positive);
  if (count > limits::range_count) {
    count_entry.refuse(fmt::format("{} is past the limit of {}", count, limits::range_count));
  }
  if (count == 1 && from != to) count_entry.refuse("a range has both of its ends, so at least 2");
  count_entry.count_generated(count);
  if (!is_energy(entry.at("from")) || !is_energy(entry.at("to"))) return linspace(from, to, count);
  std::vector<double> wavelengths = linspace(1 / from, 1 / to, count);
  for (double& wavelength : wavelengths) wavelength = 1 / wavelength;
  return wavelengths;
}

std::vector<double> read_numbers(const Entry& entry, const ReadNumber& read) {
  if (entry.is_table()) return read_range(entry, read);
  std::vector<double> values;
  for (const Entry& item : entry.one_or_more()) values.push_back(read(item));
  return values;
}

std::array<Complex, 2> read_jones_vector(const Entry& entry) {
  if (!entry.is_list() || entry.items().size() != 2) entry.refuse_as_not("a list [Ex, Ey]");
  const std::vector<Entry> items = entry.items();
  return {read_complex(items[0], Unit::none), read_complex(items[1], Unit::none)};
}

Material read_model_glass(const Entry& entry) {
  entry.allow_keys({"nd", "abbe", "dPgF", "valid"});
  const double n_d = read_quantity(entry.at("nd"), Unit::none, allow::positive);
  const double abbe = read_quantity(entry.at("abbe"), Unit::none, allow::nonnegative);
  const std::optional<Entry> deviation = entry.find("dPgF");
  return Material::model_glass(n_d, abbe, deviation ? read_quantity(*deviation, Unit::none) : 0);
}

Material read_material_file(const Entry& entry) {
  const std::filesystem::path path = entry.at("file").path();
  const std::string ending = lower_case(path.extension().string());
  if (ending == ".agf") {
    entry.allow_keys({"file", "name", "valid"});
    const std::string name = entry.at("name").text();
    return entry.placing([&] { return read_glass(path, name); });
  }
  if (ending != ".yml" && ending != ".yaml") {
    entry.at("file").refuse_as_not(
        "a glass catalogue, .agf, or a .yml file of refractiveindex.info");
  }
  entry.allow_keys({"file", "absorption", "valid"});
  const bool with_absorption = !entry.has("absorption") || entry.at("absorption").flag();
  return entry.placing([&] { return read_index_file(path, with_absorption); });
}

Material read_dispersion(const Entry& entry) {
  if (entry.has("file")) return read_material_file(entry);
  if (entry.has("nd") || entry.has("abbe")) return read_model_glass(entry);
  if (const auto cauchy = entry.find("cauchy")) {
    entry.allow_keys({"cauchy", "valid"});
    return Material::cauchy(read_sequence(*cauchy, Unit::none));
  }
  if (const auto terms = entry.find("sellmeier")) {
    entry.allow_keys({"sellmeier", "valid"});
    terms->allow_keys({"b", "c"});
    const std::vector<double> b = read_sequence(terms->at("b"), Unit::none);
    const std::vector<double> c = read_sequence(terms->at("c"), Unit::none);
    return terms->placing([&] { return Material::sellmeier(b, c); });
  }
  entry.allow_keys({"table", "valid", "cauchy", "sellmeier", "nd", "abbe", "file", "re", "im"});
  const Entry table = entry.at("table");
  entry.allow_keys({"table", "valid"});
  std::vector<double> wavelengths;
  std::vector<Complex> indices;
  for (const Entry& row : table.items()) {
    const std::vector<Entry> cells = row.one_or_more();
    if (cells.size() < 2 || cells.size() > 3)
      row.refuse_as_not("[wavelength, n] or [wavelength, n, k]");
    wavelengths.push_back(read_quantity(cells[0].as_wavelength(), Unit::length, allow::positive));
    indices.emplace_back(read_quantity(cells[1], Unit::none, allow::positive),
                         cells.size() == 3 ? read_quantity(cells[2], Unit::none) : 0);
  }
  return table.placing([&] { return Material::tabulated(wavelengths, indices); });
}

}  // namespace

double read_quantity(const Entry& entry, Unit unit, const Range& range) {
  if (unit != Unit::none) entry.note_unit(si_symbol(unit));
  double value = 0;
  if (entry.is_text()) {
    const std::string text = entry.text();
    if (text.find('$') != std::string::npos) {
      entry.refuse(
          in_quotes(text) +
          R"( is no value; a parameter is the whole text, as "$name", outside [parameters])");
    }
    value = entry.placing([&] { return parse_quantity(text, unit, entry.context()); });
  } else {
    value = entry.number(with_article(unit));
  }
  require_within(entry, value, range);
  return value;
}

WrittenQuantity written_quantity(const Entry& entry) {
  if (!entry.is_text()) return {entry.is_list() || entry.is_table() ? 0 : entry.number("a number")};
  const std::string text = entry.text();
  return entry.placing([&] { return split_quantity(text); });
}

Unit unit_of_range(const Entry& range) {
  for (const char* end : {"from", "to"}) {
    if (range.at(end).is_text()) return written_quantity(range.at(end)).kind();
  }
  return Unit::none;
}

Index read_whole_number(const Entry& entry, const Range& range) {
  constexpr double largest_exact = 0x1p53;
  const double value = entry.number("a whole number");
  if (value != std::trunc(value)) entry.refuse_as_not("a whole number");
  if (std::abs(value) >= largest_exact) entry.refuse_as_not("smaller than 2^53");
  require_within(entry, value, range);
  return static_cast<Index>(value);
}

Complex read_complex(const Entry& entry, Unit unit) {
  if (!entry.is_table()) return read_quantity(entry, unit);
  entry.allow_keys({"re", "im"});
  if (!entry.has("re") && !entry.has("im")) entry.refuse("a complex number needs re or im");
  const auto part = [&](std::string_view key) {
    return entry.has(key) ? read_quantity(entry.at(key), unit) : 0.0;
  };
  return {part("re"), part("im")};
}

std::vector<double> read_sequence(const Entry& entry, Unit unit, const Range& range) {
  return read_numbers(entry, [&](const Entry& item) { return read_quantity(item, unit, range); });
}

std::size_t read_choice(const Entry& entry, const Names& names) {
  if (!entry.is_text()) entry.refuse_as_not("one of " + joined(names) + ", in quotes");
  const std::string text = entry.text();
  return entry.placing([&] { return find_name("value", text, names); });
}

std::optional<Entry> batch_in(const Entry& entry) {
  if (entry.has("batch")) entry.allow_keys({"batch"});
  return entry.find("batch");
}

Value read_value(const Entry& entry, Unit unit) {
  if (entry.is_list() || entry.has("from")) {
    entry.refuse(fmt::format("takes one value; write {} around several", entry.batch_syntax()));
  }
  if (!entry.is_table()) return read_quantity(entry, unit);
  entry.allow_keys({"batch"});
  return batch(read_sequence(entry.at("batch"), unit));
}

Pair<Value> read_value_pair(const Entry& entry, Unit unit) {
  if (const auto pairs = batch_in(entry)) {
    const auto along = [&](Axis axis) {
      return batch(read_numbers(
          *pairs, [&](const Entry& pair) { return read_quantity(half_of(pair, axis), unit); }));
    };
    return {along(Axis::x), along(Axis::y)};
  }
  Pair<Value> pair = read_pair(entry, [&](const Entry& half) { return read_value(half, unit); });
  entry.placing([&] { return broadcast(pair.x.shape(), pair.y.shape()); });
  return pair;
}

Distances read_distances(const Entry& entry, Unit unit) {
  const auto members = batch_in(entry);
  if (!members) {
    if (entry.is_table()) entry.allow_keys({"from", "to", "count", "batch"});
    return read_sequence(entry, unit);
  }
  if (!members->is_list()) return batch(read_sequence(*members, unit));

  Shape shape{.batch = 0};
  std::vector<double> all;
  for (const Entry& member : members->one_or_more()) {
    const std::vector<double> list = read_sequence(member, unit);
    if (shape.batch++ > 0 && std::ssize(list) != shape.z) {
      member.refuse(fmt::format("one member of the batch has {} values, and another {}", shape.z,
                                list.size()));
    }
    shape.z = std::ssize(list);
    all.insert(all.end(), list.begin(), list.end());
  }
  return Value(shape, std::move(all));
}

Polarization read_polarization(const Entry& entry) {
  const auto members = batch_in(entry);
  if (!members) return {read_jones_vector(entry)};
  std::vector<std::array<Complex, 2>> vectors;
  for (const Entry& member : members->one_or_more()) vectors.push_back(read_jones_vector(member));
  return {batch(std::move(vectors))};
}

GridRequest read_grid(const Entry& entry) {
  entry.allow_keys({"size", "pitch", "center"});
  GridRequest grid;
  if (const auto size = entry.find("size")) {
    grid.size = read_whole_pair(*size, allow::positive);
  }
  if (const auto pitch = entry.find("pitch"))
    grid.pitch = read_length_pair(*pitch, allow::positive);
  if (const auto center = entry.find("center")) grid.center = read_length_pair(*center);
  return grid;
}

Pair<double> read_length_pair(const Entry& entry, const Range& range) {
  return read_pair(entry,
                   [&](const Entry& half) { return read_quantity(half, Unit::length, range); });
}

Pair<Index> read_whole_pair(const Entry& entry, const Range& range) {
  return read_pair(entry, [&](const Entry& half) { return read_whole_number(half, range); });
}

std::vector<Index> read_whole_numbers(const Entry& entry) {
  std::vector<Index> values;
  if (!entry.is_table()) {
    for (const Entry& item : entry.one_or_more()) values.push_back(read_whole_number(item));
    return values;
  }
  entry.allow_keys({"from", "to"});
  const Index from = read_whole_number(entry.at("from"));
  const Index to = read_whole_number(entry.at("to"), {.lowest = static_cast<double>(from)});
  entry.count_generated(to - from + 1);
  for (Index value = from; value <= to; ++value) values.push_back(value);
  return values;
}

std::vector<Pair<double>> read_points(const Entry& entry, Unit unit) {
  std::vector<Pair<double>> points;
  for (const Entry& point : entry.items()) {
    if (!point.is_list() || point.items().size() != 2) point.refuse_as_not("a point [x, y]");
    points.push_back(
        read_pair(point, [&](const Entry& half) { return read_quantity(half, unit); }));
  }
  return points;
}

bool describes_material(const Entry& entry) {
  return entry.is_text() || (entry.is_table() && !entry.has("from"));
}

bool is_material_and_no_map(const Entry& entry) {
  if (entry.is_text()) return !looks_like_map_file(entry.text());
  if (const auto file = entry.find("file")) {
    return match_name(file->path().extension().string(), {".agf", ".yml", ".yaml"}).has_value();
  }
  return std::ranges::any_of(Names{"nd", "abbe", "cauchy", "sellmeier", "table"},
                             [&](std::string_view key) { return entry.has(key); });
}

Material read_material(const Entry& entry) {
  if (entry.is_text()) {
    const std::string name = entry.text();
    if (std::optional<Material> material = Material::find(name)) return *std::move(material);
    entry.refuse(unknown_name("material", name, engine::material_spellings()));
  }
  if (!entry.is_table() || entry.has("re") || entry.has("im")) {
    const Complex index = read_complex(entry, Unit::none);
    return entry.placing([&] { return Material(index); });
  }
  Material material = read_dispersion(entry);
  const std::optional<Entry> valid = entry.find("valid");
  if (!valid) return material;
  const std::vector<double> ends =
      read_sequence(valid->as_wavelength(), Unit::length, allow::positive);
  if (ends.size() != 2) valid->refuse_as_not("[shortest, longest]");
  return valid->placing([&] { return material.valid_between(ends[0], ends[1]); });
}

}  // namespace undula::io
