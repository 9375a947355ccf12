#include "io/provenance.hpp"

#include <fmt/core.h>
#include <hdf5_hl.h>

#include <iterator>
#include <sstream>

#include "io/hdf5/format.hpp"
#include "io/scene/script.hpp"

namespace undula::io {
namespace hdf5 {
namespace {

/// Each of the values `times` times in a row.
template <class T>
std::vector<T> stretched(const std::vector<T>& values, std::size_t times) {
  std::vector<T> result;
  result.reserve(values.size() * times);
  for (const T& value : values) result.insert(result.end(), times, value);
  return result;
}

Handle write_coordinate(hid_t record, const std::string& name, const SweptParameter& swept,
                        hsize_t batch) {
  const std::size_t members = batch / swept.texts.size();
  if (swept.values.empty()) return write_dataset(record, name, stretched(swept.texts, members));
  Handle coordinate =
      write_dataset(record, name, {batch}, stretched(swept.values, members), H5T_IEEE_F64LE);
  write_attribute(coordinate, "units", swept.units);
  return coordinate;
}

void write_sweep(hid_t record, const std::vector<SweptParameter>& sweep) {
  const Handle data = open_object(record, "data");
  const Handle batch = open_object(record, "batch");
  std::vector<std::string> names;
  for (const SweptParameter& swept : sweep) {
    const bool is_taken = has_child(record, swept.name) || swept.name == frame_group;
    names.push_back(std::string(is_taken ? swept_prefix : "") + swept.name);
    const Handle coordinate =
        write_coordinate(record, names.back(), swept, extent_of(data).front());
    checked(H5DSattach_scale(coordinate, batch, 0));
  }
  // By the CF conventions, which xarray follows.
  write_attribute(data, "coordinates", joined(names, " "));
}

void write_provenance(hid_t file, const Provenance& provenance) {
  write_attribute(file, "scene_folder", provenance.folder.string());
  std::vector<std::string> settings;
  for (const auto& [name, value] : provenance.overrides)
    settings.push_back(fmt::format("{}={}", name, value));
  if (!settings.empty()) write_attribute(file, "scene_set", settings);
}

Provenance provenance_in(hid_t file, const std::filesystem::path& path) {
  Provenance provenance{read_text(file, "scene"), read_text(file, "scene_folder")};
  if (!has_attribute(file, "undula_format") || provenance.text.empty()) {
    throw Failure("this HDF5 file holds no scene");
  }
  std::error_code missing;
  if (!is_directory(provenance.folder, missing)) provenance.folder = path.parent_path();
  for (const std::string& setting : read_texts(file, "scene_set")) {
    const std::size_t sign = setting.find('=');
    provenance.overrides[setting.substr(0, sign)] = setting.substr(sign + 1);
  }
  return provenance;
}

}  // namespace
}  // namespace hdf5

Provenance read_provenance(const std::filesystem::path& path) {
  return hdf5::guarded<InputError>(
      printable(path.string()), [&] { return hdf5::provenance_in(hdf5::open_file(path), path); });
}

std::vector<std::string> hdf5::swept_names(hid_t data) {
  std::istringstream names(read_text(data, "coordinates"));
  return {std::istream_iterator<std::string>(names), {}};
}

hdf5::Annotator hdf5::annotator_of(const Scene& scene) {
  return [script = scene.script, sweep = scene.sweep](hid_t file,
                                                      const std::vector<std::string>& records) {
    if (script) hdf5::write_provenance(file, script->provenance());
    if (sweep.empty()) return;
    for (const std::string& name : records) hdf5::write_sweep(hdf5::open_object(file, name), sweep);
  };
}

std::shared_ptr<Destination> result_of_scene(const std::filesystem::path& path, const Scene& scene,
                                             Compression compression) {
  return hdf5::result_file(path, scene.text, compression, hdf5::annotator_of(scene));
}

}  // namespace undula::io
