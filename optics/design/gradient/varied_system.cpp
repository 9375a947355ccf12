#include "optics/design/gradient/varied_system.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/array/threads.hpp"
#include "optics/design/gradient/global_phase.hpp"
#include "optics/model/continuous/passage.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::engine {
namespace {

/// Hands the losses the light as a record would show it. It has no type, so it is no step.
struct AsRecorded {
  static Description describe() { return {}; }
  static Light lower(const Light& light) { return optics::sampled(light, {.needs_phase = true}); }
};

/// Both are dense, and in float64. NaN is within no distance.
bool are_within(double distance, const Array& first, const Array& second) {
  const auto* ones = first.data<const double>();
  return std::equal(ones, ones + sample_count(first.shape()), second.data<const double>(),
                    [=](double one, double other) { return std::abs(one - other) <= distance; });
}

/// The bytes for tables on the host. Under a limit of memory, they are sampled again instead.
Index room_on_host(const Options& options) {
  return options.max_memory > 0 ? 0 : options.table_budget / 2;
}

/// A length that turns the global phase is an input only where the graph shows that phase to be
/// idle. Elsewhere `Gradients` must tell its derivative from rounding.
void difference_global_phases(Lowering& lowering) {
  if (lowering.wavefront_inputs.empty()) return;
  for (const VariedSource* source : sources_of_global_phases(results_of(lowering))) {
    if (lowering.wavefront_inputs.contains(source->name()))
      lowering.differenced.insert(source->name());
  }
}

}  // namespace

VariedSystem::VariedSystem(System system, System loss, Input input, Options options)
    : system_(std::move(system)),
      loss_(std::move(loss)),
      input_(std::move(input)),
      options_(std::move(options)),
      variables_(System{system_, loss_}),
      planned_(variables_.numbers()),
      samples_(std::make_shared<KeptSamples>(planned_.empty() ? 0 : room_on_host(options_) / 2)) {
  choices_[kept_samples] = samples_;
}

VariedSystem::Goal VariedSystem::widest_goal() const {
  if (has_loss()) return Goal::loss;
  return options_.final_field ? Goal::records_and_field : Goal::records;
}

Lowered VariedSystem::lowered(Goal goal, const Arrays& numbers, const Choices& choices,
                              std::set<std::string> differenced) {
  Lowering start;
  start.differenced = std::move(differenced);
  start.is_differentiated = true;
  start.needs_records = !has_loss();
  start.unlooped = unlooped_;
  start.choices = choices;
  for (const auto& [name, variable] : variables_.all()) {
    start.varied[name] = Map(std::shared_ptr<const Source>(variable.source));
    variable.source->was_read = false;
  }
  Options options = options_;
  options.final_field = goal == Goal::records_and_field;
  const System whole = goal == Goal::loss ? System{system_, AsRecorded{}, loss_} : system_;
  Lowered result =
      lower(variables_.assigned(whole, numbers), input_, {}, options, std::move(start));
  for (const auto& [name, variable] : variables_.all()) {
    if (!variable.source->was_read) continue;
    throw InputError(variable.place +
                     ": it has no gradient, since its step reads it while planning");
  }
  unlooped_ = result.lowering.unlooped;
  if (goal == Goal::loss) drop_records(result);
  difference_global_phases(result.lowering);
  // A step that is met several times takes its number as an input every time, or never.
  const auto is_input = [&](const std::string& name) {
    return result.lowering.inputs.contains(name);
  };
  if (std::ranges::any_of(result.lowering.differenced, is_input)) {
    return lowered(goal, numbers, choices, result.lowering.differenced);
  }
  has_watched_inputs_ = std::ranges::any_of(result.lowering.steps_with_inputs, [&](Index step) {
    return !result.lowering.report.steps[step].watches.empty();
  });
  return result;
}

Lowered VariedSystem::lowered(Goal goal) { return lowered(goal, planned_, choices_); }

Linearised VariedSystem::linearised(Goal goal) {
  const ThreadLimit limit(options_.threads);
  const auto lower_at = [&](const Arrays& numbers, const Choices& choices) {
    std::set<std::string> differenced;
    for (const auto& [name, values] : numbers) {
      if (!are_within(0, values, planned_.at(name))) differenced.insert(name);
    }
    return lowered(goal, numbers, choices, std::move(differenced));
  };
  Linearised graph =
      engine::linearised(variables_, planned_, lower_at, choices_, room_on_host(options_));
  slope_bytes_ = graph.kept->bytes();
  choices_ = graph.lowered.lowering.choices;
  return graph;
}

void VariedSystem::hold_to(const Lowering& graph) {
  for (const auto& [name, values] : planned_) {
    const double own = graph.inputs.contains(name) ? graph.inputs.at(name) : 0;
    double& least = leeways_.try_emplace(name, own).first->second;
    least = std::min(least, own);
  }
  const auto has_left = [&](const auto& entry) {
    const auto& [name, leeway] = entry;
    const Array& now = variables_.values().at(name);
    const Array& planned = planned_.at(name);
    return now.address() != planned.address() && !are_within(leeway, now, planned);
  };
  if (std::ranges::any_of(leeways_, has_left)) next_edition();
}

/// A step that watches for aliasing has made that watch for the values that it was planned with.
bool VariedSystem::is_within_leeway(const std::string& name) const {
  const auto leeway = leeways_.find(name);
  return leeway != leeways_.end() && leeway->second != 0 && !has_watched_inputs_ &&
         are_within(leeway->second, variables_.values().at(name), planned_.at(name));
}

bool VariedSystem::have_outgrown_grids() {
  const ThreadLimit limit(options_.threads);
  try {
    return lowered(widest_goal(), variables_.numbers(), choices_).lowering.has_new_grids ||
           has_watched_inputs_;
  } catch (const InputError&) {
    return true;  // Planning anew says why.
  }
}

Index VariedSystem::edition() {
  if (needs_review_ && have_outgrown_grids()) next_edition();
  needs_review_ = false;
  return edition_;
}

void VariedSystem::next_edition() {
  ++edition_;
  planned_ = variables_.numbers();
  leeways_.clear();
  needs_review_ = false;
}

void VariedSystem::set(const std::string& name, const Array& values) {
  const ThreadLimit limit(options_.threads);
  const Array before = variables_.at(name).is_map ? Array() : variables_.values().at(name);
  variables_.set(name, values);
  if (before.empty() || are_within(0, before, variables_.values().at(name))) return;
  if (!is_within_leeway(name)) return next_edition();
  needs_review_ = true;
}

void VariedSystem::widen(const Rooms& rooms) {
  choices_[kept_rooms] = rooms;
  next_edition();
}

}  // namespace undula::engine
