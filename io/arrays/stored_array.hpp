// An array of numbers in a file, whatever the file's format.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "undula/engine/output.hpp"
#include "undula/error.hpp"

namespace undula::io {

/// A cause that lacks its place, which `naming` or `hdf5::guarded` adds.
class Failure : public Error {
 public:
  using Error::Error;
};

/// Calls `work`, and puts `place` before the cause of a Failure or an InputError from it.
template <class Work>
decltype(auto) naming(const std::string& place, const Work& work) {
  try {
    return work();
  } catch (const Failure& failure) {
    throw InputError(place + ": " + failure.what());
  } catch (const InputError& error) {
    throw InputError(place + ": " + error.what());
  }
}

/// A length or a position for each dimension of an array.
using Extent = std::vector<std::uint64_t>;

/// For messages: "(2, 480, 640)".
std::string extent_text(const Extent& extent);

/// The product of the lengths. It is a double, so that no damaged length overflows it.
double count_in(const Extent& extent);

/// A stored number stands for that number times `factor`, plus `offset`.
struct Conversion {
  double factor = 1;
  double offset = 0;

  bool operator==(const Conversion&) const = default;
};

/// The stored numbers that stand for a missing sample. NaN always does.
struct MissingMarks {
  std::vector<double> marks;
  /// Numbers outside this range are missing too.
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();

  bool is_in_range(double stored) const { return stored >= lowest && stored <= highest; }
  bool is_missing(double stored) const {
    return !is_in_range(stored) || std::ranges::count(marks, stored) > 0;
  }
};

/// What a file says of an array, apart from its samples and coordinates.
struct ArrayHeader {
  enum class Origin {
    other,
    matlab,           ///< The extent is as MATLAB shows it.
    matlab_reversed,  ///< The extent is in reverse, as in a file of version 7.3.
  };

  /// In the order in which the key `axes` names the dimensions.
  Extent extent;
  /// The narrowest that holds every stored value.
  SampleType type = SampleType::float64;
  /// Whether the first dimension runs fastest in the file. Otherwise the last one does.
  bool is_column_major = false;
  Origin origin = Origin::other;
  /// What the file calls each dimension. The list is empty if the format has no such names.
  std::vector<std::string> labels = {};
  /// Whether Undula wrote the labels, so that they are the axes beyond doubt.
  bool has_own_labels = false;
  /// Leads from the stored numbers to values in `unit`.
  Conversion packing = {};
  std::string unit = {};
  MissingMarks missing = {};
  std::optional<RecordInfo> record = {};
};

/// The positions along one dimension, as the file has them. All is empty if it has none.
struct Coordinates {
  std::string name;
  std::string unit;
  std::vector<double> values;
};

/// The functions of an open array throw causes that lack the name of its file.
class StoredArray {
 public:
  virtual ~StoredArray() = default;
  virtual const ArrayHeader& header() const = 0;
  virtual Coordinates coordinates(std::size_t dimension) const = 0;
  /// Fills `into`, which is dense and has the header's type, with a block that is longer than 1 in
  /// at most two dimensions. Both extents are in the file's order, with the fastest dimension last.
  virtual void fetch(const Extent& first, const Extent& count, const Array& into) const = 0;
  /// The memory that the array takes by itself if blocks of this extent are fetched.
  virtual Index held_bytes(const Extent&) const { return 0; }
};

}  // namespace undula::io
