#include "optics/model/parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "undula/engine/system.hpp"
#include "undula/error.hpp"

namespace undula::engine {

KeyInPart follow_parts(const Description& description, const std::string& key) {
  const std::size_t dot = std::min(key.find('.'), key.size());
  const auto list = std::ranges::find(description.parameters, key.substr(0, dot), &Parameter::name);
  if (list == description.parameters.end() || list->part.empty()) return {description, key};

  const std::vector<Element>& parts = std::get<System*>(list->slot)->elements();
  if (parts.empty()) throw InputError(fmt::format("there are no {}", list->name));
  std::size_t number = 0;
  const char* rest =
      std::from_chars(&key[std::min(dot + 1, key.size())], &key[key.size()], number).ptr;
  if (number < 1 || number > parts.size() || *rest != '.' || key[dot + 1] == '0') {
    throw InputError(fmt::format("the key of a {} is written {}.N.KEY, with N from 1 to {}",
                                 list->part, list->name, parts.size()));
  }
  // The slot gives the right to change the parts, which a system only shows as constant.
  KeyInPart inner = follow_parts(const_cast<Element&>(parts[number - 1]).describe(), rest + 1);
  inner.way.emplace(inner.way.begin(), list->name, number - 1);
  return inner;
}

}  // namespace undula::engine
