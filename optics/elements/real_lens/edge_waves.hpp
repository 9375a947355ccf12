// The waves from hard edges, as further points of the field of view.
//
// They leave an edge at an angle to the beam, so they cross the lens on other rays than it does.
// That matters where the lens is fast and small, or where its aberrations change with the angle.
#pragma once

#include "optics/elements/real_lens/rim_waves.hpp"
#include "undula/optics/toolkit/separate_beams.hpp"

namespace undula::optics {

/// The waves of all the edges that an envelope has met.
PerPlane<EdgeWaves> edge_waves_of(const Light& envelope);

/// Where the waves may land, and how well they are wanted there.
struct EdgeWaveGoal {
  Grid output;
  /// No frequency further from the tilt than this arrives on the output grid.
  Vec2 reach;
  double accuracy = 0;
  /// No other beam lights the output, so errors count against what this one brings there.
  bool is_alone = true;
  /// The band is not widened past this frequency.
  double widest = endless;
};

struct WidenedField {
  /// Its band reaches so far that the waves beyond it no longer matter. They start at the rim that
  /// suits most of them, or else before the lens.
  FieldPoints field;
  /// For each of the lens's rims, the arc whose waves must be taken apart from that field.
  std::vector<RimArc> arcs;
  /// The estimated relative error from the waves beyond the band.
  double error = 0;

  bool is_widened() const { return field.edge_waves.band.x() < endless; }
};

WidenedField with_edge_waves(const FieldPoints& field, const std::vector<SharedRimRays>& rims,
                             const EdgeWaveGoal& goal);

}  // namespace undula::optics
