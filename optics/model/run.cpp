#include "optics/model/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>

#include "engine/array/device_memory.hpp"
#include "engine/array/finite.hpp"
#include "engine/array/frame.hpp"
#include "engine/array/memory.hpp"
#include "engine/array/text.hpp"
#include "engine/array/threads.hpp"
#include "engine/array/varied_maps.hpp"
#include "engine/graph/graph.hpp"
#include "optics/model/continuous/extent.hpp"
#include "optics/model/running.hpp"
#include "undula/engine/devices.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

double reading(const Array& tally, const Position& plane) {
  return *tally.data<const double>(Box{plane, {}}.within(tally.shape()).first);
}

Value power_of(const Array& tally, const Grid& grid, const Shape& shape) {
  std::vector<double> power(plane_count(shape));
  for (Index number = 0; number < plane_count(shape); ++number) {
    power[number] = reading(tally, plane_at(shape, number)) * grid.pitch.x * grid.pitch.y;
  }
  return {planes_of(shape), std::move(power)};
}

bool exceeds(const Array& part, double share, const Array& whole) {
  const Shape planes = broadcast(part.shape(), whole.shape());
  for (Index number = 0; number < plane_count(planes); ++number) {
    const Position plane = plane_at(planes, number);
    if (reading(part, plane) > share * reading(whole, plane)) return true;
  }
  return false;
}

/// Cotangents are not metered, since a search must be free to try a step that is too long.
bool is_metered(const Lowered& lowered, const Lowering::Root& root) {
  if (root.use != Lowering::Root::Use::record) return false;
  const Destination* destination = lowered.destinations[root.part.record].get();
  return dynamic_cast<const LocalDestination*>(destination) == nullptr;
}

/// Passes each record through a meter that flags any NaN or infinity in it.
Lowered with_metered_records(Lowered lowered) {
  for (Lowering::Root& root : lowered.lowering.roots) {
    if (is_metered(lowered, root)) root.signal = meter(root.signal, true);
  }
  return lowered;
}

/// Throws InputError for the first map in memory that the signal needs and that is not finite.
void require_finite_maps(const Signal& signal) {
  for (const Signal& needed : in_order({signal})) {
    const auto* read = primitive_of<Read>(needed);
    if (read == nullptr || !read->map.given()) continue;
    if (const Array* samples = read->map.source().in_memory()) require_finite(*samples, "a map");
    for (const VariedSource* varied : varied_sources(read->map)) {
      require_finite(varied->samples, "a varied map");
    }
  }
}

std::string cure_for_overflow(Precision precision) {
  return fmt::format("scale the light down{}",
                     precision == Precision::float32 ? ", or use precision = \"double\"" : "");
}

void require_like_planned(const Field& input, const RecordInfo& planned) {
  if (on_grid(input).shape() != planned.shape) {
    throw InputError(fmt::format("the plan is for an input of {}, not {}", to_string(planned.shape),
                                 to_string(input.shape())));
  }
  const Spectrum& spectrum = planned.frame.spectrum;
  for (const std::string& how :
       {difference(planned.frame.grid, input.grid()),
        difference("wavelength", spectrum.wavelengths, input.spectrum().wavelengths),
        difference("weight", spectrum.weights, input.spectrum().weights),
        difference("index of the medium", spectrum.index, input.spectrum().index)}) {
    if (!how.empty()) throw InputError("the plan's input and this one differ: " + how);
  }
  if (const Legend& legend = input.frame().legend; legend.axes != Legend{}.axes) {
    throw InputError(fmt::format("the input is a measurement over {}, not light", legend.axes.x));
  }
}

/// How far all later foci move if a plan gets an input with the frame `next` in place of `last`. It
/// is NaN unless the two wavefronts have the same curvature.
double shift_of_foci(const Frame& last, const Frame& next) {
  if (!last.z.given()) return std::nan("");
  const double shift = next.z.at({}) - last.z.at({});
  const bool is_alike = std::isinf(last.focus) ? std::isinf(next.focus)
                                               : std::abs(next.focus - last.focus - shift) <=
                                                     1e-9 * std::abs(last.focus + shift);
  return is_alike ? shift : std::nan("");
}

Frame frame_of(const RecordInfo& info) {
  Frame frame = info.frame;
  for (const Axis axis : transverse_axes) {
    if (info.shape[axis] != 1) frame.grid.size[axis] = info.shape[axis];
  }
  return frame;
}

}  // namespace

Index table_bytes(const Options& options) {
  if (options.max_memory < 0) throw InputError("max_memory is negative");
  Index budget = options.table_budget;
  // A GPU is slow to compute transfer functions again, so the default grows with its memory.
  if (options.device == Device::cuda && budget == Options{}.table_budget) {
    budget = std::max(budget, devices().back().memory / 8);
  }
  return options.max_memory == 0 ? budget : std::min(budget, options.max_memory / 4);
}

Field field_for(const RecordInfo& info, Device device) {
  return {Array(info.shape, info.type, device), frame_of(info)};
}

Run::Run(std::unique_ptr<Backend> backend, Lowered lowered, Options options, bool reused)
    : backend_(std::move(backend)),
      lowered_(with_metered_records(std::move(lowered))),
      options_(std::move(options)),
      program_(fuse(lowered_.lowering, backend_->filter_traits(), reused)),
      schedule_(
          schedule(program_, *backend_, {table_bytes(options_), reused, options_.max_memory})) {
  lowered_.lowering.progress.poll();
  check_memory();
  if (lowered_.input) planned_input_z_ = lowered_.input->frame.z;
  for (const RecordInfo& record : record_infos()) planned_z_.push_back(record.frame.z);
  for (const std::string& warning : report().warnings) announce(options_, warning);
}

/// On a GPU, the limit and the prediction are of the device's memory alone.
void Run::count_reserved_memory() {
  schedule_.step_bytes.resize(report().steps.size());
  spare_host_bytes_ = backend_->device() == Device::cpu ? 0 : host_memory();
  for (const auto& [step, bytes] : lowered_.lowering.reserved_bytes) {
    if (backend_->device() == Device::cpu) {
      schedule_.step_bytes.at(step) += bytes;
      schedule_.total_bytes += bytes;
    } else {
      spare_host_bytes_ -= bytes;
    }
  }
}

void Run::check_memory() {
  count_reserved_memory();
  Report& report = lowered_.lowering.report;
  Index in_memory = 0;
  for (std::size_t number = 0; number < lowered_.destinations.size(); ++number) {
    const RecordInfo& info = lowered_.lowering.records[number].info;
    if (lowered_.destinations[number]) continue;
    in_memory += dense_bytes(lowered_.lowering.unshortened(info.shape), info.type);
  }
  report.memory = schedule_.total_bytes + in_memory;
  for (std::size_t step = 0; step < report.steps.size(); ++step) {
    report.steps[step].memory = std::min(schedule_.step_bytes[step], schedule_.total_bytes);
  }

  const bool together = lowered_.device == backend_->device();
  const Index needed = together ? report.memory : schedule_.total_bytes;
  const bool is_limited = options_.max_memory > 0 && options_.max_memory < backend_->free_memory();
  const Index available = is_limited ? options_.max_memory : backend_->free_memory();
  if (backend_->device() == Device::cpu) spare_host_bytes_ = available - needed;
  if (needed <= available) return;
  std::string text = fmt::format("the run needs {}{} of {}memory, and {} {}",
                                 lowered_.lowering.is_trial ? "at least " : "", bytes_text(needed),
                                 backend_->device() == Device::cpu ? "" : "GPU ",
                                 is_limited ? "the limit is" : "there is", bytes_text(available));
  if (together && in_memory > schedule_.total_bytes) {
    throw MemoryRefusal(text + "; stream the results to a file instead");
  }
  const auto largest = std::ranges::max_element(report.steps, {}, &StepReport::memory);
  if (largest == report.steps.end()) throw MemoryRefusal(text);
  throw MemoryRefusal(
      located(report, largest - report.steps.begin(), text + "; use a grid of fewer samples"));
}

void announce(const Options& options, const std::string& warning) {
  if (options.strict) throw InputError(warning);
  if (!leads(options.team)) return;
  if (options.on_warning) {
    options.on_warning(warning);
  } else {
    fmt::print(stderr, "warning: {}\n", warning);
  }
}

void Run::prepare(std::unique_ptr<Run> earlier) {
  const ThreadLimit limit(options_.threads);
  const OnGpu with_input(lowered_.gpu);
  if (earlier && earlier->executor_ && earlier->executor_->can_take(program_, schedule_)) {
    executor_ = std::move(earlier->executor_);
    executor_->take(std::move(program_));
  }
  earlier.reset();
  if (!executor_) {
    executor_ =
        std::make_unique<Executor>(std::move(backend_), std::move(program_), std::move(schedule_));
  }
  targets_.resize(lowered_.destinations.size());
  for (std::size_t number = 0; number < targets_.size(); ++number) {
    const RecordInfo& info = lowered_.lowering.records[number].info;
    if (Destination* destination = lowered_.destinations[number].get()) {
      const auto* local = dynamic_cast<LocalDestination*>(destination);
      targets_[number].is_local = local != nullptr;
      if (local != nullptr) targets_[number].samples = local->memory_for(info);
      if (opens(targets_[number]) && std::ranges::count(destinations_, destination) == 0) {
        destinations_.push_back(destination);
      }
    } else if (!info.name.empty()) {
      Field& record = records_[info.name];
      if (record.samples().empty()) record = field_for(info, lowered_.device);
      targets_[number].samples = record.samples();
    }
  }
}

std::vector<RecordInfo> Run::record_infos() const {
  std::vector<RecordInfo> infos;
  infos.reserve(lowered_.lowering.records.size());
  for (const Lowering::Record& record : lowered_.lowering.records) infos.push_back(record.info);
  return infos;
}

Field Run::make_output() const {
  if (!options_.final_field) throw InputError("the plan was made without its final field");
  const ThreadLimit limit(options_.threads);
  const RecordInfo& info = lowered_.lowering.records.back().info;
  if (lowered_.device == Device::cpu) return field_for(info, Device::cpu);
  // The run writes every sample, and clearing them first would cost a launch and a wait.
  const OnGpu with_input(lowered_.gpu);
  return {uninitialised_array(info.shape, info.type, Device::cuda), frame_of(info)};
}

void Run::check_arguments(const Field& input, const Field& output) const {
  if (input.samples().empty() == lowered_.input.has_value()) {
    throw InputError(lowered_.input ? "the plan needs an input field"
                                    : "the plan starts with a source, and takes no input field");
  }
  if (lowered_.input) require_like_planned(input, *lowered_.input);
  if (output.samples().empty()) return;
  if (!options_.final_field) throw InputError("the plan was made without its final field");
  const RecordInfo& info = lowered_.lowering.records.back().info;
  if (output.shape() != info.shape || output.samples().type() != info.type) {
    throw InputError(fmt::format("the output must be complex, in the plan's precision, and have {}",
                                 to_string(info.shape)));
  }
  // Throws for a read-only array.
  with_sample_type(info.type, [&]<class T>(T) { output.samples().data<T>(); });
  if (output.samples().address() == input.samples().address()) {
    throw InputError("the output must not be the input");
  }
}

void Run::set_z(std::size_t record, const Distances& z) {
  RecordInfo& info = lowered_.lowering.records[record].info;
  info.frame.z = z;
  if (const auto held = records_.find(info.name); held != records_.end()) {
    held->second = Field(held->second.samples(), frame_of(info));
  }
}

/// Counts the records' z and their foci on from the input's.
void Run::follow_input(const Field& input) {
  if (!lowered_.input) return;
  Frame& last = lowered_.input->frame;
  const Frame& next = input.frame();
  const bool has_same_focus =
      last.focus == next.focus || (std::isnan(last.focus) && std::isnan(next.focus));
  if (next.z == last.z && has_same_focus) return;
  const double shift = shift_of_foci(last, next);
  last.z = {};  // Should this fail midway, the next input starts it afresh.
  for (std::size_t number = 0; number < planned_z_.size(); ++number) {
    Lowering::Record& record = lowered_.lowering.records[number];
    if (!record.z_follows_input) continue;
    record.info.frame.focus += shift;
    set_z(number, shifted(planned_z_[number], planned_input_z_, next.z));
  }
  last.z = next.z;
  last.focus = next.focus;
}

void Run::run(const Field& input, const Field& output, Checkpoints* checkpoints) {
  check_arguments(input, output);
  while (!attempt(input, output, checkpoints)) continue;
}

bool Run::attempt(const Field& input, const Field& output, Checkpoints* checkpoints) {
  follow_input(input);
  const ThreadLimit limit(options_.threads);
  if (options_.final_field) targets_.back().samples = output.samples();
  try {
    stream(input, checkpoints);
    if (const std::optional<Rooms> rooms = rooms_wanted(); rooms && widen_to(*rooms)) {
      for (Destination* destination : destinations_) destination->abandon();
      return false;
    }
    read_meters();
    require_watches_met(input);
    require_finite_records(input);
    give_warnings(input);
    for (Destination* destination : destinations_) destination->commit(report());
  } catch (...) {
    if (executor_) executor_->abandon();
    for (Destination* destination : destinations_) destination->abandon();
    throw;
  }
  if (options_.final_field) targets_.back().samples = {};
  return true;
}

std::optional<Rooms> Run::rooms_wanted() const {
  if (!may_widen()) return std::nullopt;
  Rooms rooms = lowering().directions.rooms;
  // The first of a passage's watches has its way, so that the window is settled before the pitch.
  for (const Lowering::Watch& watch : std::views::reverse(lowering().watches)) {
    if (watch.room && is_exceeded(watch)) rooms[*watch.passage] = *watch.room;
  }
  return rooms != lowering().directions.rooms ? std::optional(rooms) : std::nullopt;
}

bool Run::widen_to(const Rooms& rooms) {
  std::unique_ptr<Run> wider;
  try {
    wider = replan_(rooms);
  } catch (const InputError&) {
    // The memory is too small, or an element takes no other grid.
    replan_ = {};
    return false;
  }
  const std::vector<std::string> fresh =
      std::exchange(wider->lowered_.lowering.report.warnings, report().warnings);
  // The records keep their memory, and the rest goes before the wider run takes its own.
  wider->records_ = std::move(records_);
  wider->options_ = std::move(options_);
  wider->replan_ = std::move(replan_);
  const bool was_prepared = executor_ != nullptr;
  *this = std::move(*wider);
  if (was_prepared) prepare();
  for (const std::string& warning : fresh) warn_once(warning);
  return true;
}

void Run::stream(const Field& input, Checkpoints* checkpoints) {
  Rounds rounds(options_.team.get(), checkpoints);
  std::vector<std::unique_ptr<Sink>> sinks;
  for (std::size_t number = 0; number < targets_.size(); ++number) {
    if (const auto& destination = lowered_.destinations[number]) {
      sinks.push_back(opens(targets_[number])
                          ? destination->open(lowered_.lowering.records[number].info)
                          : rounds.sink_to_leader(static_cast<Index>(number)));
      targets_[number].sink = sinks.back().get();
    }
  }
  Running running(options_.on_progress, spare_host_bytes_);
  std::function<void(double)> tell;
  if (options_.on_progress) tell = [&](double share) { running.progress.report(share); };
  executor_->run(lowered_.input ? on_grid(input) : Array(), targets_, tell,
                 options_.team || checkpoints != nullptr ? &rounds : nullptr);
}

void Run::read_meters() {
  Lowering& lowering = lowered_.lowering;
  Value entering;
  if (lowering.input_meter.given()) {
    entering = power_of(executor_->tally(lowering.input_meter), lowered_.input->frame.grid,
                        lowered_.input->shape);
  }
  for (std::size_t number = 0; number < lowering.step_meters.size(); ++number) {
    StepReport& step = lowering.report.steps[number];
    step.power_in = entering;
    const Lowering::Meter& meter = lowering.step_meters[number];
    step.power_out = meter.is_unchanged ? entering : Value();
    if (meter.flux.given())
      step.power_out = power_of(executor_->tally(meter.flux), meter.grid, step.shape);
    entering = step.power_out;
  }
}

double Run::beam_power() const {
  const Lowering::Meter& meter = lowered_.lowering.beam_meter;
  if (!meter.signal.given()) return 0;
  const Value power = power_of(executor_->tally(meter.signal), meter.grid, meter.signal.shape());
  return std::reduce(power.values().begin(), power.values().end()) / plane_count(power.shape());
}

void Run::require_finite_records(const Field& input) const {
  const Lowering& lowering = lowered_.lowering;
  for (const Lowering::Root& root : lowering.roots) {
    if (!is_metered(lowered_, root)) continue;
    if (*executor_->tally(root.signal).data<const double>() == 0) continue;

    const Lowering::Record& record = lowering.records[root.part.record];
    if (lowered_.input) require_finite(input.samples(), "the input field");
    require_finite_maps(root.signal);
    const std::string text = fmt::format(
        "{} overflows the numbers' range, to infinity or NaN; {}",
        record.info.name.empty() ? "the field" : "the record \"" + record.info.name + '"',
        cure_for_overflow(lowering.precision));
    if (report().steps.empty()) throw InputError(text);
    throw InputError(
        located(report(), std::min(overflowing_step().value_or(record.step), record.step), text));
  }
}

std::optional<Index> Run::overflowing_step() const {
  const Lowering& lowering = lowered_.lowering;
  const double largest = lowering.precision == Precision::float32
                             ? std::numeric_limits<float>::max()
                             : std::numeric_limits<double>::max();
  for (Index number = 0; number < std::ssize(lowering.step_meters); ++number) {
    const StepReport& step = report().steps[number];
    const Lowering::Meter& meter = lowering.step_meters[number];
    if (!meter.signal.given()) continue;
    const double limit = largest * meter.grid.pitch.x * meter.grid.pitch.y;
    const auto fits = [&](double power) { return std::isfinite(power) && power <= limit; };
    const Value powers = power_of(executor_->tally(meter.signal), meter.grid, step.shape);
    if (!std::ranges::all_of(powers.values(), fits)) return number;
  }
  return std::nullopt;
}

bool Run::is_exceeded(const Lowering::Watch& watch) const {
  return exceeds(executor_->tally(watch.part), watch.share, executor_->tally(watch.whole));
}

void Run::require_watches_met(const Field& input) const {
  for (const Lowering::Watch& watch : lowered_.lowering.watches) {
    if (!watch.is_error || !is_exceeded(watch)) continue;
    if (lowered_.input) require_finite(input.samples(), "the input field");
    throw InputError(watch.warning);
  }
}

void Run::give_warnings(const Field& input) {
  const Lowering& lowering = lowered_.lowering;
  if (lowering.input_travels && input.frame().may_be_cut &&
      input.samples().device() == Device::cpu && is_bright_at_rim(input.samples())) {
    warn_once(located(report(), *lowering.input_travels,
                      "the input is a result whose window cut its light, so the rest is missing "
                      "here; put the steps into one system, or give that result a wider grid"));
  }
  for (const Lowering::Watch& watch : lowering.watches) {
    if (is_exceeded(watch)) warn_once(watch.warning);
  }
  if (const std::optional<Index> step = overflowing_step()) {
    warn_once(located(
        report(), *step,
        "the intensity overflows the numbers' range; " + cure_for_overflow(lowering.precision)));
  }
}

void Run::warn_once(const std::string& warning) {
  std::vector<std::string>& warnings = lowered_.lowering.report.warnings;
  if (std::ranges::count(warnings, warning) > 0) return;
  announce(options_, warning);
  warnings.push_back(warning);
}

}  // namespace undula::engine
