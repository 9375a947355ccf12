#include "optics/design/gradient/gradients.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/array/memory.hpp"

namespace undula::engine {

Gradients::Gradients(const Variables& variables, const Array& input, Precision precision)
    : rounding_(precision == Precision::float32 ? 2e-6 : 1e-14) {
  for (const auto& [name, variable] : variables.all()) {
    const Array& values = variables.values().at(name);
    const SampleType of_map =
        is_complex(values.type()) ? complex_type(precision) : real_type(precision);
    on_host_[name] = Array(values.shape(), variable.is_map ? of_map : SampleType::float64);
    variable.source->gradient = on_host_[name];
  }
  if (!input.empty()) {
    on_host_["input"] = Array(input.shape(), input.type());
    const auto source = std::make_shared<VariedSource>(on_host_["input"], "the input");
    source->gradient = on_host_["input"];
    input_stand_in_ = Map(std::shared_ptr<const Source>(source));
  }
  arrays_ = on_host_;
}

void Gradients::place(const std::vector<std::string>& names, Device device) {
  for (auto& [name, gradient] : arrays_) {
    gradient = on_host_.at(name);
    if (device != Device::cpu && std::ranges::count(names, name) > 0)
      gradient = Array(gradient.shape(), gradient.type(), device);
  }
}

void Gradients::begin_run(bool has_input) {
  loss_ = 0;
  phase_terms_.clear();
  for (const auto& [name, gradient] : arrays_) {
    if (gradient.device() != Device::cpu || (name == "input" && !has_input)) continue;
    std::memset(gradient.address(), 0, dense_bytes(gradient.shape(), gradient.type()));
  }
}

double* Gradients::entry(const Direction& direction, const Position& plane) const {
  return arrays_.at(direction.name).data<double>(direction.entry_for(plane));
}

void Gradients::add(const Direction& direction, const Position& plane, double change) {
  *entry(direction, plane) += change / direction.steps.at(plane);
}

void Gradients::add_phase(const Change& phase, const Position& plane, double derivative,
                          double size) {
  if (size == 0) return;
  phase_terms_[{entry(*phase.direction, plane), plane.wavelength}].push_back(
      {derivative, rounding_ * size, phase.amount.at(plane) / phase.direction->steps.at(plane)});
}

// A loss of the caller's own may be blind to the global phase, though the graph does not show it.
// The derivative by that phase is then only rounding, which a rate of 2π/λ would magnify. So it is
// left out: for each table by itself, and for the tables that turn at the fastest rate together.
double Gradients::total_of(const std::vector<PhaseTerm>& terms) {
  const double fastest =
      std::ranges::max(terms, {}, [](const PhaseTerm& term) { return std::abs(term.rate); }).rate;
  if (fastest == 0) return 0;
  PhaseTerm common{.rate = fastest};
  double total = 0;
  const auto add = [&](const PhaseTerm& term) {
    if (!(std::abs(term.derivative) < term.rounding)) total += term.derivative * term.rate;
  };
  for (const auto& [derivative, rounding, rate] : terms) {
    const double degree = std::round(rate / fastest);
    common.derivative += degree * derivative;
    common.rounding += std::abs(degree) * rounding;
    add({derivative, rounding, rate - degree * fastest});
  }
  add(common);
  return total;
}

void Gradients::end_run(Team* team) {
  for (const auto& [place, terms] : phase_terms_) *place.first += total_of(terms);
  if (team == nullptr) return;
  team->all_reduce(Array::view(&loss_, Shape{}), Team::Reduction::sum);
  for (const auto& [name, gradient] : arrays_) team->all_reduce(gradient, Team::Reduction::sum);
}

}  // namespace undula::engine
