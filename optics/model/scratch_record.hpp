// A record that waits on a disk to be compared.
#pragma once

#include <filesystem>

#include "undula/engine/array.hpp"

namespace undula::engine {

/// Planes in a file without a name, which is gone when this is, however the process ends. Its
/// members throw RunError.
class ScratchRecord {
 public:
  ScratchRecord(std::filesystem::path folder, const Shape& shape, SampleType type);
  ScratchRecord(const ScratchRecord&) = delete;
  ScratchRecord& operator=(const ScratchRecord&) = delete;
  ~ScratchRecord();

  void write(const Position& plane, const Array& samples) const;
  Array read(const Position& plane) const;

 private:
  /// Calls pread or pwrite until a whole dense plane has moved.
  template <class Call>
  void transfer(const Call& call, const Position& plane, const Array& dense) const;
  [[noreturn]] void fail() const;

  std::filesystem::path folder_;
  Shape shape_;
  SampleType type_;
  int descriptor_ = -1;
};

}  // namespace undula::engine
