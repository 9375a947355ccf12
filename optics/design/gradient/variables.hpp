// The varied parameters of a system, as arrays.
#pragma once

#include "engine/array/varied_maps.hpp"
#include "undula/engine/gradient.hpp"

namespace undula::engine {

struct Variable {
  std::string place;  ///< For messages: "scene.toml:12: slm/phase".
  Unit unit = Unit::none;
  Range range;
  bool is_map = false;
  /// What a plan reads as it runs, for a map and for numbers that are inputs.
  std::shared_ptr<VariedSource> source;
};

class Variables {
 public:
  /// Finds what `vary` has marked, in groups too. Refuses by name what is not continuous.
  explicit Variables(const System& system);

  const std::map<std::string, Variable>& all() const { return variables_; }
  const Variable& at(const std::string& name) const;
  const Arrays& values() const { return values_; }
  /// Those of them that are not maps.
  Arrays numbers() const;
  void set(const std::string& name, const Array& values);

  /// A part of the system, with `numbers` in place of its own. Maps read their VariedSource.
  System assigned(const System& system, const Arrays& numbers) const;

 private:
  std::map<std::string, Variable> variables_;
  Arrays values_;
};

/// The system with other first values for some varied parameters. Their batch may be longer, if the
/// element takes one there.
System with_values(const System& system, const Arrays& values);

}  // namespace undula::engine
