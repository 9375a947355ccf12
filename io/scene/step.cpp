#include "io/scene/step.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "io/files.hpp"
#include "io/scene/lens_file.hpp"
#include "io/scene/values.hpp"
#include "undula/optics/catalogue.hpp"

#include <fmt/core.h>

namespace undula::io {
namespace {

System read_parts(const Entry& list, std::string_view type);

/// Has an overload for each alternative of Slot.
struct SlotReader {
  const Entry& entry;
  const Parameter& parameter;
  const GroupReader& read_group;

  Unit unit() const { return parameter.unit; }

  void operator()(bool* member) const { *member = entry.flag(); }
  void operator()(Index* member) const { *member = read_whole_number(entry); }
  void operator()(double* member) const { *member = read_quantity(entry, unit()); }
  void operator()(std::optional<double>* member) const { *member = read_quantity(entry, unit()); }
  void operator()(Value* member) const { *member = read_value(entry, unit()); }
  void operator()(Pair<Value>* member) const { *member = read_value_pair(entry, unit()); }
  void operator()(Distances* member) const { *member = read_distances(entry, unit()); }
  void operator()(Polarization* member) const { *member = read_polarization(entry); }
  void operator()(GridRequest* member) const { *member = read_grid(entry); }
  void operator()(Material* member) const { *member = read_material(entry); }
  void operator()(Pair<Index>* member) const { *member = read_whole_pair(entry, parameter.range); }
  void operator()(std::vector<double>* member) const { *member = read_sequence(entry, unit()); }
  void operator()(std::vector<Index>* member) const { *member = read_whole_numbers(entry); }
  void operator()(List<double>* member) const {
    *member = read_lists<double>([&](const Entry& list) { return read_sequence(list, unit()); });
  }
  void operator()(List<Pair<double>>* member) const {
    *member =
        read_lists<Pair<double>>([&](const Entry& list) { return read_points(list, unit()); });
  }

  /// One list, or a batch of them.
  template <class T>
  List<T> read_lists(const std::function<std::vector<T>(const Entry&)>& read_list) const {
    const std::optional<Entry> members = batch_in(entry);
    if (!members) return read_list(entry);
    std::vector<std::vector<T>> lists;
    for (const Entry& member : members->one_or_more()) lists.push_back(read_list(member));
    return batch(std::move(lists));
  }

  void operator()(System* member) const {
    *member = parameter.part.empty() ? read_group(entry) : read_parts(entry, parameter.part);
  }
  void operator()(const Choice& choice) const { choice.set(read_choice(entry, choice.names)); }
  void operator()(const MapSlot& slot) const {
    if (takes_material_or_map(parameter) && is_material_and_no_map(entry)) {
      *slot.member = read_material(entry);
    } else {
      *slot.member = read_map_value(entry, slot.kind, unit());
    }
  }

  void operator()(std::string* member) const {
    *member = entry.text();
    if (names_a_record(parameter)) entry.placing([&] { check_record_name(*member); });
  }

  void operator()(std::vector<Axis>* member) const {
    Names names;
    for (const Axis axis : all_axes) names.push_back(name_of(axis));
    member->clear();
    for (const Entry& item : entry.is_list() ? entry.items() : entry.one_or_more()) {
      const Axis axis = all_axes.at(read_choice(item, names));
      if (std::ranges::count(*member, axis) > 0) item.refuse("names " + item.text() + " twice");
      member->push_back(axis);
    }
  }
};

/// Whether the key of an angle turns something about an axis, by any amount.
bool names_an_orientation(std::string_view key) {
  return key.ends_with("angle") || key == "elevation" || key == "twist";
}

/// The entry for a parameter, which knows whether electronvolts and waves make sense for it.
std::optional<Entry> entry_for(const Entry& table, const Parameter& parameter) {
  const std::string_view key = parameter.name;
  const std::optional<Entry> entry = table.find(key);
  if (!entry) return std::nullopt;
  return entry->in_context(
      {.is_wavelength = key.ends_with("wavelength") || key.ends_with("wavelengths"),
       .is_direction = names_an_orientation(key) || key.starts_with("tilt") || key == "rotation",
       .wavelength = table.context().wavelength});
}

/// The plain numbers of a value, a list, a range or a batch. Empty if any has a unit.
std::vector<double> bare_numbers(const Entry& entry) {
  const Entry values = entry.find("batch").value_or(entry);
  const std::vector<Entry> items = values.is_list() ? values.items()
                                   : values.has("from")
                                       ? std::vector{values.at("from"), values.at("to")}
                                       : std::vector{values};
  std::vector<double> numbers;
  for (const Entry& item : items) {
    if (item.is_text() || item.is_list() || item.is_table()) return {};
    numbers.push_back(item.number("a number"));
  }
  return numbers;
}

/// Refuses degrees that lack their unit, where nobody means that many radians: a round direction
/// past two full turns, a retardance of 90 or 180, or an angle that only degrees bring into range.
void refuse_bare_degrees(const Entry& entry, const Parameter& parameter) {
  const std::vector<double> numbers =
      parameter.unit == Unit::angle ? bare_numbers(entry) : std::vector<double>{};
  if (numbers.empty()) return;
  const double largest = std::ranges::max(numbers, {}, [](double any) { return std::abs(any); });
  const auto are_multiples_of = [&](double step) {
    return std::ranges::all_of(numbers, [=](double any) { return std::fmod(any, step) == 0; });
  };
  const std::string_view key = parameter.name;
  const bool is_round = key == "retardance"
                            ? are_multiples_of(90)
                            : names_an_orientation(key) && std::fmod(largest, 0.5) == 0;
  const bool fits_as_degrees = !parameter.range.contains(largest) &&
                               parameter.range.contains(largest * std::numbers::pi / 180);
  if ((is_round && std::abs(largest) > 4 * std::numbers::pi) || fits_as_degrees) {
    const std::string limit = fits_as_degrees ? ", and must be " + to_string(parameter.range) : "";
    entry.refuse(fmt::format(
        R"({0:g} without a unit is in radians{1}; for degrees write "{0:g} deg")", largest, limit));
  }
}

/// Prescriptions give a flat surface an infinite radius, or one of 0.
bool stands_for_flat(const Entry& entry, const Parameter& parameter) {
  const bool is_radius = parameter.name.ends_with("radius") && parameter.if_absent == "flat";
  if (!is_radius || entry.is_list() || entry.is_table()) return false;
  const Names words{"inf", "-inf", "infinity", "flat"};
  return std::ranges::count(words, lower_case(entry.written())) > 0 ||
         read_quantity(entry, parameter.unit) == 0;
}

/// `subject` names the table in messages.
void read_parameter(const Entry& table, const std::string& subject, const Parameter& parameter,
                    const GroupReader& read_group) {
  const std::optional<Entry> entry = entry_for(table, parameter);
  const auto from_file =
      can_be_set_by_lens_file(parameter) ? read_lens_file(table, parameter) : std::nullopt;
  if (from_file) {
    *std::get<System*>(parameter.slot) = *from_file;
  } else if (is_set_by_dataset_keys(parameter)) {
    *std::get<MapSlot>(parameter.slot).member = read_dataset(table, MapSlot::Kind::samples);
  } else if (entry && !stands_for_flat(*entry, parameter)) {
    std::visit(SlotReader{*entry, parameter, read_group}, parameter.slot);
    if (parameter.if_absent.empty() && !is_given(parameter)) entry->refuse("must not be empty");
    refuse_bare_degrees(*entry, parameter);
  }
  // The check names the key itself.
  entry.value_or(table).labelled(subject).placing([&] { check(parameter); });
}

Element read_part(const Entry& entry, Element part, std::size_t number) {
  const Description description = part.describe();
  const std::string subject = fmt::format("{} {}", description.type, number);
  const Entry table = entry.labelled(subject);
  if (const auto keys = table.find("vary")) {
    keys->refuse(R"(belongs to the step, which names a part's key as in "surfaces.2.radius")");
  }
  Names keys;
  for (const Parameter& parameter : description.parameters) keys.push_back(parameter.name);
  table.allow_keys(keys);
  for (const Parameter& parameter : description.parameters) {
    read_parameter(table, subject, parameter, {});
  }
  part.labels().origin = table.place();
  return part;
}

System read_parts(const Entry& list, std::string_view type) {
  std::vector<Element> blanks = part_catalogue();
  Names types;
  for (Element& blank : blanks) types.push_back(blank.describe().type);
  const Element& blank = blanks[list.placing([&] { return find_name("part", type, types); })];
  if (!list.is_list()) list.refuse_as_not(fmt::format("a list with a table for each {}", type));
  const std::vector<Entry> tables = list.items();
  if (tables.size() > limits::parts) {
    list.refuse(fmt::format("the list is past the limit of {}", limits::parts));
  }
  System parts;
  for (const Entry& table : tables) parts.add(read_part(table, blank, parts.elements().size() + 1));
  return parts;
}

}  // namespace

bool is_set_by_dataset_keys(const Parameter& parameter) {
  const auto* slot = std::get_if<MapSlot>(&parameter.slot);
  return slot != nullptr && slot->kind == MapSlot::Kind::samples;
}

bool takes_material_or_map(const Parameter& parameter) {
  const auto* slot = std::get_if<MapSlot>(&parameter.slot);
  return slot != nullptr && parameter.name == "index" &&
         (slot->kind == MapSlot::Kind::complex || slot->kind == MapSlot::Kind::volume);
}

bool names_a_record(const Parameter& parameter) {
  return parameter.name == "name" && std::holds_alternative<std::string*>(parameter.slot);
}

Names keys_of(const Description& description) {
  Names keys{"type"};
  for (const Parameter& parameter : description.parameters) {
    if (is_set_by_dataset_keys(parameter)) {
      keys.insert(keys.end(), dataset_keys.begin(), dataset_keys.end());
    } else {
      keys.push_back(parameter.name);
    }
    if (!can_be_set_by_lens_file(parameter)) continue;
    for (const FileKey& key : lens_file_keys) keys.push_back(key.name);
  }
  keys.insert(keys.end(), {"id", "vary"});
  return keys;
}

void read_parameters(const Entry& step, const Description& description,
                     const GroupReader& read_group) {
  step.allow_keys(keys_of(description));
  for (const Parameter& parameter : description.parameters) {
    read_parameter(step, std::string(description.type), parameter, read_group);
  }
}

}  // namespace undula::io
