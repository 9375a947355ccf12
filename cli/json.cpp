#include "cli/json.hpp"

#include <nlohmann/json.hpp>
#include <numeric>

#include "cli/ranks.hpp"

namespace undula::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Names in a file or on a command line need not be UTF-8, and JSON must be.
std::string dumped(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

template <class Item, class Convert>
Json json_list(const std::vector<Item>& items, const Convert& convert) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

template <class T>
Json json_pair(const Pair<T>& pair) {
  return Json::array({pair.x, pair.y});
}

/// Where a file has only the name of what a plan describes in full, both have the same form.
Json json_of_name(const std::string& name) { return {{"name", name}}; }

Json json_of_grid(const Grid& grid) {
  if (grid == Grid{}) return nullptr;
  return {{"size", json_pair(grid.size)},
          {"pitch", json_pair(grid.pitch)},
          {"center", json_pair(grid.center)}};
}

Json json_of_method(const MethodReport& method) {
  return {{"name", method.name},
          {"reason", method.reason},
          {"padded", json_pair(method.padded)},
          {"planes", method.planes}};
}

Json json_of_step(const StepReport& step) {
  const Shape& shape = step.shape;
  Json json{
      {"type", step.type},
      {"origin", step.origin},
      {"grid", json_of_grid(step.grid)},
      {"working_grid", json_of_grid(step.working_grid)},
      {"estimated_error", step.error},
      {"notes", step.notes},
      {"shape", {shape.batch, shape.wavelength, shape.polarization, shape.z, shape.y, shape.x}},
      {"methods", json_list(step.methods, json_of_method)},
      {"memory", step.memory},
      {"watches", step.watches}};
  if (const std::vector<double>& power = step.power_out.values(); !power.empty()) {
    json["mean_power_out"] = std::accumulate(power.begin(), power.end(), 0.0) / power.size();
  }
  return json;
}

Json json_of_swept(const SweptParameter& swept) {
  if (swept.values.empty()) return {{"name", swept.name}, {"values", swept.texts}};
  return {{"name", swept.name}, {"values", swept.values}, {"units", swept.units}};
}

Json json_of_plan(const Scene& scene, const Report& report) {
  return {{"point_count", point_count(scene)},
          {"sweep", json_list(scene.sweep, json_of_swept)},
          {"memory", report.memory},
          {"steps", json_list(report.steps, json_of_step)},
          {"warnings", report.warnings}};
}

Json json_of_dataset(const io::Contents::Dataset& dataset) {
  Json json{{"path", dataset.path}, {"shape", dataset.shape}, {"type", dataset.type}};
  if (dataset.matlab_class) json["matlab_class"] = *dataset.matlab_class;
  return json;
}

Json json_of_record(const io::Contents::Record& record) {
  const Frame& frame = record.info.frame;
  Json json = json_of_dataset(record.samples);
  json.update(Json{{"quantity", record.info.quantity},
                   {"grid", json_of_grid(frame.grid)},
                   {"wavelength", frame.spectrum.wavelengths},
                   {"weights", frame.spectrum.weights},
                   {"index", frame.spectrum.index},
                   {"z", frame.z.values()},
                   {"sweep", json_list(record.swept, json_of_name)}});
  if (std::isfinite(frame.focus)) json["focus"] = frame.focus;
  if (!record.values.empty()) {
    json["values"] = json_list(record.values, [&](Complex value) {
      return is_complex(record.info.type) ? Json::array({value.real(), value.imag()})
                                          : Json(value.real());
    });
  }
  if (const std::optional<MeasuredError>& measured = record.measured) {
    json["measured_error"] = measured->error ? Json(*measured->error) : Json();
    json["verification_note"] = measured->note;
  }
  return json;
}

Json json_of_stored_step(const io::Contents::Step& step) {
  Json json{{"type", step.type}, {"methods", json_list(step.methods, json_of_name)}};
  json["working_grid"] = json_of_grid(step.working_grid.value_or(Grid{}));
  json["estimated_error"] = step.error ? Json(*step.error) : Json();
  json["notes"] = step.notes;
  if (step.mean_power_out) json["mean_power_out"] = *step.mean_power_out;
  return json;
}

Json json_of_fault(const io::Contents::Fault& fault) {
  return {{"path", fault.path}, {"cause", fault.cause}};
}

}  // namespace

std::string check_json(const Scene& scene, const Report& report,
                       const std::optional<optics::DesignMemory>& design) {
  Json json = json_of_plan(scene, report);
  if (design) {
    json["gradient_memory"] = design->gradient;
    json["optimization_memory"] = design->optimization;
  }
  return dumped(json);
}

std::string run_json(const Scene& scene, const Report& report, const std::string& output,
                     double seconds) {
  Json json{{"output", output},
            {"records", json_list(io::hdf5_contents(output).records, json_of_record)},
            {"seconds", seconds},
            {"ranks", rank_count()}};
  json.update(json_of_plan(scene, report));
  return dumped(json);
}

std::string info_json(const io::Contents& contents) {
  return dumped({{"undula_version", contents.version ? Json(*contents.version) : Json()},
                 {"records", json_list(contents.records, json_of_record)},
                 {"datasets", json_list(contents.datasets, json_of_dataset)},
                 {"unreadable", json_list(contents.unreadable, json_of_fault)},
                 {"steps", json_list(contents.steps, json_of_stored_step)},
                 {"warnings", contents.warnings}});
}

std::string lens_json(const LensDesign& design, const optics::FirstOrder& data) {
  constexpr std::array kinds{"angle", "object_height", "paraxial_image_height",
                             "real_image_height"};
  return dumped({{"name", design.name},
                 {"wavelength", design.primary_wavelength},
                 {"focal_length", data.focal_length},
                 {"back_focal_length", data.back_focal_length},
                 {"object_distance", design.conjugates.object_distance},
                 {"image_position", data.image_position},
                 {"stop", data.stop + 1},
                 {"entrance_pupil_diameter", data.entrance_pupil.diameter},
                 {"entrance_pupil_position", data.entrance_pupil.position},
                 {"exit_pupil_diameter", data.exit_pupil.diameter},
                 {"exit_pupil_position", data.exit_pupil.position},
                 {"f_number", data.f_number},
                 {"working_f_number", data.working_f_number},
                 {"wavelengths", design.wavelengths},
                 {"field_kind", kinds.at(static_cast<std::size_t>(design.field_kind))},
                 {"fields", json_list(design.fields, json_pair<double>)},
                 {"notes", design.notes}});
}

}  // namespace undula::cli
