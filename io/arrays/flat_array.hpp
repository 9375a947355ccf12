// The arrays of NumPy, MATLAB, FITS and CSV files, whose samples simply follow each other.
#pragma once

#include <filesystem>
#include <functional>

#include "io/arrays/stored_array.hpp"
#include "io/file_version.hpp"

namespace undula::io {

struct FlatArray {
  /// Empty in a format that holds a single array.
  std::string name;
  /// A second name, in a format that counts its arrays.
  std::optional<int> number = {};
  /// For people: "uint16", "cell".
  std::string type_name;
  /// Why it cannot be a map. It is empty if it can.
  std::string fault = {};
  ArrayHeader header = {};
  /// One entry for each dimension, or none.
  std::vector<Coordinates> coordinates = {};
  /// Fills a dense array of the header's type with the samples from number `first` on. It opens the
  /// file anew, so forked processes share nothing.
  std::function<void(Index first, const Array& into)> read = {};
  /// Whether `read` can take a part of the samples. Otherwise it is always asked for all.
  bool reads_parts = false;
  /// The memory that `read` takes while it works, beside the array that it fills.
  double reading_bytes = 0;
};

// These list the arrays of a file, whose path must be absolute. They throw causes that lack the
// file's name.
std::vector<FlatArray> arrays_in_npy(const std::filesystem::path& path);
std::vector<FlatArray> arrays_in_npz(const std::filesystem::path& path);
/// For the versions before 7.3, which is HDF5.
std::vector<FlatArray> arrays_in_matlab(const std::filesystem::path& path);
std::vector<FlatArray> arrays_in_fits(const std::filesystem::path& path);
std::vector<FlatArray> arrays_in_csv(const std::filesystem::path& path);

/// Throws Failure if the variable with this number, in a MATLAB file of version 5 to 7, is
/// compressed and fails its checksum.
void verify_matlab_variable(const std::filesystem::path& path, Index number);

/// Opens an array that was listed while its file had this version. If its planes cannot be read one
/// by one, it keeps all its samples in memory from the first use on.
std::unique_ptr<StoredArray> open_flat_array(const std::filesystem::path& path,
                                             const FileVersion& version, FlatArray array);

/// The cause for a file that ends before its samples do.
inline constexpr const char* cut_short = "the file is cut short; copy or write it again";

}  // namespace undula::io
