#include "undula/optics/toolkit/scattering.hpp"

#include <algorithm>

#include "optics/model/continuous/terms.hpp"
#include "optics/model/continuous/tracing.hpp"

namespace undula::optics {

Light around_scatterer(const Light& light, const Interior& interior, const StepOnSamples& step) {
  if (light.lowering().sampler.traces) return engine::traced_through(light, interior);
  return on_working_grids(light,
                          [&](const Light& given) { return step(engine::as_deferred(given)); });
}

std::optional<UnboundedWave> unbounded_wave(const Light& light) {
  if (!light.deferred || light.lowering().sampler.traces || !engine::is_plane_wave(*light.deferred))
    return std::nullopt;
  const Grid grid{2, std::ranges::min(light.spectrum().wavelengths)};
  const Light wave =
      sampled(light, {.detail = Demand::Detail::samples, .grid = grid, .needs_phase = true});
  Signal amplitude = wave.envelope;
  for (const Axis axis : transverse_axes) amplitude = resample(amplitude, {axis, 1, {1}, {1}});
  return UnboundedWave{amplitude, wave.per_plane([&](const Plane& plane) {
                         const Pair<Carrier>& carrier = plane(wave.carrier);
                         return Pair<double>(carrier.x.frequency, carrier.y.frequency);
                       })};
}

bool has_scattered_waves(const Light& light) {
  return light.deferred && !light.lowering().sampler.traces &&
         std::ranges::any_of(light.deferred->paths, [](const auto& last) {
           return engine::first_of(*last).scattering != nullptr;
         });
}

std::optional<WaveAndRest> apart_from_wave(const Light& light) {
  if (!has_scattered_waves(light)) return std::nullopt;
  engine::Deferred rest{light.deferred->paths, light.deferred->stated};
  const auto wave = std::ranges::find_if(
      rest.paths, [&](const auto& last) { return engine::is_plane_wave({{last}, rest.stated}); });
  if (wave == rest.paths.end()) return std::nullopt;
  WaveAndRest parts{light, light};
  parts.wave.deferred =
      std::make_shared<const engine::Deferred>(engine::Deferred{{*wave}, rest.stated});
  rest.paths.erase(wave);
  parts.rest.deferred = std::make_shared<const engine::Deferred>(std::move(rest));
  return parts;
}

Light scattered_samples(const Light& like, const Grid& grid, const Signal& samples) {
  Light light(like.lowering(), like.frame);
  light.frame.grid = grid;
  light.z_follows_input = like.z_follows_input;
  light.envelope = samples;
  const auto along = [&](Axis axis) {
    return Footprint{.center = grid.center[axis],
                     .extent = {grid.width(axis) / 2},
                     .band = {resolved_share * grid.nyquist(axis)},
                     .has_edges = true};
  };
  light.footprint = Pair<Footprint>{along(Axis::x), along(Axis::y)};
  return engine::settled(light);
}

Light scattered_light(const Light& like, const Grid& grid, const Signal& samples) {
  return engine::restated(scattered_samples(like, grid, samples),
                          engine::as_deferred(like).deferred->stated);
}

Light radiating(const Light& light, Radiation radiation, Scattering scattering) {
  engine::Deferred deferred = *light.deferred;
  engine::Link last = *deferred.paths.front();
  last.scattered = std::make_shared<const Radiation>(std::move(radiation));
  last.scattering = std::make_shared<const Scattering>(std::move(scattering));
  deferred.paths.front() = std::make_shared<const engine::Link>(std::move(last));
  Light result = light;
  result.deferred = std::make_shared<const engine::Deferred>(std::move(deferred));
  return result;
}

}  // namespace undula::optics
