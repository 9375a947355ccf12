// Running all the points of a scene, alone or in a team.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <list>

#include "engine/array/memory.hpp"
#include "engine/array/text.hpp"
#include "io/scene/script.hpp"
#include "io/sweep/collector.hpp"
#include "optics/model/verification.hpp"

namespace undula {
namespace io {
namespace {

/// What a rank may hold for the leader, unless one point alone has more.
constexpr Index most_bytes_held = Index{64} << 20;
/// How long ranks aim to work on points of their own before they meet.
constexpr std::chrono::duration<double> stretch_time = std::chrono::seconds(3);

/// The destination of each point's run. It passes planes on, with their record's number.
class Relay final : public Destination {
 public:
  void send_to(engine::PlanesHandler handler) {
    handler_ = std::move(handler);
    opened_ = 0;
    held_.reset();
  }

  /// Passes the planes on only when the run commits, so that it may start again.
  void hold() { held_.emplace(); }

  std::string name() const override { return {}; }
  std::unique_ptr<Sink> open(const RecordInfo& /*record*/) override {
    if (!held_) return engine::forwarding_sink(opened_++, handler_);
    return engine::forwarding_sink(
        opened_++, [this](const engine::Planes& planes) { engine::put_planes(*held_, planes); });
  }
  void commit(const Report& /*report*/) override {
    if (!held_) return;
    for (std::string_view rest = *held_; !rest.empty();) handler_(engine::take_planes(rest));
  }
  void abandon() noexcept override {
    opened_ = 0;
    if (held_) held_->clear();
  }

 private:
  engine::PlanesHandler handler_;
  Index opened_ = 0;
  std::optional<std::string> held_;
};

class RecordsInMemory final : public Destination {
 public:
  std::string name() const override { return {}; }
  std::unique_ptr<Sink> open(const RecordInfo& record) override {
    const Field& field = records[record.name] = engine::field_for(record, Device::cpu);
    return engine::forwarding_sink(0, [all = field.samples()](const engine::Planes& planes) {
      all.region(planes.first, planes.samples.shape()).assign(planes.samples);
    });
  }
  void commit(const Report& /*report*/) override {}
  void abandon() noexcept override {}

  Records records;
};

class SceneRun {
 public:
  SceneRun(const Scene& scene, Options options)
      : scene_(scene),
        options_(std::move(options)),
        survey_(io::survey(scene_, relay_, point_options(options_.team))) {
    for (const auto& input : survey_.inputs) claims_.emplace_back(input.first);
  }

  const Survey& survey() const { return survey_; }

  Index result_bytes() const {
    Index bytes = 0;
    for (const RecordInfo& record : survey_.records) {
      bytes += engine::dense_bytes(record.shape, record.type);
    }
    return bytes;
  }

  /// The leader has a collector, and the others have none.
  void run(Collector* collector) {
    collector_ = collector;
    while (true) {
      const Order order = next_order();
      point_ = order.first;
      if (point_ == point_count(scene_)) break;
      if (order.points_each == 0) {
        run_together();
      } else {
        run_apart(order.points_each);
      }
    }
    show_progress(0);
  }

  /// Runs all points again, with all ranks sharing each.
  void verify(engine::Verification& verification) const {
    InputVersions inputs = survey_.inputs;
    const InputWatch watch(inputs);
    for (Index point = 0; point < point_count(scene_); ++point) {
      at_point(scene_, point, [&] {
        const Scene at = scene_.sweep.empty() ? scene_ : scene_.script->read_point(point);
        verification.compare(
            {at.system, at.setting, {}, survey_.needs, point, point_count(scene_)});
      });
    }
    if (collector_ != nullptr) verification.conclude(collector_->report());
  }

 private:
  /// The leader's word on what to do next.
  struct Order {
    Index first = 0;
    /// 0 if all ranks share the one point.
    Index points_each = 0;
  };

  void show_progress(double share_of_point) const {
    if (!options_.on_progress) return;
    options_.on_progress((static_cast<double>(point_) + share_of_point) / point_count(scene_));
  }

  Options point_options(std::shared_ptr<engine::Team> team) const {
    Options options = options_;
    options.team = std::move(team);
    options.on_progress = [this](double share) { show_progress(share); };
    return options;
  }

  Index points_held() const {
    return most_bytes_held / std::max<Index>(result_bytes() / point_count(scene_), 1);
  }

  /// Whole points need no joining of sums and share nothing twice, so they are preferred.
  Order choose_order() const {
    const Index first = collector_->finished_points();
    const Journal* journal = collector_->journal();
    if (!options_.team || scene_.sweep.empty() || (journal != nullptr && journal->has_state())) {
      return {first, 0};
    }
    const Index ranks = options_.team->size();
    const Index whole_turns = (point_count(scene_) - first) / ranks;
    const Index each = std::min({points_in_time_, points_held(), whole_turns});
    return {first, each == 0 && survey_.least_planes < ranks ? 1 : each};
  }

  Order next_order() const {
    std::string message;
    if (collector_ != nullptr) engine::put(message, choose_order());
    if (options_.team) options_.team->broadcast(message);
    std::string_view received = message;
    return engine::take<Order>(received);
  }

  /// Whether a point's planes can wait in memory, and are too few to be worth a checkpoint.
  bool is_small(const engine::Run& run) const {
    constexpr Index few_planes = 16;
    const auto has_few = [&](const StepReport& step) {
      return step.shape.wavelength * step.shape.batch <= few_planes;
    };
    return points_held() > 0 && std::ranges::all_of(run.report().steps, has_few);
  }

  /// A run that streams or is saved cannot start again, so a trial finds its rooms.
  void settle_rooms(engine::Run& run, Index point, Options options) const {
    const Scene at = scene_.sweep.empty() ? scene_ : scene_.script->read_point(point);
    options.final_field = false;
    if (options.on_progress) options.on_progress = [this](double) { show_progress(0); };
    const engine::Rooms rooms = engine::rooms_by_trial(at.system, at.setting, options);
    if (!rooms.empty() && rooms != run.lowering().directions.rooms) run.widen_to(rooms);
    run.widen_by({});
  }

  /// Returns its findings.
  std::string run_point(Index point, const Options& options, engine::Checkpoints* checkpoints) {
    std::string findings;
    const InputWatch watch(survey_.inputs);  // All points must read the same version of a file.
    at_point(scene_, point, [&] {
      const std::unique_ptr<engine::Run> run =
          survey_.only_run ? std::move(survey_.only_run)
                           : plan_point(scene_, point, relay_, options, survey_.needs);
      const std::size_t planned = run->report().warnings.size();
      if (run->may_widen() && is_small(*run)) {
        relay_->hold();
        checkpoints = nullptr;
      } else if (run->may_widen()) {
        settle_rooms(*run, point, options);
      }
      run->prepare();
      run->run({}, {}, checkpoints);
      findings = findings_of(run->report(), planned);
    });
    return findings;
  }

  void run_together() {
    if (collector_ == nullptr) {
      run_point(point_, point_options(options_.team), nullptr);
      return;
    }
    relay_->send_to([this](const engine::Planes& planes) { collector_->add_planes(planes); });
    collector_->finish_point(
        run_point(point_, point_options(options_.team), collector_->journal()));
  }

  /// The findings and then the planes of a point that this rank computes alone.
  std::string message_of(Index point) {
    std::string planes;
    relay_->send_to([&](const engine::Planes& part) { engine::put_planes(planes, part); });
    Options alone = point_options(nullptr);
    alone.on_progress = {};
    std::string findings;
    engine::put_text(findings, run_point(point, alone, nullptr));
    return std::move(planes.insert(0, findings));
  }

  void unpack(std::string_view message) {
    const std::string_view findings = engine::take_text(message);
    while (!message.empty()) collector_->add_planes(engine::take_planes(message));
    collector_->finish_point(findings);
  }

  /// Ranks wait for each other only at the end of such a stretch, and a kill loses at most one.
  void run_apart(Index points_each) {
    engine::Team& team = *options_.team;
    const auto start = std::chrono::steady_clock::now();
    const Index count = std::min(points_each * team.size(), point_count(scene_) - point_);
    std::vector<std::string> messages(count);
    const Array owners({.x = count}, SampleType::float64);
    team.deal(count, std::max(points_each, points_held()), [&](Index number) {
      messages[number] = message_of(point_ + number);
      owners.set({.x = number}, team.rank());
    });
    team.all_reduce(owners, engine::Team::Reduction::maximum);
    for (Index number = 0; number < count; ++number) {
      team.fetch(static_cast<int>(owners.at({.x = number}).real()), messages[number],
                 [this](std::string_view message) { unpack(message); });
    }
    const double speed_up = stretch_time / (std::chrono::steady_clock::now() - start);
    points_in_time_ = std::max<Index>(std::lround(std::min(speed_up, 16.0) * points_each), 1);
    if (collector_ != nullptr) point_ = collector_->finished_points();
    show_progress(0);
  }

  const Scene& scene_;
  Options options_;
  std::shared_ptr<Relay> relay_ = std::make_shared<Relay>();
  Index point_ = 0;  ///< Before the survey, which reports its progress.
  Survey survey_;
  /// The inputs of all points, so that the result replaces none.
  std::list<InputClaim> claims_;
  Collector* collector_ = nullptr;
  Index points_in_time_ = 1;
};

std::optional<engine::Verification> verification_for(const Scene& scene, const Options& options) {
  if (!options.verify) return std::nullopt;
  return engine::Verification(scene.setting, options);
}

Identity identity_of(const Scene& scene, const Survey& survey, const Options& options) {
  std::string overrides;
  if (scene.script) {
    for (const auto& [name, value] : scene.script->provenance().overrides) {
      engine::put_text(overrides, fmt::format("{}={}", name, value));
    }
  }
  std::string shapes;
  for (const RecordInfo& record : survey.records) engine::put(shapes, record.shape);
  // A limit on memory can change these too.
  std::string grids;
  for (const StepReport& step : survey.report.steps) engine::put(grids, step.working_grid.size);
  const Setting& setting = scene.setting;
  const bool is_discrete = options.sampling.value_or(setting.sampling) == Sampling::grid;
  Identity identity{
      {"the version of Undula", UNDULA_VERSION},
      {"the scene", scene.text},
      {"a value of --set", overrides},
      {"the option measure_power", options.measure_power ? "true" : "false"},
      {"the option sampling", is_discrete ? "grid" : "auto"},
      {"the option accuracy", fmt::format("{}", options.accuracy.value_or(setting.accuracy))},
      {"the option paraxial", options.paraxial.value_or(setting.paraxial) ? "true" : "false"},
      {"the option grid_limit", std::to_string(options.grid_limit.value_or(setting.grid_limit))}};
  const std::filesystem::path folder = scene.script ? scene.script->provenance().folder : "";
  for (const auto& [input, version] : survey.inputs) {
    identity.emplace_back("the input " + printable(input.string()),
                          input.lexically_proximate(folder).string() + " " + fingerprint_of(input));
  }
  identity.emplace_back("the shape of a record", shapes);
  identity.emplace_back("a working grid", grids);
  return identity;
}

}  // namespace
}  // namespace io

Report check_scene(const Scene& scene, const Options& options) {
  Options metered = options;
  metered.measure_power = true;  // So that steps after the last record count too.
  Report report = io::SceneRun(scene, metered).survey().report;
  if (options.on_warning) std::ranges::for_each(report.warnings, options.on_warning);
  return report;
}

Results run_scene(const Scene& scene, const Options& options) {
  if (scene.sweep.empty()) return scene.system.run(scene.setting, {}, options);
  Options alone = options;
  alone.team = nullptr;
  auto verification = io::verification_for(scene, alone);
  io::SceneRun run(scene, alone);
  const Index needed = run.result_bytes() + run.survey().report.memory;
  const Index available = options.max_memory > 0 ? options.max_memory : engine::host_memory();
  if (needed > available) {
    throw InputError(fmt::format(
        "the sweep needs {} of memory, and may use {}; stream the results to a file instead",
        engine::bytes_text(needed), engine::bytes_text(available)));
  }
  io::RecordsInMemory memory;
  io::Collector collector(scene, run.survey(), alone, memory);
  run.run(&collector);
  if (verification) {
    verification->keep(memory.records);
    run.verify(*verification);
  }
  Report report = collector.commit();
  return {std::move(memory.records), std::move(report)};
}

Report run_scene(const Scene& scene, const std::filesystem::path& path, const Options& options,
                 const FileOptions& file) {
  auto verification = io::verification_for(scene, options);
  io::SceneRun run(scene, options);
  if (!engine::leads(options.team)) {
    run.run(nullptr);
    if (verification) run.verify(*verification);
    return run.survey().report;
  }
  const std::filesystem::path target = io::resolved(path);
  std::error_code missing;
  if (file.resume || exists(io::Journal::path_for(target), missing)) {
    io::remove_abandoned_files(target);
  }
  auto destination = io::result_of_scene(target, scene, file.compression);
  if (verification) destination = verification->copying(destination, true);
  io::Collector collector(scene, run.survey(), options, *destination);
  collector.keep(std::make_unique<io::Journal>(
      target, io::identity_of(scene, run.survey(), options), run.result_bytes(), file.resume));
  try {
    run.run(&collector);
    if (verification) run.verify(*verification);
    return collector.commit();
  } catch (const InputError&) {
    // The cure is to change the scene or an input, after which there is nothing to resume.
    if (!file.resume) collector.journal()->discard();
    throw;
  }
}

}  // namespace undula
