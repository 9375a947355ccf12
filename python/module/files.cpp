// HDF5 files, and the scene reader's forms of values.
#include <nanobind/stl/filesystem.h>

#include "io/files.hpp"
#include "io/quantity.hpp"
#include "io/scene/spectrum.hpp"
#include "io/scene/values.hpp"
#include "python/module/bindings.hpp"

namespace undula::python {
namespace {

using Path = std::filesystem::path;

Compression compression_from(bool gzip) { return gzip ? Compression::gzip : Compression::none; }

void bind_hdf5(nb::module_& module) {
  const nb::call_guard<ReleasedGil> released;
  nb::class_<Output>(module, "Output", "A file that a run streams records into.")
      .def("__reduce__", [](const Output&) {
        throw nb::type_error(
            "an Output cannot be pickled or copied; pass the file's name, and call records_to, "
            "field_to or intensity_to where the system runs");
      });
  module.def("records_to",
             [](const Path& path, bool gzip) { return records_to(path, compression_from(gzip)); });
  module.def("field_to", [](const Path& path, const std::string& name, bool gzip) {
    return field_to(path, name, compression_from(gzip));
  });
  module.def("intensity_to", [](const Path& path, const std::string& name, bool gzip) {
    return intensity_to(path, name, compression_from(gzip));
  });
  module.def("read_field", read_field, released);
  module.def("quantities_in", [](const Path& path) {
    nb::dict quantities;
    for (const RecordInfo& record : io::records_in(path)) {
      quantities[nb::cast(record.name)] = record.quantity;
    }
    return quantities;
  });
  module.def(
      "write_field",
      [](const Path& path, const std::string& name, const Field& field, const std::string& quantity,
         bool gzip) { write_field(path, name, field, quantity, compression_from(gzip)); },
      released);
}

/// Each takes TOML with the keys that it reads.
void bind_value_readers(nb::module_& module) {
  const auto parse = [](const std::string& text) { return io::Entry::parse(text, ""); };
  module.def("read_grid", [parse](const std::string& text) {
    return to_python(io::read_grid(parse(text)).or_else({}));
  });
  module.def("read_spectrum", [parse](const std::string& text) {
    return to_python(io::read_spectrum(parse(text)));
  });
  module.def("read_distances", [parse](const std::string& text) {
    return planes_to_python(io::read_distances(parse(text).at("z"), Unit::length));
  });
  module.def("read_range", [parse](const std::string& text) {
    return io::read_sequence(parse(text), Unit::none);
  });
  module.def("read_material", [parse](const std::string& text) {
    return io::read_material(parse(text).at("index"));
  });
  module.def("read_map", [parse](const std::string& text) {
    return to_python(without_gil([&] {
      return io::read_map_value(parse(text), MapSlot::Kind::complex, Unit::none).read();
    }));
  });
  module.def("read_quantity", [parse](const std::string& text, const std::string& unit) {
    const Unit other = unit == "angle" ? Unit::angle : Unit::none;
    return io::read_quantity(parse(text).at("value").labelled(""),
                             unit == "length" ? Unit::length : other);
  });
}

}  // namespace

void bind_files(nb::module_& module) {
  bind_hdf5(module);
  bind_value_readers(module);
  module.def("parse_bytes", [](const std::string& text) { return io::parse_bytes(text); });
}

}  // namespace undula::python
