#include "optics/model/lowering.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/array/frame.hpp"
#include "engine/array/memory.hpp"
#include "engine/graph/scale.hpp"
#include "optics/model/continuous/link.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/obliquity.hpp"

namespace undula {

using engine::Lowering;

namespace {

/// A signal that has just been through a meter needs no second one.
Signal metered(const Signal& signal) {
  return engine::is_pointwise(signal, engine::Pointwise::Kind::meter) ? signal
                                                                      : engine::meter(signal);
}

}  // namespace

Light engine::settled(Light light) {
  const Shape shape = light.shape();
  engine::dense_bytes(shape, SampleType::complex128);
  if (shape.x != light.grid().size.x || shape.y != light.grid().size.y) {
    throw InputError(fmt::format("its samples have {}, which is not the grid of {}",
                                 to_string(shape), to_string(light.grid())));
  }
  light.envelope = engine::as_complex(broadcast_to(light.envelope, {.x = shape.x, .y = shape.y}));
  if (light.deferred || light.lowering().sampler.sketch != nullptr) return light;
  light.lowering().require(Lowering::Root::Use::light, mantissa_of(light.envelope));
  return light;
}

Light engine::with_checked_frame(Light light) {
  light.frame = completed(light.frame);
  refuse_forgotten_unit(light.spectrum(), light.grid());
  return light;
}

std::string engine::located(const Report& report, Index step, const std::string& text) {
  const std::string& origin = report.steps[step].origin;
  return fmt::format("{}{}step {} ({}): {}", origin, origin.empty() ? "" : ": ", step + 1,
                     report.steps[step].type, text);
}

std::string Lowering::located(const std::string& text) const {
  if (report.steps.empty()) return text;
  return engine::located(report, step, within + text);
}

void Lowering::warn(const std::string& text) {
  if (sampler.sketch != nullptr) return;
  const std::string warning = located(text);
  if (std::ranges::count(report.warnings, warning) == 0) report.warnings.push_back(warning);
}

void Lowering::note(const std::string& text) {
  std::vector<std::string>& notes = report.steps[step].notes;
  if (std::ranges::count(notes, text) == 0) notes.push_back(text);
}

Light Lowering::with_meter(Light light, Index number) {
  if (!measure_power || step_meters[number].signal.given()) return light;
  light.envelope = metered(light.envelope);
  require(Root::Use::meter, light.envelope);
  step_meters[number] = {.signal = light.envelope, .grid = light.grid(), .flux = flux_meter(light)};
  return light;
}

Signal Lowering::flux_meter(const Light& light) {
  Light traced = light;
  optics::Obliquity obliquity(traced);
  if (obliquity.changes_power() && link != nullptr) {
    // The rays of the whole path take longer to trace, and are bounded more tightly.
    const std::shared_ptr<const Link> last(std::shared_ptr<void>(), link);
    traced.deferred = std::make_shared<const Deferred>(Deferred{{last}, link->stated});
    obliquity = optics::Obliquity(traced);
  }
  if (!obliquity.changes_power()) return light.envelope;
  Signal flux = obliquity.along_rays(traced);
  if (flux.given()) require(Root::Use::meter, flux = meter(flux));
  return flux;
}

void Lowering::watch(Watch signals) {
  const auto [part, whole] = without_common_scale(signals.part, signals.whole);
  if (!part.node().loop && !whole.node().loop) {
    require(Root::Use::meter, signals.part = metered(part));
    require(Root::Use::meter, signals.whole = metered(whole));
    watches.push_back(std::move(signals));
    return;
  }
  const std::vector plane{Axis::x, Axis::y};
  const Signal share = sum(intensity(part), plane) / sum(intensity(whole), plane);
  signals.part = rounds.loop->state(broadcast_to(0.0, share.shape()));
  rounds.loop->carry(signals.part, max(signals.part, share));
  watches_in_loop_.push_back(std::move(signals));
}

bool Lowering::may_widen() const {
  return std::ranges::any_of(watches, [](const Watch& watch) { return watch.room.has_value(); });
}

void Lowering::close_loop(const Signal& done) {
  LoopBuilder& loop = *std::exchange(rounds.loop, nullptr);
  require(Root::Use::light, loop.close(done));
  for (Record& record : records) {
    if (record.series) record.series->close_loop(*this, loop.counter()->count);
  }
  for (Watch& watched : std::exchange(watches_in_loop_, {})) {
    watched.part = sqrt(loop.result(watched.part));
    watched.whole = 1.0;
    watch(std::move(watched));
  }
}

Shape Lowering::unshortened(Shape shape) const {
  for (const Axis axis : plane_axes) {
    if (shortened[axis] > 1 && shape[axis] == trial_length) shape[axis] = shortened[axis];
  }
  return shape;
}

Unit Lowering::unit_of(std::string_view key) const {
  if (description == nullptr) return Unit::none;
  const auto found = std::ranges::find(description->parameters, key, &Parameter::name);
  return found == description->parameters.end() ? Unit::none : found->unit;
}

void Lowering::require_room(Index steps) const {
  if (steps <= most_inner_steps - inner_steps) return;
  throw InputError(
      fmt::format("with every slice, and every repetition that cannot run as a loop, the system is "
                  "past the limit of {} inner steps",
                  most_inner_steps));
}

void Lowering::count_inner_step() {
  require_room(1);
  ++inner_steps;
  progress.poll();
}

}  // namespace undula
