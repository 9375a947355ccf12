// HDF5 files, and the scene reader's forms of values.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include "io/files.hpp"
#include "io/quantity.hpp"
#include "io/scene/spectrum.hpp"
#include "io/scene/values.hpp"
#include "python/module/bindings.hpp"
#include "undula/io/materials.hpp"

namespace undula::python {
namespace {

using Path = std::filesystem::path;

WriteOptions write_options(bool gzip, bool append) {
  return {gzip ? Compression::gzip : Compression::none, append};
}

void bind_hdf5(nb::module_& module) {
  const nb::call_guard<ReleasedGil> released;
  nb::class_<Output>(module, "Output", "A file that a run streams records into.")
      .def("__reduce__", [](const Output&) {
        throw nb::type_error(
            "an Output cannot be pickled or copied; pass the file's name, and call records_to, "
            "field_to or intensity_to where the system runs");
      });
  module.def("records_to", [](const Path& path, bool gzip, bool append) {
    return records_to(path, write_options(gzip, append));
  });
  module.def("field_to", [](const Path& path, const std::string& name, bool gzip, bool append) {
    return field_to(path, name, write_options(gzip, append));
  });
  module.def("intensity_to", [](const Path& path, const std::string& name, bool gzip, bool append) {
    return intensity_to(path, name, write_options(gzip, append));
  });
  module.def("read_field", read_field, released);
  module.def("quantity_in", [](const Path& path, const std::string& name) {
    const std::optional<RecordInfo> record = io::record_in(path, name);
    return record ? nb::cast(record->quantity) : nb::none();
  });
  module.def("records_in", [](const Path& path) {
    nb::list names;
    for (const RecordInfo& record : io::records_in(path)) names.append(record.name);
    return names;
  });
  module.def(
      "write_field",
      [](const Path& path, const std::string& name, const Field& field, const std::string& quantity,
         bool gzip,
         bool append) { write_field(path, name, field, quantity, write_options(gzip, append)); },
      released);
}

io::Tree tree_from(nb::handle value) {
  if (nb::isinstance<nb::bool_>(value)) return {nb::cast<bool>(value)};
  if (nb::isinstance<nb::int_>(value)) return {nb::cast<Index>(value)};
  if (nb::isinstance<nb::float_>(value)) return {nb::cast<double>(value)};
  if (nb::isinstance<nb::str>(value)) return {nb::cast<std::string>(value)};
  io::Tree::Table table;
  if (!nb::isinstance<nb::dict>(value)) {
    for (const nb::handle item : value) table.values.push_back(tree_from(item));
    return {std::move(table.values)};
  }
  for (const auto& [key, item] : nb::borrow<nb::dict>(value)) {
    table.keys.push_back(nb::cast<std::string>(key));
    table.values.push_back(tree_from(item));
  }
  return {std::move(table)};
}

/// Each takes a table with the keys that it reads.
void bind_value_readers(nb::module_& module) {
  module.def("read_grid", [](const nb::dict& keys) {
    return to_python(io::read_grid(entry_from(keys)).or_else({}));
  });
  module.def("read_spectrum",
             [](const nb::dict& keys) { return to_python(io::read_spectrum(entry_from(keys))); });
  module.def("read_distances", [](const nb::dict& keys) {
    return planes_to_python(io::read_distances(entry_from(keys).at("z"), Unit::length));
  });
  module.def("read_range", [](const nb::dict& keys) {
    const io::Entry range = entry_from(keys).as_wavelength();
    return io::read_sequence(range, io::unit_of_range(range));
  });
  module.def("read_material",
             [](const nb::dict& keys) { return io::read_material(entry_from(keys).at("index")); });
  module.def("read_glass_catalogue", read_glass_catalogue);
  module.def("read_map", [](const nb::dict& keys) {
    return to_python(without_gil([entry = entry_from(keys)] {
      return io::read_map_value(entry, MapSlot::Kind::complex, Unit::none).read();
    }));
  });
  module.def("read_quantity", [](const nb::dict& keys, const std::string& unit) {
    const std::size_t kind = io::find_name("unit", unit, {"", "length", "angle", "time", "power"});
    return io::read_quantity(entry_from(keys).at("value").labelled(""), static_cast<Unit>(kind));
  });
}

}  // namespace

io::Entry entry_from(const nb::dict& table) {
  return io::Entry::of(std::get<io::Tree::Table>(tree_from(table).value));
}

void bind_files(nb::module_& module) {
  bind_hdf5(module);
  bind_value_readers(module);
  module.def("parse_bytes", [](const std::string& text) { return io::parse_bytes(text); });
}

}  // namespace undula::python
