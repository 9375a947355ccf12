#include "io/image/image_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "undula/error.hpp"

namespace undula::io {

ImageFile::ImageFile(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw InputError(std::generic_category().message(errno));
  version_ = version_of(descriptor_);
}

ImageFile::~ImageFile() { close(descriptor_); }

std::int64_t ImageFile::read(void* into, std::int64_t bytes) noexcept {
  std::int64_t done = 0;
  while (done < bytes) {
    const ssize_t count =
        pread(descriptor_, static_cast<char*>(into) + done, bytes - done, position_ + done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    done += count;
  }
  position_ += done;
  return done;
}

std::int64_t ImageFile::seek(std::int64_t offset, int whence) noexcept {
  const std::int64_t origin = whence == SEEK_CUR ? position_ : whence == SEEK_END ? size() : 0;
  if (offset < -origin || offset > INT64_MAX - origin) return -1;
  return position_ = origin + offset;
}

void ImageFile::require_unchanged() const {
  if (version_of(descriptor_) != version_) throw InputError(changed_since_opened);
}

}  // namespace undula::io
