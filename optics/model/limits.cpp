#include "optics/model/limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/array/memory.hpp"
#include "engine/array/overloaded.hpp"
#include "engine/array/text.hpp"
#include "optics/model/lowering.hpp"
#include "undula/error.hpp"

namespace undula::engine {
namespace {

/// The other rounds of a repeat may run as a loop.
constexpr double surely_written_rounds = 8;

void note_shape(Foresight& foreseen, const Shape& shape) {
  for (const Axis axis : plane_axes) {
    foreseen.planes[axis] = std::max(foreseen.planes[axis], shape[axis]);
    if (shape[axis] == Lowering::trial_length) foreseen.has_trial_length[axis] = 1;
  }
}

/// The inner steps that an element is sure to have. Notes its parameters' shapes.
double foreseen_steps(const Description& description, Foresight& foreseen) {
  const auto stretch = [&](const Shape& shape) { note_shape(foreseen, shape); };
  double slices = 0;
  double rounds = 1;
  double in_group = 0;
  for (const Parameter& parameter : description.parameters) {
    const auto note_number = [&](Index* number) {
      if (parameter.counts == Counts::slices)
        slices = std::max(slices, static_cast<double>(*number));
      if (parameter.counts == Counts::rounds)
        rounds = std::min(static_cast<double>(*number), surely_written_rounds);
    };
    const auto note_map = [&](const MapSlot& slot) {
      if (!slot.member->given()) return;
      const Shape shape = slot.member->shape();
      if (slot.has_slices()) slices = std::max(slices, static_cast<double>(shape.z));
      stretch(slot.has_slices() ? shape.with(Axis::z, 1) : shape);
    };
    const auto note_group = [&](System* group) {
      for (Element inner : group->elements())
        in_group += (parameter.part.empty() ? 1 : 0) + foreseen_steps(inner.describe(), foreseen);
    };
    const auto note_pair = [&](Pair<Value>* pair) {
      for (const Axis axis : transverse_axes) stretch((*pair)[axis].shape());
    };
    std::visit(Overloaded{note_number, note_map, note_group, note_pair,
                          [&](Value* value) { stretch(value->shape()); },
                          [&](Distances* value) { stretch(value->shape()); }, [](const auto&) {}},
               parameter.slot);
  }
  return slices + rounds * in_group;
}

/// Adds the element's maps to the list, with those of the steps within it.
void gather_maps(Element element, std::vector<Map>& maps) {
  for (const Parameter& parameter : element.describe().parameters) {
    if (const auto* slot = std::get_if<MapSlot>(&parameter.slot)) {
      if (slot->member->given()) maps.push_back(*slot->member);
    } else if (const auto* group = std::get_if<System*>(&parameter.slot)) {
      for (const Element& inner : (*group)->elements()) gather_maps(inner, maps);
    }
  }
}

}  // namespace

std::vector<Element> steps_of(const System& system) {
  std::vector<Element> steps;
  for (Element element : system.elements()) {
    const Description description = element.describe();
    if (!description.type.empty()) {
      steps.push_back(std::move(element));
      continue;
    }
    for (const Parameter& parameter : description.parameters) {
      if (const auto* inner = std::get_if<System*>(&parameter.slot)) {
        std::ranges::move(steps_of(**inner), std::back_inserter(steps));
      }
    }
  }
  return steps;
}

Foresight foresee(const System& system, const Input& input) {
  Foresight foreseen;
  const Shape& planes = foreseen.planes;
  const auto* field = std::get_if<Field>(&input);
  note_shape(
      foreseen,
      {.wavelength = (field ? field->spectrum() : std::get<Setting>(input).spectrum).size()});
  if (field != nullptr) note_shape(foreseen, field->shape());
  double inner_steps = 0;
  Lowering lowering;  // Has the words for a step's place, and for too many steps.
  for (Element element : steps_of(system)) {
    const Description description = element.describe();
    lowering.report.steps.push_back(
        {.type = std::string(description.type), .origin = element.labels().origin});
    lowering.step = std::ssize(lowering.report.steps) - 1;
    inner_steps += foreseen_steps(description, foreseen);
    try {
      lowering.require_room(static_cast<Index>(std::clamp(inner_steps, 0.0, 1e15)));
      if (static_cast<double>(planes.z) * static_cast<double>(planes.wavelength) *
              static_cast<double>(planes.batch) >
          most_planes) {
        throw InputError(fmt::format(
            "{} distances, {} wavelengths and a batch of {} are past the limit of {} planes",
            planes.z, planes.wavelength, planes.batch, most_planes));
      }
    } catch (const InputError& error) {
      throw InputError(lowering.located(error.what()));
    }
  }
  foreseen.inner_steps = static_cast<Index>(std::max(inner_steps, 0.0));
  return foreseen;
}

std::map<Index, Index> memory_of_maps(const System& system, const Options& options) {
  const bool is_limited = options.max_memory > 0 && options.device == Device::cpu;
  std::map<Index, Index> by_step;
  std::set<const Source*> counted;
  Index total = 0;
  Report report;
  for (Element element : steps_of(system)) {
    const Index step = std::ssize(report.steps);
    report.steps.push_back(
        {.type = std::string(element.describe().type), .origin = element.labels().origin});
    std::vector<Map> maps;
    gather_maps(std::move(element), maps);
    for (const Map& map : maps) {
      const Index bytes = map.source().held_bytes();
      if (bytes == 0 || !counted.insert(&map.source()).second) continue;
      by_step[step] += bytes;
      total += bytes;
      const Index available = is_limited ? options.max_memory : host_memory();
      if (total <= available) continue;
      throw InputError(located(
          report, step,
          fmt::format("{} must be read whole, so the run needs at least {} of memory, and {} {}; "
                      "save it as HDF5, or as .npy with the axes y and x last",
                      map.source().name(), bytes_text(total),
                      is_limited ? "the limit is" : "there is", bytes_text(available))));
    }
  }
  return by_step;
}

}  // namespace undula::engine
