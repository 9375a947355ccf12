#include "undula/engine/system.hpp"

#include "engine/array/threads.hpp"
#include "optics/model/continuous/link.hpp"
#include "optics/model/plan_on.hpp"
#include "optics/model/run.hpp"
#include "optics/model/trial.hpp"
#include "optics/model/verification.hpp"

namespace undula {
namespace {

Options with_final_field(Options options, bool wanted) {
  options.final_field = wanted;
  return options;
}

Field field_of(const Input& input) {
  const auto* field = std::get_if<Field>(&input);
  return field == nullptr ? Field() : *field;
}

void refuse_verification(const Options& options) {
  if (options.verify) throw InputError("verify compares records, so it needs run or run_scene");
}

}  // namespace

std::unique_ptr<engine::Run> engine::make_run(const System& system, const Input& input,
                                              const std::vector<Output>& outputs,
                                              const Options& options, bool reused,
                                              const Directions& directions) {
  engine::check_threads(options.threads);
  engine::try_few_planes(system, input, outputs, options);
  Lowering start;
  start.directions = directions;
  if (const auto* field = std::get_if<Field>(&input); field != nullptr && !reused)
    start.only_input = field->samples();
  engine::Lowered lowered = engine::lower(system, input, outputs, options, std::move(start));
  return std::make_unique<engine::Run>(engine::make_backend(options.device, options.threads),
                                       std::move(lowered), options, reused);
}

Plan::Plan(std::unique_ptr<engine::Run> run) : run_(std::move(run)) { run_->prepare(); }
Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;
Plan::~Plan() = default;

Field Plan::operator()(const Field& input) {
  const Field output = run_->make_output();
  run(input, output);
  return {output.samples(), run_->output_frame()};
}

void Plan::run(const Field& input, const Field& output) { run_->run(input, output); }
const Records& Plan::records() const { return run_->records(); }
const Report& Plan::report() const { return run_->report(); }
void Plan::refresh() { run_->refresh(); }

Field System::operator()(const Input& input, const Options& options) const {
  refuse_verification(options);
  return Plan(engine::make_run(*this, input, {}, with_final_field(options, true), false))(
      field_of(input));
}

Results System::run(const Input& input, const std::vector<Output>& outputs,
                    const Options& options) const {
  if (options.verify)
    return engine::verified_run(*this, input, outputs, with_final_field(options, false));
  Plan once(engine::make_run(*this, input, outputs, with_final_field(options, false), false));
  once.run(field_of(input));
  return {once.records(), once.report()};
}

Plan System::plan(const Input& input, const std::vector<Output>& outputs,
                  const Options& options) const {
  refuse_verification(options);
  return Plan(engine::make_run(*this, input, outputs, options, true));
}

Report System::check(const Input& input, const Options& options) const {
  Options streamed = with_final_field(options, false);
  streamed.measure_power = true;  // So that steps after the last record count too.
  if (!streamed.on_warning) streamed.on_warning = [](const std::string&) {};
  return engine::make_run(*this, input, {{std::make_shared<engine::NullDestination>()}}, streamed,
                          false)
      ->report();
}

Light System::lower(const Light& light) const {
  const auto through_steps = [&] {
    Light result = light;
    for (const Element& element : elements_) result = element.lower(result);
    return result;
  };
  return engine::with_working_grids(light, through_steps);
}

Plan engine::plan_on(std::unique_ptr<Backend> backend, const System& system, const Input& input,
                     const Options& options, const std::vector<Output>& outputs) {
  return Plan(std::make_unique<Run>(std::move(backend), lower(system, input, outputs, options),
                                    options, true));
}

}  // namespace undula
