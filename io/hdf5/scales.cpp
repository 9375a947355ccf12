#include "io/hdf5/scales.hpp"

#include <fmt/core.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <cmath>

#include "io/names.hpp"
#include "io/quantity.hpp"

namespace undula::io::hdf5 {
namespace {

std::string unit_text(hid_t dataset) {
  for (const char* name : {"units", "unit", "Units", "Unit", "UNITS", "UNIT"}) {
    if (has_attribute(dataset, name)) return std::string(trimmed(read_text(dataset, name)));
  }
  return {};
}

/// Whether a unit is one of pixels, plain numbers, angles or frequencies, however it is spelt.
bool is_plainly_no_length(const std::string& text) {
  const std::string unit = lower_case(text);
  const auto holds = [&](const char* part) { return unit.find(part) != std::string::npos; };
  return unit == "1" || unit == "mas" || unit == "none" || unit.ends_with("less") ||
         std::ranges::any_of(std::array{"px", "pix", "sample", "index", "deg", "rad", "arc", "/",
                                        "m-1", "^-1", "⁻¹"},
                             holds);
}

double single_number(hid_t dataset, const char* attribute, double fallback) {
  if (!has_attribute(dataset, attribute)) return fallback;
  const std::vector<double> values = read_numbers(dataset, attribute);
  if (values.size() != 1 || !std::isfinite(values[0])) {
    throw Failure(fmt::format("its attribute {} is not one finite number", attribute));
  }
  return values[0];
}

double unit_in_si(hid_t dataset, Unit wanted) {
  const std::string text = unit_text(dataset);
  const std::optional<KnownUnit> unit = find_unit(text);
  if (unit && (wanted == Unit::none || wanted == unit->kind)) return unit->scale;
  if (wanted == Unit::none && (text == "%" || lower_case(text) == "percent")) return 0.01;
  if (wanted == Unit::none && text.starts_with("dB")) {
    throw Failure(fmt::format("its unit {} is logarithmic; store linear values", in_quotes(text)));
  }
  if (wanted == Unit::none || text.empty() || text == "1") return 1;
  throw Failure(fmt::format("its unit {} is not that of {}; say with scale what 1 stands for",
                            in_quotes(text), with_article(wanted)));
}

/// The scale's values in metres. None if they are no positions.
std::vector<double> positions_in(hid_t scale) {
  // netCDF gives a dimension without coordinates a scale of zeros.
  if (read_text(scale, "NAME").starts_with("This is a netCDF dimension but not")) return {};
  const std::string text = unit_text(scale);
  const std::optional<KnownUnit> unit = find_unit(text);
  const H5T_class_t type = H5Tget_class(Handle(H5Dget_type(scale)));
  if (type != H5T_FLOAT && type != H5T_INTEGER) return {};
  if (!text.empty() && (!unit || unit->kind != Unit::length)) return {};

  std::vector<double> values = read_numbers(scale);
  const Conversion conversion = conversion_of(scale, {});
  for (double& value : values) value = value * conversion.factor + conversion.offset;
  const auto is_whole = [](double value) { return value == std::round(value); };
  const bool counts_pixels = text.empty() && std::ranges::all_of(values, is_whole);
  return counts_pixels ? std::vector<double>{} : values;
}

/// Refuses a scale whose unit may be a length that is not known, rather than pass it over.
void require_known_unit(hid_t dataset, unsigned dimension) {
  const std::string path = scale_path(dataset, dimension);
  const std::string text = path.empty() ? "" : unit_text(open_object(dataset, path));
  if (text.empty() || find_unit(text) || is_plainly_no_length(text)) return;
  throw Failure(fmt::format(
      "its scale {} has the unknown unit {}; name it as a scene would, or give the map a pitch",
      in_quotes(path), in_quotes(text)));
}

}  // namespace

Conversion conversion_of(hid_t dataset, const MapRequest& request) {
  if (lower_case(read_text(dataset, "_Unsigned")) == "true" &&
      H5Tget_sign(Handle(H5Dget_type(dataset))) != H5T_SGN_NONE) {
    throw Failure("its attribute _Unsigned contradicts its type; store it with an unsigned type");
  }
  const double unit = request.scale ? *request.scale : unit_in_si(dataset, request.unit);
  return {unit * single_number(dataset, "scale_factor", 1),
          unit * single_number(dataset, "add_offset", 0)};
}

std::string scale_path(hid_t dataset, unsigned dimension) {
  std::array<char, 1024> path{};
  const H5DS_iterate_t keep_path = [](hid_t, unsigned, hid_t scale, void* result) {
    auto& buffer = *static_cast<decltype(path)*>(result);
    H5Iget_name(scale, buffer.data(), buffer.size());
    return 1;
  };
  if (H5DSget_num_scales(dataset, dimension) > 0) {
    H5DSiterate_scales(dataset, dimension, nullptr, keep_path, &path);
  }
  return path.data();
}

std::vector<double> lengths_along(hid_t dataset, unsigned dimension) {
  const std::string path = scale_path(dataset, dimension);
  return path.empty() ? std::vector<double>{} : positions_in(open_object(dataset, path));
}

Spacing spacing_of(hid_t dataset, unsigned dimension, bool states_pitch) {
  const hsize_t count = extent_of(dataset)[dimension];
  if (count == 1) return {};
  if (!states_pitch) require_known_unit(dataset, dimension);
  std::vector<double> positions = lengths_along(dataset, dimension);
  if (positions.empty()) return {};

  const bool is_reversed = positions.front() > positions.back();
  if (is_reversed) std::ranges::reverse(positions);
  const double start = positions.front();
  const double pitch = (positions.back() - start) / static_cast<double>(count - 1);
  // Enough for single precision, and for coordinates that were printed with few digits.
  const double allowed = 0.01 * pitch;
  bool is_even = positions.size() == count && pitch > 0 && std::isfinite(pitch);
  for (std::size_t sample = 0; is_even && sample < count; ++sample) {
    is_even = std::abs(positions[sample] - start - static_cast<double>(sample) * pitch) <= allowed;
  }
  if (is_even) {
    const hsize_t middle = count / 2;
    const double center = start + static_cast<double>(middle) * pitch;
    // The rounding of the ends must not move a centred map off the axis.
    return {pitch, std::abs(center) < 1e-3 * pitch ? 0 : center, is_reversed};
  }
  if (states_pitch) return {.is_reversed = is_reversed};
  throw Failure(fmt::format(
      "its scale {} does not give each sample an evenly spaced position; resample the map, or give "
      "it a pitch",
      in_quotes(scale_path(dataset, dimension))));
}

}  // namespace undula::io::hdf5
