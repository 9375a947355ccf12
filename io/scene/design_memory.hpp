// The memory that a scene's gradient and optimisation will take.
#pragma once

#include "optics/design/optimize/memory.hpp"
#include "undula/io/scene.hpp"

namespace undula::io {

/// None unless the scene has a gradient. Throws InputError if that is past `max_memory`, or if the
/// scene asks for an optimisation that is.
std::optional<optics::DesignMemory> design_memory_of(const Scene& scene, Options options);

/// The lines that follow the scene's report.
std::string design_text(const optics::DesignMemory& memory);

}  // namespace undula::io
