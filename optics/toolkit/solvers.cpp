#include "undula/optics/toolkit/solvers.hpp"

#include "engine/array/memory.hpp"
#include "optics/model/continuous/harmonics.hpp"
#include "optics/model/lowering.hpp"
#include "optics/model/running.hpp"

namespace undula::optics {

bool is_linear(const Signal& result, const Signal& start) {
  return engine::is_linear(result, start);
}

void reserve_memory(const Light& light, Index bytes) {
  light.lowering().reserved_bytes[light.lowering().step] += bytes;
}

void poll_progress(const Light& light) { light.lowering().progress.poll(); }

Index spare_memory() {
  const engine::Running* run = engine::Running::innermost();
  return run != nullptr ? run->spare_bytes : engine::host_memory();
}

void poll_progress() {
  if (engine::Running* run = engine::Running::innermost()) run->progress.poll();
}

}  // namespace undula::optics
