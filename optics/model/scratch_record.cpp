#include "optics/model/scratch_record.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "engine/array/memory.hpp"
#include "undula/error.hpp"

namespace undula::engine {

ScratchRecord::ScratchRecord(std::filesystem::path folder, const Shape& shape, SampleType type)
    : folder_(std::move(folder)), shape_(shape), type_(type) {
  std::string name = folder_ / ".undula-verify-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail();
  unlink(name.c_str());
}

ScratchRecord::~ScratchRecord() { close(descriptor_); }

void ScratchRecord::fail() const {
  throw RunError(fmt::format("{}: cannot keep a copy of the records to verify: {}",
                             folder_.string(), std::generic_category().message(errno)));
}

template <class Call>
void ScratchRecord::transfer(const Call& call, const Position& plane, const Array& dense) const {
  const Index bytes = dense_bytes(dense.shape(), type_);
  const Index start =
      bytes * (plane.z + shape_.z * (plane.wavelength + shape_.wavelength * plane.batch));
  for (Index done = 0; done < bytes;) {
    const Index moved =
        call(descriptor_, static_cast<char*>(dense.address()) + done, bytes - done, start + done);
    if (moved == 0) errno = EIO;
    if (moved <= 0 && errno != EINTR) fail();
    done += std::max<Index>(moved, 0);
  }
}

void ScratchRecord::write(const Position& plane, const Array& samples) const {
  transfer(pwrite, plane, samples.to(type_));
}

Array ScratchRecord::read(const Position& plane) const {
  Array samples({.x = shape_.x, .y = shape_.y, .polarization = shape_.polarization}, type_);
  transfer(pread, plane, samples);
  return samples;
}

}  // namespace undula::engine
