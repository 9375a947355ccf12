// Gives a step its samples, and lowers it on them.
#include "optics/model/continuous/evaluation.hpp"
#include "optics/model/continuous/harmonics.hpp"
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

/// Light that a step leaves on its grid, with the records behind it on the stated one.
Light handed_on(Light result, const Sampler& sampler, bool is_followed) {
  if (result.deferred || !result.envelope.given() || result.grid() != sampler.working)
    return result;
  if (!complete(sampler.stated)) result = as_resolved(std::move(result));
  return is_followed || complete(sampler.stated) != result.grid() ? restated(result, sampler.stated)
                                                                  : result;
}

/// What the step makes of `input`, under `sampler`.
Light lowered_on(const Light& input, const Sampler& sampler, const optics::StepOnSamples& step) {
  Lowering& lowering = input.lowering();
  const Scoped eager(lowering.sampler, sampler);
  const auto arms_before = lowering.arms;
  Light result = step(input);
  const bool is_followed = sampler.passage != nullptr && sampler.passage->close(input, result);
  for (auto& [name, waiting] : lowering.arms) {
    if (!waiting || !waiting->envelope.given()) continue;
    const auto before = arms_before.find(name);
    const bool is_untouched = before != arms_before.end() && before->second &&
                              before->second->envelope.given() &&
                              &before->second->envelope.node() == &waiting->envelope.node();
    if (!is_untouched) waiting = handed_on(*waiting, sampler, is_followed);
  }
  return handed_on(std::move(result), sampler, is_followed);
}

/// The same for the step of a passage.
Light through_passage(const Light& input, const Sampler& sampler,
                      const optics::StepOnSamples& step) {
  Passage& passage = *sampler.passage;
  std::optional<ContinuousEnd> end;
  const Light samples = lowered_on(input, sampler, [&](const Light& given) {
    Light result = step(given);
    end = passage.end_of(result);
    if (end) result = end->before;
    if (passage.is_thin()) watch_harmonics(given, result, passage);
    return result;
  });
  return end ? end->steps(samples) : samples;
}

/// The light with edges taken sample by sample, if the next passage has found them to be imaged.
Light with_imaged_edges(const Light& light) {
  const Lowering& lowering = light.lowering();
  const auto room = lowering.directions.rooms.find(std::ssize(lowering.passages));
  if (room == lowering.directions.rooms.end() || !room->second.intake.image) return light;
  return with_link(light, [image = room->second.intake.image](const Light& given) {
    if (Sketch* sketch = given.lowering().sampler.sketch) sketch->image = image;
    return given;
  });
}

/// The light with the stated window as its aperture, along the axes where it has no bounds. The
/// waves from that are followed unless the step keeps to the stated grid anyway.
Light ended_at_window(const Light& light, bool follows_waves) {
  const std::optional<Grid> stated = optics::stated_grid(light);
  optics::Rectangle window = optics::everywhere;
  for (const std::shared_ptr<const Link>& last : light.deferred->paths) {
    const Pair<bool> is_unbounded = term_of(*last).is_unbounded;
    for (const Axis axis : transverse_axes) {
      if (is_unbounded[axis] && stated) window[axis] = optics::window_of(*stated)[axis];
    }
  }
  if (window == optics::Rectangle(optics::everywhere)) return light;
  note_window_as_aperture(light.lowering());
  // A grid of a few samples asks for the numbers of the wave itself, and could not show its edge.
  constexpr Index fewest_samples = 16;
  follows_waves = follows_waves && std::min(stated->size.x, stated->size.y) >= fewest_samples;
  return with_link(light, [window, follows_waves](const Light& given) {
    optics::ThinAction action = aperture_action(window);
    if (!follows_waves) action.edges.reset();
    optics::declare(given, action);
    Light result = given;
    for (const Axis axis : transverse_axes) {
      if (window[axis] != optics::everywhere)
        result.envelope = within_aperture(result, axis, window[axis]);
    }
    return result;
  });
}

/// Whether the steps within a passage must share its grid: its window is in doubt, or a run has
/// found that it needs more than the rays tell.
bool must_share(const Passage& passage, const Lowering& lowering) {
  return !passage.holds_all_light() || lowering.directions.rooms.contains(passage.number());
}

Light within_passage(const Light& light, const optics::StepOnSamples& step) {
  Sampler& sampler = light.lowering().sampler;
  const Light input = sampled_on(light, *sampler.working, sampler.passage);
  const Scoped eager(sampler.defers, false);
  return step(input);
}

}  // namespace

Light on_stated_grid(const Light& light, const optics::StepOnSamples& step) {
  const Sampler& sampler = light.lowering().sampler;
  if (sampler.traces) return traced_on_stated_grid(light);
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
  const bool is_thin = !interior.depth.given() && interior.round.elements().empty();
  Passage* rounds = is_thin ? open_rounds(lowering) : nullptr;
  const StepOnSamples noted = [&](const Light& input) {
    Light result = step(input);
    if (rounds != nullptr && input.envelope.given()) rounds->note_inner_step(input, result);
    return result;
  };
  if (!outer.defers) return noted(light);
  if (outer.traces) return traced_through(light, interior);
  if (!light.envelope.given()) return from_darkness(light, step);
  Light deferred = as_deferred(light);
  const GridRequest stated = deferred.deferred->stated;
  const bool is_wave = is_plane_wave(*deferred.deferred);
  if (outer.passage != nullptr && must_share(*outer.passage, lowering) && !is_wave &&
      complete(stated) == complete(outer.stated)) {
    return within_passage(deferred, noted);
  }

  const std::optional<TracedRound> round = traced_round(deferred, interior);
  const StepGrid first = first_grid(light.deferred ? deferred : light, interior, round);
  Sampler sampler = outer.for_samples(first.grid, stated);
  sampler.has_plane_wave = is_wave;
  sampler.has_one_grid = first.is_plain;
  sampler.holds_smooth_light = first.holds_all;
  if (outer.working || first.holds_all) {
    const bool is_at_hand = !light.deferred && light.grid() == first.grid && !first.holds_all;
    if (!outer.working) note_samples(deferred, window_of(first.grid));
    return lowered_on(is_at_hand ? light : sampled_on(deferred, first.grid), sampler, noted);
  }
  if (!interior.depth.given())
    deferred = ended_at_window(deferred, is_thin || (round && !round->has_discrete_steps));
  deferred = with_imaged_edges(deferred);
  Passage& passage = *lowering.passages.emplace_back(
      std::make_shared<Passage>(deferred, interior, round, first.grid));
  sampler.passage = &passage;
  sampler.working = passage.grid();
  return through_passage(passage.sampled_entrance(light.deferred ? deferred : light), sampler,
                         step);
}

}  // namespace undula::optics
