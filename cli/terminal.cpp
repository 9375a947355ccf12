#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "io/names.hpp"
#include "undula/error.hpp"

namespace undula::cli {
namespace {

constexpr int bar_width = 30;
constexpr int line_width = 60;

std::string duration_text(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

void print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) != 0) {
    throw RunError("standard output cannot be written: " + std::generic_category().message(errno));
  }
}

void print_warning(const std::string& text) {
  std::fprintf(stderr, "warning: %s\n", io::printable(text).c_str());
}

void print_error(const char* text) noexcept { std::fprintf(stderr, "error: %s\n", text); }

ProgressBar::ProgressBar() : is_wanted_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(double share) {
  if (!is_wanted_ || share <= 0 || share >= 1) return;
  const Clock::time_point now = Clock::now();
  if (now < next_drawing_) return;
  next_drawing_ = now + std::chrono::milliseconds(100);
  const double elapsed = std::chrono::duration<double>(now - start_).count();
  const std::string line = fmt::format(
      "[{:<{}}] {:2}%, about {} left", std::string(static_cast<int>(share * bar_width), '#'),
      bar_width, static_cast<int>(100 * share), duration_text(elapsed * (1 - share) / share));
  std::fprintf(stderr, "\r%-*s", line_width, line.c_str());
  is_shown_ = true;
}

void ProgressBar::erase() noexcept {
  if (is_shown_) std::fprintf(stderr, "\r%*s\r", line_width, "");
  is_shown_ = false;
}

}  // namespace undula::cli
