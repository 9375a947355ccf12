#include "undula/optics/toolkit/solvers.hpp"

#include <limits>

#include "engine/array/memory.hpp"
#include "engine/autodiff/backward.hpp"
#include "optics/model/lowering.hpp"
#include "optics/model/running.hpp"

namespace undula::optics {

bool is_linear(const Signal& result, const Signal& start) {
  engine::Graph unused;
  const auto is_start = [&](const Signal& signal) { return &signal.node() == &start.node(); };
  const engine::BackwardPass pass(unused, {{result, result}}, is_start,
                                  std::numeric_limits<Index>::max());
  return pass.is_active(result) && pass.is_linear();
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
