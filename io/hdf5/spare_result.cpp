#include "io/hdf5/spare_result.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace undula::io::hdf5 {
namespace {

/// Copying a smaller file takes no longer than the rest of an append.
constexpr Index least_spare_bytes = 4'000'000;

/// A loop that pauses for longer than this spends only a few percent of its time on copies.
std::chrono::seconds lifetime_of_spare(Index bytes) {
  return std::chrono::seconds(5 + bytes / 10'000'000);
}

/// The kernel grants a write lease only on a file that nobody else has open.
bool is_unopened(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  // An attempt to open a leased file sends its holder a signal. This one is ignored by default.
  const bool is_leased =
      fcntl(descriptor, F_SETSIG, SIGURG) == 0 && fcntl(descriptor, F_SETLEASE, F_WRLCK) == 0;
  fcntl(descriptor, F_SETLEASE, F_UNLCK);
  close(descriptor);
  return is_leased;
}

/// A second name for the present version of a file, which keeps it when it is replaced.
class Spare {
 public:
  Spare(const std::filesystem::path& target, const FileVersion& version, Addition lacking)
      : path_(pending_name_for(target)), version_(version), lacking_(std::move(lacking)) {
    // Where a file system has no links, the spare is simply never found.
    std::error_code unsupported;
    create_hard_link(target, path_, unsupported);
  }

  /// Whether changing it would go unnoticed by any reader, and under any other name.
  bool is_free() const {
    std::error_code missing;
    return version_of(path_) == version_ && hard_link_count(path_, missing) == 1 &&
           is_unopened(path_);
  }

  const std::filesystem::path& path() const { return path_; }
  const Addition& lacking() const { return lacking_; }

 private:
  void remove_when_over(const std::stop_token& stop) const {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, lifetime_of_spare(version_.bytes),
                                           [] { return false; });
    unlink(path_.c_str());
  }

  std::filesystem::path path_;
  FileVersion version_;
  Addition lacking_;
  /// Its destructor ends the wait early, so the file never outlives the object.
  std::jthread remover_{[this](const std::stop_token& stop) { remove_when_over(stop); }};
};

/// This process's latest append to a large file.
struct LastAppend {
  FileVersion result;
  /// Where several processes take turns, a spare would be outdated before it is used.
  bool has_other_writers = false;
  std::unique_ptr<Spare> spare;
};

struct LastAppends {
  std::mutex mutex;
  std::map<std::filesystem::path, LastAppend> by_target;
};

const pid_t first_process = getpid();

/// A forked child has none of its parent's threads, and mostly ends without cleaning up.
bool may_keep_spares() { return getpid() == first_process; }

/// It is never destroyed, since a thread may still be appending while the process ends.
LastAppends& last_appends() {
  static LastAppends& all = *[] {
    std::atexit([] {
      if (!may_keep_spares()) return;
      const std::lock_guard lock(last_appends().mutex);
      last_appends().by_target.clear();
    });
    return new LastAppends;
  }();
  return all;
}

}  // namespace

std::optional<Addition> start_from_spare(PendingFile& draft) {
  if (!may_keep_spares()) return std::nullopt;
  const FileVersion present = version_of(draft.target());
  const std::lock_guard lock(last_appends().mutex);
  const auto last = last_appends().by_target.find(draft.target());
  if (last == last_appends().by_target.end()) return std::nullopt;
  const std::unique_ptr<Spare> spare = std::move(last->second.spare);
  const bool is_taken = spare && last->second.result == present && spare->is_free() &&
                        draft.take_over(spare->path(), present);
  return is_taken ? std::optional(spare->lacking()) : std::nullopt;
}

void commit_and_keep_spare(PendingFile& draft, Addition addition) {
  const FileVersion replaced = draft.copied();
  if (!may_keep_spares() || draft.shares_blocks() || replaced.bytes < least_spare_bytes) {
    draft.commit();
    return;
  }
  std::unique_lock lock(last_appends().mutex);
  LastAppend last = std::exchange(last_appends().by_target[draft.target()], {});
  lock.unlock();
  const bool is_first = last.result == FileVersion{} || replaced.bytes < last.result.bytes;
  if (is_first) remove_abandoned_files(draft.target());
  last.has_other_writers =
      !is_first && (last.has_other_writers || replaced.bytes > last.result.bytes);
  if (!is_first && !last.has_other_writers)
    last.spare = std::make_unique<Spare>(draft.target(), replaced, std::move(addition));
  draft.commit();
  last.result = draft.version();
  lock.lock();
  last_appends().by_target[draft.target()] = std::move(last);
}

}  // namespace undula::io::hdf5
