// A run's passes, cut into rounds that a team shares and between which the run can be saved.
//
// In a round each rank computes a stretch of the pass's planes. It adds them to sums of its own,
// which are joined at the end of the pass, and hands those for sinks to the leader.
#pragma once

#include <vector>

#include "engine/compile/backend.hpp"
#include "engine/runtime/message.hpp"
#include "engine/runtime/team.hpp"

namespace undula::engine {

/// Where one record's planes go in one run: to a sink, into an array, or nowhere.
struct Target {
  Sink* sink = nullptr;
  Array samples;
  /// Whether each rank has a sink of its own.
  bool is_local = false;
};

/// Serves one run. Planes are counted within their pass, as `plane_at` does.
class Rounds {
 public:
  /// What one pass leaves for later ones, and for the caller.
  struct State {
    std::vector<Array> sums;
    std::vector<Array> tallies;
    /// Two runs with the same layout have the same passes over the same planes.
    std::string layout;
  };
  struct Work {
    Index planes = 0;
    std::vector<Array> sums;  ///< Those that this pass adds to.
    /// For each plane: the memory that it goes through, and what the leader's sinks get.
    Index bytes_touched = 0;
    Index bytes_written = 0;
  };
  /// This rank computes the planes from `first` to before `end`, and the team all before `next`.
  struct Share {
    Index first = 0;
    Index end = 0;
    Index next = 0;
  };

  /// Either may be null. Only the leader has checkpoints.
  Rounds(Team* team, Checkpoints* checkpoints) : team_(team), checkpoints_(checkpoints) {}

  bool is_shared() const { return team_ != nullptr; }
  /// For a rank that does not lead.
  std::unique_ptr<Sink> sink_to_leader(Index record);

  /// Clears the state, or restores it from the last checkpoint.
  void begin(Backend& backend, State state, std::span<const Target> targets);
  /// The number of the next pass's planes that are done, or nothing if all of the pass is.
  std::optional<Index> begin_pass(Work work);
  /// `block` is how many planes a process that is alone takes.
  Share share(Index done, Index block) const;
  /// `flush` must hand all planes that have been computed to the sinks.
  void end_round(Index done, const std::function<void()>& flush);
  void end_pass();
  /// Makes the tallies and the records in memory whole on every rank.
  void end();

 private:
  bool is_leader() const { return team_ == nullptr || team_->rank() == 0; }
  Index from_leader(Index value) const;
  void restore(std::string_view saved);
  void save(Index done);

  void transfer(const Array& from, const Array& to) const;
  Array host_copy(const Array& tensor) const;
  void change_on_host(const Array& tensor, const std::function<void(const Array&)>& change) const;
  void clear(const Array& tensor) const;
  void all_reduce(const Array& tensor, Team::Reduction how) const;

  Team* team_;
  Checkpoints* checkpoints_;
  Backend* backend_ = nullptr;
  State state_;
  Index state_bytes_ = 0;
  std::span<const Target> targets_;
  std::string outbox_;

  Index pass_ = -1;  ///< Counted through all tiles.
  Work work_;
  Index planes_per_rank_ = 1;
  Index saved_pass_ = -1;
  Index saved_planes_ = 0;
};

}  // namespace undula::engine
