// Light and signals, for the elements that are written in Python.
#include "undula/optics/toolkit.hpp"

#include <map>

#include "python/module/bindings.hpp"

namespace undula::python {
namespace {

using Operands = const std::vector<Signal>&;

/// By NumPy's names, where it has the function.
Signal computed(const std::string& name, Operands operands) {
  static const std::map<std::string, Signal (*)(Operands)> functions{
      {"add", [](Operands x) { return x.at(0) + x.at(1); }},
      {"subtract", [](Operands x) { return x.at(0) - x.at(1); }},
      {"multiply", [](Operands x) { return x.at(0) * x.at(1); }},
      {"divide", [](Operands x) { return x.at(0) / x.at(1); }},
      {"maximum", [](Operands x) { return max(x.at(0), x.at(1)); }},
      {"minimum", [](Operands x) { return min(x.at(0), x.at(1)); }},
      {"greater", [](Operands x) { return x.at(0) > x.at(1); }},
      {"greater_equal", [](Operands x) { return x.at(0) >= x.at(1); }},
      {"less", [](Operands x) { return x.at(0) < x.at(1); }},
      {"less_equal", [](Operands x) { return x.at(0) <= x.at(1); }},
      {"negative", [](Operands x) { return -x.at(0); }},
      {"conjugate", [](Operands x) { return conj(x.at(0)); }},
      {"real", [](Operands x) { return real(x.at(0)); }},
      {"imag", [](Operands x) { return imag(x.at(0)); }},
      {"absolute", [](Operands x) { return abs(x.at(0)); }},
      {"angle", [](Operands x) { return arg(x.at(0)); }},
      {"exp", [](Operands x) { return exp(x.at(0)); }},
      {"sin", [](Operands x) { return sin(x.at(0)); }},
      {"cos", [](Operands x) { return cos(x.at(0)); }},
      {"floor", [](Operands x) { return floor(x.at(0)); }},
      {"log", [](Operands x) { return x.at(0).is_real() ? log(x[0]) : complex_log(x[0]); }},
      {"sqrt", [](Operands x) { return x.at(0).is_real() ? sqrt(x[0]) : complex_sqrt(x[0]); }},
      {"where", [](Operands x) { return where(x.at(0), x.at(1), x.at(2)); }},
      {"intensity", [](Operands x) { return intensity(x.at(0)); }},
      {"stack", [](Operands x) { return stack(x); }},
  };
  const auto found = functions.find(name);
  if (found == functions.end()) throw InputError("a signal has no function " + name);
  return found->second(operands);
}

Signal summed(const Signal& signal, const std::vector<std::size_t>& dimensions) {
  std::vector<Axis> axes;
  axes.reserve(dimensions.size());
  for (const std::size_t dimension : dimensions) axes.push_back(axis_of(dimension));
  return sum(signal, axes);
}

Light with_field(const Light& light, const Signal& field) {
  const Shape shape = light.shape().with(Axis::polarization, field.shape().polarization);
  if (shape.polarization > 3) throw InputError("light has at most 3 polarization components");
  return optics::filtered(optics::without_carrier(light), broadcast_to(field, shape));
}

/// `function` takes an array of the frequencies fx + i·fy.
Light filtered(const Light& light, nb::object function, nb::handle distance, bool is_periodic) {
  const optics::Transfer transfer = [function = shared(std::move(function))](
                                        const Grid& entries, const PerPlane<Pattern>& frequencies) {
    const Array points = sampled_map(entries, frequencies).read();
    const nb::gil_scoped_acquire held;
    return Map(array_from(call_back(*function, to_python(points))).clone());
  };
  const Value added = planes_from(distance);
  const ReleasedGil released;
  return optics::transferred(light, transfer, added, is_periodic ? 1 : 0);
}

/// Rectangles are their ends along x and then y. `band` takes one, and returns a frequency for each
/// axis. A pure phase has no `support`.
void declare_mask(const Light& light, const std::vector<double>& support, nb::object band) {
  optics::ThinAction action;
  action.deflection = [band = shared(std::move(band))](const optics::Rectangle& lit) {
    const nb::gil_scoped_acquire held;
    return pair_from<double>(
        call_back(*band, nb::make_tuple(lit.x.low, lit.x.high, lit.y.low, lit.y.high)));
  };
  if (!support.empty()) {
    const auto within = [&](const optics::Interval& limit) {
      return optics::Rectangle(limit & optics::Interval{support.at(0), support.at(1)},
                               limit & optics::Interval{support.at(2), support.at(3)});
    };
    action.support = within(optics::everywhere);
    // The planner takes what is clear everywhere for a pure phase. Half as far is still no bound.
    action.clear = within(optics::around(0, optics::endless / 2));
  }
  optics::declare(light, action);
}

nb::object stated_grid(const Light& light) {
  const std::optional<Grid> grid = optics::stated_grid(light);
  return grid ? nb::object(to_python(*grid)) : nb::none();
}

}  // namespace

void bind_toolkit(nb::module_& module) {
  const nb::call_guard<ReleasedGil> released;
  nb::class_<Signal>(module, "Signal")
      .def("shape", [](const Signal& signal) { return to_python(signal.shape()); })
      .def("is_real", &Signal::is_real)
      .def("power", [](const Signal& base, double exponent) { return pow(base, exponent); })
      .def("component", component)
      .def("sum", summed);
  module.def("computed", computed);
  module.def("constant", [](nb::handle array) { return Signal(array_from(array).clone()); });
  // Asking for samples may lower other elements, and those of Python take the GIL themselves.
  nb::class_<Light>(module, "Light")
      .def("grid", [](const Light& light) { return to_python(light.grid()); })
      .def("spectrum", [](const Light& light) { return to_python(light.spectrum()); })
      .def("shape", [](const Light& light) { return to_python(light.shape()); })
      .def("stated_grid", stated_grid)
      .def("accuracy", optics::accuracy_of)
      .def("wants_power",
           [](const Light& light) { return optics::edge_model(light) == optics::EdgeModel::power; })
      .def("is_sketch", optics::is_sketch)
      .def("field", &Light::field, released)
      .def("with_field", with_field, released)
      .def("times", &Light::times)
      .def("jones", &Light::jones, released)
      .def("filtered", filtered)
      .def("declare_mask", declare_mask)
      .def("recorded", &Light::recorded, released)
      .def("add_loss", &Light::add_loss)
      .def("warn", &Light::warn)
      .def(
          "through",
          [](const Light& light, const std::vector<Element>& steps) {
            return System(steps).lower(light);
          },
          released);
}

}  // namespace undula::python
