// Replacing a file so that nothing is ever lost.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>

#include "io/file_version.hpp"
#include "undula/engine/shape.hpp"

namespace undula::io {

/// Marks a file as an input for as long as it lives. A PendingFile refuses to replace such a file.
class InputClaim {
 public:
  explicit InputClaim(const std::filesystem::path& path);
  InputClaim(const InputClaim&) = delete;
  InputClaim& operator=(const InputClaim&) = delete;
  ~InputClaim();

 private:
  std::filesystem::path path_;
};

/// Throws InputError, with only the cause, unless this is an ordinary file that may be read.
void require_readable(const std::filesystem::path& path);

using InputVersions = std::map<std::filesystem::path, FileVersion>;

/// Notes the files that its thread claims as inputs while it lives. A claim throws InputError if
/// its file is already noted with another version.
class InputWatch {
 public:
  explicit InputWatch(InputVersions& inputs);
  InputWatch(const InputWatch&) = delete;
  InputWatch& operator=(const InputWatch&) = delete;
  ~InputWatch();

 private:
  InputVersions* outer_;
};

/// While it lives, `remove_pending_files` removes the file.
class RemovalOnSignal {
 public:
  explicit RemovalOnSignal(std::filesystem::path path);
  RemovalOnSignal(const RemovalOnSignal&) = delete;
  RemovalOnSignal& operator=(const RemovalOnSignal&) = delete;
  ~RemovalOnSignal();

 private:
  std::filesystem::path path_;
  std::atomic<const char*>* listed_;
};

/// The target's name with an ending, cut short if it would be too long.
std::filesystem::path name_beside(const std::filesystem::path& target, std::string_view ending);

/// A new name beside the target, of the kind that `remove_abandoned_files` knows.
std::filesystem::path pending_name_for(const std::filesystem::path& target);

enum class Locking { taken, held_by_another, not_supported };
/// Locks a file that is open for writing, until it is closed or the process dies.
Locking try_to_lock(int descriptor);

/// The absolute path of the file that writing to `path` would change, through any links.
std::filesystem::path resolved(const std::filesystem::path& path);

/// While it lives, no other thread or process has one for the same target. Making it waits for
/// that.
class TurnToAppend {
 public:
  explicit TurnToAppend(const std::filesystem::path& target);
  TurnToAppend(const TurnToAppend&) = delete;
  TurnToAppend& operator=(const TurnToAppend&) = delete;
  ~TurnToAppend();

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

/// Only a scene may replace a scene. A longer result keeps all that its target holds, so it may
/// replace a file that is being read.
enum class Content { result, longer_result, scene };

/// A new file beside `target`, which takes the target's place on `commit` and is otherwise removed.
class PendingFile {
 public:
  /// Throws InputError if the target cannot be replaced, or must not be.
  explicit PendingFile(std::filesystem::path target, Content content = Content::result);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& target() const { return target_; }
  /// Of this file, also once it has taken the target's place.
  FileVersion version() const { return version_of(descriptor_); }
  /// Throws RunError unless the disk and the process's limits have room for this many bytes.
  void require_room(Index bytes) const;
  /// Makes the file a copy of the target, if that exists. `commit` then refuses to replace a target
  /// that has changed since. Throws RunError.
  bool copy_target();
  /// Puts another file in this one's place, as a copy of the target in the version `copied`.
  /// Returns false if that file is gone.
  bool take_over(const std::filesystem::path& other, const FileVersion& copied);
  /// After one of those two: the target's version, and whether the copy came without any work.
  FileVersion copied() const { return copied_.value_or(FileVersion{}); }
  bool shares_blocks() const { return shares_blocks_; }
  /// For a library that refuses to write to a file that exists: `create` must make it anew.
  void let_create(const std::function<void()>& create);
  /// Waits for the disk, then renames. Throws RunError.
  void commit();

 private:
  /// For when another file has taken this one's name.
  void open_again();

  std::filesystem::path target_;
  std::filesystem::path path_;
  RemovalOnSignal removal_{path_};
  int descriptor_ = -1;
  std::optional<FileVersion> copied_;
  bool shares_blocks_ = false;
};

/// Removes the pending files for `target` whose processes were killed.
void remove_abandoned_files(const std::filesystem::path& target);

/// Removes every pending file of the process. Meant for a signal handler that then ends it.
void remove_pending_files() noexcept;

}  // namespace undula::io
