// What a result file keeps of its scene.
#pragma once

#include "undula/io/scene.hpp"

namespace undula::io {

/// All that is needed to read a scene again.
struct Provenance {
  std::string text;
  /// Where the scene's paths start.
  std::filesystem::path folder = {};
  Overrides overrides = {};
};

/// Goes before the name of a swept parameter's coordinate if a record has that name already.
inline constexpr std::string_view swept_prefix = "swept_";

/// Throws InputError unless the file is a result with a scene. If that scene's folder is gone, the
/// file's own takes its place.
Provenance read_provenance(const std::filesystem::path& path);

/// A result file with the scene's provenance, whose records get the sweep's coordinates.
std::shared_ptr<Destination> result_of_scene(const std::filesystem::path& path, const Scene& scene,
                                             Compression compression);

}  // namespace undula::io
