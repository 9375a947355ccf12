// Gives a step its samples, and lowers it on them.
#include "optics/model/continuous/passage.hpp"
#include "optics/model/continuous/sampled.hpp"
#include "optics/model/continuous/step_grid.hpp"

namespace undula::engine {
namespace {

/// Without light, the step is its own source.
Light from_darkness(Light light, const optics::StepOnSamples& step) {
  light.deferred = nullptr;
  const Scoped eager(light.lowering().sampler.defers, false);
  return step(light);
}

/// What the step makes of `input`, under `sampler`. Records behind it lie on the stated grid.
Light lowered_on(const Light& input, const Sampler& sampler, const optics::StepOnSamples& step) {
  const Scoped eager(input.lowering().sampler, sampler);
  Light result = step(input);
  const bool is_followed = sampler.passage != nullptr && sampler.passage->close(input, result);
  if (result.deferred || result.grid() != input.grid()) return result;
  if (!complete(sampler.stated)) result = as_resolved(std::move(result));
  return is_followed || complete(sampler.stated) != input.grid() ? restated(result, sampler.stated)
                                                                 : result;
}

/// A step within another shares its grid, if that one's window is in doubt.
Light within_passage(const Light& light, const optics::StepOnSamples& step) {
  Sampler& sampler = light.lowering().sampler;
  const Light input = sampled_on(light, *sampler.working, sampler.passage);
  const Scoped eager(sampler.defers, false);
  return step(input);
}

}  // namespace

Light on_stated_grid(const Light& light, const optics::StepOnSamples& step) {
  const Sampler& sampler = light.lowering().sampler;
  if (sampler.traces) throw CannotTrace();
  if (!light.envelope.given()) return from_darkness(light, step);
  Light input =
      optics::sampled(light, {.detail = optics::Demand::Detail::samples, .needs_phase = true});
  input.frame.may_be_cut = false;
  return lowered_on(input, sampler.for_samples(input.grid(), as_deferred(light).deferred->stated),
                    step);
}

}  // namespace undula::engine

namespace undula::optics {

Light on_samples(const Light& light, const Interior& interior, const StepOnSamples& step) {
  using namespace engine;
  Lowering& lowering = light.lowering();
  const Sampler& outer = lowering.sampler;
  if (!outer.defers) return step(light);
  if (outer.traces) return traced_through(light, interior);
  if (!light.envelope.given()) return from_darkness(light, step);
  const Light deferred = as_deferred(light);
  const GridRequest& stated = deferred.deferred->stated;
  const bool is_wave = is_plane_wave(*deferred.deferred);
  if (outer.passage != nullptr && !outer.passage->holds_all_light() && !is_wave &&
      complete(stated) == complete(outer.stated)) {
    return within_passage(deferred, step);
  }

  if (is_wave && !interior.round.elements().empty()) {
    lowering.note(
        "the light comes without bounds, so the window is its aperture; for another, add one");
  }
  const std::optional<TracedRound> round = traced_round(deferred, interior);
  const StepGrid first = first_grid(light, interior, round);
  Sampler sampler = outer.for_samples(first.grid, stated);
  sampler.has_plane_wave = is_wave;
  sampler.has_one_grid = first.is_plain;
  sampler.holds_smooth_light = first.holds_all;
  if (outer.working || first.holds_all) {
    const bool is_at_hand = !light.deferred && light.grid() == first.grid && !first.holds_all;
    if (!outer.working) note_goal(deferred, window_of(first.grid), Demand::Detail::samples);
    return lowered_on(is_at_hand ? light : sampled_on(deferred, first.grid), sampler, step);
  }
  Passage& passage = *lowering.passages.emplace_back(
      std::make_shared<Passage>(deferred, interior, round, first.grid));
  sampler.passage = &passage;
  sampler.working = passage.grid();
  Light input = !light.deferred && light.grid() == passage.entrance()
                    ? light
                    : sampled_on(deferred, passage.entrance(), &passage);
  if (input.grid() != passage.grid()) input = settled(interpolated(input, passage.grid()));
  return lowered_on(input, sampler, step);
}

}  // namespace undula::optics
