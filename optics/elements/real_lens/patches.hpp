// A wide field of view in patches, each of which rides on the rays of its own middle.
//
// A patch is a soft window in the envelope's spectrum, so it needs fewer samples than the whole.
// What its points lack on those rays grows as the square of its width.
#pragma once

#include "optics/elements/real_lens/field_dependence.hpp"

namespace undula::optics {

struct FieldPatch {
  /// With the tilt of `fields` as its carrier.
  Light light;
  PerPlane<FieldPoints> fields;
  Nodes nodes;
  /// The part of the output grid that its rays reach.
  Grid image;
  /// The sum over its rays takes so many samples of the same window, if that is more than it has.
  Pair<Index> summed = {};

  /// The light with this envelope, on those samples.
  Light to_be_summed(const Signal& envelope) const;

  /// It is counted in the samples of one term, and is endless if the terms are not affordable.
  double work() const;
  /// Whether patches could take so much less work that a search for them pays.
  bool is_worth_cutting() const;
};

/// False if the beam is smooth, and none of its rays comes near the grid.
bool may_reach(FieldPoints field, const Grid& output);

/// Those of the samples that lie in an interval, if any do.
std::optional<GridAxis> samples_within(const GridAxis& all, const Interval& lit);

/// The patches that reach the output, if they take less than `most_work`. No light arrives there
/// from frequencies outside `arriving`, which is counted from the tilt.
std::optional<std::vector<FieldPatch>> in_patches(const Light& light,
                                                  const PerPlane<FieldPoints>& fields,
                                                  const Rectangle& arriving, const Grid& output,
                                                  double most_work);

/// The sum of the patches' images, on the output grid. It is not given if there are none.
Signal pasted(const std::vector<FieldPatch>& patches, const Grid& output,
              const std::function<Signal(const FieldPatch&)>& image_of);

}  // namespace undula::optics
