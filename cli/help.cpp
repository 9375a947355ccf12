#include "cli/help.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/array/text.hpp"
#include "io/quantity.hpp"
#include "io/scene/lens_file.hpp"
#include "io/scene/step.hpp"
#include "optics/model/materials/built_in.hpp"
#include "undula/optics/catalogue.hpp"
#include "undula/optics/losses.hpp"

namespace undula::cli {
namespace {

struct Key {
  std::string name;
  std::string form;      ///< What it takes, with its unit and range.
  std::string fallback;  ///< Its default; empty if it is required.
  std::string help;
};

/// Names the forms that a slot takes in a scene, and writes its value as a scene would.
/// Both functions have an overload for each alternative of Slot.
struct SlotText {
  const Parameter& parameter;

  std::string quantity() const {
    constexpr std::array kinds{"number", "length", "angle", "time", "power"};
    const std::string range = to_string(parameter.range);
    return kinds.at(static_cast<std::size_t>(parameter.unit)) + (range.empty() ? "" : " " + range);
  }

  std::string form(bool*) const { return "true or false"; }
  std::string form(Index*) const { return "whole " + quantity(); }
  std::string form(double*) const { return quantity(); }
  std::string form(std::optional<double>*) const { return quantity(); }
  std::string form(std::string*) const { return "text"; }
  std::string form(Value*) const { return quantity() + ": one or a batch"; }
  std::string form(Pair<Value>*) const { return quantity() + ": a pair or a batch"; }
  std::string form(Distances*) const { return quantity() + ": one, a list, a range or a batch"; }
  std::string form(std::vector<Axis>*) const { return "list of axes"; }
  std::string form(Polarization*) const { return "complex [Ex, Ey]: one or a batch"; }
  std::string form(System*) const {
    if (parameter.part.empty()) return "list of steps";
    return fmt::format("list of tables, each with the keys of a `{}`", parameter.part);
  }
  std::string form(GridRequest*) const { return "{ size, pitch, center }"; }
  std::string form(Material*) const { return "complex number or material"; }
  std::string form(Pair<Index>*) const { return "whole " + quantity() + ": a pair"; }
  std::string form(std::vector<double>*) const { return quantity() + ": one, a list or a range"; }
  std::string form(std::vector<Index>*) const {
    return "whole " + quantity() + ": one, a list or { from, to }";
  }
  std::string form(List<double>*) const { return quantity() + ": a list, or a batch of lists"; }
  std::string form(List<Pair<double>>*) const {
    return quantity() + ": a list of [x, y], or a batch of lists";
  }
  std::string form(const Choice& choice) const {
    return '"' + io::joined(choice.names, "\", \"") + '"';
  }
  std::string form(const MapSlot& slot) const {
    if (slot.kind == MapSlot::Kind::matrix)
      return "complex [[a, b], [c, d]]: one, a map or a batch";
    if (slot.kind == MapSlot::Kind::tensor) return "complex 3 × 3 matrix: one, a map or a batch";
    const std::string values = (slot.kind == MapSlot::Kind::real ? "" : "complex ") + quantity();
    const bool is_volume = slot.kind == MapSlot::Kind::volume;
    return values + (is_volume ? ": a map of (z, y, x)" : ": one, a map or a batch") +
           (io::takes_material_or_map(parameter) ? "; or a material" : "");
  }

  std::string number(double value) const {
    if (value == 0 || parameter.unit == Unit::none) return fmt::format("{:g}", value);
    if (parameter.unit == Unit::length) return '"' + length_text(value) + '"';
    if (parameter.unit != Unit::angle) {
      return fmt::format("\"{:g} {}\"", value, io::si_symbol(parameter.unit));
    }
    return fmt::format("\"{:g} deg\"", value * 180 / std::numbers::pi);
  }
  std::string number(Complex value) const {
    if (value.imag() == 0) return number(value.real());
    return fmt::format("{{ re = {}, im = {} }}", number(value.real()), number(value.imag()));
  }
  template <class Values, class Text>
  static std::string list(const Values& values, const Text& text_of) {
    std::vector<std::string> texts(values.size());
    std::ranges::transform(values, texts.begin(), text_of);
    return fmt::format("[{}]", io::joined(texts));
  }

  std::string value(const bool* flag) const { return *flag ? "true" : "false"; }
  std::string value(const Index* whole) const { return std::to_string(*whole); }
  std::string value(const double* single) const { return number(*single); }
  std::string value(const std::optional<double>* single) const { return number(**single); }
  std::string value(const std::string* text) const { return io::in_quotes(*text); }
  std::string value(const Value* all) const {
    if (all->values().size() == 1) return number(all->values().front());
    return list(all->values(), [&](double entry) { return number(entry); });
  }
  std::string value(const Pair<Value>* pair) const {
    if (pair->x == pair->y) return value(&pair->x);
    return fmt::format("[{}, {}]", value(&pair->x), value(&pair->y));
  }
  std::string value(const std::vector<Axis>* axes) const {
    return list(*axes, [](Axis axis) { return io::in_quotes(name_of(axis)); });
  }
  std::string value(const Polarization* polarization) const {
    return list(polarization->vectors.at({}), [&](Complex entry) { return number(entry); });
  }
  std::string value(const System*) const { return "steps of its own"; }
  std::string value(const GridRequest*) const { return "a grid of its own"; }
  std::string value(const Material* material) const { return material->name(); }
  std::string value(const Pair<Index>* pair) const {
    return pair->x == pair->y ? value(&pair->x) : fmt::format("[{}, {}]", pair->x, pair->y);
  }
  std::string value(const std::vector<double>* numbers) const {
    return list(*numbers, [&](double entry) { return number(entry); });
  }
  std::string value(const std::vector<Index>* numbers) const {
    return list(*numbers, [&](Index entry) { return value(&entry); });
  }
  std::string value(const List<double>* numbers) const { return value(&numbers->at({})); }
  std::string value(const List<Pair<double>>* points) const {
    return list(points->at({}), [&](const Pair<double>& point) {
      return fmt::format("[{}, {}]", number(point.x), number(point.y));
    });
  }
  std::string value(const Choice& choice) const {
    return io::in_quotes(choice.names.at(choice.get()));
  }
  std::string value(const MapSlot& slot) const {
    if (slot.member->shape() != Shape{}) return "a map of its own";
    return number(slot.member->read().at({}));
  }
};

Key key_of(const Parameter& parameter) {
  const SlotText text{parameter};
  Key key{.name = std::string(parameter.name),
          .form = std::visit([&](const auto& slot) { return text.form(slot); }, parameter.slot),
          .fallback = std::string(parameter.if_absent),
          .help = std::string(parameter.help)};
  if (is_given(parameter) && key.fallback.empty()) {
    key.fallback = std::visit([&](const auto& slot) { return text.value(slot); }, parameter.slot);
  }
  return key;
}

void add_lens_file_keys(std::vector<Key>& keys) {
  keys.back().fallback = io::surfaces_if_absent;
  for (const io::FileKey& key : io::lens_file_keys) {
    keys.push_back({std::string(key.name), std::string(key.form), std::string(key.if_absent),
                    std::string(key.help)});
  }
}

std::vector<Key> keys_for_help(const Description& description) {
  std::vector<Key> keys;
  for (const Parameter& parameter : description.parameters) {
    if (!io::is_set_by_dataset_keys(parameter)) {
      keys.push_back(key_of(parameter));
      if (io::can_be_set_by_lens_file(parameter)) add_lens_file_keys(keys);
      continue;
    }
    keys.push_back(
        {"file", "text", "",
         "An HDF5, NumPy, MATLAB, FITS or CSV file or an image, relative to the scene."});
    keys.push_back({"dataset", "text", "the file's only array",
                    std::string(parameter.help) +
                        " Two datasets are `{ re, im }` or `{ amplitude, phase }`."});
    keys.push_back({"axes", "list of axes", "those that the file names, or (y, x)",
                    "The dataset's axes, in the order that `undula info` lists them."});
    keys.push_back(
        {"scale", "number", "1", "The value that a stored 1, or white in an image, represents."});
    keys.push_back({"missing", "number", "they are refused",
                    "The value that replaces samples that are NaN or marked as missing."});
    keys.push_back(
        {"pitch", "pair of lengths", "the file's, or else the grid's",
         "The pitch of the stored samples. They are resampled if the grid's pitch differs."});
    keys.push_back(
        {"interpolation", "cubic or nearest", "cubic", "The interpolation that resamples them."});
  }
  return keys;
}

std::string_view first_sentence(std::string_view text) {
  const std::size_t stop = text.find(". ");
  return stop == std::string_view::npos ? text : text.substr(0, stop + 1);
}

/// Broken at spaces into lines that fit a terminal, of which all but the first start with `indent`
/// spaces. The first is taken to be indented already.
std::string wrapped(std::string_view text, std::size_t indent) {
  const std::size_t width = 88 - indent;
  std::string result;
  while (text.size() > width && text.rfind(' ', width) != std::string_view::npos) {
    const std::size_t end = text.rfind(' ', width);
    result += fmt::format("{}\n{:{}}", text.substr(0, end), "", indent);
    text.remove_prefix(end + 1);
  }
  return result.append(text) + "\n";
}

/// The text with nothing that Markdown would take for a table's border, emphasis or HTML.
std::string for_markdown(std::string_view text) {
  std::string result;
  bool in_code = false;
  for (const char character : text) {
    if (character == '`') in_code = !in_code;
    if (character == '|' || (!in_code && (character == '*' || character == '<'))) result += '\\';
    result += character;
  }
  return result;
}

std::string markdown_section(const Description& description) {
  std::string text =
      fmt::format("\n## {}\n\n{}\n", description.type, for_markdown(description.help));
  const std::vector<Key> keys = keys_for_help(description);
  if (!keys.empty()) text += "\n| Key | Takes | Default | Meaning |\n|---|---|---|---|\n";
  for (const Key& key : keys) {
    text += fmt::format("| `{}` | {} | {} | {} |\n", key.name, for_markdown(key.form),
                        key.fallback.empty() ? "required" : for_markdown(key.fallback),
                        for_markdown(key.help));
  }
  return text;
}

/// A table of the elements, and a section for each.
std::string markdown_part(std::vector<Element> elements) {
  std::string table = "| Type | Effect |\n|---|---|\n";
  std::string sections;
  for (Element& element : elements) {
    const Description description = element.describe();
    table += fmt::format("| [`{0}`](#{0}) | {1} |\n", description.type,
                         for_markdown(first_sentence(description.help)));
    sections += markdown_section(description);
  }
  return table + sections;
}

}  // namespace

std::string list_of_steps() {
  constexpr std::size_t column = 24;
  std::string sources = "Sources, of which one starts a scene:\n";
  std::string others = "\nOther steps:\n";
  std::string losses = "\nLosses, for the table [loss]:\n";
  const auto line = [&](const Description& description) {
    return fmt::format("  {:{}} {}", description.type, column - 3,
                       wrapped(first_sentence(description.help), column));
  };
  for (Element& element : catalogue()) {
    const Description description = element.describe();
    (description.is_source ? sources : others) += line(description);
  }
  for (Element& loss : loss_catalogue()) losses += line(loss.describe());
  std::string parts = "\nParts, which a step has a list of:\n";
  for (Element& part : part_catalogue()) parts += line(part.describe());
  return sources + others + parts + losses +
         "\n`undula help STEP` lists the keys of a step, a part or a loss.\n"
         "`undula help materials` lists the built-in materials.\n";
}

std::string list_of_materials() {
  std::string text = "A=B says that A is another name for B. HOYA:F2 picks a catalogue.\n";
  std::string names;
  const std::span<const engine::MaterialRow> rows = engine::material_rows();
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    names += fmt::format("{}{}", names.empty() ? "" : " ", row->name);
    if (row->form == engine::MaterialRow::alias) names += fmt::format("={}", row->text);
    if (row + 1 != rows.end() && row[1].catalogue == row->catalogue) continue;
    text += fmt::format("\n{}\n  {}", row->catalogue, wrapped(names, 2));
    names.clear();
  }
  return text;
}

std::string help_on_step(const std::string& type) {
  std::vector<Element> elements = catalogue();
  for (Element& loss : loss_catalogue()) elements.push_back(std::move(loss));
  for (Element& part : part_catalogue()) elements.push_back(std::move(part));
  io::Names types;
  for (Element& element : elements) types.push_back(element.describe().type);
  const Description description = elements[io::find_name("step", type, types)].describe();

  std::string text = fmt::format("{}\n  {}", description.type, wrapped(description.help, 2));
  for (const Key& key : keys_for_help(description)) {
    text += fmt::format("\n  {} ({})\n      {}      {}", key.name,
                        key.fallback.empty() ? "required" : "default: " + key.fallback,
                        wrapped(key.help, 6), wrapped("Takes: " + key.form, 6));
  }
  return text;
}

std::string markdown_reference() {
  return "# Elements\n\n"
         "<!-- Made from the elements' tables: build/undula help --markdown > docs/elements.md "
         "-->\n\n"
         "Each section is a `type` of step, and `undula help TYPE` prints the same. "
         "[Scenes](scenes.md)\n"
         "explains how lengths, angles, pairs, ranges, batches and maps are written.\n\n" +
         markdown_part(catalogue()) +
         "\n# Parts\n\nEach section has the keys of the tables in a step's list, which need no "
         "`type`.\n\n" +
         markdown_part(part_catalogue()) +
         "\n# Losses\n\nEach section is a `type` of [loss](optimization.md#losses).\n\n" +
         markdown_part(loss_catalogue());
}

}  // namespace undula::cli
