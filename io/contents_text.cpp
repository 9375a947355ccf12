// The contents of a file, as `undula info` and `undula run` print them.
#include <fmt/core.h>

#include <algorithm>

#include "io/arrays/stored_array.hpp"
#include "io/contents.hpp"
#include "io/names.hpp"

namespace undula::io {
namespace {

std::string text_with_units(Complex value, const std::string& units) {
  if (value.imag() != 0) return fmt::format("{:.6g}{:+.6g}i", value.real(), value.imag());
  if (units == "m") return length_text(value.real());
  return fmt::format("{:.6g}{}", value.real(), units.empty() || units == "1" ? "" : " " + units);
}

/// The swept parameters at one member of the batch: "waist = 20 um".
std::vector<std::string> swept_at(const Contents::Record& record, Index member) {
  std::vector<std::string> parts;
  for (std::size_t number = 0; number < record.swept_coordinates.size(); ++number) {
    const auto& [units, values, texts] = record.swept_coordinates[number];
    const std::string start = record.swept[number] + " = ";
    if (member < std::ssize(texts)) parts.push_back(start + texts[member]);
    if (member < std::ssize(values))
      parts.push_back(start + text_with_units(values[member], units));
  }
  return parts;
}

/// The coordinates that tell one line of a record's values from the others.
std::vector<std::string> coordinates_at(const Contents::Record& record, const Position& place) {
  const Shape& shape = record.info.shape;
  const Frame& frame = record.info.frame;
  std::vector<std::string> parts = swept_at(record, place.batch);
  if (shape.batch > 1 && swept_at(record, 0) == swept_at(record, 1)) {
    parts.push_back(fmt::format("batch = {}", place.batch));
  }
  if (shape.wavelength > 1) {
    parts.push_back("wavelength = " + length_text(frame.spectrum.wavelengths[place.wavelength]));
  }
  if (shape.z > 1) parts.push_back("z = " + length_text(frame.z.at(place)));
  if (shape.x > 1) {
    parts.push_back(
        frame.legend.axes.x + " = " +
        text_with_units(frame.grid.coordinate(Axis::x, place.x), frame.legend.axis_units.x));
  }
  return parts;
}

/// The values along the polarization axis, with their names if they have any.
std::string entries_at(const Contents::Record& record, Position place) {
  const Legend& legend = record.info.frame.legend;
  const Strides strides = dense_strides(record.info.shape);
  std::vector<std::string> entries;
  for (; place.polarization < record.info.shape.polarization; ++place.polarization) {
    Index offset = 0;
    for (const Axis axis : all_axes) offset += place[axis] * strides[axis];
    const bool is_named = place.polarization < std::ssize(legend.entries);
    entries.push_back((is_named ? legend.entries[place.polarization] + " = " : "") +
                      text_with_units(record.values[offset], legend.units));
  }
  return joined(entries);
}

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
  return extent_text(Extent(dataset.shape.begin(), dataset.shape.end()));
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
  if (std::isfinite(frame.focus)) text += "  focus       z = " + length_text(frame.focus) + "\n";
  if (!record.swept.empty()) text += "  sweep       " + printable(joined(record.swept)) + "\n";
  if (record.measured) text += "  " + printable(undula::to_string(*record.measured)) + "\n";
  return text + values_text(record, "  value");
}

std::string dataset_text(const Contents::Dataset& dataset) {
  return fmt::format("{}{} {}{}\n", dataset.path.empty() ? "" : printable(dataset.path) + ": ",
                     shape_text(dataset), dataset.type,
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

}  // namespace

std::string values_text(const Contents::Record& record, const std::string& name) {
  if (record.values.empty()) return {};
  const Shape& shape = record.info.shape;
  std::string text;
  for (Index line = 0; line < shape.x * plane_count(shape); ++line) {
    const Position place = plane_at(shape, line / shape.x).with(Axis::x, line % shape.x);
    const std::string where = joined(coordinates_at(record, place));
    text += printable(fmt::format("{}{}{}: {}", name, where.empty() ? "" : " at ", where,
                                  entries_at(record, place))) +
            "\n";
  }
  return text;
}

std::string contents_text(const Contents& contents) {
  std::string text;
  if (contents.version) text = fmt::format("A result of Undula {}\n", printable(*contents.version));
  for (const Contents::Record& record : contents.records) text += record_text(record);
  for (const Contents::Dataset& dataset : contents.datasets) text += dataset_text(dataset);
  for (const Contents::Fault& fault : contents.unreadable) {
    text += fmt::format("{}: cannot be read: {}\n", printable(fault.path), fault.cause);
  }
  for (std::size_t step = 0; step < contents.steps.size(); ++step) {
    text += step_text(step + 1, contents.steps[step]);
  }
  for (const std::string& warning : contents.warnings) {
    text += fmt::format("the run warned: {}\n", printable(warning));
  }
  return text.empty() ? "The file has no datasets.\n" : text;
}

}  // namespace undula::io
