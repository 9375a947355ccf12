#include "io/contents.hpp"

#include <hdf5_hl.h>

#include <algorithm>
#include <numeric>

#include "io/files.hpp"
#include "io/hdf5/format.hpp"
#include "io/hdf5/samples.hpp"
#include "io/names.hpp"

namespace undula::io {
namespace hdf5 {
namespace {

Contents::Dataset listed_dataset(const std::string& path, hid_t dataset) {
  const Extent extent = extent_of(dataset);
  Contents::Dataset listed{path, {extent.begin(), extent.end()}, type_name(dataset)};
  if (is_from_matlab(dataset)) listed.matlab_class = read_text(dataset, "MATLAB_class");
  // MATLAB keeps the contents of cells and objects in groups whose names start with #.
  listed.can_be_map =
      holds_numbers(dataset) && H5DSis_scale(dataset) <= 0 && !path.starts_with("/#");
  return listed;
}

/// Whether the record is a measurement that fits on a screen, such as a power or a Zernike fit.
bool is_a_few_numbers(const RecordInfo& record) {
  constexpr Index most_lines = 40;
  constexpr Index most_in_line = 16;
  const Shape& shape = record.shape;
  const bool is_picture = shape.y > 1 || (shape.x > 1 && record.frame.legend.axes == Legend{}.axes);
  return !is_picture && shape.x * plane_count(shape) <= most_lines &&
         shape.polarization <= most_in_line;
}

std::vector<Complex> read_all_values(hid_t data, const RecordInfo& record) {
  if (!is_complex(record.type)) {
    const std::vector<double> reals = read_numbers(data);
    return {reals.begin(), reals.end()};
  }
  std::vector<Complex> values(sample_count(record.shape));
  checked(H5Dread(data, memory_type(SampleType::complex128), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                  values.data()));
  return values;
}

Contents::Record listed_record(const std::string& path, hid_t group, const RecordInfo& info) {
  const Handle data = open_object(group, "data");
  Contents::Record record{listed_dataset(path, data), info, swept_names(data),
                          read_measured(group)};
  if (!is_a_few_numbers(info)) return record;
  record.values = read_all_values(data, info);
  for (const std::string& name : record.swept) {
    Contents::Swept& swept = record.swept_coordinates.emplace_back();
    if (!has_child(group, name)) continue;
    const Handle coordinate = open_object(group, name);
    swept = {.units = read_text(coordinate, "units"), .texts = read_texts(coordinate)};
    if (swept.texts.empty()) swept.values = read_numbers(coordinate);
  }
  return record;
}

void list_steps(hid_t steps, Contents& contents) {
  for (int number = 1; has_child(steps, std::to_string(number)); ++number) {
    const Handle group = open_object(steps, std::to_string(number));
    Contents::Step step{read_text(group, "type"), read_texts(group, "methods")};
    step.working_grid = read_working_grid(group);
    step.error = read_optional_number(group, "estimated_error");
    step.notes = read_texts(group, "notes");
    if (has_child(group, "power_out")) {
      const std::vector<double> power = read_numbers(open_object(group, "power_out"));
      const double total = std::accumulate(power.begin(), power.end(), 0.0);
      step.mean_power_out = total / static_cast<double>(power.size());
    }
    contents.steps.push_back(std::move(step));
  }
  contents.warnings = read_texts(steps, "warnings");
}

Contents listed_file(hid_t file) {
  Contents contents;
  if (has_attribute(file, "undula_format")) contents.version = read_text(file, "undula_version");
  std::string described = "//";  // The group whose members need no entries of their own.
  for (const std::string& path : all_paths(file)) {
    if (path.starts_with(described)) continue;
    try {
      const Handle object = open_object(file, path);
      if (is_dataset(object)) {
        contents.datasets.push_back(listed_dataset(path, object));
      } else if (const auto record = read_record_info(object)) {
        contents.records.push_back(listed_record(path, object, *record));
        described = path + "/";
      } else if (contents.version && path.substr(1) == steps_group) {
        list_steps(object, contents);
        described = path + "/";
      }
    } catch (const Failure& failure) {
      contents.unreadable.push_back({path, failure.what()});
    }
  }
  return contents;
}

}  // namespace
}  // namespace hdf5

std::optional<RecordInfo> record_in(const std::filesystem::path& path, const std::string& name) {
  using namespace hdf5;
  const std::string place = printable(path.string());
  const Handle file = guarded<InputError>(place, [&] { return open_file(path); });
  return guarded<InputError>(place + ":" + printable(name), [&]() -> std::optional<RecordInfo> {
    const bool is_plain = !name.empty() && name.find('/') == std::string::npos;
    if (!is_plain || !has_child(file, name)) return std::nullopt;
    std::optional<RecordInfo> record = read_record_info(open_object(file, name));
    if (record) record->name = name;
    return record;
  });
}

std::vector<RecordInfo> records_in(const std::filesystem::path& path) {
  using namespace hdf5;
  const std::string place = printable(path.string());
  const Handle file = guarded<InputError>(place, [&] { return open_file(path); });
  std::vector<RecordInfo> records;
  for (const std::string& name : guarded<InputError>(place, [&] { return all_paths(file); })) {
    if (name.rfind('/') != 0) continue;
    guarded<InputError>(place + ":" + printable(name), [&] {
      if (auto record = read_record_info(open_object(file, name))) {
        record->name = name.substr(1);
        records.push_back(std::move(*record));
      }
    });
  }
  return records;
}

Contents hdf5_contents(const std::filesystem::path& path) {
  return hdf5::guarded<InputError>(printable(path.string()),
                                   [&] { return hdf5::listed_file(hdf5::open_file(path)); });
}

}  // namespace undula::io
