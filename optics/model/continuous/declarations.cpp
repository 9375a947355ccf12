// What a continuous element tells the engine in a sketch, and what it is told on a working grid.
#include <algorithm>
#include <utility>

#include "optics/model/continuous/evaluation.hpp"
#include "optics/model/continuous/passage.hpp"
#include "undula/error.hpp"

namespace undula::optics {
namespace {

engine::Sampler& sampler_of(const Light& light) { return light.lowering().sampler; }

/// The stated grid behind a step. It stays put while a gradient's parameters move.
Grid output_of(const Light& light, const TransportStep& step) {
  if (!step.natural) return step.output.or_else(light.grid());
  std::any& kept = light.lowering().next_choice("natural grid");
  if (!kept.has_value()) kept = *step.natural;
  return step.output.or_else(std::any_cast<Grid>(kept));
}

Light sketch_transport(const Light& light, const TransportStep& step, engine::Sketch& sketch) {
  if (sketch.transport) throw InputError("a continuous element can hold only one transport");
  const Grid output = output_of(light, step);
  GridRequest& stated = sketch.stated;
  if (engine::complete(stated)) {
    stated = {output.size, output.pitch, output.center};
  } else {
    if (step.natural) stated = {};
    if (step.output.size) stated.size = step.output.size;
    if (step.output.pitch) stated.pitch = step.output.pitch;
    if (step.output.center) stated.center = step.output.center;
  }
  sketch.before = std::exchange(sketch.after, {});
  sketch.before.carrier = light.carrier;
  sketch.transport = step;

  Light result = light;
  result.frame.grid = engine::complete(stated).value_or(light.grid());
  const Shape shape = broadcast(light.shape(), step.rays.shape());
  result.envelope = broadcast_to(
      0.0, shape.with(Axis::x, result.grid().size.x).with(Axis::y, result.grid().size.y));
  result.carrier = Pair<Carrier>{};
  result.footprint = Pair<Footprint>(Footprint{.band = {.core = 0}});
  result.frame.z = light.per_plane(
      [&](const Plane& plane) { return plane(light.frame.z) + plane(step.distance); });
  return result;
}

}  // namespace

std::optional<Grid> stated_grid(const Light& light) {
  if (light.deferred) return engine::complete(light.deferred->stated);
  const engine::Sampler& sampler = sampler_of(light);
  if (sampler.sketch != nullptr) return engine::complete(sampler.sketch->stated);
  return sampler.working == light.grid() ? engine::complete(sampler.stated) : light.grid();
}

Light at_hand(const Light& light) {
  if (sampler_of(light).defers) return light;
  return sampled(light, {.detail = Demand::Detail::samples, .needs_phase = true});
}

bool is_within_continuous_step(const Light& light) {
  return is_sketch(light) || sampler_of(light).grids != nullptr;
}

Light continued(const Light& light, std::function<Light(const Light&)> step) {
  if (!light.deferred && !sampler_of(light).defers) return step(light);
  return engine::with_link(
      light, [step = std::move(step)](const Light& given) { return engine::settled(step(given)); });
}

Light on_working_grids(const Light& light, const std::function<Light(const Light&)>& steps) {
  engine::Sampler& sampler = sampler_of(light);
  if (sampler.defers) return steps(light);
  if (sampler.sketch != nullptr) throw InputError("a continuous element cannot hold this step");
  const engine::Scoped automatic(sampler.sampling, Sampling::automatic);
  const engine::Scoped defers(sampler.defers, true);
  return sampled(steps(engine::as_deferred(light)), {.needs_phase = true});
}

bool is_continuous(const Light& light) { return sampler_of(light).sampling == Sampling::automatic; }

bool is_plane_wave(const Light& light) {
  const engine::Sampler& sampler = sampler_of(light);
  return sampler.has_plane_wave && sampler.working == light.grid();
}

Light as_plane_wave(const Light& light) {
  Signal amplitude = light.envelope;
  for (const Axis axis : transverse_axes) {
    amplitude = resample(amplitude, {axis, 1, {light.grid().size[axis] / 2}, {1}});
  }
  Light dark = light;
  dark.envelope = {};
  return engine::with_link(dark, [amplitude, carrier = light.carrier](Light wave) {
    wave.envelope = amplitude;
    wave.carrier = carrier;
    wave.footprint = Pair<Footprint>(Footprint{.band = {.core = 0}, .has_edges = true});
    return engine::settled(wave);
  });
}

bool is_sketch(const Light& light) { return sampler_of(light).sketch != nullptr; }

void declare(const Light& light, PerPlane<ThinAction> actions) {
  if (is_sketch(light)) sampler_of(light).sketch->after.actions.push_back(std::move(actions));
}

void declare_screen(const Light& light, double pitch, const Rectangle& extent) {
  if (!is_sketch(light)) return;
  constexpr Index usual_size = 256;
  Grid lattice = stated_grid(light).value_or(Grid{usual_size, pitch / 3});
  for (const Axis axis : transverse_axes) {
    const double parts = std::min(std::ceil(lattice.pitch[axis] / pitch), 1e6);
    lattice.pitch[axis] /= parts;
    lattice.size[axis] *= std::lround(parts);
  }
  sampler_of(light).sketch->after.add(
      {.lattice = lattice, .extent = extent, .is_gentle = extent == Rectangle(nowhere)});
}

void declare_skirt(const Light& light, PerPlane<Pair<Footprint>> footprint, double skirt) {
  if (!is_sketch(light)) return;
  sampler_of(light).sketch->footprint = std::move(footprint);
  sampler_of(light).sketch->skirt = skirt;
}

void declare_parts(const Light& light, Index first, Index last) {
  if (!is_sketch(light)) return;
  sampler_of(light).sketch->first_part = first;
  sampler_of(light).sketch->last_part = last;
}

void declare_amplitude(const Light& light, double amplitude) {
  if (is_sketch(light)) sampler_of(light).sketch->amplitude = amplitude;
}

void declare_reversible(const Light& light) {
  if (is_sketch(light)) sampler_of(light).sketch->is_reversible = true;
}

std::optional<Index> part_of(const Light& light) {
  const engine::Sampler& sampler = sampler_of(light);
  if (sampler.sketch != nullptr) return sampler.sketch->part;
  return sampler.grids != nullptr ? sampler.grids->part : std::nullopt;
}

Light through_sample(const Light& light, const Signal& transmission) {
  const std::optional<Index> part = part_of(light);
  if (engine::Sketch* sketch = sampler_of(light).sketch;
      sketch != nullptr && sketch->after.factor) {
    declare_parts(light, 0, 1);
    sketch->is_surrounded = true;
    if (part == 0) sketch->after.factor.reset();
  }
  return part == 0 ? light : light.times(part ? transmission - 1.0 : transmission);
}

Light transported(const Light& light, const TransportStep& step, const Carry& carry) {
  engine::Sampler& sampler = sampler_of(light);
  if (sampler.sketch != nullptr) return sketch_transport(light, step, *sampler.sketch);
  if (sampler.grids == nullptr) {
    Light result = carry(light, output_of(light, step), step.distance);
    if (sampler.passage == nullptr) return result;
    return sampler.passage->kept_within(light, std::move(result), grids::spread_of(step.rays));
  }
  const engine::StepGrids& grids = *sampler.grids;
  Light result = carry(engine::leaving(light, grids), grids.next.grid,
                       grids.distance.given() ? grids.distance : step.distance);
  sampler.here = &grids.next;
  return engine::arrived(std::move(result), grids);
}

EdgeModel edge_model(const Light& light) {
  const grids::WorkingGrid* here = sampler_of(light).here;
  return here != nullptr ? here->edges : EdgeModel::area;
}

LowPass edge_filter(const Light& light) {
  return {edge_passband, ripple_for(sampler_of(light).accuracy)};
}

bool may_alias(const Light& light) {
  const engine::Sampler& sampler = sampler_of(light);
  return sampler.sketch == nullptr && (sampler.here == nullptr || sampler.here->may_alias);
}

bool hides_rims(const Light& light) {
  const engine::StepGrids* grids = sampler_of(light).grids;
  return grids != nullptr && grids->hides_rims;
}

std::optional<double> accuracy_at_full_band(const Light& light) {
  const engine::Sampler& sampler = sampler_of(light);
  if (sampler.here == nullptr || !sampler.here->fills_band) return std::nullopt;
  return sampler.accuracy;
}

}  // namespace undula::optics
