// Deferred light: the steps that it has been through since it last had samples.
#pragma once

#include <map>
#include <memory>

#include "optics/grids/path.hpp"
#include "optics/model/lowering.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
struct Radiation;
struct Refraction;
struct Scattering;
}  // namespace undula::optics

namespace undula::engine {

/// What the thin parts of a step do.
struct ThinEffects {
  PerPlane<Pair<Carrier>> carrier = Pair<Carrier>{};
  std::vector<PerPlane<optics::ThinAction>> actions;
  std::optional<grids::SampledFactor> factor;

  bool is_uniform() const;
  void add(const grids::SampledFactor& other);
};

/// What a step has said of itself. One without a transport has its effects in `after`.
struct Sketch {
  ThinEffects before;
  std::optional<optics::TransportStep> transport;
  ThinEffects after;
  /// The grid that is stated behind the step, as far as it is.
  GridRequest stated;
  std::optional<Index> part;
  double amplitude = 1;
  Index first_part = 0;
  Index last_part = -1;
  /// Only its parts pass the light beyond the window of its maps.
  bool is_surrounded = false;
  /// Its free space cancels a neighbour's that goes the other way.
  bool is_reversible = false;
  /// Given if its transport is a Fourier transform: the phase of that.
  Value fourier_cycles;
  std::shared_ptr<const optics::Refraction> refraction;
  /// Of a source.
  std::shared_ptr<const optics::Radiation> radiation;
  /// Given if its transport only multiplies each plane wave.
  std::function<Signal(const Grid& grid, const Value& rate)> response;
  /// Its rays are only bounds, and do not tell how fine its light is.
  bool has_loose_rays = false;
  PerPlane<Pair<Footprint>> footprint;
  double skirt = 0;
  /// Edges on the way here are taken sample by sample.
  std::optional<ImagedEdges> image;
  /// While a round is traced: the stages that stand for a long repeat within it.
  std::vector<grids::Stage> inner_stages;
};

/// Fourier lenses in a row, as one ray matrix with the phase of them all.
struct JoinedLenses {
  PerPlane<Pair<optics::RayMatrix>> matrices;
  Value cycles;

  bool operator==(const JoinedLenses&) const = default;
};

/// The grids on which a step is lowered.
struct StepGrids {
  grids::WorkingGrid here;
  std::optional<Index> part;
  bool hides_rims = false;
  // The rest is for a transport.
  grids::WorkingGrid next;
  /// Unbounded light ends here first.
  optics::Rectangle aperture = optics::everywhere;
  Value distance;
  /// The carrier for light that has aliased on its way to a stage that has none.
  PerPlane<Pair<Carrier>> spare_carrier;
  /// Given if the step's lens stands for earlier ones too.
  std::optional<JoinedLenses> lenses;

  bool operator==(const StepGrids&) const = default;
};

/// One step of a path, and through `before` all the earlier ones. The first link holds the light
/// that the path starts from. A later one without `lower` marks the end of one of a system's steps.
struct Link {
  std::shared_ptr<const Link> before;
  std::function<Light(const Light&)> lower;
  /// As it enters. Past the first link, it has only a shape and a frame.
  Light light;
  GridRequest stated;
  Sketch sketch;
  Lowering::Place place;
  /// A number of the step is varied, so the step must not be merged with another or left out.
  bool is_varied = false;
  Index links = 1;
  Index stages = 1;
  /// Of a first link: the step that has left its samples, if light may have passed that one's
  /// window.
  Passage* origin = nullptr;
  /// The one part that the path takes of this step or an earlier one, by that link's `links`.
  std::map<Index, Index> parts = {};
  /// Given if the light that leaves it is a scatterer's, whose samples lack the steepest waves.
  std::shared_ptr<const optics::Radiation> scattered = {};
  std::shared_ptr<const optics::Scattering> scattering = {};

  /// Records that need the same grids share their work.
  struct Result {
    Signal input;
    PerPlane<Pair<Carrier>> carrier;
    StepGrids grids;
    Light output;
  };
  mutable std::vector<Result> results;
  mutable std::map<Index, Sketch> part_sketches;

  const Sketch& sketch_of(std::optional<Index> part) const;
};

struct Deferred {
  /// The light is their sum.
  std::vector<std::shared_ptr<const Link>> paths;
  GridRequest stated;
  /// The steps that have ended with this sum.
  std::vector<Index> steps_ended = {};
  /// Given if a step has taken the light beam by beam: the paths that there were before that.
  std::optional<std::size_t> origins = {};

  std::size_t counted_paths() const { return origins.value_or(paths.size()); }
};

/// The link that the path which ends at `last` starts from.
inline const Link& first_of(const Link& last) {
  const Link* link = &last;
  while (link->before) link = link->before.get();
  return *link;
}

std::optional<Grid> complete(const GridRequest& request);

/// Light of which only the shape and the frame are known. Its samples would spoil any result.
Light without_samples(Light light);

/// Whether the light comes from one plane wave, through nothing that bounds or bends it.
bool is_plane_wave(const Deferred& light);

/// Light with samples as the start of a path, behind which records lie on another grid.
Light restated(const Light& light, const GridRequest& stated);

/// Samples on a grid that was chosen to resolve them, so that they do not fill its band.
Light as_resolved(Light light);

/// The same light, deferred from here on if it was not.
Light as_deferred(const Light& light);

/// The deferred light after one more step.
Light with_link(const Light& light, std::function<Light(const Light&)> lower,
                bool is_varied = false);

/// Notes that the step which is being lowered ends with this deferred light.
Light with_end_of_step(const Light& light);

/// What `steps` make of the light. Within a step that works on samples, they get working grids of
/// their own, and the light that they leave has samples again.
Light with_working_grids(const Light& light, const std::function<Light()>& steps);

/// The samples of `light` on another grid, as the band-limited field that they stand for.
Light interpolated(const Light& light, const Grid& grid);

}  // namespace undula::engine
