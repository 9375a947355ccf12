#include "optics/design/gradient/variables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "optics/model/numbers.hpp"
#include "optics/model/parts.hpp"
#include "undula/engine/placement.hpp"
#include "undula/error.hpp"

namespace undula {
namespace engine {
namespace {

/// One of an element's varied keys.
struct Marked {
  std::string name;
  std::string place;
  Parameter parameter;
  std::string part;  ///< Of a pair: "x", "y", "xy" or empty.
};

/// The parameter that a key names in one table, and the key's part of a pair.
std::pair<Parameter, std::string> named(const Description& description, const std::string& key) {
  const std::size_t dot = std::min(key.find('.'), key.size());
  const std::string whole = key.substr(0, dot);
  const std::string part = key.substr(std::min(dot + 1, key.size()));
  const auto found = std::ranges::find(description.parameters, whole, &Parameter::name);
  if (found == description.parameters.end()) {
    std::string keys;
    for (const Parameter& parameter : description.parameters)
      keys.append(" ").append(parameter.name);
    throw InputError(fmt::format("{} has no such parameter; it has{}", description.type, keys));
  }
  const bool is_pair = std::holds_alternative<Pair<Value>*>(found->slot);
  if (dot < key.size() && !(is_pair && (part == "x" || part == "y" || part == "xy"))) {
    throw InputError("only a pair has parts, which are .x, .y and .xy");
  }
  return {*found, part};
}

Marked marked(const Element::Labels& labels, const Description& description,
              const std::string& key) {
  const std::string name =
      labels.id + "/" + (key.ends_with(".xy") ? key.substr(0, key.rfind('.')) : key);
  const std::string place = labels.origin.empty() ? name : labels.origin + ": " + name;
  try {
    if (labels.id.empty()) throw InputError("a step with varied parameters needs an id");
    const KeyInPart inner = follow_parts(description, key);
    const auto [parameter, part] = named(inner.description, inner.key);
    return {name, place, parameter, part};
  } catch (const InputError& error) {
    throw InputError(place + ": " + error.what());
  }
}

/// A copy of the system, after `visit` has seen each of its varied keys.
System visited(const System& system, const std::function<void(const Marked&)>& visit) {
  std::vector<Element> elements = system.elements();
  for (Element& element : elements) {
    const Description description = element.describe();
    for (const std::string& key : element.labels().varied) {
      visit(marked(element.labels(), description, key));
    }
    for (const Parameter& parameter : description.parameters) {
      if (const auto* steps = std::get_if<System*>(&parameter.slot)) {
        **steps = visited(**steps, visit);
      }
    }
  }
  return System(std::move(elements));
}

Array on_cpu(const Array& array) {
  return array.device() == Device::cpu ? array : array.to(Device::cpu);
}

}  // namespace

Variables::Variables(const System& system) {
  visited(system, [&](const Marked& key) {
    Variable variable{key.place, key.parameter.unit, key.parameter.range};
    try {
      if (variables_.contains(key.name)) throw InputError("it is varied twice; ids must differ");
      if (!is_given(key.parameter)) throw InputError("it is varied, so it needs a first value");
      check(key.parameter);
      if (const auto* slot = std::get_if<MapSlot>(&key.parameter.slot)) {
        const Source& given = slot->member->source();
        variable.source = std::make_shared<VariedSource>(on_cpu(slot->member->read()), given.name(),
                                                         given.frame());
        variable.is_map = true;
      } else {
        variable.source =
            std::make_shared<VariedSource>(numbers_in(key.parameter.slot, key.part), key.name);
      }
      values_[key.name] = variable.source->samples;
    } catch (const InputError& error) {
      throw InputError(key.place + ": " + error.what());
    }
    variables_[key.name] = std::move(variable);
  });
}

const Variable& Variables::at(const std::string& name) const {
  if (const auto found = variables_.find(name); found != variables_.end()) return found->second;
  std::string names;
  for (const auto& entry : variables_) names += " " + entry.first;
  throw InputError(fmt::format("\"{}\" is not among the varied parameters:{}", name, names));
}

Arrays Variables::numbers() const {
  Arrays found = values_;
  std::erase_if(found, [&](const auto& entry) { return at(entry.first).is_map; });
  return found;
}

void Variables::set(const std::string& name, const Array& values) {
  const Variable& variable = at(name);
  Array& held = values_.at(name);
  if (values.shape() != held.shape() || (is_complex(values.type()) && !is_complex(held.type()))) {
    throw InputError(fmt::format("{}: its values must be {}of {}, and these have {}",
                                 variable.place, is_complex(held.type()) ? "" : "real and ",
                                 to_string(held.shape()), to_string(values.shape())));
  }
  const bool can_share = variable.is_map && values.type() == held.type();
  held = can_share ? values : on_cpu(values).to(held.type());
  variable.source->samples = held;
}

System with_values(const System& system, const Arrays& values) {
  return visited(system, [&](const Marked& key) {
    const auto found = values.find(key.name);
    if (found == values.end()) return;
    const auto* slot = std::get_if<MapSlot>(&key.parameter.slot);
    if (slot == nullptr) return put_numbers(key.parameter.slot, key.part, found->second);
    const std::optional<Placement> place = placement_of(*slot->member);
    *slot->member = place ? placed(found->second, *place) : Map(found->second);
  });
}

System Variables::assigned(const System& system, const Arrays& numbers) const {
  return visited(system, [&](const Marked& key) {
    if (const auto* slot = std::get_if<MapSlot>(&key.parameter.slot)) {
      const Map varied(std::shared_ptr<const Source>(at(key.name).source));
      const std::optional<Placement> place = placement_of(*slot->member);
      *slot->member = place ? placed(varied, *place) : varied;
    } else {
      put_numbers(key.parameter.slot, key.part, numbers.at(key.name));
    }
  });
}

}  // namespace engine

Element vary(Element element, std::string id, std::vector<std::string> keys) {
  element.labels().id = std::move(id);
  element.labels().varied = std::move(keys);
  return element;
}

}  // namespace undula
