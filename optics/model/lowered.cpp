#include "optics/model/lowered.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/array/device_memory.hpp"
#include "engine/array/frame.hpp"
#include "engine/array/threads.hpp"
#include "engine/graph/primitives.hpp"
#include "optics/model/continuous/extent.hpp"
#include "optics/model/continuous/passage.hpp"
#include "optics/model/limits.hpp"
#include "optics/model/spectrum_tails.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::engine {
namespace {

/// The sources keep their members while a gradient's parameters move.
constexpr const char* kept_needs = "source needs";

Light enter(Lowered& lowered, const Input& input) {
  Lowering& lowering = lowered.lowering;
  if (const auto* setting = std::get_if<Setting>(&input)) {
    lowering.precision = setting->precision;
    lowering.interference.counts_fringes =
        setting->continuum.sampled && !setting->continuum.is_fixed;
    return {lowering, {setting->grid, spectrum_for(*setting, lowering.needs.path_difference)}};
  }
  const auto& field = std::get<Field>(input);
  if (field.samples().empty()) throw InputError("the input field is empty");
  const Shape shape = on_grid(field).shape();
  if (shape.polarization > 3) {
    throw InputError(fmt::format(
        "the input has {} polarization components, and light has 1, 2 or 3", shape.polarization));
  }
  if (const Legend& legend = field.frame().legend; legend.axes != Legend{}.axes) {
    throw InputError(fmt::format("the input is a measurement over {}, not light", legend.axes.x));
  }
  refuse_forgotten_unit(field.spectrum(), field.grid());
  lowering.precision = field.precision();
  lowered.input = {.shape = shape, .type = field.samples().type(), .frame = field.frame()};
  lowered.device = field.samples().device();
  lowered.gpu = gpu_of(field.samples());

  Light light(lowering, field.frame());
  light.frame.legend = {};
  if (!lowering.sampler.defers) light.frame.may_be_cut = false;
  light.z_follows_input = true;
  light.envelope = input_signal(shape);
  lowering.require(Lowering::Root::Use::light, light.envelope);
  if (lowering.measure_power) {
    light.envelope = meter(light.envelope);
    lowering.require(Lowering::Root::Use::meter, light.envelope);
    lowering.input_meter = lowering.flux_meter(light);
  }
  offer_beam(light);
  return light;
}

/// The first of the outputs' destinations that is the same place as `destination`.
std::shared_ptr<Destination> merged(const std::shared_ptr<Destination>& destination,
                                    const std::vector<Output>& outputs) {
  if (!destination) return nullptr;
  for (const Output& output : outputs) {
    if (output.destination && output.destination->name() == destination->name()) {
      return output.destination;
    }
  }
  return destination;
}

/// The samples of the light that leaves the system.
Light at_the_end(const Light& light, const optics::Demand& demand) {
  try {
    return optics::sampled(light, demand);
  } catch (const InputError& error) {
    throw InputError(light.lowering().located(error.what()));
  }
}

/// Gives samples to the steps after the last record, so that they count and have their powers.
void measure_last_steps(const Light& light) {
  Lowering& lowering = light.lowering();
  if (lowering.records.empty()) {
    at_the_end(light, {});
    return;
  }
  const auto last = std::ranges::find(lowering.step_meters.rbegin(), lowering.step_meters.rend(),
                                      false, &Lowering::Meter::is_unchanged);
  const Index changes = lowering.step_meters.rend() - last - 1;
  if (lowering.records.back().step >= changes) return;
  // No result depends on these steps, so they are done cheaply and draw no warnings.
  const Scoped warnings(lowering.report.warnings, {});
  const Scoped watches(lowering.watches, {});
  at_the_end(light, {.detail = optics::Demand::Detail::samples});
}

Lowered lower_once(const System& system, const Input& input, const std::vector<Output>& outputs,
                   const Options& options, Lowering start) {
  Lowered lowered{std::move(start)};
  Lowering& lowering = lowered.lowering;
  lowering.measure_power = options.measure_power;
  lowering.progress = Progress(options.on_progress);
  lowering.sampler = sampler_for(input, options);
  const auto* setting = std::get_if<Setting>(&input);
  lowering.is_paraxial = options.paraxial.value_or(setting != nullptr && setting->paraxial);
  const Light light = system.lower(enter(lowered, input));
  lowered.spectrum = light.spectrum();

  std::shared_ptr<Destination> for_own_records;
  for (const Output& output : outputs) {
    if (output.record) continue;
    if (for_own_records) throw InputError("only one output can take the system's own records");
    for_own_records = merged(output.destination, outputs);
  }
  lowered.destinations.resize(lowering.records.size(), for_own_records);
  for (const Output& output : outputs) {
    if (!output.record) continue;
    output.record->lower(light);
    lowered.destinations.resize(lowering.records.size(), merged(output.destination, outputs));
  }
  if (options.final_field) {
    const Light last = at_the_end(light, {.needs_phase = true});
    last.record("", "field", last.field());
    lowered.destinations.emplace_back();
  } else if (options.measure_power && light.deferred) {
    measure_last_steps(light);
  }
  meter_beam(lowering);
  review_passages(lowering);
  review_sources(lowering, setting != nullptr ? *setting : Setting{}, light.spectrum());
  lowering.choices[kept_needs] = lowering.needs;
  return lowered;
}

/// Lowers the system again for as long as a lowering finds that it needs another start.
Lowered lower_until_settled(const System& system, const Input& input,
                            const std::vector<Output>& outputs, const Options& options,
                            Lowering start) {
  while (true) {
    try {
      return lower_once(system, input, outputs, options, start);
    } catch (const MustResample& failure) {
      start.needs = failure.needs;
    } catch (const MustWiden& failure) {
      start.directions.rooms = failure.rooms;
      start.has_new_grids = true;
    } catch (const Lowering::MustShareGrids& failure) {
      start.round_needs[failure.place] = {failure.joint};
    } catch (const Lowering::MustWriteOut& failure) {
      if (!start.may_loop) throw;
      start.unlooped.insert(failure.place);
    } catch (const CannotLoop&) {
      if (!start.may_loop) throw;
      start.may_loop = false;
    }
  }
}

Lowered lower_without_tails(const System& system, Setting setting,
                            const std::vector<Output>& outputs, const Options& options,
                            const Lowering& start) {
  setting.spectrum = without_tails(setting.spectrum, setting.accuracy);
  setting.continuum.sampled = [whole = setting.continuum.sampled, accuracy = setting.accuracy](
                                  Index count) { return without_tails(whole(count), accuracy); };
  Lowered lowered = lower_until_settled(system, setting, outputs, options, start);
  lowered.lowering.report.steps.front().notes.emplace_back(
      "the spectrum's faint ends are left out, since a step cannot take them");
  return lowered;
}

}  // namespace

Sampler sampler_for(const Input& input, const Options& options) {
  const auto* given = std::get_if<Setting>(&input);
  const Setting usual;
  const Setting& setting = given != nullptr ? *given : usual;
  Sampler sampler{options.sampling.value_or(setting.sampling),
                  options.accuracy.value_or(setting.accuracy),
                  options.grid_limit.value_or(setting.grid_limit), options.max_memory};
  check({.name = "accuracy", .slot = &sampler.accuracy, .range = accuracies});
  check({.name = "grid_limit", .slot = &sampler.grid_limit, .range = grid_limits});
  sampler.defers = sampler.sampling == Sampling::automatic;
  return sampler;
}

void drop_records(Lowered& lowered) {
  lowered.destinations.clear();
  lowered.lowering.records.clear();
  std::erase_if(lowered.lowering.roots,
                [](const Lowering::Root& root) { return root.use == Lowering::Root::Use::record; });
}

std::optional<int> gpu_of(const Input& input) {
  const auto* field = std::get_if<Field>(&input);
  return field == nullptr ? std::nullopt : gpu_of(field->samples());
}

Array on_grid(const Field& field) {
  const Pair<Index> size = field.grid().size;
  return field.samples().broadcast_to(field.shape().with(Axis::x, size.x).with(Axis::y, size.y));
}

Lowered lower(const System& system, const Input& input, const std::vector<Output>& outputs,
              const Options& options, Lowering start) {
  const ThreadLimit limit(options.threads);
  foresee(system, input);
  start.reserved_bytes = memory_of_maps(system, options);
  if (const auto kept = start.choices.find(kept_needs); kept != start.choices.end()) {
    start.needs = std::any_cast<SourceNeeds>(kept->second);
  }
  if (const auto kept = start.choices.find(kept_rooms); kept != start.choices.end()) {
    start.directions.rooms = std::any_cast<Rooms>(kept->second);
  }
  try {
    return lower_until_settled(system, input, outputs, options, start);
  } catch (const InputError&) {
    const std::exception_ptr refusal = std::current_exception();
    // What the system cannot take may be only a faint end of the spectrum.
    const auto* setting = std::get_if<Setting>(&input);
    if (setting == nullptr || !setting->continuum.sampled || setting->continuum.count < 2) throw;
    try {
      return lower_without_tails(system, *setting, outputs, options, start);
    } catch (const InputError&) {
      std::rethrow_exception(refusal);
    }
  }
}

}  // namespace undula::engine
