// Elements, through their tables. The scene reader reads their arguments.
#include <nanobind/stl/complex.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "io/scene/lens_file.hpp"
#include "io/scene/step.hpp"
#include "python/module/bindings.hpp"
#include "undula/engine/placement.hpp"
#include "undula/optics/catalogue.hpp"
#include "undula/optics/losses.hpp"

namespace undula::python {
namespace {

nb::object as_batch(const nb::object& members) {
  nb::dict table;
  table["batch"] = members;
  return table;
}

/// Names the kind of a slot, and gives its value in SI units and in the form that a scene would.
/// Both functions have an overload for each alternative of Slot.
struct SlotView {
  static const char* kind(bool*) { return "flag"; }
  static const char* kind(Index*) { return "whole"; }
  static const char* kind(double*) { return "number"; }
  static const char* kind(std::optional<double>*) { return "number"; }
  static const char* kind(std::string*) { return "text"; }
  static const char* kind(Value*) { return "value"; }
  static const char* kind(Pair<Value>*) { return "value_pair"; }
  static const char* kind(Distances*) { return "distances"; }
  static const char* kind(std::vector<Axis>*) { return "axes"; }
  static const char* kind(Polarization*) { return "polarization"; }
  static const char* kind(GridRequest*) { return "grid"; }
  static const char* kind(Material*) { return "material"; }
  static const char* kind(Pair<Index>*) { return "whole_pair"; }
  static const char* kind(std::vector<double>*) { return "numbers"; }
  static const char* kind(std::vector<Index>*) { return "wholes"; }
  static const char* kind(List<double>*) { return "list"; }
  static const char* kind(List<Pair<double>>*) { return "points"; }
  static const char* kind(System*) { return "steps"; }
  static const char* kind(const Choice&) { return "choice"; }
  static const char* kind(const MapSlot& slot) {
    constexpr std::array kinds{"real", "complex", "matrix", "volume", "samples", "tensor"};
    return kinds.at(static_cast<std::size_t>(slot.kind));
  }

  template <class T>
  static nb::object value(T* member) {
    return plain(*member);
  }
  static nb::object value(const Choice& choice) { return nb::cast(choice.names.at(choice.get())); }
  static nb::object value(const MapSlot& slot) {
    if (const Material* material = material_of(*slot.member)) return nb::cast(*material);
    const Array samples = slot.member->read();
    const Source& source = slot.member->source();
    if (slot.kind == MapSlot::Kind::samples && is_record(source)) {
      return nb::cast(Field(samples, source.frame().value()));
    }
    const Placement place = placement_of(*slot.member).value_or(Placement{});
    const nb::object interpolation =
        place.interpolation ? nb::cast(static_cast<int>(*place.interpolation)) : nb::none();
    return nb::make_tuple(to_python(samples), plain(place.pitch), plain(place.center),
                          interpolation);
  }

  template <class T>
  static nb::object plain(const T& single) {
    return nb::cast(single);
  }
  static nb::object plain(const std::optional<double>& number) { return plain(number.value()); }
  static nb::object plain(Axis axis) { return nb::cast(name_of(axis)); }
  static nb::object plain(const Polarization& given) { return plain(given.vectors); }
  static nb::object plain(const System& steps) { return plain(steps.elements()); }
  static nb::object plain(const std::array<Complex, 2>& vector) {
    return nb::make_tuple(vector[0], vector[1]);
  }
  template <class T>
  static nb::object plain(const Pair<T>& pair) {
    return nb::make_tuple(plain(pair.x), plain(pair.y));
  }
  template <class T>
  static nb::object plain(const std::vector<T>& items) {
    nb::list list;
    for (const T& item : items) list.append(plain(item));
    return list;
  }
  template <class T>
  static nb::object plain(const PerPlane<T>& all) {
    return all.shape().batch > 1 ? as_batch(plain(all.values())) : plain(all.at({}));
  }
  template <class T>
  static nb::object plain(const List<T>& lists) {
    return plain(static_cast<const PerPlane<std::vector<T>>&>(lists));
  }
  static nb::object plain(const Distances& distances) {
    const Shape& shape = distances.shape();
    if (shape.z == 1) return plain(static_cast<const Value&>(distances));
    std::vector<std::vector<double>> lists;
    for (auto first = distances.values().begin(); std::ssize(lists) < shape.batch;
         first += shape.z) {
      lists.emplace_back(first, first + shape.z);
    }
    return plain(batch(std::move(lists)));
  }
  static nb::object plain(const GridRequest& grid) {
    nb::dict table;
    if (grid.size) table["size"] = plain(*grid.size);
    if (grid.pitch) table["pitch"] = plain(*grid.pitch);
    if (grid.center) table["center"] = plain(*grid.center);
    return table;
  }
  static nb::object plain(const Material& material) {
    if (!material.is_constant()) return nb::cast(material);
    const Complex constant = material.index(1);
    return constant.imag() == 0 ? nb::cast(constant.real()) : nb::cast(constant);
  }
};

nb::object value_of(const Parameter& parameter) {
  if (!is_given(parameter)) return nb::none();
  return std::visit([](const auto& slot) { return SlotView::value(slot); }, parameter.slot);
}

nb::tuple row_of(const Parameter& parameter) {
  constexpr std::array units{"", "length", "angle", "time", "power"};
  const auto* choice = std::get_if<Choice>(&parameter.slot);
  return nb::make_tuple(
      parameter.name,
      std::visit([](const auto& slot) { return SlotView::kind(slot); }, parameter.slot),
      parameter.help, units.at(static_cast<std::size_t>(parameter.unit)),
      to_string(parameter.range),
      io::can_be_set_by_lens_file(parameter) ? io::surfaces_if_absent : parameter.if_absent,
      choice != nullptr ? choice->names : io::Names(), is_given(parameter), parameter.part);
}

/// The element's own parameters come first, in their order.
nb::list rows_of(Element& element) {
  const std::vector<Parameter> parameters = element.describe().parameters;
  nb::list rows;
  for (const Parameter& parameter : parameters) rows.append(row_of(parameter));
  if (std::ranges::none_of(parameters, io::can_be_set_by_lens_file)) return rows;
  for (const io::FileKey& key : io::lens_file_keys) {
    rows.append(nb::make_tuple(key.name, key.kind, key.help, "", "", key.if_absent, io::Names(),
                               false, ""));
  }
  return rows;
}

/// From a Field, a Material, or (samples, pitch, center, interpolation) as SlotView gives them.
Map map_from(nb::handle value) {
  if (nb::isinstance<Field>(value)) return nb::cast<Field>(value);
  if (nb::isinstance<Material>(value)) return nb::cast<Material>(value);
  const Map map = array_from(value[0]);
  Placement place{pair_from<double>(value[1]), pair_from<double>(value[2])};
  if (!value[3].is_none())
    place.interpolation = static_cast<Interpolation>(nb::cast<int>(value[3]));
  return place.pitch == Pair<double>{} ? map : placed(map, place);
}

void set_directly(const Parameter& parameter, nb::handle value) {
  if (auto* const* steps = std::get_if<System*>(&parameter.slot)) {
    **steps = System(nb::cast<std::vector<Element>>(value));
  } else if (auto* const* material = std::get_if<Material*>(&parameter.slot)) {
    **material = nb::cast<Material>(value);
  } else {
    *std::get<MapSlot>(parameter.slot).member = map_from(value);
  }
}

/// A copy of `element` with the values in `keys`, and with the maps, materials and groups in
/// `objects`.
Element filled_in(Element element, const nb::dict& keys, const nb::dict& objects,
                  const std::string& origin) {
  Description description = element.describe();
  const io::Entry step = entry_from(keys).labelled(std::string(description.type));
  std::erase_if(description.parameters, [&](const Parameter& parameter) {
    const nb::object key = nb::cast(parameter.name);
    if (!objects.contains(key)) return false;
    step.placing([&] {
      set_directly(parameter, objects[key]);
      check(parameter);
    });
    return true;
  });
  io::read_parameters(step, description, [](const io::Entry& steps) -> System {
    steps.refuse_as_not("a list of elements");
  });
  element.labels().origin = origin;
  return element;
}

std::vector<Element> all_blanks() {
  std::vector<Element> all = catalogue();
  for (Element& part : part_catalogue()) all.push_back(std::move(part));
  for (Element& loss : loss_catalogue()) all.push_back(std::move(loss));
  return all;
}

}  // namespace

void bind_elements(nb::module_& module) {
  nb::class_<Material>(module, "Material")
      .def("name", &Material::name)
      .def("index", &Material::index);
  nb::class_<Element>(module, "Element")
      .def("type", [](Element& element) { return element.describe().type; })
      .def("help", [](Element& element) { return element.describe().help; })
      .def("parameters", rows_of)
      .def("value",
           [](Element& element, std::size_t number) {
             return value_of(element.describe().parameters.at(number));
           })
      .def("id", [](const Element& element) { return element.labels().id; })
      .def("origin", [](const Element& element) { return element.labels().origin; })
      .def("set_origin",
           [](Element& element, const std::string& origin) { element.labels().origin = origin; })
      .def("varied", [](const Element& element) { return element.labels().varied; })
      .def("filled_in", filled_in);
  module.def("catalogue", all_blanks);
  module.def("material_names", Material::names);
  module.def("unknown_name", [](std::string_view kind, std::string_view name,
                                const std::vector<std::string>& valid) {
    return io::unknown_name(kind, name, {valid.begin(), valid.end()});
  });
  module.def("vary", vary);
}

}  // namespace undula::python
