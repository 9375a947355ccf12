// A dataset that stays open for reading, while other programs may write to its file.
#pragma once

#include "io/hdf5/library.hpp"

namespace undula::io::hdf5 {

/// HDF5 takes a file to be constant while it is open, and reads past the end of a shortened one as
/// zeros. All of this but the destructor needs the Lock.
class InputDataset {
 public:
  explicit InputDataset(Handle dataset);
  InputDataset(const InputDataset&) = delete;
  InputDataset& operator=(const InputDataset&) = delete;
  ~InputDataset();

  operator hid_t() const { return dataset_; }

  /// Throws Failure if the file has been written to since it was opened.
  void require_unchanged() const;

  /// Closes those whose files have been written to. Otherwise HDF5 would answer a new reader of
  /// such a file from what it has cached of the old contents.
  static void close_outdated();

 private:
  Handle dataset_;
  /// HDF5's own, which all readers of the file share. It is −1 once the dataset has been closed.
  int descriptor_;
};

}  // namespace undula::io::hdf5
