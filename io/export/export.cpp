#include "io/export/export.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <numbers>

#include "engine/array/memory.hpp"
#include "io/export/writers.hpp"
#include "io/map_files.hpp"
#include "io/picture/selection.hpp"
#include "io/quantity.hpp"
#include "undula/engine/placement.hpp"

namespace undula::io {
namespace {

constexpr std::string_view designed_maps = "/optimization/best/";

/// In the order of `part_names`.
enum class Part { re, im, amplitude, phase, intensity };

/// The dataset that the request names. It is empty for the only array of a file that is no result.
std::string dataset_to_export(const ExportRequest& request) {
  const Contents contents = contents_of(request.source);
  if (!contents.version) return request.name;
  std::vector<std::string> paths;
  std::vector<std::string> names;
  for (const Contents::Record& record : contents.records) {
    paths.push_back(record.samples.path);
    names.push_back(paths.back().substr(1));
  }
  for (const Contents::Dataset& dataset : contents.datasets) {
    if (!dataset.path.starts_with(designed_maps)) continue;
    paths.push_back(dataset.path);
    names.push_back(dataset.path.substr(designed_maps.size()));
  }
  if (request.name.empty() && names.size() > 1) {
    throw InputError(
        printable(fmt::format("{}: name what to export: {}", request.source, joined(names))));
  }
  if (request.name.empty()) return paths.empty() ? "" : paths.front();
  const auto found = match_name(request.name, {names.begin(), names.end()});
  return found ? paths[*found] : request.name;
}

/// A record's entries are chosen as for a picture. Those of any other array have only numbers.
Index chosen_entry(const Map& map, Axis axis, const std::map<Axis, std::string>& entries) {
  const std::string& text = entries.at(axis);
  const char* end = text.data() + text.size();
  Index entry = -1;
  const bool is_number = std::from_chars(text.data(), end, entry).ptr == end;
  if (is_number && entry >= 0 && entry < map.shape()[axis]) return entry;
  if (is_number || !is_record(map.source())) {
    throw InputError(fmt::format("--{} {} is not the number of an entry, from 0 to {}",
                                 name_of(axis), printable(text), map.shape()[axis] - 1));
  }
  const picture::Subject record{map, map.source().frame().value_or(Frame{})};
  return picture::Selection(record, entries).index(axis);
}

Map chosen_entries(const Map& whole, const std::map<Axis, std::string>& entries) {
  Map part = whole;
  for (const auto& [axis, text] : entries)
    part = part.slice(axis, chosen_entry(whole, axis, entries));
  return part;
}

Sheets sheets_of(const Map& whole, const ExportRequest& request) {
  const Map map = chosen_entries(whole, request.at);
  const Frame frame = whole.source().frame().value_or(Frame{});
  const auto read = [map](Index number) {
    const Shape shape = map.shape();
    const Array sheet = engine::uninitialised_array({.x = shape.x, .y = shape.y}, map.type());
    map.source().read(engine::row_at(shape, number * shape.y), sheet);
    return Array(sheet);
  };
  return {map.shape(), map.type(), read, frame.grid, frame.legend};
}

double part_of(Complex value, Part part) {
  if (part == Part::re) return value.real();
  if (part == Part::im) return value.imag();
  if (part == Part::phase) return std::arg(value);
  return part == Part::amplitude ? std::abs(value) : std::norm(value);
}

Sheets real_part_of(Sheets sheets, Part part) {
  if (!is_complex(sheets.type))
    throw InputError("--part is for complex values, and these are real");
  sheets.type = real_type(precision_of(sheets.type));
  if (part == Part::phase) sheets.legend.units = "rad";
  sheets.at = [whole = sheets.at, part, type = sheets.type](Index number) {
    const Array sheet = whole(number).to(SampleType::complex128);
    const Array parts(sheet.shape(), SampleType::float64);
    const auto* values = sheet.data<const Complex>();
    std::transform(values, values + sample_count(sheet.shape()), parts.data<double>(),
                   [&](Complex value) { return part_of(value, part); });
    return parts.to(type);
  };
  return sheets;
}

/// The value of --white, which is a plain number or has any unit.
double value_of_white(const std::string& text) {
  const WrittenQuantity written = split_quantity(text);
  const double white = written.symbol.empty() ? static_cast<double>(written.number)
                                              : parse_quantity(text, written.kind());
  if (!(white > 0)) throw InputError("--white must be above 0");
  return white;
}

/// The nearest of `count` levels. Without `white`, they span a full turn of phase and then wrap, as
/// those of a spatial_light_modulator do.
std::uint16_t level_of(double value, double count, std::optional<double> white) {
  if (!white) {
    const double turns = value / (2 * std::numbers::pi);
    return static_cast<std::uint16_t>(
        std::fmod(std::round((turns - std::floor(turns)) * count), count));
  }
  const double level = std::round(value / *white * (count - 1));
  if (level < 0 || level >= count) {
    throw InputError(fmt::format("the value {:g} does not lie between 0 and --white", value));
  }
  return static_cast<std::uint16_t>(level);
}

/// Returns what the levels stand for.
std::string write_levels(PendingFile& file, const Sheets& sheets, const ExportRequest& request,
                         bool is_phase) {
  constexpr Index usual_levels = 256;
  constexpr Index most_levels = 65536;
  if (const Axis slowest = sheets.axes().front(); slowest != Axis::y) {
    throw InputError(
        fmt::format("a PNG holds one plane, but there are {0} along {1}; choose one with --{1}",
                    sheets.shape[slowest], name_of(slowest)));
  }
  if (!is_phase && request.white.empty()) {
    throw InputError(
        "a PNG holds a modulator's levels, and these values are not known to be a phase; give "
        "--white for the value of the highest level, or draw a picture with `undula plot`");
  }
  const Index count = request.levels.value_or(usual_levels);
  if (count < 2 || count > most_levels) {
    throw InputError(fmt::format("--levels must be from 2 to {}", most_levels));
  }
  const auto white =
      request.white.empty() ? std::nullopt : std::optional(value_of_white(request.white));
  const Array sheet = sheets.at(0).to(SampleType::float64);
  std::vector<std::uint16_t> levels(sample_count(sheet.shape()));
  const auto* values = sheet.data<const double>();
  std::transform(values, values + levels.size(), levels.begin(),
                 [&](double value) { return level_of(value, static_cast<double>(count), white); });
  write_png(file, {sheets.shape.x, sheets.shape.y}, levels, count <= usual_levels ? 8 : 16);
  return fmt::format("levels from 0 to {}, each {}", count - 1,
                     white ? fmt::format("{:.9g}", *white / static_cast<double>(count - 1))
                           : fmt::format("{:.9g} deg", 360.0 / static_cast<double>(count)));
}

/// A record has its unit, and a designed map has only its key. For another file, the user says with
/// --levels that it holds a phase.
bool is_a_phase(const Sheets& sheets, const Map& map, const ExportRequest& request) {
  if (sheets.legend.units == "rad") return true;
  if (is_record(map.source())) return false;
  const std::string name = map.source().name();
  if (name.ends_with("phase") || name.ends_with("retardance")) return true;
  return request.levels && name.find(designed_maps) == std::string::npos;
}

using WriteSheets = void (*)(PendingFile&, const Sheets&);

/// Null for a PNG.
WriteSheets writer_for(const ExportRequest& request) {
  const std::string ending = lower_case(std::filesystem::path(request.output).extension().string());
  if (ending == ".png") return nullptr;
  if (request.levels || !request.white.empty())
    throw InputError("only a PNG takes --levels and --white");
  if (ending == ".npy") return write_npy;
  if (ending == ".fits" || ending == ".fit" || ending == ".fts") return write_fits;
  if (ending == ".tif" || ending == ".tiff") return write_ome_tiff;
  throw InputError(printable(request.output) + ": the name must end in .npy, .fits, .tif or .png");
}

}  // namespace

std::string export_map(const ExportRequest& request) {
  const WriteSheets write = writer_for(request);
  const Map map = open_map(request.source, dataset_to_export(request), {});
  Sheets sheets = sheets_of(map, request);
  if (!request.part.empty()) {
    sheets = real_part_of(sheets, static_cast<Part>(find_name("--part", request.part, part_names)));
  }
  if (is_complex(sheets.type) && write != write_npy) {
    throw InputError(
        fmt::format("{} is complex, which only .npy can hold; choose a --part from: {}",
                    map.source().name(), joined(part_names)));
  }
  PendingFile file(resolved(request.output));
  std::string values = fmt::format("{}{}", is_complex(sheets.type) ? "complex" : "float",
                                   8 * bytes_per_sample(sheets.type));
  try {
    if (write == nullptr) {
      values = write_levels(file, sheets, request, is_a_phase(sheets, map, request));
    } else {
      file.require_room(engine::dense_bytes(sheets.shape, sheets.type));
      write(file, sheets);
    }
  } catch (const Failure& failure) {
    throw RunError(printable(request.output) + ": cannot be written: " + failure.what());
  }
  file.commit();
  Names axes;
  for (const Axis axis : sheets.axes()) axes.push_back(name_of(axis));
  return fmt::format("{}: {} as ({}), {}\n", printable(request.output),
                     extent_text(sheets.extent()), joined(axes), values);
}

}  // namespace undula::io
