#include "io/scene/lens_file.hpp"
#include "python/module/bindings.hpp"

namespace undula::python {
namespace {

/// By the names of the package's FirstOrder.
nb::dict first_order_of(const LensDesign& design) {
  const optics::FirstOrder data = first_order(design.prescription(), design.conjugates);
  nb::dict keys;
  keys["focal_length"] = data.focal_length;
  keys["back_focal_length"] = data.back_focal_length;
  keys["image_position"] = data.image_position;
  keys["entrance_pupil_diameter"] = data.entrance_pupil.diameter;
  keys["entrance_pupil_position"] = data.entrance_pupil.position;
  keys["exit_pupil_diameter"] = data.exit_pupil.diameter;
  keys["exit_pupil_position"] = data.exit_pupil.position;
  keys["f_number"] = data.f_number;
  keys["working_f_number"] = data.working_f_number;
  keys["stop"] = data.stop + 1;
  return keys;
}

/// From the keys that a step has for its file.
nb::dict design_of(const nb::dict& given) {
  const LensDesign design = without_gil([table = entry_from(given)] {
    return read_zemax(table.at("file").path(), io::read_glass_sources(table));
  });
  nb::list fields;
  for (const auto& [x, y] : design.fields) fields.append(nb::make_tuple(x, y));
  nb::dict keys;
  keys["name"] = design.name;
  keys["object_distance"] = design.conjugates.object_distance;
  const Material& medium = design.object_medium;
  keys["object_medium"] =
      medium.is_constant() ? nb::cast(medium.index(1).real()) : nb::cast(medium);
  keys["aperture_kind"] = static_cast<int>(design.conjugates.aperture.kind);
  keys["aperture_value"] = design.conjugates.aperture.value;
  keys["wavelengths"] = design.wavelengths;
  keys["weights"] = design.weights;
  keys["primary_wavelength"] = design.primary_wavelength;
  keys["field_kind"] = static_cast<int>(design.field_kind);
  keys["fields"] = fields;
  keys["first_order"] = first_order_of(design);
  keys["notes"] = design.notes;
  return keys;
}

}  // namespace

void bind_lenses(nb::module_& module) { module.def("read_zemax", design_of); }

}  // namespace undula::python
