// Lowers one element as a step, and gives it the light in the way that its role asks for.
#include <fmt/core.h>

#include <algorithm>

#include "engine/array/frame.hpp"
#include "engine/array/overloaded.hpp"
#include "optics/model/continuous/extent.hpp"
#include "optics/model/continuous/sampled.hpp"
#include "optics/model/continuous/tracing.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula {
namespace {

using engine::Lowering;
using engine::Scoped;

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

/// The parameter's map if a material stands in for it, or else null.
Map* material_map_in(const Parameter& parameter) {
  const auto* slot = std::get_if<MapSlot>(&parameter.slot);
  return slot != nullptr && material_of(*slot->member) != nullptr ? slot->member : nullptr;
}

/// The material's index at each wavelength. The map is real unless the material absorbs.
Map indices_of(const Material& material, const Spectrum& spectrum) {
  const auto indices = optics::tabulate({.wavelength = spectrum.size()}, [&](const Position& at) {
    return material.index(spectrum.wavelengths[at.wavelength]);
  });
  const auto absorbs = [](Complex index) { return index.imag() != 0; };
  if (std::ranges::any_of(indices.values(), absorbs)) return indices;
  return optics::each(indices, [](Complex index) { return index.real(); });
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
Light finished(const Light& given, const Light& light) {
  Lowering& lowering = light.lowering();
  StepReport& report = lowering.report.steps.back();
  report.grid = optics::stated_grid(light).value_or(Grid{});
  report.shape = light.shape();
  engine::offer_beam(light);
  if (!light.deferred) {
    report.working_grid = light.grid();
    return lowering.with_meter(light, lowering.step);
  }
  if (!lowering.measure_power) return light;
  if (light.deferred != given.deferred) return engine::with_end_of_step(light);
  lowering.step_meters.back().is_unchanged = true;
  return light;
}

}  // namespace

Light Element::lower_checked(const Description& description, const Light& light) const {
  Lowering& lowering = light.lowering();
  const Scoped table(lowering.description, &description);
  const Scoped names(lowering.labels, &labels_);
  return engine::settled(held_->lower(admitted(light, description)));
}

Light Element::lower_in_role(const Description& description, const Light& light) const {
  if (std::ranges::any_of(description.parameters, material_map_in)) {
    Element with_numbers = *this;
    const Description table = with_numbers.describe();
    for (const Parameter& parameter : table.parameters) {
      if (Map* map = material_map_in(parameter))
        *map = indices_of(*material_of(*map), light.spectrum());
    }
    return with_numbers.lower_in_role(table, light);
  }
  const engine::Sampler& sampler = light.lowering().sampler;
  const Role role = held_->role();
  if (!sampler.defers || role == Role::routing) return lower_checked(description, light);
  if (role == Role::continuous && (light.envelope.given() || description.is_source)) {
    // The table points into the element, so the two stay together.
    auto kept = std::make_shared<std::pair<Element, Description>>(*this, Description{});
    kept->second = kept->first.describe();
    return engine::with_link(
        light,
        [kept](const Light& given) { return kept->first.lower_checked(kept->second, given); },
        !labels_.varied.empty());
  }
  const auto step = [&](const Light& samples) { return lower_checked(description, samples); };
  return role == Role::discrete ? engine::on_stated_grid(light, step)
                                : optics::on_samples(light, {}, step);
}

Light Element::lower(const Light& light) const {
  const Description description = held_->describe();
  // A system has no type: it is its steps.
  if (description.type.empty()) return held_->lower(light);
  Lowering& lowering = light.lowering();
  lowering.progress.poll();
  if (description.is_source && lowering.sampler.traces && held_->role() != Role::continuous)
    throw engine::CannotTrace();
  if (description.is_source) lowering.source = ++lowering.sources;
  if (!held_->is_repeatable()) ++lowering.unrepeatable_steps;
  const std::string& origin = labels_.origin;
  if (lowering.in_step) {
    lowering.count_inner_step();
    const Scoped within(lowering.within, origin.empty()
                                             ? lowering.within
                                             : fmt::format("{} ({}): ", origin, description.type));
    return lower_in_role(description, light);
  }

  lowering.step = std::ssize(lowering.report.steps);
  lowering.report.steps.push_back({.type = std::string(description.type), .origin = origin});
  if (lowering.measure_power) lowering.step_meters.emplace_back();
  try {
    const Scoped in_step(lowering.in_step, true);
    return finished(light, lower_in_role(description, light));
  } catch (const InputError& error) {
    throw InputError(lowering.located(error.what()));
  }
}

}  // namespace undula
