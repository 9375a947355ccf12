// The seams through which a run is shared among processes, and outlives one.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "undula/engine/sink.hpp"

namespace undula::engine {

/// Processes that run the same plans. All of them make the same calls in the same order, and one
/// that cannot go on must end the others. Only the leader uses destinations and gives warnings.
class Team {
 public:
  enum class Reduction { sum, maximum };

  virtual ~Team() = default;
  /// From 0, which is the leader's.
  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Combines the ranks' arrays number by number, and leaves the same bits in each. They are dense
  /// and on the CPU.
  virtual void all_reduce(const Array& samples, Reduction how) = 0;
  /// Replaces everyone's bytes by the leader's.
  virtual void broadcast(std::string& bytes) = 0;
  /// On the leader, calls `take` with the sender's bytes.
  virtual void fetch(int sender, const std::string& bytes,
                     const std::function<void(const std::string&)>& take) = 0;
  /// Calls `work` with each number below `count`, on one rank for each. A quick rank may get more
  /// than an even share, up to `most`, which is at least that share rounded up.
  virtual void deal(Index count, Index most, const std::function<void(Index)>& work) = 0;
};

/// A process that has no team leads itself.
inline bool leads(const std::shared_ptr<Team>& team) { return !team || team->rank() == 0; }

/// Keeps the state of a run, along with all that its sinks have been given until then.
class Checkpoints {
 public:
  virtual ~Checkpoints() = default;
  /// The message of the state to go on from, or nothing. The sinks have the planes before it.
  virtual std::string take_state() = 0;
  /// Whether it is time to save a state of this size.
  virtual bool is_due(Index bytes) = 0;
  /// The parts are joined as `put_bytes` would.
  virtual void save(std::span<const std::string_view> parts) = 0;
};

}  // namespace undula::engine
