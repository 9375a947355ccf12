// Partly coherent light, as members on the batch axis whose intensities add.
//
// A source is lowered before the steps that decide what it must offer. Where those find it wanting,
// the system is lowered again.
#pragma once

#include "undula/engine/light.hpp"

namespace undula::optics {

/// A source's place among the members of all the system's sources. It is dark in the others, so
/// that independent sources do not interfere. Coherent sources share one member.
struct MemberRange {
  Index first = 0;
  Index count = 1;
  Index total = 1;
};

/// Each source calls this with its number of members, which is 1 if it is coherent.
MemberRange claim_members(const Light& light, Index count);

/// For each member, the sum of a real signal over all members of the same light.
Signal over_members(const Light& light, const Signal& signal);

/// The greatest distance between two points of the source's plane whose light meets in a record, as
/// far as it is known. A source that asks also says up to which distance its members hold.
double interfering_separation(const Light& light);
void members_hold_to(const Light& light, double separation);

/// Says that a step displaces some members sideways by this much, against the light of other arms.
void note_shear(const Light& light, double distance);

/// Says that two beams meet whose optical paths differ by this much.
void note_path_difference(const Light& light, double path);

}  // namespace undula::optics
