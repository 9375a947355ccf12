// Gerchberg and Saxton's projections, as one gradient for each iteration.
//
// Let E = A·t be the fields that a mask t = exp(i·phase) makes. An iteration gives E the target's
// amplitude where the loss's mask is 1, leaves it where that is 0, sends it back by A†, and keeps
// the phase. What comes back is half the gradient by t of Σ|E|² − (amplitude error). So the phase
// mask is replaced by a complex one, and the planes stream as in any other gradient.
#include <fmt/core.h>

#include <algorithm>

#include "optics/design/losses/terms.hpp"
#include "optics/design/optimize/problem.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

[[noreturn]] void refuse_projection(const Element& element, std::string_view cause) {
  const std::string& origin = element.labels().origin;
  throw InputError(fmt::format("{}{}gerchberg_saxton {}; lbfgs and adam have no such limit", origin,
                               origin.empty() ? "" : ": ", cause));
}

const Slot& slot_named(const Description& description, std::string_view key) {
  return std::ranges::find(description.parameters, key, &Parameter::name)->slot;
}

const Map& map_named(const Description& description, std::string_view key) {
  return *std::get<MapSlot>(slot_named(description, key)).member;
}

double largest_entry(const Map& map) {
  const Array samples = map.read().to(Device::cpu).to(SampleType::float64);
  const auto* first = samples.data<const double>();
  return *std::max_element(first, first + sample_count(samples.shape()));
}

/// Stands in for one loss. The loss as it was written counts `share` times, which is 0, so that
/// its value comes out as the gradient by `share` and steers nothing.
struct Projection {
  AmplitudeError wanted;
  bool is_squared_error = false;
  Map share = 0.0;

  Description describe() {
    return {is_squared_error ? "squared_error" : "amplitude_error",
            "",
            {{"share", MapSlot{&share, MapSlot::Kind::real}, ""}}};
  }

  Light lower(const Light& light) const {
    const Observed seen(light, wanted.record);
    const bool is_usable =
        seen.quantity == "intensity" ||
        (!is_squared_error && (seen.quantity == "field" || seen.quantity == "amplitude"));
    if (!is_usable) {
      throw InputError(fmt::format("gerchberg_saxton needs an intensity, and {} holds {}",
                                   seen.label, seen.quantity));
    }
    const Signal error = terms_of(wanted, light);
    const double most = wanted.weight * (wanted.mask.given() ? largest_entry(wanted.mask) : 1);
    const SquaredError squared{wanted.record, wanted.target, wanted.mask, wanted.weight};
    light.add_loss(seen.as_intensity().samples * most - error +
                   (is_squared_error ? terms_of(squared, light) : error) * share);
    return light;
  }
};

Element projection_for(Element loss, std::string id) {
  const Description description = loss.describe();
  const bool is_squared_error = description.type == "squared_error";
  if (!is_squared_error && description.type != "amplitude_error") {
    refuse_projection(loss, "takes only the losses amplitude_error and squared_error");
  }
  for (const Parameter& parameter : description.parameters) check(parameter);
  const AmplitudeError wanted{.record = *std::get<std::string*>(slot_named(description, "record")),
                              .target = map_named(description, "target"),
                              .mask = map_named(description, "mask"),
                              .weight = *std::get<double*>(slot_named(description, "weight"))};
  if (wanted.weight <= 0) refuse_projection(loss, "needs a weight above 0");
  if (!loss.labels().varied.empty()) refuse_projection(loss, "cannot vary a loss");
  Element projection = vary(Projection{wanted, is_squared_error}, std::move(id), {"share"});
  projection.labels().origin = loss.labels().origin;
  return projection;
}

/// Stands in for the phase mask.
struct ComplexMask {
  Map transmission;
  Map phase;  ///< As it was given.

  static constexpr Role role = Role::continuous;

  Description describe() {
    return {
        "phase_mask", "", {{"transmission", MapSlot{&transmission, MapSlot::Kind::complex}, ""}}};
  }

  Light lower(const Light& light) const {
    const bool is_on_stated_grid = optics::stated_grid(light) == light.grid();
    if (is_on_stated_grid && light.fitted(phase, "phase") != phase) {
      throw InputError("gerchberg_saxton needs the phase on the light's own grid");
    }
    return light.times(light.fitted(transmission, "phase"));
  }
};

Array unit_mask(const Array& phase) { return exp(phase * Complex(0, 1)); }

/// Puts a complex mask in the place of a varied phase mask, and returns the phase.
Array replace_phase_mask(Element& step) {
  const Description description = step.describe();
  if (description.type != "phase_mask" ||
      step.labels().varied != std::vector<std::string>{"phase"}) {
    refuse_projection(step, "varies only the phase of a phase_mask");
  }
  for (const Parameter& parameter : description.parameters) {
    check(parameter);
    if (parameter.name == "phase" || !is_given(parameter)) continue;
    refuse_projection(step, fmt::format("cannot take a phase_mask with {}", parameter.name));
  }
  const Map& given = map_named(description, "phase");
  Array phase = given.read().to(Device::cpu).to(SampleType::float64);
  Element mask = vary(ComplexMask{unit_mask(phase), given}, step.labels().id, {"transmission"});
  mask.labels().origin = step.labels().origin;
  step = std::move(mask);
  return phase;
}

}  // namespace

Objective gerchberg_saxton(const System& system, const Input& input, const System& loss,
                           const Options& options) {
  std::vector<Element> steps = system.elements();
  const auto is_varied = [](const Element& step) { return !step.labels().varied.empty(); };
  const std::string needs =
      "gerchberg_saxton needs one varied step: a phase_mask outside any group; lbfgs and adam have "
      "no such limit";
  if (std::ranges::count_if(steps, is_varied) != 1) throw InputError(needs);
  Element& step = *std::ranges::find_if(steps, is_varied);
  const Array start = replace_phase_mask(step);
  const std::string id = step.labels().id;

  System projections;
  std::vector<std::string> shares;
  for (const Element& element : loss.elements()) {
    const std::string own_id = fmt::format("{} loss {}", id, shares.size());
    projections.add(projection_for(element, own_id));
    shares.push_back(own_id + "/share");
  }
  const auto plan =
      std::make_shared<GradientPlan>(System(steps).gradient(input, projections, options));
  if (plan->parameters().size() != 1 + shares.size()) throw InputError(needs);

  const std::string name = id + "/phase";
  const auto project = [=, field = field_in(input)](const Arrays& values, Arrays& corrections) {
    plan->set(id + "/transmission", unit_mask(values.at(name)));
    plan->run(field);
    corrections[name] = values.at(name) - arg(plan->gradients().at(id + "/transmission"));
    double value = 0;
    for (const std::string& share : shares) value += plan->gradients().at(share).at({}).real();
    return value;
  };
  return {{{name, start}}, {{name, allow::any}}, project, plan};
}

}  // namespace undula::optics
