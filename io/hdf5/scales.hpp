// What a dataset's attributes and dimension scales say of its values and their places.
#pragma once

#include <optional>

#include "io/hdf5/library.hpp"
#include "io/map_request.hpp"

namespace undula::io::hdf5 {

/// A value in SI units is the stored one times `factor`, plus `offset`.
struct Conversion {
  double factor = 1;
  double offset = 0;

  bool operator==(const Conversion&) const = default;
};

/// Follows `scale_factor`, `add_offset` and `units`. Throws Failure for a unit that cannot be
/// right.
Conversion conversion_of(hid_t dataset, const MapRequest& request);

/// The path of a dimension's first scale. Empty if it has none.
std::string scale_path(hid_t dataset, unsigned dimension);

/// The positions along one dimension, in rising order.
struct Spacing {
  double pitch = 0;  ///< 0 if the file does not tell.
  double center = 0;
  bool is_reversed = false;  ///< The file has them in falling order.
};

/// Throws Failure for positions that are uneven or in an unknown unit, unless the user
/// `states_pitch`.
Spacing spacing_of(hid_t dataset, unsigned dimension, bool states_pitch);

/// A dimension's scale in metres. Empty if it has none, or one that holds no lengths.
std::vector<double> lengths_along(hid_t dataset, unsigned dimension);

}  // namespace undula::io::hdf5
