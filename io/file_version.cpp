#include "io/file_version.hpp"

#include <sys/stat.h>

#include <chrono>
#include <ctime>
#include <thread>

namespace undula::io {
namespace {

std::int64_t nanoseconds_in(const timespec& time) {
  return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

/// The kernel stamps files with a clock that moves in ticks of up to 10 ms.
bool is_in_present_tick(std::int64_t nanoseconds) {
  constexpr std::int64_t longest_tick = 10'000'000;
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  const std::int64_t ahead = nanoseconds - nanoseconds_in(now);
  return ahead >= 0 && ahead <= longest_tick;
}

FileVersion version_from(const struct stat& status) {
  const std::int64_t modified = nanoseconds_in(status.st_mtim);
  while (is_in_present_tick(modified)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return {status.st_ino, status.st_size, modified};
}

}  // namespace

FileVersion version_of(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 ? version_from(status) : FileVersion{};
}

FileVersion version_of(const std::filesystem::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? version_from(status) : FileVersion{};
}

}  // namespace undula::io
