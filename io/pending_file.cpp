#include "io/pending_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <mutex>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "engine/array/text.hpp"
#include "io/names.hpp"
#include "undula/error.hpp"

namespace undula::io {
namespace {

namespace fs = std::filesystem;

struct Claims {
  std::mutex mutex;
  std::vector<const fs::path*> paths;
};

Claims& claims() {
  static Claims all;
  return all;
}

bool is_claimed(const fs::path& path) {
  const std::lock_guard lock(claims().mutex);
  return std::ranges::any_of(claims().paths, [&](const fs::path* input) {
    std::error_code missing;
    return fs::equivalent(*input, path, missing);
  });
}

/// A signal handler can take no lock, so the names lie in a fixed table. Files past its size are
/// still removed when a run fails, but not on a signal.
std::array<std::atomic<const char*>, 64> pending_names;
std::atomic<int> running_handlers = 0;

std::atomic<const char*>* list_as_pending(const char* name) {
  for (auto& slot : pending_names) {
    const char* vacant = nullptr;
    if (slot.compare_exchange_strong(vacant, name)) return &slot;
  }
  return nullptr;
}

std::string cannot_write(const fs::path& target, std::string_view cause) {
  return fmt::format("{}: cannot be written: {}", target.string(), cause);
}

std::string cannot_write(const fs::path& target, int error) {
  return cannot_write(target, std::generic_category().message(error));
}

void require_replaceable(const fs::path& target, Content content) {
  std::error_code error;
  const fs::file_status status = fs::status(target, error);
  if (status.type() == fs::file_type::not_found && target.has_filename()) return;
  if (error) throw InputError(cannot_write(target, error.value()));
  if (!fs::is_regular_file(status)) {
    throw InputError(cannot_write(target, "it is a folder or a device, not an ordinary file"));
  }
  // A scene that has been read keeps its text, so writing it anew loses nothing.
  const bool is_scene = target.extension() == ".toml";
  if (is_claimed(target) && content != Content::longer_result &&
      !(is_scene && content == Content::scene)) {
    throw InputError(cannot_write(
        target, "it is also an input, which would be lost; give the output another name"));
  }
  // A result can stand in for its scene, so swapping the two names is an easy slip.
  if (is_scene && content != Content::scene) {
    throw InputError(
        cannot_write(target, "it is a scene, which would be lost; give the output another name"));
  }
  // Renaming needs no right to the file itself, but a read-only result is meant to be kept.
  if (access(target.c_str(), W_OK) != 0) throw InputError(cannot_write(target, errno));
}

std::string pending_ending(unsigned number) { return fmt::format(".{:08x}.partial", number); }

/// Unlike an ordinary POSIX lock, this kind outlasts HDF5's closing of its own descriptor. It is on
/// a byte past the end, since SMB would keep HDF5 from writing to a locked one.
bool lock_far_byte(int descriptor, int command, short type) {
  struct flock far_byte{};
  far_byte.l_type = type;
  far_byte.l_start = std::numeric_limits<off_t>::max() - 1;
  far_byte.l_len = 1;
  return fcntl(descriptor, command, &far_byte) == 0;
}

bool is_file_at(int descriptor, const fs::path& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

/// Btrfs, XFS and ZFS can share the blocks of two files, which takes no time.
bool share_blocks(const fs::path& from, int to) {
  const int source = open(from.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_shared = source >= 0 && ioctl(to, FICLONE, source) == 0;
  if (source >= 0) close(source);
  return is_shared;
}

thread_local InputVersions* watched_inputs = nullptr;

}  // namespace

InputClaim::InputClaim(const fs::path& path) : path_(resolved(path)) {
  if (watched_inputs != nullptr) {
    const FileVersion version = version_of(path_);
    if (watched_inputs->try_emplace(path_, version).first->second != version) {
      throw InputError(printable(path.string()) + ": " + changed_since_opened);
    }
  }
  const std::lock_guard lock(claims().mutex);
  claims().paths.push_back(&path_);
}

InputClaim::~InputClaim() {
  const std::lock_guard lock(claims().mutex);
  std::erase(claims().paths, &path_);
}

void require_readable(const fs::path& path) {
  if (access(path.c_str(), R_OK) != 0) throw InputError(std::generic_category().message(errno));
  if (!fs::is_regular_file(path)) throw InputError("it is not an ordinary file");
}

InputWatch::InputWatch(InputVersions& inputs) : outer_(std::exchange(watched_inputs, &inputs)) {}
InputWatch::~InputWatch() { watched_inputs = outer_; }

RemovalOnSignal::RemovalOnSignal(fs::path path)
    : path_(std::move(path)), listed_(list_as_pending(path_.c_str())) {}

RemovalOnSignal::~RemovalOnSignal() {
  if (listed_ != nullptr) listed_->store(nullptr);
  // A handler on another thread may still be reading the name.
  while (running_handlers > 0) std::this_thread::yield();
}

fs::path name_beside(const fs::path& target, std::string_view ending) {
  constexpr std::size_t longest_stem = 230;  // Leaves room for the ending within 255 bytes.
  return target.parent_path() / target.filename().string().substr(0, longest_stem).append(ending);
}

fs::path pending_name_for(const fs::path& target) {
  return name_beside(target, pending_ending(std::random_device()()));
}

Locking try_to_lock(int descriptor) {
  if (lock_far_byte(descriptor, F_OFD_SETLK, F_WRLCK)) return Locking::taken;
  return errno == EAGAIN || errno == EACCES ? Locking::held_by_another : Locking::not_supported;
}

fs::path resolved(const fs::path& path) {
  if (path.empty()) throw InputError("a file's name is empty");
  constexpr int most_links = 40;
  std::error_code error;
  fs::path result = fs::absolute(path, error);
  // weakly_canonical stops at a link whose target does not exist yet.
  for (int links = 0; links < most_links && fs::is_symlink(result, error); ++links) {
    result = result.parent_path() / fs::read_symlink(result, error);
  }
  const fs::path canonical = fs::weakly_canonical(result, error);
  return error ? result : canonical;
}

// The lock is on a file of its own, since the target is replaced. Where no lock can be had,
// PendingFile::commit notices another writer.
TurnToAppend::TurnToAppend(const fs::path& target) : path_(name_beside(target, ".lock")) {
  while ((descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) >= 0) {
    const bool is_locked = lock_far_byte(descriptor_, F_OFD_SETLKW, F_WRLCK);
    // The one whose turn has just ended has removed the file that was waited for.
    if (is_locked ? is_file_at(descriptor_, path_) : errno != EINTR) return;
    close(descriptor_);
  }
}

TurnToAppend::~TurnToAppend() {
  if (descriptor_ < 0) return;
  unlink(path_.c_str());
  lock_far_byte(descriptor_, F_OFD_SETLK, F_UNLCK);  // A forked child may share the descriptor.
  close(descriptor_);
}

PendingFile::PendingFile(fs::path target, Content content)
    : target_(std::move(target)), path_(pending_name_for(target_)) {
  require_replaceable(target_, content);
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ >= 0) {
    try_to_lock(descriptor_);  // Tells remove_abandoned_files that it is in use.
    return;
  }
  const int error = errno;
  if (error == ENOENT) throw InputError(cannot_write(target_, "its folder does not exist"));
  if (error == EACCES || error == EROFS || error == ENOTDIR) {
    throw InputError(cannot_write(target_, error));
  }
  throw RunError(cannot_write(target_, error));
}

PendingFile::~PendingFile() {
  close(descriptor_);
  unlink(path_.c_str());  // After a commit, nothing has that name.
}

void PendingFile::require_room(Index bytes) const {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < static_cast<rlim_t>(bytes)) {
    throw RunError(cannot_write(target_, EFBIG));
  }
  std::error_code error;
  const fs::space_info space = fs::space(path_, error);
  const bool is_known = !error && space.capacity > 0;
  if (is_known && space.available < static_cast<std::uintmax_t>(bytes)) {
    throw RunError(cannot_write(
        target_, fmt::format("it needs {} of disk space, and {} is free", engine::bytes_text(bytes),
                             engine::bytes_text(static_cast<Index>(space.available)))));
  }
}

bool PendingFile::copy_target() {
  copied_ = version_of(target_);
  if (copied_ == FileVersion{}) return false;
  shares_blocks_ = share_blocks(target_, descriptor_);
  if (shares_blocks_) return true;
  require_room(copied_->bytes);
  std::error_code error;
  fs::copy_file(target_, path_, fs::copy_options::overwrite_existing, error);
  if (error) throw RunError(cannot_write(target_, error.value()));
  return true;
}

bool PendingFile::take_over(const fs::path& other, const FileVersion& copied) {
  if (rename(other.c_str(), path_.c_str()) != 0) return false;
  open_again();
  copied_ = copied;
  return true;
}

void PendingFile::let_create(const std::function<void()>& create) {
  unlink(path_.c_str());
  create();
  open_again();
}

void PendingFile::open_again() {
  close(descriptor_);
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor_ < 0) throw RunError(cannot_write(target_, errno));
  try_to_lock(descriptor_);
}

void PendingFile::commit() {
  struct stat earlier{};
  // Some file systems have no permissions to keep, so this may fail.
  if (stat(target_.c_str(), &earlier) == 0) fchmod(descriptor_, earlier.st_mode & 0777);
  const bool is_stored = fsync(descriptor_) == 0 || errno == EINVAL || errno == ENOTSUP;
  if (is_stored && copied_ && version_of(target_) != *copied_) {
    throw RunError(cannot_write(target_, "another program has written to it meanwhile"));
  }
  if (!is_stored || rename(path_.c_str(), target_.c_str()) != 0) {
    throw RunError(cannot_write(target_, errno));
  }
}

void remove_abandoned_files(const fs::path& target) {
  const std::string start = name_beside(target, ".").string();
  std::error_code error;
  for (fs::directory_iterator file(target.parent_path(), error);
       !error && file != fs::directory_iterator(); file.increment(error)) {
    const std::string name = file->path().string();
    if (!name.starts_with(start)) continue;
    unsigned number = 0;
    std::from_chars(name.data() + start.size(), name.data() + name.size(), number, 16);
    if (name != name_beside(target, pending_ending(number)) || is_claimed(name)) continue;
    const int descriptor = open(name.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) continue;
    if (try_to_lock(descriptor) == Locking::taken) unlink(name.c_str());
    close(descriptor);
  }
}

void remove_pending_files() noexcept {
  ++running_handlers;
  for (const auto& slot : pending_names) {
    if (const char* name = slot.load()) unlink(name);
  }
  --running_handlers;
}

}  // namespace undula::io
