// What a source can know of the run that reads it.
#pragma once

#include <utility>

#include "engine/array/progress.hpp"
#include "undula/engine/shape.hpp"

namespace undula::engine {

/// While it lives, it is this thread's innermost run.
class Running {
 public:
  Running(std::function<void(double)> on_progress, Index spare)
      : progress(std::move(on_progress)), spare_bytes(spare) {}
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { latest_ = outer_; }

  /// Null outside any run.
  static Running* innermost() { return latest_; }

  Progress progress;
  /// On the CPU, beyond the prediction.
  Index spare_bytes;

 private:
  static inline thread_local Running* latest_ = nullptr;
  Running* outer_ = std::exchange(latest_, this);
};

}  // namespace undula::engine
