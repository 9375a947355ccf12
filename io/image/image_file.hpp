// The bytes of an image, for the libraries that decode them.
#pragma once

#include <cstdint>
#include <filesystem>

#include "io/file_version.hpp"

namespace undula::io {

/// A file that is open for reading. Its position is kept here and not in the descriptor, which
/// forked processes share.
class ImageFile {
 public:
  /// Throws InputError, with only the cause.
  explicit ImageFile(const std::filesystem::path& path);
  ImageFile(const ImageFile&) = delete;
  ImageFile& operator=(const ImageFile&) = delete;
  ~ImageFile();

  /// Returns how many bytes it has read, which is fewer at the file's end or after an error.
  std::int64_t read(void* into, std::int64_t bytes) noexcept;

  /// `whence` and the result are those of lseek.
  std::int64_t seek(std::int64_t offset, int whence) noexcept;

  std::int64_t size() const noexcept { return version_.bytes; }

  /// Throws InputError, with only the cause, if the file has been written to since it was opened.
  void require_unchanged() const;

 private:
  int descriptor_;
  FileVersion version_;
  std::int64_t position_ = 0;
};

}  // namespace undula::io
