// Telling the caller how far a job has come, which is also its chance to stop the job.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

namespace undula::engine {

/// Passes on what the callback throws. The shares that it reports never fall.
class Progress {
 public:
  Progress() = default;
  explicit Progress(std::function<void(double)> on_progress)
      : on_progress_(std::move(on_progress)) {}

  void report(double share) {
    if (!on_progress_) return;
    share_ = std::max(share_, share);
    on_progress_(share_);
    next_poll_ = Clock::now() + poll_interval;
  }

  /// Reports only if it has not done so for a while. It is cheap enough for any loop over steps.
  void poll(double share = 0) {
    if (on_progress_ && Clock::now() >= next_poll_) report(share);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds poll_interval{50};

  std::function<void(double)> on_progress_;
  double share_ = 0;
  Clock::time_point next_poll_ = Clock::now() + poll_interval;
};

}  // namespace undula::engine
