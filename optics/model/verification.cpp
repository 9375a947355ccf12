#include "optics/model/verification.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/array/memory.hpp"
#include "engine/array/varied_maps.hpp"
#include "engine/runtime/message.hpp"
#include "optics/model/noise.hpp"
#include "optics/model/run.hpp"
#include "optics/model/scratch_record.hpp"

namespace undula::engine {
namespace {

/// One way to run more finely. The first that is not refused is taken.
struct Refinement {
  double accuracy_factor;
  double limit_factor;
  bool refines_samples;
};
constexpr std::array<Refinement, 4> refinements{
    {{0.25, 2, true}, {0.5, 1, true}, {0.25, 2, false}, {0.5, 1, false}}};

Options finer_options(const Input& input, Options options, const Refinement& refinement) {
  const Sampler sampler = sampler_for(input, options);
  options.accuracy = std::max(sampler.accuracy * refinement.accuracy_factor, accuracies.lowest);
  options.grid_limit = std::lround(std::min(
      static_cast<double>(sampler.grid_limit) * refinement.limit_factor, grid_limits.highest));
  if (options.max_memory == 0 && options.device == Device::cpu) options.max_memory = host_memory();
  options.strict = options.measure_power = options.final_field = false;
  options.on_warning = [](const std::string&) {};
  return options;
}

bool holds_on_any_rank(bool condition, const Options& options) {
  double flag = condition ? 1 : 0;
  if (options.team) options.team->all_reduce(Array::view(&flag, Shape{}), Team::Reduction::maximum);
  return flag != 0;
}

struct FinerRun {
  std::unique_ptr<Run> run;  ///< Null if all were refused.
  /// Why maps and steps on samples are not refined, if they are not.
  std::string refusal;
};

FinerRun plan_finer(const Verification::Point& point, const std::vector<Output>& outputs,
                    const Options& options) {
  FinerRun finer;
  for (const Refinement& refinement : refinements) {
    std::string refusal = "another rank has refused it";
    try {
      finer.run = make_run(point.system, point.input, outputs,
                           finer_options(point.input, options, refinement), false,
                           {point.needs, refinement.refines_samples, true});
    } catch (const InputError& error) {
      refusal = error.what();
    }
    if (!holds_on_any_rank(!finer.run, options)) {
      if (refinement.refines_samples) finer.refusal.clear();
      break;
    }
    finer = {nullptr, refusal};
  }
  return finer;
}

std::vector<Signal> parts_of_record(const Lowering& lowering, Index record) {
  std::vector<Signal> parts;
  for (const Lowering::Root& root : lowering.roots) {
    if (root.use == Lowering::Root::Use::record && root.part.record == record)
      parts.push_back(root.signal);
  }
  return parts;
}

/// A grid that holds a beam is about eight times its radius.
double beam_width_at(const Report& report, Index step) {
  while (step > 0 && report.steps[step].working_grid == Grid{}) --step;
  const Grid& grid = report.steps[step].working_grid;
  return std::min(grid.width(Axis::x), grid.width(Axis::y)) / 8;
}

Field input_field(const Input& input) {
  return std::holds_alternative<Field>(input) ? std::get<Field>(input) : Field();
}

}  // namespace

class Verification::Copier final : public Destination {
 public:
  Copier(Verification& owner, std::shared_ptr<Destination> destination, bool commits)
      : owner_(owner), destination_(std::move(destination)), commits_(commits) {}

  std::string name() const override { return destination_->name(); }

  std::unique_ptr<Sink> open(const RecordInfo& record) override {
    const std::shared_ptr<Sink> sink = destination_->open(record);
    const auto copy = std::make_shared<ScratchRecord>(folder(), record.shape, record.type);
    owner_.kept_[record.name] = {record.shape, record.frame.grid,
                                 [copy](const Position& plane) { return copy->read(plane); }};
    return forwarding_sink(0, [sink, copy](const Planes& planes) {
      sink->write(planes.first, planes.samples);
      for_each_plane(planes.first, planes.samples,
                     [&](const Position& at, const Array& plane) { copy->write(at, plane); });
    });
  }
  void commit(const Report& report) override {
    if (commits_) destination_->commit(report);
  }
  void abandon() noexcept override { destination_->abandon(); }

 private:
  std::filesystem::path folder() const {
    std::error_code missing;
    const std::filesystem::path beside = std::filesystem::path(name()).parent_path();
    return is_directory(beside, missing) ? beside : std::filesystem::temp_directory_path();
  }

  Verification& owner_;
  std::shared_ptr<Destination> destination_;
  bool commits_;
};

class Verification::Comparer final : public Destination {
 public:
  Comparer(const Verification& owner, const Point& point) : owner_(owner), point_(point) {}

  std::string name() const override { return {}; }

  std::unique_ptr<Sink> open(const RecordInfo& record) override {
    const Kept& kept = owner_.kept_.at(record.name);
    if (!lies_as(kept, record)) return forwarding_sink(0, [](const Planes&) {});
    const Index earlier = record.shape.batch * point_.number;
    return forwarding_sink(
        0, [&kept, &found = sums_[record.name] = {}, earlier](const Planes& planes) {
          for_each_plane(planes.first, planes.samples, [&](const Position& at, const Array& plane) {
            found.add(kept.plane_at(at.with(Axis::batch, at.batch + earlier)), plane);
          });
        });
  }
  void commit(const Report& /*report*/) override {}
  void abandon() noexcept override {}

  MeasuredError result_for(const Run& run, Index number) const {
    const Lowering::Record& record = run.lowering().records[number];
    if (has_noise(parts_of_record(run.lowering(), number)))
      return {.note = "it has noise, which a finer run draws otherwise; record the intensity too"};
    const auto found = sums_.find(record.info.name);
    if (found == sums_.end()) return {.note = "a finer run puts it on another grid"};
    return error_of(record.info, found->second,
                    {run.beam_power(), beam_width_at(run.report(), record.step)});
  }

 private:
  bool lies_as(const Kept& kept, const RecordInfo& record) const {
    const Grid& grid = record.frame.grid;
    const bool is_one_number = record.shape.x * record.shape.y == 1;
    return kept.shape == record.shape.with(Axis::batch, record.shape.batch * point_.count) &&
           (is_one_number || (kept.grid.pitch == grid.pitch && kept.grid.center == grid.center));
  }

  const Verification& owner_;
  const Point& point_;
  std::map<std::string, Discrepancy> sums_;
};

Verification::Verification(const Input& input, Options options) : options_(std::move(options)) {
  if (sampler_for(input, options_).sampling == Sampling::automatic) return;
  throw InputError(R"(verify needs sampling = "auto": a discrete model has no finer version)");
}

std::shared_ptr<Destination> Verification::copying(std::shared_ptr<Destination> destination,
                                                   bool commits) {
  return std::make_shared<Copier>(*this, std::move(destination), commits);
}

void Verification::keep(const Records& records) {
  for (const auto& [name, field] : records) {
    kept_[name] = {field.shape(), field.grid(), [all = field.samples()](const Position& plane) {
                     return all.region(plane, limited(all.shape(), {})).to(Device::cpu);
                   }};
  }
}

void Verification::compare(const Point& point) {
  const auto comparer = std::make_shared<Comparer>(*this, point);
  std::vector<Output> outputs{{comparer}};
  for (const Output& output : point.outputs) {
    if (output.record) outputs.push_back({comparer, output.record});
  }
  const FinerRun finer = plan_finer(point, outputs, options_);
  if (!finer.run) {
    for (const auto& entry : kept_)
      note(entry.first, {{.note = "the finer run is refused: " + finer.refusal}});
    return;
  }
  finer.run->prepare();
  finer.run->run(input_field(point.input), {});
  if (!leads(options_.team)) return;
  const std::vector<RecordInfo> records = finer.run->record_infos();
  for (Index number = 0; number < std::ssize(records); ++number) {
    MeasuredError measured = comparer->result_for(*finer.run, number);
    if (measured.error && !finer.refusal.empty()) {
      measured.note =
          "maps and steps on samples are not covered, since a finer grid for them is refused: " +
          finer.refusal;
    }
    note(records[number].name, {measured, finer.run->step_of_record(number),
                                sampler_for(point.input, options_).accuracy});
  }
}

void Verification::note(const std::string& name, Finding finding) {
  const auto badness = [](const Finding& of) {
    return of.measured.error ? *of.measured.error / of.accuracy : 1.0;
  };
  const auto [known, is_new] = findings_.try_emplace(name, finding);
  if (!is_new && badness(finding) > badness(known->second)) known->second = std::move(finding);
}

void Verification::conclude(Report& report) const {
  for (const auto& [name, finding] : findings_) {
    report.measured[name] = finding.measured;
    if (finding.measured.error.value_or(0) <= finding.accuracy) continue;
    report.warnings.push_back(located(
        report, finding.step,
        fmt::format(
            "the record \"{}\" is {:.3g} % off that of a finer run, past the accuracy of {:g} %; "
            "give maps and steps that work on samples a finer and wider grid, lower accuracy, or "
            "raise grid_limit",
            name, 100 * *finding.measured.error, 100 * finding.accuracy)));
    announce(options_, report.warnings.back());
  }
}

Results verified_run(const System& system, const Input& input, const std::vector<Output>& outputs,
                     const Options& options) {
  Verification verification(input, options);
  std::vector<Output> copied = outputs;
  // A run takes those of one name as one place.
  std::map<std::string, std::shared_ptr<Destination>> places;
  for (Output& output : copied) {
    if (!output.destination) continue;
    const auto& place =
        places.try_emplace(output.destination->name(), output.destination).first->second;
    output.destination = verification.copying(place, false);
  }
  if (!leads(options.team)) places.clear();

  std::unique_ptr<Run> first = make_run(system, input, copied, options, false);
  first->prepare();
  first->run(input_field(input), {});
  Results results{first->records(), first->report()};
  const RecordNeeds needs = first->lowering().record_needs;
  first.reset();
  try {
    verification.keep(results.records);
    verification.compare({system, input, outputs, needs});
    verification.conclude(results.report);
    for (const auto& place : places) place.second->commit(results.report);
  } catch (...) {
    for (const auto& place : places) place.second->abandon();
    throw;
  }
  return results;
}

}  // namespace undula::engine
