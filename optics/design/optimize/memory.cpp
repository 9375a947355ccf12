#include "optics/design/optimize/memory.hpp"

#include <fmt/core.h>

#include "engine/array/memory.hpp"
#include "engine/array/text.hpp"
#include "optics/design/gradient/differentiator.hpp"
#include "optics/design/optimize/problem.hpp"

namespace undula::optics {
namespace {

/// Its history and its working vectors, among which are the plan's values and gradients.
Index optimizer_bytes(const Problem& problem, Optimizer method) {
  const Index vectors = method != Optimizer::lbfgs ? 10 : problem.is_bounded() ? 80 : 44;
  return vectors * problem.size() * Index{sizeof(double)};
}

}  // namespace

DesignMemory design_memory(const System& system, const Setting& setting, const System& loss,
                           const Optimization& optimization, Options options) {
  options.final_field = false;
  options.on_warning = [](const std::string&) {};
  const engine::Differentiator plan([] { return engine::make_backend(Device::cpu, 0); }, system,
                                    loss, setting, options, true);
  Objective objective{.start = plan.variables().values()};
  for (const auto& [name, variable] : plan.variables().all())
    objective.ranges[name] = variable.range;
  const Problem problem(std::move(objective), optimization.bounds);
  const Index of_plan = plan.report().memory;
  return {of_plan + plan.held_bytes(), of_plan + optimizer_bytes(problem, optimization.method)};
}

void require_memory_for(const Problem& problem, Optimizer method, const Options& options) {
  const Index of_plan = options.device == Device::cpu ? problem.plan_memory() : 0;
  const Index needed = optimizer_bytes(problem, method) + of_plan;
  const Index limit = options.max_memory > 0 ? options.max_memory : engine::host_memory();
  if (needed <= limit) return;
  throw InputError(fmt::format("the optimiser needs {} for {} unknowns, past the limit of {}{}",
                               engine::bytes_text(needed), problem.size(),
                               engine::bytes_text(limit),
                               method == Optimizer::lbfgs ? "; adam needs less" : ""));
}

}  // namespace undula::optics
