// The table of the materials that have names.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace undula::engine {

struct MaterialRow {
  /// Besides these, 1 to 9 are the formulas of refractiveindex.info.
  enum Form : int { alias = 10, model, table };

  std::string_view catalogue;
  std::string_view name;
  int form;
  /// A formula's coefficients, the name in the same catalogue that an alias stands for, the
  /// arguments of a model glass, or a table's wavelength, n and k for each entry.
  std::string_view text;
  /// The range, in micrometres.
  double shortest = 0;
  double longest = 0;
  /// Whether the indices, and whether the wavelengths, are published for vacuum.
  bool is_absolute = false;
  bool in_vacuum = false;
};

/// The catalogues follow each other in the order of preference.
std::span<const MaterialRow> material_rows();

/// All that `Material::named` takes, with and without a catalogue, for suggesting the nearest.
const std::vector<std::string_view>& material_spellings();

}  // namespace undula::engine
