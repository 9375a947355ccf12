// The grid of a source whose light is the modes of a round trip.
#include <fmt/core.h>

#include <algorithm>

#include "optics/grids/mode_grid.hpp"
#include "optics/model/continuous/grid_limit.hpp"
#include "optics/model/continuous/tracing.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

Grid grid_for(const Light& deferred, const System& round, Index count) {
  const Scoped defers(deferred.lowering().sampler.defers, true);
  Light light = deferred;
  // Every step takes polarized light.
  light.envelope = broadcast_to(
      Complex(0), {.x = light.grid().size.x, .y = light.grid().size.y, .polarization = 2});
  const std::optional<TracedRound> traced = traced_round(light, {.round = round});
  const std::optional<Grid> grid =
      traced ? grids::grid_for_modes(traced->path, count, longest_wavelength(light.spectrum()))
             : std::nullopt;
  if (!grid) {
    throw InputError(
        "the scene needs a grid, since the round trip has a step that works on samples, or nothing "
        "that confines its light");
  }
  const double samples = grids::samples_in(*grid);
  if (samples <= limits_of(light).most_samples) return *grid;
  throw InputError(
      fmt::format("the modes need a grid of about {:.2g} samples, which is past the limit; give "
                  "the scene a grid",
                  samples));
}

}  // namespace
}  // namespace undula::engine

namespace undula::optics {

Light on_grid_of_modes(const Light& dark, const System& round, Index count,
                       const StepOnSamples& step) {
  const Grid& given = dark.grid();
  if (given.size != Pair<Index>{} || given.pitch != Pair<double>{} || !is_continuous(dark))
    return step(engine::with_checked_frame(dark));
  const Light deferred = engine::as_deferred(dark);
  Light start = engine::without_samples(deferred);
  start.frame.grid = engine::grid_for(deferred, round, count);
  return engine::restated(engine::as_resolved(step(start)), deferred.deferred->stated);
}

}  // namespace undula::optics
