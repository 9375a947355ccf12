#include "undula/engine/parameters.hpp"

#include <fmt/core.h>

#include <cmath>

#include "engine/array/overloaded.hpp"
#include "undula/engine/system.hpp"
#include "undula/error.hpp"

namespace undula {
namespace {

void check_number(std::string_view key, double value, const Range& range) {
  if (range.contains(value)) return;
  const std::string allowed = to_string(range);
  throw InputError(fmt::format("{} is {}, and must be {}", key, value,
                               allowed.empty() ? "a finite number" : allowed));
}

void check_numbers(const Parameter& parameter, const Value& values) {
  for (const double value : values.values()) check_number(parameter.name, value, parameter.range);
}

void check_polarization(std::string_view key, const Polarization& polarization) {
  for (const auto& [ex, ey] : polarization.vectors.values()) {
    const double norm = std::hypot(std::abs(ex), std::abs(ey));
    if (!(norm > 0) || !std::isfinite(norm)) {
      throw InputError(fmt::format("{} must be finite, and not [0, 0]", key));
    }
  }
}

void check_request(std::string_view key, const GridRequest& request) {
  const Grid grid = request.or_else({.size = 1, .pitch = 1.0});
  for (const Axis axis : transverse_axes) {
    check_number(fmt::format("{}.size", key), static_cast<double>(grid.size[axis]),
                 {.lowest = 1, .highest = 1e8});
    check_number(fmt::format("{}.pitch", key), grid.pitch[axis], allow::positive);
    check_number(fmt::format("{}.center", key), grid.center[axis], allow::any);
  }
}

void check_map(const Parameter& parameter, const MapSlot& slot) {
  const Map& map = *slot.member;
  if (slot.kind == MapSlot::Kind::real && is_complex(map.type())) {
    throw InputError(
        fmt::format("{} ({}) is complex, and must be real", parameter.name, map.source().name()));
  }
  if (slot.kind == MapSlot::Kind::real && map.shape().polarization != 1) {
    throw InputError(
        fmt::format("{} ({}) cannot vary with polarization", parameter.name, map.source().name()));
  }
  const Array* samples = map.source().in_memory();
  if (samples != nullptr && samples->device() == Device::cpu && map.shape() == Shape{}) {
    check_number(parameter.name, samples->at({}).real(), parameter.range);
  }
}

}  // namespace

bool Range::contains(double value) const {
  return std::isfinite(value) && value >= lowest && value <= highest &&
         (zero_allowed || value != 0);
}

std::string to_string(const Range& range) {
  const bool open_at_zero = range.lowest == 0 && !range.zero_allowed;
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : " and ") + part; };
  if (std::isfinite(range.lowest)) {
    add(open_at_zero ? "above 0" : fmt::format("at least {:g}", range.lowest));
  }
  if (std::isfinite(range.highest)) add(fmt::format("at most {:g}", range.highest));
  if (!range.zero_allowed && range.lowest < 0) add("other than 0");
  return text;
}

bool is_given(const Parameter& parameter) {
  return std::visit(
      engine::Overloaded{
          [](const std::optional<double>* value) { return value->has_value(); },
          [](const std::string* text) { return !text->empty(); },
          [](const Value* value) { return value->given(); },
          [](const Distances* value) { return value->given(); },
          [](const Pair<Value>* pair) { return pair->x.given() && pair->y.given(); },
          [](const Pair<Index>* pair) { return *pair != Pair<Index>{}; },
          [](const Polarization* value) { return value->vectors.given(); },
          [](const GridRequest* grid) { return grid->size || grid->pitch || grid->center; },
          [](const MapSlot& slot) { return slot.member->given(); },
          [](const Material* material) { return material->given(); },
          [](const std::vector<double>* list) { return !list->empty(); },
          [](const std::vector<Index>* list) { return !list->empty(); },
          [](const List<double>* list) { return !list->empty(); },
          [](const List<Pair<double>>* list) { return !list->empty(); },
          [](const System* steps) { return !steps->elements().empty(); },
          [](const Choice&) { return true; },
          [](const void*) { return true; },
      },
      parameter.slot);
}

void check(const Parameter& parameter) {
  if (!is_given(parameter)) {
    if (!parameter.if_absent.empty()) return;
    // Whole numbers have no other way to be left out.
    const bool is_zero = std::holds_alternative<Pair<Index>*>(parameter.slot);
    throw InputError(fmt::format("{} is {}missing", parameter.name, is_zero ? "0 or " : ""));
  }
  const auto number = [&](double value) { check_number(parameter.name, value, parameter.range); };
  std::visit(engine::Overloaded{
                 [&](const Index* value) { number(static_cast<double>(*value)); },
                 [&](const double* value) { number(*value); },
                 [&](const std::optional<double>* value) { number(**value); },
                 [&](const Value* values) { check_numbers(parameter, *values); },
                 [&](const Distances* values) { check_numbers(parameter, *values); },
                 [&](const Pair<Value>* pair) {
                   check_numbers(parameter, pair->x);
                   check_numbers(parameter, pair->y);
                 },
                 [&](const Polarization* value) { check_polarization(parameter.name, *value); },
                 [&](const GridRequest* request) { check_request(parameter.name, *request); },
                 [&](const MapSlot& slot) { check_map(parameter, slot); },
                 [&](const Pair<Index>* pair) {
                   for (const Axis axis : transverse_axes)
                     number(static_cast<double>((*pair)[axis]));
                 },
                 [&](const std::vector<double>* list) {
                   for (const double value : *list) number(value);
                 },
                 [&](const std::vector<Index>* list) {
                   for (const Index value : *list) number(static_cast<double>(value));
                 },
                 [&](const List<double>* lists) {
                   for (const auto& list : lists->values()) {
                     for (const double value : list) number(value);
                   }
                 },
                 [&](const List<Pair<double>>* lists) {
                   for (const auto& list : lists->values()) {
                     for (const Pair<double>& point : list) {
                       number(point.x);
                       number(point.y);
                     }
                   }
                 },
                 [](const Choice&) {},
                 [](const void*) {},
             },
             parameter.slot);
}

}  // namespace undula
