#include "io/hdf5/format.hpp"

#include <fmt/core.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/arrays/layout.hpp"
#include "io/files.hpp"
#include "io/hdf5/samples.hpp"
#include "io/names.hpp"
#include "undula/engine/material.hpp"

namespace undula::io {

void check_record_name(std::string_view name) {
  const Names reserved{hdf5::steps_group, "loss", "gradient", hdf5::optimization_group};
  if (std::ranges::count(reserved, name) > 0) {
    throw InputError(fmt::format("a record cannot be named {}: result files reserve the names {}",
                                 in_quotes(name), joined(reserved)));
  }
  if (name.empty() || name.starts_with('.') || name.starts_with(' ') || name.ends_with(' ') ||
      name.find('/') != std::string_view::npos || printable(name) != name) {
    throw InputError(fmt::format(
        "a record cannot be named {}: a name is not empty, has no slash or control character, no "
        "space at either end and no dot at its start",
        in_quotes(name)));
  }
}

namespace hdf5 {
namespace {

std::vector<double> numbers_of(const Pair<double>& pair) { return {pair.x, pair.y}; }

void write_planes(hid_t group, const std::string& name, const Value& values) {
  if (!values.given()) return;
  const Shape& shape = values.shape();
  Extent extent;
  for (const Index length : {shape.batch, shape.wavelength, shape.z}) extent.push_back(length);
  write_dataset(group, name, extent, values.values(), H5T_IEEE_F64LE);
}

/// `count` coordinates along `axis`, each the mean of the values that it stands for.
std::vector<double> means_along(Axis axis, Index count, const Value& values) {
  const Index distinct = values.shape()[axis] == count ? count : 1;
  const Index share = plane_count(values.shape()) / distinct;
  std::vector<double> means(distinct);
  for (Index number = 0; number < plane_count(values.shape()); ++number) {
    const Index entry = plane_at(values.shape(), number)[axis] % distinct;
    means[entry] += values.values()[number] / static_cast<double>(share);
  }
  means.resize(count, means.front());
  return means;
}

std::vector<double> coordinates(const RecordInfo& record, Axis axis) {
  const Index count = record.shape[axis];
  const Frame& frame = record.frame;
  if (axis == Axis::z) return means_along(axis, count, frame.z);
  if (axis == Axis::wavelength) {
    return means_along(axis, count,
                       {{.wavelength = frame.spectrum.size()}, frame.spectrum.wavelengths});
  }
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0.0);
  if (axis == Axis::x || axis == Axis::y) {
    Grid grid = frame.grid;
    grid.size[axis] = count;
    for (Index sample = 0; sample < count; ++sample) values[sample] = grid.coordinate(axis, sample);
  }
  return values;
}

void attach_scale(hid_t group, hid_t data, const RecordInfo& record, Axis axis) {
  const bool is_length = axis != Axis::polarization && axis != Axis::batch;
  const std::string name(name_of(axis));
  const std::vector<double> values = coordinates(record, axis);
  const Handle scale = write_dataset(group, name, {values.size()}, values,
                                     is_length ? H5T_IEEE_F64LE : H5T_STD_I64LE);
  const Legend& legend = record.frame.legend;
  if (axis == Axis::x || axis == Axis::y) {
    write_attribute(scale, "units", legend.axis_units[axis]);
    if (legend.axes[axis] != name) write_attribute(scale, "long_name", legend.axes[axis]);
  } else {
    write_attribute(scale, "units", is_length ? "m" : "1");
  }
  const auto dimension = static_cast<unsigned>(all_axes.size() - 1) - static_cast<unsigned>(axis);
  checked(H5DSset_scale(scale, name.c_str()));
  checked(H5DSattach_scale(data, scale, dimension));
  checked(H5DSset_label(data, dimension, name.c_str()));
}

bool scales_tell_all(const RecordInfo& record) {
  const Shape& shape = record.shape;
  return record.frame.grid.size == Pair<Index>(shape.x, shape.y) &&
         record.frame.spectrum.size() == shape.wavelength &&
         record.frame.z.shape() == Shape{.z = shape.z};
}

/// No name here is that of a scale, which xarray would take for the same coordinate.
void write_whole_frame(hid_t group, const Frame& frame) {
  const std::vector<double> size(
      {static_cast<double>(frame.grid.size.x), static_cast<double>(frame.grid.size.y)});
  const std::vector<double>& wavelengths = frame.spectrum.wavelengths;
  write_dataset(group, "size", {2}, size, H5T_STD_I64LE);
  write_dataset(group, "wavelengths", {wavelengths.size()}, wavelengths, H5T_IEEE_F64LE);
  write_planes(group, "distances", frame.z);
}

/// Each sheet is a chunk, so that it is written and read without touching another.
Handle storage_for(const RecordInfo& record, Compression compression) {
  Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  // A chunk's entry in the index would be many times larger than a single number.
  if (record.shape.x * record.shape.y == 1) return creation;

  constexpr Index most_chunk_bytes = Index{1} << 30;  // HDF5 allows less than 4 GB.
  const Index most_samples = most_chunk_bytes / bytes_per_sample(record.type);
  std::vector<hsize_t> chunk(all_axes.size(), 1);
  const Index columns = std::min(record.shape.x, most_samples);
  chunk.rbegin()[0] = columns;
  chunk.rbegin()[1] = std::min(record.shape.y, most_samples / columns);
  checked(H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
  if (compression == Compression::gzip) {
    // Higher levels take much longer, and gain little on floating-point numbers.
    checked(H5Pset_shuffle(creation));
    checked(H5Pset_deflate(creation, 1));
  } else {
    // The index is then complete from the start, and writing planes changes nothing but samples.
    checked(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  }
  return creation;
}

void write_typed_attribute(hid_t object, const char* name, const Extent& extent,
                           const double* values, hid_t type) {
  const Handle attribute(
      H5Acreate2(object, name, type, space_of(extent), H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, H5T_NATIVE_DOUBLE, values));
}

void write_working_grid(hid_t group, const Grid& grid) {
  if (grid == Grid{}) return;
  const std::array size{static_cast<double>(grid.size.x), static_cast<double>(grid.size.y)};
  write_typed_attribute(group, "working_size", {2}, size.data(), H5T_STD_I64LE);
  write_attribute(group, "working_pitch", numbers_of(grid.pitch));
  write_attribute(group, "working_center", numbers_of(grid.center));
}

void write_measured(hid_t record, const MeasuredError& measured) {
  if (measured.error)
    write_typed_attribute(record, "measured_error", {}, &*measured.error, H5T_IEEE_F64LE);
  if (!measured.note.empty()) write_attribute(record, "verification_note", measured.note);
}

void write_step(hid_t group, const StepReport& step) {
  write_attribute(group, "type", step.type);
  write_attribute(group, "origin", step.origin);
  std::vector<std::string> methods;
  std::vector<std::string> reasons;
  for (const MethodReport& method : step.methods) {
    methods.push_back(method.name);
    reasons.push_back(method.reason);
  }
  write_attribute(group, "methods", methods);
  write_attribute(group, "reasons", reasons);
  write_working_grid(group, step.working_grid);
  write_typed_attribute(group, "estimated_error", {}, &step.error, H5T_IEEE_F64LE);
  if (!step.notes.empty()) write_attribute(group, "notes", step.notes);
  write_planes(group, "power_in", step.power_in);
  write_planes(group, "power_out", step.power_out);
}

void write_steps(hid_t steps, const Report& report) {
  write_attribute(steps, "warnings", report.warnings);
  for (std::size_t number = 0; number < report.steps.size(); ++number) {
    write_step(create_group(steps, std::to_string(number + 1)), report.steps[number]);
  }
}

void add_warnings(hid_t steps, const std::vector<std::string>& warnings) {
  if (warnings.empty()) return;
  std::vector<std::string> all = read_texts(steps, "warnings");
  for (const std::string& warning : warnings) {
    if (std::ranges::count(all, warning) == 0) all.push_back(warning);
  }
  if (has_attribute(steps, "warnings")) checked(H5Adelete(steps, "warnings"));
  write_attribute(steps, "warnings", all);
}

/// One value for each of `count` entries, where a single one stands for all.
std::vector<double> repeated(std::vector<double> values, Index count, std::string_view what) {
  if (values.size() == 1) values.resize(count, values.front());
  if (std::ssize(values) != count) {
    throw Failure(
        fmt::format("the record has {} values of {}, not {}", values.size(), what, count));
  }
  return values;
}

Pair<double> pair_of(const std::vector<double>& values, std::string_view what) {
  const std::vector<double> both = repeated(values, 2, what);
  return {both[0], both[1]};
}

Distances read_distances(hid_t dataset) {
  const Extent extent = extent_of(dataset);
  const std::vector<double> values = read_numbers(dataset);
  if (!std::ranges::all_of(values, [](double z) { return std::isfinite(z); })) {
    throw Failure("the record's z is not finite");
  }
  if (extent.size() == 1) return values;
  return Value(Layout(extent, {"batch", "wavelength", "z"}).shape(), values);
}

Pair<Index> read_size(hid_t dataset) {
  const Pair<double> size = pair_of(read_numbers(dataset), "size");
  constexpr double largest = 1e15;
  if (!(std::abs(size.x) + std::abs(size.y) < largest))
    throw Failure("the record's size is damaged");
  return {static_cast<Index>(size.x), static_cast<Index>(size.y)};
}

Legend read_legend(hid_t group) {
  Legend legend{.units = read_text(open_object(group, "data"), "units"),
                .entries = read_texts(group, "entries")};
  for (const Axis axis : transverse_axes) {
    const std::string name(name_of(axis));
    if (!has_child(group, name)) continue;
    const Handle scale = open_object(group, name);
    if (!has_attribute(scale, "long_name")) continue;
    legend.axes[axis] = read_text(scale, "long_name");
    legend.axis_units[axis] = read_text(scale, "units");
  }
  return legend;
}

Frame read_frame(hid_t group, const Shape& shape) {
  const bool is_apart = has_child(group, frame_group);
  const Handle holder = open_object(group, is_apart ? frame_group : ".");
  const auto either = [&](const char* whole, const char* scale) {
    return open_object(holder, has_child(holder, whole) ? whole : scale);
  };
  Frame frame;
  frame.grid.size =
      is_apart ? read_size(open_object(holder, "size")) : Pair<Index>(shape.x, shape.y);
  frame.grid.pitch = pair_of(read_numbers(group, "pitch"), "pitch");
  frame.grid.center = pair_of(read_numbers(group, "center"), "center");
  Spectrum& spectrum = frame.spectrum;
  spectrum.wavelengths = read_numbers(either("wavelengths", "wavelength"));
  spectrum.weights = repeated(read_numbers(group, "weights"), spectrum.size(), "weights");
  spectrum.index = repeated(read_numbers(group, "index"), spectrum.size(), "index");
  if (const std::optional<Material> medium = Material::find(read_text(group, "medium")))
    spectrum.medium = std::make_shared<const Material>(*medium);
  frame.z = read_distances(either("distances", "z"));
  frame.legend = read_legend(group);
  frame.focus = read_optional_number(group, "focus").value_or(frame.focus);
  return frame;
}

}  // namespace

void require_known_format(hid_t object) {
  const Handle root = open_object(object, "/");
  if (has_attribute(root, "undula_format") &&
      read_numbers(root, "undula_format") != std::vector<double>{format_version}) {
    throw Failure("the file's format is that of a newer version of Undula");
  }
}

void write_header(hid_t file, const std::string& scene) {
  write_attribute(file, "undula_format", format_version);
  write_attribute(file, "undula_version", UNDULA_VERSION);
  write_attribute(file, "scene", scene);
}

void write_report(hid_t file, const Report& report) {
  if (has_child(file, steps_group)) {
    add_warnings(open_object(file, steps_group), report.warnings);
  } else {
    write_steps(create_group(file, steps_group), report);
  }
  for (const auto& [name, measured] : report.measured) {
    if (has_child(file, name)) write_measured(open_object(file, name), measured);
  }
}

std::optional<Grid> read_working_grid(hid_t step) {
  if (!has_attribute(step, "working_size")) return std::nullopt;
  const auto pair = [&](const char* name) { return pair_of(read_numbers(step, name), name); };
  const Pair<double> size = pair("working_size");
  return Grid{
      {std::llround(size.x), std::llround(size.y)}, pair("working_pitch"), pair("working_center")};
}

std::optional<double> read_optional_number(hid_t object, const char* name) {
  if (!has_attribute(object, name)) return std::nullopt;
  return repeated(read_numbers(object, name), 1, name).front();
}

std::optional<MeasuredError> read_measured(hid_t record) {
  MeasuredError measured{read_optional_number(record, "measured_error"),
                         read_text(record, "verification_note")};
  if (!measured.error && measured.note.empty()) return std::nullopt;
  return measured;
}

Handle create_record(hid_t file, const RecordInfo& record, Compression compression) {
  const Handle group = create_group(file, record.name);
  write_attribute(group, "quantity", record.quantity);
  write_attribute(group, "pitch", numbers_of(record.frame.grid.pitch));
  write_attribute(group, "center", numbers_of(record.frame.grid.center));
  write_attribute(group, "weights", record.frame.spectrum.weights);
  write_attribute(group, "index", record.frame.spectrum.index);
  if (record.frame.spectrum.medium)
    write_attribute(group, "medium", record.frame.spectrum.medium->name());
  if (std::isfinite(record.frame.focus))
    write_typed_attribute(group, "focus", {}, &record.frame.focus, H5T_IEEE_F64LE);

  Extent extent;
  for (const Axis axis : all_axes) extent.insert(extent.begin(), record.shape[axis]);
  Handle data(H5Dcreate2(group, "data", memory_type(record.type), space_of(extent), H5P_DEFAULT,
                         storage_for(record, compression), H5P_DEFAULT));
  for (const Axis axis : all_axes) attach_scale(group, data, record, axis);
  const Legend& legend = record.frame.legend;
  if (!legend.units.empty()) write_attribute(data, "units", legend.units);
  if (!legend.entries.empty()) write_attribute(group, "entries", legend.entries);
  if (!scales_tell_all(record)) write_whole_frame(create_group(group, frame_group), record.frame);
  return data;
}

std::optional<RecordInfo> read_record_info(hid_t object) {
  if (H5Iget_type(object) != H5I_GROUP || !has_attribute(object, "quantity") ||
      !has_child(object, "data")) {
    return std::nullopt;
  }
  const Handle data = open_object(object, "data");
  if (!is_dataset(data) || extent_of(data).size() != all_axes.size()) return std::nullopt;
  require_known_format(object);

  RecordInfo record{.quantity = read_text(object, "quantity")};
  record.type = encoding_of(data).type;
  record.shape = Layout(extent_of(data), record_axes()).shape();
  record.frame = read_frame(object, record.shape);
  try {
    // A field checks that the coordinates fit the shape, and needs no more samples than one.
    const float sample = 0;
    const Field fitted(Array::view(&sample, Shape{}).broadcast_to(record.shape), record.frame);
  } catch (const InputError& error) {
    throw Failure(std::string("the record is damaged: ") + error.what());
  }
  return record;
}

}  // namespace hdf5
}  // namespace undula::io
