#include "optics/design/gradient/differentiator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/array/device_memory.hpp"
#include "engine/array/finite.hpp"
#include "engine/array/memory.hpp"
#include "engine/array/text.hpp"
#include "engine/array/threads.hpp"
#include "engine/graph/graph.hpp"
#include "optics/design/gradient/backward_graph.hpp"
#include "optics/design/gradient/record_tangents.hpp"
#include "optics/model/continuous/passage.hpp"
#include "optics/model/noise.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

bool adds_members(const Signal& signal) {
  return primitive_of<Sum>(signal) != nullptr &&
         signal.shape().batch < signal.node().inputs.front().shape().batch;
}

/// A draw that does not follow from the light would else be a table, and made only once.
void draw_in_each_run(Lowering& lowering) {
  std::vector<Signal> roots = lowering.losses;
  for (const Lowering::Root& root : lowering.roots) roots.push_back(root.signal);
  for (const Signal& signal : in_order(roots)) {
    if (primitive_of<Draw>(signal) != nullptr && !signal.node().loop)
      lowering.require(Graph::Root::Use::light, signal);
  }
}

/// Looking at samples on a GPU would take a copy. The forward run has refused what is not finite.
void require_finite_on_host(const Array& samples, std::string_view name) {
  if (!samples.empty() && samples.device() == Device::cpu) require_finite(samples, name);
}

/// Gives a source the cotangent or the tangent of one run.
void put_derivative(VariedSource& source, const Array& given, const std::string& name) {
  if (given.shape() != source.shape() || (is_complex(given.type()) && !is_complex(source.type()))) {
    throw InputError(fmt::format("{} must be {}of {}, and has {}", name,
                                 is_complex(source.type()) ? "" : "real and ",
                                 to_string(source.shape()), to_string(given.shape())));
  }
  require_finite_on_host(given, source.name());
  source.samples = given.type() == source.type() ? given : given.to(source.type());
}

template <class First, class Second>
bool have_same_names(const First& first, const Second& second) {
  const auto name_of = [](const auto& entry) { return entry.first; };
  return std::ranges::equal(first, second, {}, name_of, name_of);
}

/// A source that each run gives the samples of a cotangent or a tangent.
std::shared_ptr<VariedSource> derivative_source(const Shape& shape, SampleType type,
                                                const std::string& name) {
  return std::make_shared<VariedSource>(Array(Shape{}, type).broadcast_to(shape), name);
}

Options without_meters(Options options) {
  options.measure_power = false;
  return options;
}

}  // namespace

Differentiator::Differentiator(MakeBackend make_backend, System system, System loss, Input input,
                               Options options, bool is_only_checked)
    : make_backend_(std::move(make_backend)),
      options_(without_meters(std::move(options))),
      is_only_checked_(is_only_checked),
      system_(std::move(system), std::move(loss), std::move(input), options_) {
  const auto* field = std::get_if<Field>(&system_.input());
  if (options_.vary_input && field == nullptr) {
    throw InputError("vary_input needs an input field, and the system starts with a source");
  }
  if (variables().all().empty() && !options_.vary_input) {
    throw InputError("no parameter is varied: give a step an id, and name its keys in vary");
  }
  options_.on_warning = [this, tell = options_.on_warning](const std::string& warning) {
    if (!warnings_given_.insert(warning).second) return;
    tell ? tell(warning) : fmt::print(stderr, "warning: {}\n", warning);
  };

  const ThreadLimit limit(options_.threads);
  Linearised graph = system_.linearised(system_.widest_goal());
  const Lowering& lowering = graph.lowered.lowering;
  const std::vector<Signal> results = results_of(lowering);
  if (results.empty())
    throw InputError(system_.has_loss() ? "the loss has no terms" : "nothing is recorded");
  gradients_ = std::make_unique<Gradients>(
      variables(), options_.vary_input ? field->samples() : Array(), lowering.precision);
  for (const Lowering::Record& record : lowering.records) record_infos_.push_back(record.info);
  mixes_members_ = std::ranges::any_of(in_order(results), adds_members);
  has_noise_ = engine::has_noise(results);
  report_ = lowering.report;
  if (system_.has_loss()) update(loss_plan_, [&] { return loss_graph(std::move(graph)); });
}

void Differentiator::want_input_gradient(bool is_wanted) {
  if (std::exchange(wants_input_gradient_, is_wanted) != is_wanted) cotangent_plan_ = {};
}

void Differentiator::with_enough_room(const std::function<void()>& plan_and_run) {
  while (true) {
    try {
      return plan_and_run();
    } catch (const MustWiden& failure) {
      system_.widen(failure.rooms);
    }
  }
}

Index Differentiator::held_bytes() const {
  Index held = system_.kept_bytes();
  for (const Arrays* arrays : {&variables().values(), &gradients()}) {
    for (const auto& [name, array] : *arrays) held += dense_bytes(array.shape(), array.type());
  }
  return held;
}

void Differentiator::require_room_for_gradients(Index run_bytes) const {
  if (options_.max_memory == 0 || options_.device != Device::cpu) return;
  const Index held = held_bytes();
  if (run_bytes + held <= options_.max_memory) return;
  throw MemoryRefusal(fmt::format(
      "the gradient needs {} of memory, of which the varied parameters and their gradients take "
      "{}, and the limit is {}",
      bytes_text(run_bytes + held), bytes_text(held), bytes_text(options_.max_memory)));
}

Differentiator::Goal Differentiator::goal_of_records() const {
  return options_.final_field ? Goal::records_and_field : Goal::records;
}

bool Differentiator::update(Planned& plan, const std::function<Lowered()>& build,
                            bool final_field) {
  const Index edition = system_.edition();
  if (plan.edition == edition) return false;
  // An outdated run hands on its memory, its kernels and the samples that its graph keeps. But one
  // that is large must first make room.
  for (Planned* any : {&loss_plan_, &forward_plan_, &cotangent_plan_, &tangent_plan_}) {
    if (any->run && any->edition != edition &&
        any->run->report().memory > 2 * table_bytes(options_))
      *any = {};
  }
  std::unique_ptr<Run> earlier = std::exchange(plan, {}).run;
  const OnGpu with_input(gpu_of(system_.input()));
  Lowered graph = build();
  system_.hold_to(graph.lowering);
  if (system_.edition() != edition) return update(plan, build, final_field);
  if (is_layer_) {
    graph.device = options_.device;
    draw_in_each_run(graph.lowering);
  }
  Options options = options_;
  options.final_field = final_field;
  auto run = std::make_unique<Run>(make_backend_(), std::move(graph), options, true);
  run->widen_by([](const Rooms& rooms) -> std::unique_ptr<Run> { throw MustWiden{rooms}; });
  require_room_for_gradients(run->report().memory);
  if (!is_only_checked_) run->prepare(std::move(earlier));
  report_ = run->report();
  plan = {std::move(run), edition};
  return true;
}

Lowered Differentiator::loss_graph(Linearised graph) {
  std::vector<BackwardPass::Seed> seeds = add_loss(graph.lowered, *gradients_);
  return with_backward_pass(std::move(graph), std::move(seeds));
}

Lowered Differentiator::cotangent_graph(const Arrays& cotangents) {
  Linearised graph =
      system_.linearised(cotangents.contains("") ? Goal::records_and_field : Goal::records);
  const std::vector<Lowering::Record>& records = graph.lowered.lowering.records;
  std::vector<BackwardPass::Seed> seeds;
  cotangents_.clear();
  for (const auto& entry : cotangents) {
    const auto record = std::ranges::find(
        records, entry.first, [](const Lowering::Record& any) { return any.info.name; });
    if (record == records.end()) {
      throw InputError(
          fmt::format("there is a cotangent for \"{}\", but no such record", entry.first));
    }
    if (!record->signal.given()) {
      throw InputError(
          fmt::format("a long repeat keeps \"{}\" for a cotangent only in a plan that has no loss",
                      entry.first));
    }
    const auto source = cotangents_[entry.first] =
        derivative_source(record->info.shape, record->info.type, "a cotangent");
    seeds.push_back({record->signal, Map(std::shared_ptr<const Source>(source))});
  }
  drop_records(graph.lowered);
  return with_backward_pass(std::move(graph), std::move(seeds));
}

Lowered Differentiator::with_backward_pass(Linearised graph,
                                           std::vector<BackwardPass::Seed> seeds) {
  BackwardOptions backward{table_bytes(options_) / 2, wants_input_gradient_, {}, options_.device};
  if (is_layer_) {
    if (options_.vary_input) backward.in_run[&gradients_->input_stand_in().source()] = "input";
    for (const auto& [name, variable] : variables().all()) {
      if (variable.is_map) backward.in_run[variable.source.get()] = name;
    }
  }
  add_backward_pass(graph, std::move(seeds), *gradients_, std::move(backward));
  return std::move(graph.lowered);
}

Lowered Differentiator::tangent_graph(const Arrays& tangents) {
  Linearised graph = system_.linearised(goal_of_records());
  tangents_.clear();
  GivenTangents given;
  for (const auto& [name, tangent] : tangents) {
    const bool is_input = name == "input" && options_.vary_input;
    const Source& source =
        is_input ? gradients_->input_stand_in().source() : *variables().at(name).source;
    tangents_[name] = derivative_source(source.shape(), source.type(), "a tangent");
    const Map map(std::shared_ptr<const Source>(tangents_.at(name)));
    given.by_source[is_input ? nullptr : &source] = given.by_name[name] = map;
  }
  turn_records_into_tangents(graph, given);
  return std::move(graph.lowered);
}

void Differentiator::run_records(Run& run, const Field& input, Records& records) {
  run.reseed(seeds_);
  run.run(input, options_.final_field ? records.at("") : Field());
  // Their z follows the input's.
  for (const auto& [name, record] : run.records()) records[name] = record;
  if (options_.final_field) records[""] = {records.at("").samples(), run.output_frame()};
}

void Differentiator::run_backward(Run& run, const Field& input) {
  gradients_->begin_run(wants_input_gradient_);
  run.reseed(seeds_);
  run.run(input, {});
  report_ = run.report();
  gradients_->end_run(options_.team.get());
}

void Differentiator::require_finite_arguments(const Field& input) const {
  require_finite_on_host(input.samples(), "the input field");
  for (const auto& [name, values] : variables().values()) {
    require_finite_on_host(values, variables().at(name).place);
  }
}

double Differentiator::run(const Field& input) {
  if (!system_.has_loss()) throw InputError("the plan was made without a loss");
  with_enough_room([&] {
    update(loss_plan_, [&] { return loss_graph(system_.linearised(Goal::loss)); });
    run_backward(*loss_plan_.run, input);
  });
  if (!std::isfinite(gradients_->loss())) require_finite_arguments(input);
  return gradients_->loss();
}

const Records& Differentiator::forward(const Field& input) {
  const auto build = [&] { return system_.lowered(goal_of_records()); };
  with_enough_room([&] {
    if (update(forward_plan_, build, options_.final_field) && options_.final_field)
      records_[""] = forward_plan_.run->make_output();
    run_records(*forward_plan_.run, input, records_);
    report_ = forward_plan_.run->report();
  });
  return records_;
}

void Differentiator::backward(const Arrays& cotangents, const Field& input) {
  if (!have_same_names(cotangents, cotangents_)) cotangent_plan_ = {};
  with_enough_room([&] {
    update(cotangent_plan_, [&] { return cotangent_graph(cotangents); });
    for (const auto& [name, cotangent] : cotangents) {
      put_derivative(*cotangents_.at(name), cotangent,
                     fmt::format("the cotangent of \"{}\"", name));
    }
    require_finite_arguments(input);
    run_backward(*cotangent_plan_.run, input);
  });
}

const Records& Differentiator::push_forward(const Arrays& tangents, const Field& input) {
  if (!have_same_names(tangents, tangents_)) tangent_plan_ = {};
  const auto build = [&] { return tangent_graph(tangents); };
  if (update(tangent_plan_, build, options_.final_field) && options_.final_field)
    record_tangents_[""] = tangent_plan_.run->make_output();
  for (const auto& [name, tangent] : tangents) {
    put_derivative(*tangents_.at(name), tangent, fmt::format("the tangent of \"{}\"", name));
  }
  run_records(*tangent_plan_.run, input, record_tangents_);
  return record_tangents_;
}

}  // namespace undula::engine
