// What the program prints.
#pragma once

#include <chrono>
#include <string>

namespace undula::cli {

/// To standard output. Throws RunError if that fails.
void print(const std::string& text);

// To standard error, on a line that starts with "warning:" or "error:".
void print_warning(const std::string& text);
void print_error(const char* text) noexcept;

/// A bar on standard error, if that is a terminal and the work has taken over a second.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  /// `share` goes from 0 to 1.
  void show(double share);
  void erase() noexcept;

 private:
  using Clock = std::chrono::steady_clock;

  bool is_wanted_;
  bool is_shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_drawing_ = start_ + std::chrono::seconds(1);
};

}  // namespace undula::cli
