// A system as a layer of PyTorch or JAX. It reads and writes their arrays where they lie.
#include <nanobind/stl/optional.h>

#include <cmath>

#include "engine/array/device_memory.hpp"
#include "optics/design/gradient/differentiator.hpp"
#include "python/module/bindings.hpp"

namespace undula::python {
namespace {

using engine::Differentiator;

/// Each member of the batch holds a seed along x, as whole numbers of 16 bits. A seed is then an
/// array like all other arguments, and the frameworks batch it with them.
std::vector<std::uint64_t> seeds_in(const Array& digits) {
  const Array here = digits.to(Device::cpu);
  std::vector<std::uint64_t> seeds(here.shape().batch);
  for (Index member = 0; member < std::ssize(seeds); ++member) {
    for (Index x = 0; x < here.shape().x; ++x) {
      const auto digit = std::llround(here.at({.x = x, .batch = member}).real());
      seeds[member] = (seeds[member] << 16U) + static_cast<std::uint64_t>(digit);
    }
  }
  return seeds;
}

/// What all calls of a layer take.
struct Arguments {
  Arrays parameters;
  Field input;
  std::optional<Array> seeds;
};

Arguments arguments_from(const nb::dict& parameters, const std::optional<Field>& input,
                         nb::handle seeds) {
  return {arrays_from(parameters), input.value_or(Field()),
          seeds.is_none() ? std::nullopt : std::optional(array_from(seeds))};
}

void enter(Differentiator& layer, const Arguments& given) {
  for (const auto& [name, values] : given.parameters) layer.set(name, values);
  layer.reseed(given.seeds ? seeds_in(*given.seeds) : std::vector<std::uint64_t>());
}

void copy_records(const Records& records, const Arrays& outputs) {
  for (const auto& [name, output] : outputs) output.assign(records.at(name).samples());
}

void forward(Differentiator& layer, const Arguments& given, const Arrays&, const Arrays& outputs) {
  copy_records(layer.forward(given.input), outputs);
}

void tangent(Differentiator& layer, const Arguments& given, const Arrays& tangents,
             const Arrays& outputs) {
  copy_records(layer.push_forward(tangents, given.input), outputs);
}

void backward(Differentiator& layer, const Arguments& given, const Arrays& cotangents,
              const Arrays& outputs) {
  layer.want_input_gradient(outputs.contains("input"));
  layer.backward(cotangents, given.input);
  for (const auto& [name, output] : outputs) output.assign(layer.gradients().at(name));
}

template <class Work>
void bind_call(nb::class_<Differentiator>& bound, const char* name, Work work) {
  bound.def(
      name,
      [work](Differentiator& layer, const nb::dict& parameters, const std::optional<Field>& input,
             nb::handle seeds, const nb::dict& derivatives, const nb::dict& outputs) {
        without_gil([&, given = arguments_from(parameters, input, seeds),
                     in = arrays_from(derivatives), out = arrays_from(outputs)] {
          const engine::OnGpu on(engine::gpu_of(out.begin()->second));
          enter(layer, given);
          work(layer, given, in, out);
        });
      },
      nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg());
}

void make_layer(Differentiator* layer, const Job& job, const nb::dict& first_values) {
  without_gil([&, values = arrays_from(first_values)] {
    const auto backend = [device = job.options.device, threads = job.options.threads] {
      return engine::make_backend(device, threads);
    };
    new (layer) Differentiator(backend, engine::with_values(job.system, values), {}, job.input,
                               job.options);
    layer->become_layer();
  });
}

}  // namespace

void bind_layers(nb::module_& module) {
  nb::class_<Differentiator> bound(module, "Layer");
  bound.def("__init__", make_layer)
      .def("parameters",
           [](const Differentiator& layer) { return to_python(layer.variables().values()); })
      .def("records", [](const Differentiator& layer) { return to_python(layer.record_infos()); })
      .def("has_noise", &Differentiator::has_noise)
      .def("mixes_members", &Differentiator::mixes_members);
  bind_call(bound, "forward", forward);
  bind_call(bound, "tangent", tangent);
  bind_call(bound, "backward", backward);
}

}  // namespace undula::python
