// The light of a fluorescent volume by a one-way model, slice by slice.
#pragma once

#include "optics/elements/fluorescence/volume.hpp"
#include "optics/elements/samples/wide_angle.hpp"

namespace undula::optics {

class OneWayEmission {
 public:
  explicit OneWayEmission(std::shared_ptr<const EmittingVolume> volume);

  /// The light at the back face, as the stated grid carries it.
  Light on_stated_grid() const;

  /// As an `Emission`: the voxels, and the field that each step adds by scattering.
  void operator()(const std::function<void(const Sheet&)>& visit) const;

 private:
  Value step_length(double steps) const;
  Screen matter(const Map& index, Origin origin) const;
  Signal emission_on_stated_grid() const;
  void scatter(const std::vector<Signal>& amplitudes,
               const std::function<void(const Sheet&)>& visit) const;

  std::shared_ptr<const EmittingVolume> volume_;
  OneWay way_;
};

}  // namespace undula::optics
