#include "io/contents.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/array/text.hpp"
#include "io/files.hpp"
#include "io/hdf5/format.hpp"
#include "io/hdf5/samples.hpp"
#include "io/names.hpp"

namespace undula::io {
namespace hdf5 {
namespace {

std::string plain_text(double value) { return fmt::format("{:g}", value); }

std::string summary(const std::vector<double>& values, std::string (*text_of)(double)) {
  constexpr std::size_t most_listed = 6;
  const auto [lowest, highest] = std::ranges::minmax(values);
  if (lowest == highest) return text_of(lowest);
  if (values.size() > most_listed) {
    return fmt::format("{} values from {} to {}", values.size(), text_of(lowest), text_of(highest));
  }
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), text_of);
  return joined(texts);
}

std::string grid_text(const Frame& frame) {
  const Legend& legend = frame.legend;
  const Grid& grid = frame.grid;
  if (legend.axes == Legend{}.axes) return undula::to_string(grid);
  const auto along = [&](Axis axis) {
    return printable(
        fmt::format("{} from {:g} to {:g} ({})", legend.axes[axis], grid.coordinate(axis, 0),
                    grid.coordinate(axis, grid.size[axis] - 1), legend.axis_units[axis]));
  };
  return along(Axis::x) + (grid.size.y > 1 ? ", " + along(Axis::y) : "");
}

std::string shape_text(const Contents::Dataset& dataset) {
  return to_string(Extent(dataset.shape.begin(), dataset.shape.end()));
}

std::string record_text(const Contents::Record& record) {
  const Frame& frame = record.info.frame;
  const Spectrum& spectrum = frame.spectrum;
  std::string text = fmt::format(
      "{}: record of {}, {}\n"
      "  shape       {} as (batch, wavelength, polarization, z, y, x)\n"
      "  grid        {}\n  wavelength  {}\n  weights     {}\n  index       {}\n  z           {}\n",
      printable(record.samples.path), printable(record.info.quantity), record.samples.type,
      shape_text(record.samples), grid_text(frame), summary(spectrum.wavelengths, length_text),
      summary(spectrum.weights, plain_text), summary(spectrum.index, plain_text),
      summary(frame.z.values(), length_text));
  if (!record.swept.empty()) text += "  sweep       " + printable(joined(record.swept)) + "\n";
  if (record.measured) text += "  " + printable(undula::to_string(*record.measured)) + "\n";
  return text;
}

std::string dataset_text(const Contents::Dataset& dataset) {
  return fmt::format("{}: {} {}{}\n", printable(dataset.path), shape_text(dataset), dataset.type,
                     dataset.matlab_class ? ", MATLAB's " + printable(*dataset.matlab_class) : "");
}

std::string step_text(std::size_t number, const Contents::Step& step) {
  std::string text = fmt::format("step {}: {}", number, printable(step.type));
  if (!step.methods.empty()) text += " by " + printable(joined(step.methods));
  if (step.mean_power_out) text += fmt::format(", mean power out {:.6g}", *step.mean_power_out);
  if (step.working_grid) text += "\n  working  " + undula::to_string(*step.working_grid);
  if (step.error > 0) text += fmt::format("\n  error    about {:.2g} %", 100 * *step.error);
  for (const std::string& note : step.notes) text += "\n  note     " + printable(note);
  return text + "\n";
}

Contents::Dataset listed_dataset(const std::string& path, hid_t dataset) {
  const Extent extent = extent_of(dataset);
  Contents::Dataset listed{path, {extent.begin(), extent.end()}, type_name(dataset)};
  if (is_from_matlab(dataset)) listed.matlab_class = read_text(dataset, "MATLAB_class");
  return listed;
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
        const Handle data = open_object(object, "data");
        contents.records.push_back(
            {listed_dataset(path, data), *record, swept_names(data), read_measured(object)});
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

Contents contents_of(const std::filesystem::path& path) {
  return hdf5::guarded<InputError>(printable(path.string()),
                                   [&] { return hdf5::listed_file(hdf5::open_file(path)); });
}

std::string describe_file(const std::filesystem::path& path) {
  const Contents contents = contents_of(path);
  std::string text;
  if (contents.version) text = fmt::format("A result of Undula {}\n", printable(*contents.version));
  for (const Contents::Record& record : contents.records) text += hdf5::record_text(record);
  for (const Contents::Dataset& dataset : contents.datasets) text += hdf5::dataset_text(dataset);
  for (const Contents::Fault& fault : contents.unreadable) {
    text += fmt::format("{}: cannot be read: {}\n", printable(fault.path), fault.cause);
  }
  for (std::size_t step = 0; step < contents.steps.size(); ++step) {
    text += hdf5::step_text(step + 1, contents.steps[step]);
  }
  for (const std::string& warning : contents.warnings) {
    text += fmt::format("the run warned: {}\n", printable(warning));
  }
  return text.empty() ? "The file has no datasets.\n" : text;
}

}  // namespace undula::io
