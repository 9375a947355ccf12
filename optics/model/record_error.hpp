// How the difference between two versions of a record becomes its error.
#pragma once

#include "undula/engine/output.hpp"

namespace undula::engine {

/// Sums over the samples of a record and of its finer version.
struct Discrepancy {
  double squared_difference = 0;
  double squared_norm = 0;   ///< Of the finer one, as is the next.
  double first_entries = 0;  ///< The magnitudes of the first polarization entry.

  /// Both are one plane, on the CPU.
  void add(const Array& plane, const Array& finer);
};

/// What a record that is nearly zero is judged against.
struct Beam {
  double power = 0;  ///< In one plane, or 0 if it is not known.
  double width = 0;
};

MeasuredError error_of(const RecordInfo& record, const Discrepancy& sums, const Beam& beam);

}  // namespace undula::engine
