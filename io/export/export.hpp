// Writing a record or a designed map in the formats that other programs read.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "io/names.hpp"
#include "undula/engine/shape.hpp"

namespace undula::io {

inline const Names part_names{"re", "im", "amplitude", "phase", "intensity"};

struct ExportRequest {
  std::string source;
  /// A record, a designed map as "id/key", or any other dataset. Empty for the only one.
  std::string name;
  /// The ending of its name gives the format.
  std::string output;
  /// One of `part_names`, or empty for the values as they are.
  std::string part;
  /// The one entry to take along each of these axes, by its number or by a length with its unit.
  std::map<Axis, std::string> at;
  /// How many levels a PNG uses.
  std::optional<Index> levels;
  /// The value of a PNG's highest level, with its unit. Empty for a phase that wraps.
  std::string white;
};

/// Replaces the output whole or not at all, and returns a line that says what it holds.
std::string export_map(const ExportRequest& request);

}  // namespace undula::io
