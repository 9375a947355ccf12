// Noticing that an input file is written while it is in use.
#pragma once

#include <cstdint>
#include <filesystem>

namespace undula::io {

/// Differs once the file has been written to or replaced. Renaming it changes nothing.
struct FileVersion {
  std::uint64_t inode = 0;
  std::int64_t bytes = -1;
  std::int64_t modified_nanoseconds = 0;

  bool operator==(const FileVersion&) const = default;
};

/// A file that is missing has the default version. For one that has only just been written, these
/// wait a few milliseconds for the clock to move on, so that a later write gets a later time.
FileVersion version_of(int descriptor);
FileVersion version_of(const std::filesystem::path& path);

/// The cause, without the file's name, for refusing a file whose version has changed.
inline constexpr const char* changed_since_opened =
    "the file has been changed since it was opened; let the writing finish, and read it again";

}  // namespace undula::io
