#include "io/zemax/glasses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "io/names.hpp"
#include "undula/io/materials.hpp"

namespace undula::io::zemax {
namespace {

/// The words of a GLAS line.
enum Word : std::size_t {
  glass = 1,
  solve = 2,
  index = 4,
  abbe,
  partial,
  index_offset = 10,
  abbe_offset
};

bool is_model(const Line& line) { return line.has(glass, "___BLANK") || line.has(solve, "1"); }

/// A name that the file lacks is most likely a slip, which would leave the built-in glass in place.
void refuse_unused(Lines lines, const std::map<std::string, Material>& glasses) {
  std::set<std::string_view> used;
  for (const Line& line : lines) {
    if (line.has(0, "GLAS") && line.words.size() > glass && !is_model(line) &&
        !line.has(glass, "MIRROR")) {
      used.insert(line.word(glass));
    }
  }
  for (const auto& entry : glasses) {
    const std::string wanted = lower_case(entry.first);
    if (std::ranges::count(used, wanted, lower_case) > 0) continue;
    throw InputError(fmt::format("{}: the file does not use the glass {}; it names {}",
                                 printable(lines.front().file->string()), in_quotes(entry.first),
                                 used.empty() ? "none" : printable(joined(used))));
  }
}

Material with_index_at(double wavelength, Material material) {
  try {
    material.index(wavelength);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}, the file's primary wavelength", error.what()));
  }
  return material;
}

}  // namespace

Glasses::Glasses(Lines lines, const GlassSources& sources, double primary_wavelength)
    : primary_wavelength_(primary_wavelength) {
  refuse_unused(lines, sources.glasses);
  for (const auto& [name, material] : sources.glasses) {
    if (!own_.emplace(lower_case(name), material).second || !material.given()) {
      throw InputError(fmt::format("the glass {} must be given one material", in_quotes(name)));
    }
  }
  for (const std::filesystem::path& path : sources.catalogues) {
    for (const auto& [name, material] : read_glass_catalogue(path)) {
      own_.emplace(lower_case(name), material);
    }
  }
  if (const Line* line = find(lines, "GCAT")) {
    catalogues_.assign(line->words.begin() + 1, line->words.end());
  }
}

Material Glasses::named(const std::string& name) const {
  if (const auto own = own_.find(lower_case(name)); own != own_.end()) return own->second;
  if (const std::optional<Material> built_in = Material::find(name, catalogues_)) return *built_in;
  throw InputError(fmt::format(
      "unknown glass {}; give its material among the glasses, or a catalogue (.agf) that has it",
      in_quotes(name)));
}

Material Glasses::material_of(const Line& line) const {
  const std::string& name = line.word(glass);
  if (line.has(solve, "4") &&
      (line.number_or_zero(index_offset) != 0 || line.number_or_zero(abbe_offset) != 0)) {
    line.refuse(fmt::format("the offset solve on the glass {} is not supported", in_quotes(name)));
  }
  // Beside a glass's name, these numbers are often placeholders.
  const std::array model = is_model(line) ? std::array{line.positive(index), line.number(abbe),
                                                       line.number_or_zero(partial)}
                                          : std::array<double, 3>{};
  return line.placing([&] {
    Material material =
        is_model(line) ? Material::model_glass(model[0], model[1], model[2]) : named(name);
    return with_index_at(primary_wavelength_, std::move(material));
  });
}

}  // namespace undula::io::zemax
