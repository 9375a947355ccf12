// What stands behind a Plan.
#pragma once

#include "engine/runtime/executor.hpp"
#include "optics/model/lowered.hpp"
#include "undula/error.hpp"

namespace undula::engine {

/// A job that will not fit.
class MemoryRefusal : public InputError {
 public:
  using InputError::InputError;
};

/// Stands for any file, in a plan that is never run: what streams there takes no memory.
class NullDestination final : public Destination {
 public:
  std::string name() const override { return {}; }
  std::unique_ptr<Sink> open(const RecordInfo&) override { return nullptr; }
  void commit(const Report&) override {}
  void abandon() noexcept override {}
};

class Run {
 public:
  /// Plans, gives the planner's warnings, and refuses a job that will not fit in memory. Nothing
  /// large is allocated before `prepare`.
  Run(std::unique_ptr<Backend> backend, Lowered lowered, Options options, bool reused);

  /// Gives the same job, planned with other rooms. Its warnings are not yet given.
  using Replan = std::function<std::unique_ptr<Run>(const Rooms&)>;
  /// With this, a run that loses light at a step's window abandons its destinations, and starts
  /// again with a wider room. Without, it warns.
  void widen_by(Replan replan) { replan_ = std::move(replan); }
  bool may_widen() const { return replan_ && lowering().may_widen(); }
  /// Plans the job with these rooms. Returns false, and widens no more, if that is refused.
  bool widen_to(const Rooms& rooms);

  /// It takes over the memory and the kernels of an `earlier` run that differs only in numbers.
  void prepare(std::unique_ptr<Run> earlier = nullptr);
  /// With a team, only the leader has `checkpoints`. They need all records to go to destinations.
  void run(const Field& input, const Field& output, Checkpoints* checkpoints = nullptr);
  /// New memory for the field that leaves the system.
  Field make_output() const;

  /// That field's coordinates in the latest run.
  const Frame& output_frame() const { return lowered_.lowering.records.back().info.frame; }

  const Records& records() const { return records_; }
  std::vector<RecordInfo> record_infos() const;
  /// The number of the step that makes one of those.
  Index step_of_record(Index record) const { return lowered_.lowering.records[record].step; }
  const Report& report() const { return lowered_.lowering.report; }
  const Lowering& lowering() const { return lowered_.lowering; }
  /// The mean over the planes, after a run that measures the beam. It is 0 if there is no beam.
  double beam_power() const;
  /// See Executor::reseed.
  void reseed(std::vector<std::uint64_t> seeds) { executor_->reseed(std::move(seeds)); }
  void refresh() { executor_->forget_tables(); }

 private:
  /// False if it has widened a room instead.
  bool attempt(const Field& input, const Field& output, Checkpoints* checkpoints);
  /// The rooms to try next, if the last run has lost light.
  std::optional<Rooms> rooms_wanted() const;
  void check_memory();
  void count_reserved_memory();
  void check_arguments(const Field& input, const Field& output) const;
  void set_z(std::size_t record, const Distances& z);
  void follow_input(const Field& input);
  void stream(const Field& input, Checkpoints* checkpoints);
  bool opens(const Target& target) const { return target.is_local || leads(options_.team); }
  void read_meters();
  void require_finite_records(const Field& input) const;
  /// The first step whose light is past the range of its numbers. It needs `measure_power`.
  std::optional<Index> overflowing_step() const;
  bool is_exceeded(const Lowering::Watch& watch) const;
  void require_watches_met(const Field& input) const;
  void give_warnings(const Field& input);
  void warn_once(const std::string& warning);

  std::unique_ptr<Backend> backend_;
  Lowered lowered_;
  Options options_;
  Replan replan_;
  Program program_;
  Schedule schedule_;
  std::unique_ptr<Executor> executor_;
  Records records_;
  Index spare_host_bytes_ = 0;
  /// The z of the input and of each record, as they were planned.
  Distances planned_input_z_;
  std::vector<Distances> planned_z_;
  std::vector<Target> targets_;
  std::vector<Destination*> destinations_;  ///< Each once.
};

/// Lowers and plans. `reused` spends time and memory on a plan that runs often.
std::unique_ptr<Run> make_run(const System& system, const Input& input,
                              const std::vector<Output>& outputs, const Options& options,
                              bool reused, const Directions& directions = {});

/// The rooms that a job turns out to need in a few of its planes, for a run that cannot start
/// again.
Rooms rooms_by_trial(const System& system, const Setting& setting, Options options);

/// Tables only save time, so they leave most of a stated limit to the light.
Index table_bytes(const Options& options);

/// Memory for a record. A measurement need not lie on the light's grid; its own is then one of
/// the same pitch.
Field field_for(const RecordInfo& info, Device device);

/// Gives a warning in the way that the options ask for.
void announce(const Options& options, const std::string& warning);

}  // namespace undula::engine
