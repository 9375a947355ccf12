// Arrays and fields, which share their memory with Python's.
#include <nanobind/ndarray.h>

#include <algorithm>

#include "engine/array/device_memory.hpp"
#include "engine/array/frame.hpp"
#include "engine/array/memory.hpp"
#include "python/module/bindings.hpp"
#include "undula/engine/material.hpp"

namespace undula::python {
namespace {

constexpr std::size_t rank = all_axes.size();

/// In the order of SampleType.
constexpr std::array sample_dtypes{nb::dtype<float>(), nb::dtype<double>(),
                                   nb::dtype<std::complex<float>>(), nb::dtype<Complex>()};

Device device_of(const nb::ndarray<nb::ro>& array) {
  if (array.device_type() == nb::device::cpu::value) return Device::cpu;
  if (array.device_type() == nb::device::cuda::value) return Device::cuda;
  throw InputError("an array must lie on the CPU or on a CUDA device");
}

Array read_only(const Array& array, const std::shared_ptr<void>& owner) {
  return engine::with_sample_type(array.type(), [&]<class T>(T) {
    return Array::view(array.data<const T>(), array.shape(), array.strides(), array.device(),
                       owner);
  });
}

bool is_writable(const Array& array) {
  try {
    engine::with_sample_type(array.type(), [&]<class T>(T) { array.data<T>(); });
  } catch (const InputError&) {
    return false;
  }
  return true;
}

template <class... Traits>
nb::object exported(const Array& array) {
  std::array<std::size_t, rank> shape{};
  std::array<std::int64_t, rank> strides{};
  for (std::size_t dimension = 0; dimension < rank; ++dimension) {
    shape.at(dimension) = array.shape()[axis_of(dimension)];
    strides.at(dimension) = array.strides()[axis_of(dimension)];
  }
  const int number = engine::gpu_of(array).value_or(0);
  const nb::capsule owner(new Array(array),
                          [](void* held) noexcept { delete static_cast<Array*>(held); });
  const int device =
      array.device() == Device::cpu ? nb::device::cpu::value : nb::device::cuda::value;
  return nb::ndarray<Traits...>(array.address(), rank, shape.data(), owner, strides.data(),
                                sample_dtypes.at(static_cast<std::size_t>(array.type())), device,
                                number)
      .cast();
}

template <class T>
nb::tuple pair_to_python(const Pair<T>& pair) {
  return nb::make_tuple(pair.x, pair.y);
}

Grid grid_from(nb::handle grid) {
  if (grid.is_none()) return {};
  return {pair_from<Index>(grid.attr("size")), pair_from<double>(grid.attr("pitch")),
          pair_from<double>(grid.attr("center"))};
}

Spectrum spectrum_from(nb::handle given) {
  Spectrum spectrum;
  if (given.is_none()) return spectrum;
  spectrum.wavelengths = nb::cast<std::vector<double>>(given.attr("wavelengths"));
  spectrum.weights = nb::cast<std::vector<double>>(given.attr("weights"));
  spectrum.index = nb::cast<std::vector<double>>(given.attr("index"));
  if (const nb::object medium = given.attr("_medium"); !medium.is_none())
    spectrum.medium = std::make_shared<const Material>(nb::cast<Material>(medium.attr("_native")));
  return spectrum;
}

Legend legend_from(nb::handle legend) {
  return {pair_from<std::string>(legend.attr("axes")),
          pair_from<std::string>(legend.attr("axis_units")),
          nb::cast<std::string>(legend.attr("units")),
          nb::cast<std::vector<std::string>>(legend.attr("entries"))};
}

Field make_field(nb::handle samples, nb::handle grid, nb::handle spectrum, nb::handle z,
                 nb::handle legend, bool may_be_cut, double focus) {
  const Frame frame{grid_from(grid), spectrum_from(spectrum),
                    planes_from(z),  legend_from(legend),
                    may_be_cut,      focus};
  return {array_from(samples), engine::completed(frame)};
}

nb::tuple legend_of(const Field& field) {
  const Legend& legend = field.frame().legend;
  return nb::make_tuple(pair_to_python(legend.axes), pair_to_python(legend.axis_units),
                        legend.units, nb::tuple(nb::cast(legend.entries)));
}

}  // namespace

Array array_from(nb::handle array) {
  nb::ndarray<> writable;
  nb::ndarray<nb::ro> any;
  const bool may_write = nb::try_cast(array, writable, false);
  if (may_write) any = nb::ndarray<nb::ro>(writable);
  if ((!may_write && !nb::try_cast(array, any, false)) || any.ndim() != rank) {
    throw InputError("the array cannot be shared through DLPack, or has not six axes");
  }
  const auto* dtype = std::ranges::find(sample_dtypes, any.dtype());
  if (dtype == sample_dtypes.end()) {
    throw InputError("samples on a GPU must be float32, float64, complex64 or complex128");
  }
  Shape shape;
  Strides strides;
  for (std::size_t dimension = 0; dimension < rank; ++dimension) {
    shape[axis_of(dimension)] = static_cast<Index>(any.shape(dimension));
    strides[axis_of(dimension)] = any.stride(dimension);
  }
  // The last copy of an ndarray takes the GIL itself, so any thread may drop this.
  const auto owner = std::make_shared<nb::ndarray<nb::ro>>(any);
  const Array view = Array::view(const_cast<void*>(any.data()),
                                 static_cast<SampleType>(dtype - sample_dtypes.begin()), shape,
                                 strides, device_of(any), owner);
  return may_write ? view : read_only(view, owner);
}

nb::object to_python(const Array& array) {
  if (array.device() != Device::cpu) return exported<nb::array_api>(array);
  return is_writable(array) ? exported<nb::numpy>(array) : exported<nb::numpy, nb::ro>(array);
}

Value planes_from(nb::handle array) {
  const nb::object shape = array.attr("shape");
  const Array dense = array_from(array.attr("reshape")(shape[0], shape[1], 1, shape[2], 1, 1))
                          .to(SampleType::float64);
  const double* first = dense.data<const double>();
  return {dense.shape(), {first, first + plane_count(dense.shape())}};
}

nb::object planes_to_python(const Value& values) {
  if (!values.given()) return nb::none();
  const Shape& shape = values.shape();
  return to_python(Array::view(values.values().data(), shape).clone())
      .attr("reshape")(shape.batch, shape.wavelength, shape.z);
}

nb::tuple to_python(const Grid& grid) {
  return nb::make_tuple(pair_to_python(grid.size), pair_to_python(grid.pitch),
                        pair_to_python(grid.center));
}

nb::tuple to_python(const Spectrum& spectrum) {
  const nb::object medium = spectrum.medium ? nb::cast(Material(*spectrum.medium)) : nb::none();
  return nb::make_tuple(spectrum.wavelengths, spectrum.weights, spectrum.index, medium);
}

nb::tuple to_python(const Shape& shape) {
  return nb::make_tuple(shape.batch, shape.wavelength, shape.polarization, shape.z, shape.y,
                        shape.x);
}

nb::dict to_python(const Records& records) {
  nb::dict result;
  for (const auto& [name, field] : records) result[nb::cast(name)] = field;
  return result;
}

nb::dict to_python(const Arrays& arrays) {
  nb::dict result;
  for (const auto& [name, array] : arrays) result[nb::cast(name)] = to_python(array);
  return result;
}

Arrays arrays_from(const nb::dict& arrays) {
  Arrays result;
  for (const auto& [name, array] : arrays) result[nb::cast<std::string>(name)] = array_from(array);
  return result;
}

Input input_from(nb::handle input) {
  if (nb::isinstance<Field>(input)) return nb::cast<Field>(input);
  const bool is_double = nb::cast<std::string>(input.attr("precision")) == "double";
  Setting setting{grid_from(input.attr("grid")), spectrum_from(input.attr("spectrum")),
                  is_double ? Precision::float64 : Precision::float32};
  const auto keys = nb::cast<nb::dict>(input.attr("__dict__"));
  if (nb::cast<std::string>(input.attr("sampling")) == "grid") setting.sampling = Sampling::grid;
  take(keys, "accuracy", setting.accuracy);
  take(keys, "grid_limit", setting.grid_limit);
  take(keys, "paraxial", setting.paraxial);
  return setting;
}

void bind_fields(nb::module_& module) {
  nb::class_<Field>(module, "Field")
      .def("samples", [](const Field& field) { return to_python(field.samples()); })
      .def("shape", [](const Field& field) { return to_python(field.shape()); })
      .def("grid", [](const Field& field) { return to_python(field.grid()); })
      .def("spectrum", [](const Field& field) { return to_python(field.spectrum()); })
      .def("z", [](const Field& field) { return planes_to_python(field.frame().z); })
      .def("legend", legend_of)
      .def("may_be_cut", [](const Field& field) { return field.frame().may_be_cut; })
      .def("focus", [](const Field& field) { return field.frame().focus; })
      .def("precision", [](const Field& field) { return static_cast<int>(field.precision()); })
      .def("device", [](const Field& field) { return static_cast<int>(field.samples().device()); })
      .def("clone", &Field::clone)
      .def("slice", [](const Field& field, std::size_t dimension, Index first,
                       Index count) { return field.slice(axis_of(dimension), first, count); })
      .def("to_precision",
           [](const Field& field, int number) { return field.to(static_cast<Precision>(number)); })
      .def("to_device",
           [](const Field& field, int number) { return field.to(static_cast<Device>(number)); })
      .def("with_samples", [](const Field& field, nb::handle samples) {
        return Field(array_from(samples), field.frame());
      });
  module.def("make_field", make_field);
}

}  // namespace undula::python
