#include "python/module/bindings.hpp"
#include "undula/optics/optimize.hpp"

namespace undula::python {
namespace {

/// The callbacks borrow their objects from `settings`, which outlives the search.
Optimization optimization_from(const nb::dict& settings) {
  Optimization optimization{.method = static_cast<Optimizer>(nb::cast<int>(settings["method"]))};
  take(settings, "iterations", optimization.iterations);
  take(settings, "tolerance", optimization.tolerance);
  for (const auto& [name, rate] : nb::dict(settings["learning_rate"])) {
    optimization.learning_rate[nb::cast<std::string>(name)] = nb::cast<double>(rate);
  }
  for (const auto& [name, ends] : nb::dict(settings["bounds"])) {
    optimization.bounds[nb::cast<std::string>(name)] = {nb::cast<double>(ends[0]),
                                                        nb::cast<double>(ends[1])};
  }
  if (!settings["resume"].is_none()) take(settings, "resume", optimization.resume);
  const nb::object on_iteration = settings["on_iteration"];
  optimization.on_iteration = [call = nb::handle(on_iteration)](const Optimum& optimum) {
    const nb::gil_scoped_acquire held;
    return nb::cast<bool>(call_back(call, nb::cast(optimum, nb::rv_policy::copy)));
  };
  return optimization;
}

LossFunction loss_function(nb::handle call) {
  return [call](const Records& records, Arrays& cotangents) {
    const nb::gil_scoped_acquire held;
    const nb::object result = call_back(call, to_python(records));
    cotangents = arrays_from(nb::dict(result[1]));
    return nb::cast<double>(result[0]);
  };
}

/// The optimum, and the cause of a failure or else an empty text.
nb::tuple search(const Job& job, nb::handle loss, const nb::dict& settings) {
  const Optimization optimization = optimization_from(settings);
  const auto minimize = [&](const auto& native) {
    return without_gil(
        [&] { return optimize(job.system, job.input, native, optimization, job.options); });
  };
  try {
    return nb::make_tuple(nb::isinstance<nb::list>(loss)
                              ? minimize(System(nb::cast<std::vector<Element>>(loss)))
                              : minimize(loss_function(loss)),
                          "");
  } catch (const OptimizationError& error) {
    return nb::make_tuple(Optimum(error.last_good()), error.what());
  }
}

/// With dense copies of the arrays, as the optimisers keep them.
Optimum make_optimum(const nb::dict& parameters, double loss, std::vector<double> history, int stop,
                     const nb::dict& state) {
  const auto copies_of = [](const nb::dict& given) {
    Arrays arrays = arrays_from(given);
    for (auto& [name, array] : arrays) array = array.clone();
    return arrays;
  };
  return {copies_of(parameters), loss, std::move(history), static_cast<Optimum::Stop>(stop),
          copies_of(state)};
}

}  // namespace

void bind_optimization(nb::module_& module) {
  nb::class_<Optimum>(module, "Optimum")
      .def("parameters", [](const Optimum& optimum) { return to_python(optimum.parameters); })
      .def("loss", [](const Optimum& optimum) { return optimum.loss; })
      .def("history", [](const Optimum& optimum) { return optimum.history; })
      .def("stop", [](const Optimum& optimum) { return static_cast<int>(optimum.stop); })
      .def("state", [](const Optimum& optimum) { return to_python(optimum.state); });
  module.def("make_optimum", make_optimum);
  module.def("optimize", search);
}

}  // namespace undula::python
