// Walks the specimens, which between them use every element.
#include <set>

#include "gradient/probes.hpp"
#include "support/catch.hpp"
#include "support/specimens.hpp"
#include "undula/error.hpp"

namespace undula::gradient_elements_test {

using namespace testing;

/// The field that enters each step of a specimen that is not a source, but with random samples.
std::vector<std::pair<Element, Field>> steps_with_inputs(const Specimen& specimen) {
  std::vector<std::pair<Element, Field>> steps;
  System before;
  for (const Element& element : specimen.system.elements()) {
    if (!before.elements().empty() || std::holds_alternative<Field>(specimen.input)) {
      const Field like = before(specimen.input, specimen.options(quiet()));
      steps.emplace_back(
          element, Field(random_array(like.shape(), SampleType::complex128, 11), like.frame()));
    }
    before.add(element);
  }
  return steps;
}

void check_identity(const System& system, const Field& input, const Options& options = quiet()) {
  const Field output = system(input, options);
  const Field probe(random_array(output.shape(), SampleType::complex128, 12), output.frame());
  const Field back = system.adjoint(input)(probe, options);
  const Complex forward = inner_product(output.samples(), probe.samples());
  const Complex backward = inner_product(input.samples(), back.samples());
  CHECK(std::abs(forward - backward) <
        1e-12 * norm_of(output.samples()) * norm_of(probe.samples()));
  CHECK(back.frame() == input.frame());
}

TEST_CASE("Every linear element satisfies the adjoint identity, and the others are refused") {
  std::set<std::string> refused;
  for (const Specimen& specimen : specimens(Precision::float64)) {
    for (auto& [element, input] : steps_with_inputs(specimen)) {
      const std::string type(element.describe().type);
      INFO(specimen.name << ": " << type);
      // These need the steps before them, and are tried as a group below.
      if (type == "arm" || type == "join") continue;
      try {
        check_identity({element}, input, specimen.options(quiet()));
      } catch (const InputError& error) {
        CHECK(std::string(error.what()).find("not linear") != std::string::npos);
        refused.insert(type);
      }
    }
    if (specimen.name != "arms") continue;
    std::vector<Element> linear = specimen.system.elements();
    linear.erase(linear.end() - 2, linear.end());
    check_identity(System(linear), std::get<Field>(specimen.input), specimen.options(quiet()));
  }
  CHECK(refused == std::set<std::string>{"kerr_phase", "repeat", "saturable_gain", "scale_to_power",
                                         "steady_state"});
}

/// Whether a parameter is of a kind that may have a gradient.
bool is_continuous(const Parameter& parameter) {
  const Slot& slot = parameter.slot;
  return is_given(parameter) &&
         (std::holds_alternative<Value*>(slot) || std::holds_alternative<Distances*>(slot) ||
          std::holds_alternative<Pair<Value>*>(slot) || std::holds_alternative<MapSlot>(slot) ||
          std::holds_alternative<double*>(slot) || std::holds_alternative<Material*>(slot) ||
          std::holds_alternative<std::optional<double>*>(slot) ||
          std::holds_alternative<std::vector<double>*>(slot) ||
          std::holds_alternative<List<double>*>(slot) ||
          std::holds_alternative<List<Pair<double>>*>(slot));
}

/// The steps up to the one numbered `last`, whose parameter `key` is varied, and the one after it.
System with_varied(const System& system, std::size_t last, const std::string& key) {
  std::vector<Element> steps = system.elements();
  const auto kept = static_cast<Index>(std::min(last + 2, steps.size()));
  steps.erase(steps.begin() + kept, steps.end());
  steps[last] = vary(steps[last], "step", {key});
  return System(steps);
}

/// The specimens, on grids that have moved a little. Where a sample lies just on a rim or on the
/// tip of a cone, as round numbers put it, there is no derivative.
std::vector<Specimen> specimens_off_edges() {
  const auto shifted = [](Grid grid) {
    grid.center = {grid.center.x + 0.137 * grid.pitch.x, grid.center.y + 0.291 * grid.pitch.y};
    return grid;
  };
  std::vector<Specimen> all = specimens(Precision::float64);
  for (Specimen& specimen : all) {
    if (auto* setting = std::get_if<Setting>(&specimen.input)) {
      setting->grid = shifted(setting->grid);
    } else {
      const Field field = field_of(specimen.input);
      specimen.input = Field(field.samples(), shifted(field.grid()), field.spectrum());
    }
  }
  return all;
}

TEST_CASE("Every parameter's gradient agrees with finite differences, or is refused by name",
          "[large]") {
  std::set<std::string> checked;
  std::set<std::string> refused;
  for (const Specimen& specimen : specimens_off_edges()) {
    std::vector<Element> elements = specimen.system.elements();
    for (std::size_t number = 0; number < elements.size(); ++number) {
      const Description description = elements[number].describe();
      for (const Parameter& parameter : description.parameters) {
        if (!is_continuous(parameter)) continue;
        const std::string key(parameter.name);
        const std::string label = std::string(description.type) + "." + key;
        // Free space has several routes and a record many quantities; the rest are tried once.
        const bool repeats = description.type == "propagate" || description.type == "record";
        if (checked.contains(label) && !repeats) continue;
        INFO(specimen.name << ": " << label);
        std::optional<GradientPlan> plan;
        try {
          plan = with_varied(specimen.system, number, key)
                     .gradient(specimen.input, {}, specimen.options(quiet()));
        } catch (const InputError& error) {
          CHECK(std::string(error.what()).starts_with("step/" + key + ": it has no gradient"));
          CHECK(label != "propagate.distance");
          refused.insert(label);
          continue;
        }
        const std::optional<double> error =
            difference_error(*plan, "step/" + key, field_of(specimen.input), parameter.unit);
        if (!error) {
          refused.insert(label);
          continue;
        }
        CHECK(*error < 1e-5);
        checked.insert(label);
      }
    }
  }
  std::erase_if(refused, [&](const std::string& label) { return checked.contains(label); });
  const std::set<std::string> expected{
      // Whole numbers, and settings of a method.
      "bessel_gauss_beam.charge", "diffuser.seed", "fiber_mode.azimuthal_order",
      "fiber_mode.radial_order", "gaussian_schell_beam.tolerance", "hermite_gauss_beam.order",
      "laguerre_gauss_beam.charge", "laguerre_gauss_beam.radial_order", "propagate.padding",
      "steady_state.tolerance", "turbulence.seed", "vector_beam.charge",
      // A table that is interpolated while the system is planned.
      "metasurface.matrix",
      // Materials that are not one real number.
      "height_map.index", "prism.index", "thick_lens.index"};
  CHECK(refused == expected);
}

TEST_CASE("The input's gradient agrees with finite differences through every specimen") {
  for (const Specimen& specimen : specimens(Precision::float64)) {
    const Field input = field_of(specimen.input);
    if (input.samples().empty()) continue;
    INFO(specimen.name);
    Options options = quiet();
    options.vary_input = true;
    GradientPlan plan = specimen.system.gradient(input, {}, specimen.options(options));
    CHECK(difference_error(plan, "input", input).value() < 1e-6);
  }
}

}  // namespace undula::gradient_elements_test
