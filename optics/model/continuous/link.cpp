#include "optics/model/continuous/link.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/array/box.hpp"
#include "optics/model/continuous/map_entry.hpp"
#include "optics/model/continuous/radiation.hpp"
#include "optics/model/continuous/tracing.hpp"

namespace undula::engine {
namespace {

// Each record plans all of its paths, so light gets samples before those grow past these.
constexpr Index most_links = 1000;
constexpr Index most_stages = 128;
constexpr std::size_t most_paths = 16;

bool has_unknown_band(const Light& light) {
  return std::ranges::any_of(light.footprint.values(), [](const Pair<Footprint>& footprint) {
    return std::isinf(footprint.x.band.core) || std::isinf(footprint.y.band.core);
  });
}

/// Lowers the link's step as a sketch, and returns the light that leaves it.
Light sketched(const Link& link, Sketch& sketch) {
  Lowering& lowering = link.light.lowering();
  sketch.stated = link.stated;
  const AtPlace place(lowering, link.place);
  const Scoped sampler(lowering.sampler, lowering.sampler.for_sketch(&sketch));
  const Scoped in_step(lowering.in_step, true);
  Light result = link.lower(link.light);
  sketch.after.carrier = result.carrier;
  if (!link.light.envelope.given()) {
    if (!sketch.footprint.given()) sketch.footprint = result.footprint;
  } else if (sketch.after.actions.empty() && !sketch.after.factor && has_unknown_band(result)) {
    sketch.after.add({.lattice = complete(sketch.stated)});
  }
  for (ThinEffects* effects : {&sketch.before, &sketch.after}) {
    if (!lowering.directions.refines || !effects->factor || !effects->factor->lattice) continue;
    effects->factor->lattice = refined(*effects->factor->lattice, false);
  }
  return result;
}

Light deferred_as(const Light& light, Deferred deferred) {
  Light result = without_samples(light);
  result.deferred = std::make_shared<const Deferred>(std::move(deferred));
  return result;
}

/// The deferred light, or where its paths have grown too long, the same light from new samples.
Light shortened(const Light& light, std::size_t paths_to_come) {
  const auto is_long = [](const std::shared_ptr<const Link>& last) {
    return last->links >= most_links || last->stages >= most_stages;
  };
  const auto& paths = light.deferred->paths;
  if (std::ranges::none_of(paths, is_long) &&
      light.deferred->counted_paths() + paths_to_come <= most_paths)
    return light;
  if (light.lowering().sampler.traces) throw CannotTrace();
  const Scoped defers(light.lowering().sampler.defers, true);
  const Light samples = optics::on_samples(light, {.scatters = optics::nowhere}, std::identity{});
  return samples.deferred ? samples : restated(samples, light.deferred->stated);
}

}  // namespace

Light without_samples(Light light) {
  static const Signal undefined(Complex(std::numeric_limits<double>::quiet_NaN(), 0));
  if (light.envelope.given()) light.envelope = broadcast_to(undefined, light.shape());
  light.carrier = Pair<Carrier>{};
  light.footprint = Pair<Footprint>(Footprint{.band = {.core = 0}});
  light.deferred = nullptr;
  return light;
}

Sampler Sampler::for_grids(const StepGrids* of_step, const grids::WorkingGrid* first,
                           const GridRequest& records) const {
  return {sampling, accuracy, grid_limit, memory,      false,
          nullptr,  of_step,  first,      first->grid, records};
}

bool ThinEffects::is_uniform() const {
  return actions.empty() && !factor && carrier == PerPlane<Pair<Carrier>>(Pair<Carrier>{});
}

void ThinEffects::add(const grids::SampledFactor& other) {
  if (!factor) factor = other;
  const auto area = [](const std::optional<Grid>& of) {
    return of ? of->pitch.x * of->pitch.y : optics::endless;
  };
  if (area(other.lattice) < area(factor->lattice)) factor->lattice = other.lattice;
  for (const Axis axis : transverse_axes) {
    factor->window[axis] = factor->window[axis] & other.window[axis];
    factor->extent[axis].include(other.extent[axis]);
    factor->varies[axis].include(other.varies[axis]);
  }
  factor->is_gentle = factor->is_gentle && other.is_gentle;
  factor->is_opaque_outside = factor->is_opaque_outside || other.is_opaque_outside;
}

const Sketch& Link::sketch_of(std::optional<Index> part) const {
  if (!part) return sketch;
  const auto [entry, is_new] = part_sketches.try_emplace(*part, Sketch{.part = part});
  if (is_new) sketched(*this, entry->second);
  return entry->second;
}

std::optional<Grid> complete(const GridRequest& request) {
  if (!request.size || !request.pitch) return std::nullopt;
  return request.or_else({});
}

Light restated(const Light& light, const GridRequest& stated) {
  const Lowering& lowering = light.lowering();
  const Link first{.light = light,
                   .stated = stated,
                   .place = lowering.place(),
                   .origin = light.envelope.given() ? lowering.sampler.passage : nullptr};
  Light result = light;
  if (const std::optional<Grid> grid = complete(stated); grid && *grid != light.grid()) {
    result.frame.grid = *grid;
    if (light.envelope.given()) {
      result.envelope =
          broadcast_to(0.0, light.shape().with(Axis::x, grid->size.x).with(Axis::y, grid->size.y));
    }
  }
  return deferred_as(result, {{std::make_shared<const Link>(first)}, stated});
}

Light as_resolved(Light light) {
  light.footprint = light.per_plane([&](const Plane& plane) {
    Pair<Footprint> footprint = plane(light.footprint);
    for (const Axis axis : transverse_axes) {
      const double resolved = optics::resolved_share * light.grid().nyquist(axis);
      if (footprint[axis].band.core <= resolved) continue;
      footprint[axis].band = {resolved};
      footprint[axis].has_edges = true;
    }
    return footprint;
  });
  return light;
}

Light as_deferred(const Light& light) {
  if (light.deferred) return light;
  const Sampler& sampler = light.lowering().sampler;
  if (sampler.working == light.grid()) return restated(light, sampler.stated);
  const Grid& grid = light.grid();
  if (light.envelope.given() || grid.size != Pair<Index>{} || grid.pitch != Pair<double>{}) {
    return restated(light, {grid.size, grid.pitch, grid.center});
  }
  // Sketches need some grid. On this one, only a wavelength past 10 m looks like a forgotten unit.
  Light stand_in = light;
  stand_in.frame.grid = {2, 0.01};
  stand_in = with_checked_frame(stand_in);
  stand_in.frame.grid.pitch = std::ranges::max(stand_in.spectrum().wavelengths);
  return restated(
      stand_in, grid.center == Pair<double>{} ? GridRequest{} : GridRequest{.center = grid.center});
}

Light with_link(const Light& given, std::function<Light(const Light&)> lower, bool is_varied) {
  const Light light = shortened(as_deferred(given), 0);
  Link link{.lower = std::move(lower),
            .light = without_samples(light),
            .stated = light.deferred->stated,
            .place = light.lowering().place(),
            .is_varied = is_varied};
  const Light result = sketched(link, link.sketch);
  const Light entering = ready_for_map(light, link.sketch);
  Deferred deferred{.stated = link.sketch.stated, .origins = entering.deferred->origins};
  for (const std::shared_ptr<const Link>& last : entering.deferred->paths) {
    link.parts.clear();
    if (const std::optional<DirectLight> direct = straight_from_source(last, link, result)) {
      deferred.paths.push_back(direct->light.deferred->paths.front());
      if (!direct->sample) continue;
      link.parts[*direct->sample] = 1;
    }
    link.before = from_distant_scatterer(last, link);
    link.links = last->links + 1;
    link.stages = last->stages + Index{link.sketch.transport.has_value()};
    deferred.paths.push_back(std::make_shared<const Link>(link));
  }
  return deferred_as(result, std::move(deferred));
}

Light with_end_of_step(const Light& light) {
  Deferred deferred = *light.deferred;
  if (deferred.paths.size() > 1) {
    deferred.steps_ended.push_back(light.lowering().step);
  } else {
    const std::shared_ptr<const Link> last = deferred.paths.front();
    deferred.paths.front() = std::make_shared<const Link>(Link{.before = last,
                                                               .light = without_samples(light),
                                                               .stated = deferred.stated,
                                                               .place = light.lowering().place(),
                                                               .links = last->links + 1,
                                                               .stages = last->stages});
  }
  return deferred_as(light, std::move(deferred));
}

Light with_working_grids(const Light& light, const std::function<Light()>& steps) {
  Lowering& lowering = light.lowering();
  Sampler& sampler = lowering.sampler;
  if (sampler.defers || sampler.sampling == Sampling::grid || sampler.has_one_grid ||
      sampler.sketch != nullptr || sampler.grids != nullptr) {
    return steps();
  }
  const auto with_samples = [&](const Light& deferred) {
    const bool is_back = sampler.working && deferred.deferred &&
                         complete(deferred.deferred->stated) == complete(sampler.stated);
    if (!deferred.deferred) return deferred;
    return optics::sampled(deferred, {.detail = optics::Demand::Detail::samples,
                                      .grid = is_back ? sampler.working : std::nullopt,
                                      .needs_phase = true});
  };
  const Scoped defers(sampler.defers, true);
  const std::map<std::string, std::optional<Light>> arms_before = lowering.arms;
  const Light result = steps();
  for (auto& [name, waiting] : lowering.arms) {
    const auto before = arms_before.find(name);
    const bool is_untouched = before != arms_before.end() && before->second && waiting &&
                              before->second->deferred == waiting->deferred;
    if (waiting && !is_untouched) waiting = with_samples(*waiting);
  }
  return with_samples(result);
}

}  // namespace undula::engine

namespace undula::optics {

std::optional<Light> deferred_sum(const Light& first, const Light& second) {
  if (!first.lowering().sampler.defers && !first.deferred && !second.deferred) return std::nullopt;
  const Light one = engine::shortened(engine::as_deferred(first), engine::most_paths / 2);
  const Light other = engine::shortened(engine::as_deferred(second), engine::most_paths / 2);
  engine::Deferred sum{one.deferred->paths, one.deferred->stated};
  sum.paths.insert(sum.paths.end(), other.deferred->paths.begin(), other.deferred->paths.end());
  if (one.deferred->origins || other.deferred->origins)
    sum.origins = one.deferred->counted_paths() + other.deferred->counted_paths();
  Light result = one;
  result.envelope = broadcast_to(one.envelope, engine::planes_of(other.shape()));
  return engine::deferred_as(result, std::move(sum));
}

}  // namespace undula::optics
