// How an element takes part in the choice of working grids.
//
// A continuous element is lowered first as a sketch, which computes nothing and only notes what the
// element does to rays. The light stays deferred until a later step asks for samples. The engine
// then chooses a grid for each plane on the way there, and lowers the element again on that grid.
#pragma once

#include <functional>
#include <vector>

#include "undula/engine/light.hpp"
#include "undula/engine/parameters.hpp"
#include "undula/optics/toolkit/demand.hpp"
#include "undula/optics/toolkit/low_pass.hpp"
#include "undula/optics/toolkit/rays.hpp"

namespace undula::optics {

/// Whether the sampling is automatic.
bool is_continuous(const Light& light);

// For an element whose role is `routing`.

/// The light with samples that meet the demand. Light that is not deferred stays as it is.
Light sampled(const Light& light, const Demand& demand = {});

/// Light that has waited in an arm. It gets samples if the step that takes it works on samples.
Light at_hand(const Light& light);

/// The grid on which a record of the light would lie. There is none in a scene without a grid.
std::optional<Grid> stated_grid(const Light& light);

/// Whether a continuous element has called the step, which then cannot add transports of its own.
bool is_within_continuous_step(const Light& light);

/// Takes the light through a function that is written as a continuous element's `lower` is. It may
/// be called later, so it captures by value.
Light continued(const Light& light, std::function<Light(const Light&)> step);

/// Takes the light through steps that need working grids between them, also where the step as a
/// whole is given samples and must return them.
Light on_working_grids(const Light& light, const std::function<Light(const Light&)>& steps);

/// The sum of two fields with the frame of the first, if it can stay deferred.
std::optional<Light> deferred_sum(const Light& first, const Light& second);

// For an element that works on samples.

/// Whether the samples that the step has been given are of a plane wave without bounds.
bool is_plane_wave(const Light& light);

/// The plane wave without bounds that has the light's carrier and its centre sample. It is
/// deferred.
Light as_plane_wave(const Light& light);

/// The same field, with its envelope counted from another carrier.
Light counted_from(Light light, const PerPlane<Pair<Carrier>>& carrier);

// For an element whose role is `continuous`. The toolkit's apertures, smooth phases and ray
// matrices make these calls themselves. A factor over x and y of which nothing is declared is taken
// sample by sample on the stated grid.

bool is_sketch(const Light& light);

void declare(const Light& light, PerPlane<ThinAction> actions);

/// The same for the action that `function(plane)` returns, which is called only in a sketch.
template <std::invocable<const Plane&> Function>
void declare(const Light& light, const Function& function) {
  if (is_sketch(light)) declare(light, light.per_plane(function));
}

/// Says that the element has detail at any scale, and needs samples no coarser than `pitch`. They
/// cover the stated window, and any light within `extent`.
void declare_screen(const Light& light, double pitch, const Rectangle& extent = nowhere);

/// Says that a source's light is nearly all in `footprint`, and that the share skirt/r of its power
/// lies past a radius r.
void declare_skirt(const Light& light, PerPlane<Pair<Footprint>> footprint, double skirt);

/// Says that the element is also the sum of parts with these numbers, such as a grating's orders.
/// Where that is cheaper, each is lowered on grids of its own, and `part_of` tells its number.
void declare_parts(const Light& light, Index first, Index last);
std::optional<Index> part_of(const Light& light);
/// Says that this part passes at most so much of the amplitude.
void declare_amplitude(const Light& light, double amplitude);

/// The light times a sample's transmission, which is 1 outside the window of its maps. Light that
/// reaches past that window is split into itself and what the sample scatters.
Light through_sample(const Light& light, const Signal& transmission);

/// A step to another plane.
struct TransportStep {
  PerPlane<Transport> rays;
  /// What it adds to z.
  Value distance = 0.0;
  /// The stated grid behind it. What is left out is that of `natural`, or else of the input.
  GridRequest output = {};
  std::optional<Grid> natural = {};
};

/// Says that evanescent waves do not matter to this step of free space. It then cancels one that
/// goes the other way, just before or after it.
void declare_reversible(const Light& light);

/// Carries light that has samples to a grid, over a distance. For free space that may be the sum of
/// several steps' distances.
using Carry = std::function<Light(const Light& light, const Grid& output, const Value& distance)>;

/// The light behind the step. `carry` is not called in a sketch.
Light transported(const Light& light, const TransportStep& step, const Carry& carry);

/// How the light's grid is to show edges, and the filter for EdgeModel::band_limited.
EdgeModel edge_model(const Light& light);
LowPass edge_filter(const Light& light);

/// False where the engine has chosen the grid, so that no element need watch for aliasing.
bool may_alias(const Light& light);

/// Whether an aperture in the plane hides the rims of all aberrations, so that their phases should
/// go on smoothly past those.
bool hides_rims(const Light& light);

/// The relative error that the result may have, if the light may fill its grid's band and the
/// sampling is automatic.
std::optional<double> accuracy_at_full_band(const Light& light);

/// The samples of `from` at the positions of `to`. Unlike a windowed sinc, it holds for samples
/// that fill their band.
Signal sinc_series(const Signal& samples, Axis axis, const GridAxis& from, const GridAxis& to);

}  // namespace undula::optics
