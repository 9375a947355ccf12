#include "io/scene/design_memory.hpp"

#include <fmt/core.h>

#include "engine/array/text.hpp"
#include "io/scene/script.hpp"

namespace undula::io {

std::optional<optics::DesignMemory> design_memory_of(const Scene& scene, Options options) {
  if (scene.script->varied_axes().empty() || scene.loss.elements().empty() ||
      !scene.sweep.empty()) {
    return std::nullopt;
  }
  options.device = Device::cpu;
  const Index limit = options.max_memory;
  const optics::DesignMemory memory =
      optics::design_memory(scene.system, scene.setting, scene.loss, scene.optimization, options);
  if (limit > 0 && memory.optimization > limit && scene.script->root_at(0).has("optimize")) {
    throw InputError(fmt::format("the optimisation needs {} of memory, and the limit is {}",
                                 engine::bytes_text(memory.optimization),
                                 engine::bytes_text(limit)));
  }
  return memory;
}

std::string design_text(const optics::DesignMemory& memory) {
  return fmt::format("memory for the gradient: {}\nmemory for the optimisation: {}\n",
                     engine::bytes_text(memory.gradient), engine::bytes_text(memory.optimization));
}

}  // namespace undula::io
