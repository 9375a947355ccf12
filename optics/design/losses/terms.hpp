// What the losses share.
#pragma once

#include "undula/optics/losses.hpp"

namespace undula::optics {

/// The samples that a loss looks at.
struct Observed {
  /// Those of a record, or else the intensity of the light.
  Observed(const Light& light, const std::string& record);
  Observed(const Light& light, Signal values, std::string name);

  Signal samples;
  std::string quantity = "intensity";
  std::string label;  ///< For messages.
  /// Light of amplitude 1 on the samples' grid.
  Light blank;
  /// Whether that grid is one of positions, onto which a map with a pitch can be resampled.
  bool has_pitch = true;

  /// The same, with a field or an amplitude turned into its intensity.
  Observed as_intensity() const;
  /// Refuses a quantity that does not grow in proportion to the light's power.
  Observed as_power() const;
  /// The map on the samples' grid, to whose shape it must repeat. Errors name `key`.
  Signal fitted(const Map& given, std::string_view key) const;
  /// The same for a map that must be real.
  Signal fitted_real(const Map& map, std::string_view key) const;
  /// `terms` times the mask, if there is one.
  Signal masked(const Signal& terms, const Map& mask) const;
};

/// The terms of a loss, with its mask and weight.
Signal terms_of(const SquaredError& loss, const Light& light);
Signal terms_of(const AmplitudeError& loss, const Light& light);

// Rows of the losses' tables.
Parameter record_row(std::string& record, std::string_view if_absent = "the light's intensity");
Parameter mask_row(Map& mask);
Parameter weight_row(double& weight);

}  // namespace undula::optics
