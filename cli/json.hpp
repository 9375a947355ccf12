// What --json prints. docs/scenes.md lists the keys.
#pragma once

#include "io/contents.hpp"
#include "optics/design/optimize/memory.hpp"
#include "undula/io/scene.hpp"
#include "undula/io/zemax.hpp"

namespace undula::cli {

std::string check_json(const Scene& scene, const Report& report,
                       const std::optional<optics::DesignMemory>& design);
std::string run_json(const Scene& scene, const Report& report, const std::string& output,
                     double seconds);
std::string info_json(const io::Contents& contents);
/// docs/zemax.md lists these keys.
std::string lens_json(const LensDesign& design, const optics::FirstOrder& data);

}  // namespace undula::cli
