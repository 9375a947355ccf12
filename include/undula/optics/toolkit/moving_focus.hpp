// The point on which a wavefront is centred, as an input of a plan.
#pragma once

#include "undula/optics/toolkit/inputs.hpp"

namespace undula::optics {

/// A wavefront's sag is √(r² + distance²) − distance, with the root's sign that of the distance.
struct Focus {
  /// These two are members of the element that is being lowered.
  const Value* distance = nullptr;
  const Pair<Value>* center = nullptr;
  Value wavelength;
  /// Without, the sag is the parabola r²/(2·distance).
  bool is_sphere = true;
  /// If given, the wavefront is a cylinder, and r counts along this direction.
  Value angle = {};
};

/// The changes since the values that the plan was made for.
struct FocusChange {
  Map distance;
  /// Over the wavelength, it is a phase for `with_input_phase`.
  Signal sag;
  /// What the sag was then.
  Signal planned_sag;
};

/// Makes inputs of those of the two members that are varied. None if neither can be one.
std::optional<FocusChange> change_of(const Light& light, const Focus& focus);

}  // namespace undula::optics
