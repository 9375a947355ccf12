// Loops: a body that is planned once and run many times.
#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "engine/graph/primitives.hpp"

namespace undula::engine {

/// The body needs what a loop cannot give, such as a sum over planes, which stream through it one
/// after another. Whoever catches this builds the graph again, with every iteration written out.
class CannotLoop : public std::exception {
 public:
  const char* what() const noexcept override { return "these steps cannot run as a loop"; }
};

class LoopBuilder {
 public:
  explicit LoopBuilder(const Counter& counter) : counter_(std::make_shared<Counter>(counter)) {}

  const std::shared_ptr<Counter>& counter() const { return counter_; }

  /// A signal of the body that starts as `initial`, and stays so unless it is given to `carry`.
  Signal state(const Signal& initial, Loop::Role role = Loop::Role::plain);
  /// `next` has the state's shape, and is real if the state is.
  void carry(const Signal& state, const Signal& next);
  /// The same samples, as a part of the body even if they never change.
  Signal inside(const Signal& signal) const;

  /// Ends the body, and returns the end. `done` is real, with one sample to a plane. Planes run in
  /// blocks of any size, so the states of a plane that is done must not change any more.
  /// Until then `done` may be negative, and is minus the share of the way that is left.
  const Signal& close(const Signal& done = {});
  /// A state's value after the closed loop.
  Signal result(const Signal& state) const;

 private:
  std::shared_ptr<Counter> counter_;
  std::vector<Signal> states_;
  std::vector<Signal> nexts_;
  Signal end_;
};

/// A state's value after the loop that `end` closes.
Signal result_of(const Signal& state, const Signal& end);

/// The map that `make` returns for each iteration. All have one shape and one type.
Map iterated_map(std::shared_ptr<Counter> loop, std::function<Map(Index iteration)> make);

/// The loop with whose iterations a map changes, or null.
std::shared_ptr<Counter> loop_of(const Map& map);

}  // namespace undula::engine
