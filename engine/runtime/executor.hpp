// Streams blocks of planes through a schedule's passes, on any back end.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/array/progress.hpp"
#include "engine/compile/schedule.hpp"
#include "engine/runtime/rounds.hpp"

namespace undula::engine {

class Executor {
 public:
  /// Prepares the kernels and allocates the memory.
  Executor(std::unique_ptr<Backend> backend, Program program, Schedule schedule);

  /// `targets` has an entry for each of the program's records. A run that is neither shared nor
  /// saved needs no `rounds`.
  void run(const Array& input, std::span<const Target> targets,
           const std::function<void(double)>& on_progress, Rounds* rounds);

  /// What a meter read in the last run, on the CPU.
  const Array& tally(const Signal& meter) const;

  /// Whether the program differs from the present one only in its numbers and its sources.
  bool can_take(const Program& program, const Schedule& schedule) const;
  /// Runs such a program from now on. The memory stays, and so do the kernels of unchanged numbers.
  void take(Program program);
  void forget_tables() { has_tables_ = false; }
  /// Later runs add these to the seeds of the draws. With several, each serves an equal part of the
  /// batch, which then gets the numbers that it would get alone. No draw may be a table.
  void reseed(std::vector<std::uint64_t> seeds) { seeds_ = std::move(seeds); }
  /// After a run has failed: the device writes nothing more to the caller's memory.
  void abandon() noexcept { backend_->abandon(); }

 private:
  /// An entry of a pass, while it runs.
  struct PreparedEntry {
    const Pass::Entry* entry = nullptr;
    const Instruction* instruction = nullptr;
    std::unique_ptr<Kernel> kernel;
    std::vector<Array> arguments;
    Array buffer;
    Array result;             ///< Its planes of the current block.
    std::optional<Box> held;  ///< The planes that are in a pinned buffer.
    bool needed = false;
    /// On a GPU: host memory for the planes that it reads, and for those on their way to a sink.
    Array upload;
    std::array<Array, 2> downloads;
  };
  struct PreparedPass {
    const Pass* pass = nullptr;
    std::vector<PreparedEntry> entries;
    /// The instructions that a plane goes through, with every iteration.
    double length = 0;
  };
  /// Planes in host memory that a sink has yet to get.
  struct Delivery {
    Sink* sink = nullptr;
    Position first;
    Array samples;
  };

  PreparedPass prepare(const Pass& pass);
  std::unique_ptr<Kernel> kernel_for(const Instruction& instruction, const Shape& block) const;
  Array allocate(const Shape& shape, SampleType type);
  void allocate_scratch();

  /// Without `rounds`, this process computes all the planes.
  void run_pass(PreparedPass& prepared, const Box& planes, Rounds* rounds);
  bool is_flag(Index tally) const;
  void clear_flags();
  bool is_light_sum(Index instruction) const;
  Rounds::State state() const;
  Rounds::Work work_of(const PreparedPass& prepared, const Box& planes) const;
  void run_block(PreparedPass& prepared, const Box& box);
  void run_entry(PreparedPass& prepared, PreparedEntry& item, const Box& box);
  void mark_needed(PreparedPass& prepared, const Box& box) const;
  bool is_due(const PreparedEntry& item, const Box& box) const;
  static void mark_inputs(PreparedPass& prepared, std::span<PreparedEntry> items, const Box& box);
  void compute(PreparedPass& prepared, PreparedEntry& item, const Box& box);

  // What goes plane by plane, in executor_planes.cpp.
  void call_host(const HostFunction& function, const PreparedEntry& item, const Box& planes);
  void draw_reseeded(const PreparedEntry& item, const Box& planes);

  // Loops, in executor_loops.cpp.
  static std::span<PreparedEntry> body_of(PreparedPass& prepared, const PreparedEntry& end);
  void run_loop(PreparedPass& prepared, PreparedEntry& end, const Box& box);
  /// A loop while it runs on one block.
  struct RunningLoop {
    PreparedPass& prepared;
    PreparedEntry& end;
    const Box& box;
    Counter& counter;
  };
  /// Which of a loop's states an iteration moves on.
  enum class Moving { plain, replayed };
  Index run_forward(const RunningLoop& loop, Moving moving);
  void run_back(const RunningLoop& loop, Index first, Index count, Index checkpoint);
  void run_iteration(const RunningLoop& loop, Index iteration, Moving moving);
  void save_states(const RunningLoop& loop, Index checkpoint);
  void restore_states(const RunningLoop& loop, Index checkpoint);
  static Array checkpoint_of(const PreparedEntry& state, Index number);
  bool keeps_iteration(const PreparedEntry& item) const;
  double least_of(const Array& flags);

  void read(PreparedEntry& item, const Map& map, const Box& planes, const Shape& block);
  Array destination(const PreparedEntry& item, const Box& planes) const;
  Array held_part(Index instruction, const Box& planes) const;
  void write(PreparedEntry& item, const RecordPart& record, Box planes, const Shape& block);
  void copy(const Array& from, const Array& to);
  void deliver();

  std::unique_ptr<Backend> backend_;
  Program program_;
  Schedule schedule_;
  std::shared_ptr<void> arena_;
  std::shared_ptr<void> scratch_;
  Index scratch_bytes_ = 0;
  std::vector<Array> held_;
  std::unordered_map<Index, Array> host_tallies_;
  std::vector<PreparedPass> table_passes_;
  std::vector<PreparedPass> passes_;
  bool has_tables_ = false;
  bool are_flags_clear_ = false;
  std::vector<std::uint64_t> seeds_;

  // The state of a run.
  Array input_;
  std::span<const Target> targets_;
  Rounds* rounds_ = nullptr;
  Position tile_start_;
  Index iteration_ = 0;
  Progress progress_;
  /// In planes times the instructions that they go through.
  double work_done_ = 0;
  double work_in_block_ = 0;
  double total_work_ = 0;
  std::array<std::vector<Delivery>, 2> deliveries_;
  std::size_t turn_ = 0;
};

}  // namespace undula::engine
