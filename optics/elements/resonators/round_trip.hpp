// A resonator's round trip as a linear operator, and the modes that it has.
#pragma once

#include "undula/engine/system.hpp"

namespace undula::optics {

/// Steps that bring light of this many components back to the frame in which it set out.
struct RoundTrip {
  System steps;
  Frame frame;
  Index components = 1;
  Options sampling = {};
};

/// Each map has the modes along its batch axis, at every wavelength.
struct ResonatorModes {
  Map fields;
  Map eigenvalues;
  /// The share of a mode's amplitude that comes back by way of the window's rim.
  Map rim_feedback;
  /// 1 where a finer grid would give the modes yet another order, and else 0.
  Map doubtful_order;
  /// What the search for them takes, on the CPU.
  Index bytes = 0;
};

/// Throws InputError unless the steps are linear, record nothing, and give back what they take.
/// The modes of a wavelength are found when one of the maps is first read there.
ResonatorModes modes_of(const RoundTrip& trip, Index count, double tolerance);

}  // namespace undula::optics
