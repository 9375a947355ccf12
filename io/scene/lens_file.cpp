#include "io/scene/lens_file.hpp"

#include <fmt/core.h>

#include "io/scene/values.hpp"

namespace undula::io {

GlassSources read_glass_sources(const Entry& table) {
  GlassSources sources;
  if (const auto glasses = table.find("glasses")) {
    for (const std::string& name : glasses->keys()) {
      sources.glasses[name] = read_material(glasses->at(name).labelled("glass " + in_quotes(name)));
    }
  }
  if (const auto files = table.find("catalogues")) {
    for (const Entry& file : files->is_list() ? files->items() : files->one_or_more()) {
      sources.catalogues.push_back(file.path());
    }
  }
  return sources;
}

std::optional<System> read_lens_file(const Entry& step, const Parameter& parameter) {
  const std::optional<Entry> file = step.find("file");
  if (file.has_value() == step.has(parameter.name)) {
    step.refuse(fmt::format("give either {} or a file", parameter.name));
  }
  if (!file) {
    for (const FileKey& key : lens_file_keys) {
      if (step.has(key.name)) step.at(key.name).refuse("only a lens from a file takes this key");
    }
    return std::nullopt;
  }
  const std::filesystem::path path = file->path();
  const GlassSources sources = read_glass_sources(step);
  return file->placing([&] { return read_zemax(path, sources).lens.surfaces; });
}

}  // namespace undula::io
