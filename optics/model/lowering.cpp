#include "optics/model/lowering.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/array/frame.hpp"
#include "engine/array/memory.hpp"
#include "engine/array/overloaded.hpp"
#include "engine/graph/scale.hpp"
#include "undula/error.hpp"

namespace undula {
namespace {

using engine::Lowering;

void check_wavelengths(const Parameter& parameter, const Spectrum& spectrum) {
  const auto check_one = [&](double value) {
    engine::refuse_forgotten_unit(parameter.name, value, spectrum);
  };
  std::visit(
      engine::Overloaded{[&](Value* values) { std::ranges::for_each(values->values(), check_one); },
                         [&](std::optional<double>* value) { check_one(value->value_or(0)); },
                         [&](double* value) { check_one(*value); }, [](const auto&) {}},
      parameter.slot);
}

/// Checks an element against its table and its place in the system.
Light admitted(Light light, const Description& description) {
  for (const Parameter& parameter : description.parameters) check(parameter);
  if (description.is_source && light.envelope.given()) {
    throw InputError("a source must be the first step, and light has already entered");
  }
  if (!light.envelope.given() && !description.brings_frame)
    light = engine::with_checked_frame(light);
  for (const Parameter& parameter : description.parameters) {
    if (parameter.unit == Unit::length && parameter.name.ends_with("wavelength")) {
      check_wavelengths(parameter, light.spectrum());
    }
  }
  return light;
}

/// Notes a step's result.
Light finished(Light light) {
  Lowering& lowering = light.lowering();
  if (lowering.measure_power) {
    const auto* last = std::get_if<engine::Pointwise>(&light.envelope.node().primitive);
    if (last == nullptr || last->kind != engine::Pointwise::Kind::meter) {
      light.envelope = engine::meter(light.envelope);
    }
    lowering.require(Lowering::Root::Use::meter, light.envelope);
    lowering.step_meters.push_back(light.envelope);
  }
  lowering.report.steps.back().grid = light.grid();
  lowering.report.steps.back().shape = light.shape();
  return light;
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
  return engine::located(report, std::ssize(report.steps) - 1, within + text);
}

void Lowering::warn(const std::string& text) {
  const std::string warning = located(text);
  if (std::ranges::count(report.warnings, warning) == 0) report.warnings.push_back(warning);
}

void Lowering::watch(Watch signals) {
  const auto [part, whole] = without_common_scale(signals.part, signals.whole);
  if (!part.node().loop && !whole.node().loop) {
    require(Root::Use::meter, signals.part = meter(part));
    require(Root::Use::meter, signals.whole = meter(whole));
    watches.push_back(std::move(signals));
    return;
  }
  const std::vector plane{Axis::x, Axis::y};
  const Signal share = sum(intensity(part), plane) / sum(intensity(whole), plane);
  signals.part = rounds.loop->state(broadcast_to(0.0, share.shape()));
  rounds.loop->carry(signals.part, max(signals.part, share));
  watches_in_loop_.push_back(std::move(signals));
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

Light Element::lower(const Light& light) const {
  const Description description = held_->describe();
  // A system has no type: it is its steps.
  if (description.type.empty()) return held_->lower(light);
  Lowering& lowering = light.lowering();
  lowering.progress.poll();
  if (!held_->is_repeatable()) ++lowering.unrepeatable_steps;
  const std::string& origin = labels_.origin;
  const auto lowered = [&] {
    const Description* outer = std::exchange(lowering.description, &description);
    const Labels* outer_labels = std::exchange(lowering.labels, &labels_);
    Light result = engine::settled(held_->lower(admitted(light, description)));
    lowering.description = outer;
    lowering.labels = outer_labels;
    return result;
  };
  if (lowering.in_step) {
    lowering.count_inner_step();
    // An error leaves `within` as it is, so that its message has the innermost place.
    const std::string outer = lowering.within;
    if (!origin.empty()) lowering.within = fmt::format("{} ({}): ", origin, description.type);
    Light result = lowered();
    lowering.within = outer;
    return result;
  }

  lowering.step = std::ssize(lowering.report.steps);
  lowering.report.steps.push_back({.type = std::string(description.type), .origin = origin});
  lowering.in_step = true;
  try {
    Light result = finished(lowered());
    lowering.in_step = false;
    return result;
  } catch (const InputError& error) {
    throw InputError(lowering.located(error.what()));
  }
}

}  // namespace undula
