// What a scene says for gradients and optimisation: `id`, `vary`, [loss] and [optimize].
#pragma once

#include <map>
#include <set>

#include "io/scene/entry.hpp"
#include "undula/io/scene.hpp"

namespace undula::io {

/// The axes that each varied parameter was written with, in the order that h5dump lists them.
/// Result files keep them for gradients and best values.
using VariedAxes = std::map<std::string, std::vector<std::string>>;

class DesignReader {
 public:
  /// Labels an element whose parameters have been read from `step`, and notes its records.
  void read_labels(const Entry& step, Element& element);
  /// Reads the two tables, after every step. `elements` are those that the steps may name.
  void read_tables(const Entry& root, std::vector<Element> elements, Scene& scene);
  VariedAxes varied_axes() const;

 private:
  struct Varied {
    Unit unit = Unit::none;
    std::vector<std::string> axes;
  };

  std::string read_varied_key(const Entry& step, const Entry& item, const std::string& id,
                              const Description& description);
  System read_losses(const Entry& tables, std::vector<Element> elements);
  Optimization read_optimization(const Entry& table) const;
  /// Calls `read(name, value, unit)` for each parameter that a table by their names has a value
  /// for, or for all of them if the entry is one value.
  template <class Read>
  void for_each_varied(const Entry& entry, bool is_one_value, const Read& read) const;
  Names varied_names(const Entry& asking) const;

  std::set<std::string> ids_;
  std::set<std::string> records_;
  std::map<std::string, Varied> varied_;
};

/// All that the scene says outside [optimize], in a form that comments and layout do not change.
std::string problem_text(const Scene& scene);

}  // namespace undula::io
