#include "optics/model/continuous/grid_limit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "undula/error.hpp"

namespace undula::engine {
namespace {

/// While a gradient's parameters move, grids have this much room to spare.
constexpr double gradient_slack = 1.15;

/// A working plane and the tables and transforms that go with it take about this many planes.
constexpr double planes_at_work = 16;

/// The step that a stage's trouble is told of: its first with edges, or else its first.
const Link& culprit(const Term& term, std::size_t stage) {
  const Link* found = nullptr;
  for (const Term::Step& step : term.steps) {
    if (!step.link->lower || step.stage != stage) continue;
    const Sketch& sketch = step.link->sketch;
    if (!(sketch.transport ? sketch.before : sketch.after).actions.empty()) return *step.link;
    if (found == nullptr) found = step.link;
  }
  return found != nullptr ? *found : *term.steps.back().link;
}

}  // namespace

grids::Limits limits_of(const Light& light) {
  const Lowering& lowering = light.lowering();
  const Sampler& sampler = lowering.sampler;
  const bool is_single = lowering.precision == Precision::float32;
  const std::optional<Grid> stated = complete(light.deferred->stated);
  const double stated_samples = stated ? grids::samples_in(*stated) : 0;
  double most = std::max(std::pow(static_cast<double>(sampler.grid_limit), 2), 4 * stated_samples);
  if (sampler.memory > 0) {
    const double bytes =
        planes_at_work * (is_single ? 8 : 16) * static_cast<double>(light.components());
    most = std::min(most, std::max(static_cast<double>(sampler.memory) / bytes, stated_samples));
  }
  return {.accuracy = sampler.accuracy,
          .tolerance = is_single ? 1e-4 : 1e-8,
          .most_samples = most,
          .slack = lowering.varied.empty() ? 1 : gradient_slack,
          .holds_tails = lowering.directions.rooms.contains(room_for_tails)};
}

std::string cure_for(double wanted_samples) {
  constexpr double beyond_any_machine = 65536;
  const double side = 1024 * std::ceil(std::sqrt(wanted_samples) / 1024);
  std::string others =
      "give the optics that follow their apertures, narrow the record's window, or raise accuracy";
  if (!(side <= beyond_any_machine)) return others;
  return fmt::format("set grid_limit = {:.0f} if the memory allows, {}", side, others);
}

void warn_if_too_large(const Light& light, double wanted_samples) {
  if (wanted_samples == 0) return;
  light.warn(
      fmt::format("the light needs a working grid of about {:.2g} samples, so it stays on the "
                  "stated grid and may be off by 100 %; {}",
                  wanted_samples, cure_for(wanted_samples)));
}

void warn_of_limit(Term& term, double accuracy) {
  if (term.plan.error() <= accuracy) return;
  const auto worst = std::ranges::max_element(
      term.plan.stages, {},
      [](const grids::StagePlan& stage) { return std::pair(stage.error, stage.wanted_samples); });
  const Link& link = culprit(term, worst - term.plan.stages.begin());
  Lowering& lowering = link.light.lowering();
  const AtPlace place(lowering, link.place);
  // The stages share the limit, so one that is within it may still have fallen short.
  const double wanted =
      std::max(worst->wanted_samples, std::pow(lowering.sampler.grid_limit + 1, 2));
  if (!term.plan.has_failed) {
    lowering.warn(
        fmt::format("the finest waves from the edges do not fit on a working grid, so the "
                    "result is off by about {:.2g} %; {}",
                    100 * term.plan.error(), cure_for(wanted)));
    return;
  }
  const std::string cause =
      fmt::format("the light needs a working grid of about {:.2g} samples", worst->wanted_samples);
  const std::string cure = cure_for(worst->wanted_samples);
  for (std::size_t stage = 0; stage < term.plan.stages.size(); ++stage) {
    const std::optional<Grid>& own =
        stage == 0 && term.path.samples ? term.path.samples : term.path.stages[stage].stated;
    if (!own) throw InputError(fmt::format("{}, which is past the limit; {}", cause, cure));
    term.plan.stages[stage] = {.working = {.grid = *own, .may_alias = true}, .error = 1};
  }
  lowering.warn(
      fmt::format("{}, so it stays on the stated grid and may be off by 100 %; {}", cause, cure));
}

}  // namespace undula::engine
