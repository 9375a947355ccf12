#include "io/scene/spectrum.hpp"

#include <fmt/core.h>

#include "io/scene/values.hpp"
#include "undula/optics/spectra.hpp"

namespace undula::io {
namespace {

double length_at(const Entry& table, std::string_view key) {
  return read_quantity(table.at(key), Unit::length, allow::positive);
}

Index count_in(const Entry& table) { return read_whole_number(table.at("count"), allow::positive); }

Spectrum read_lines(const Entry& table) {
  table.allow_keys({"type", "centers", "strengths", "fwhm", "count"});
  const std::vector<double> centers =
      read_sequence(table.at("centers"), Unit::length, allow::positive);
  std::vector<double> strengths;
  if (const auto entry = table.find("strengths")) {
    strengths = read_sequence(*entry, Unit::none, allow::nonnegative);
  }
  const bool is_broad = table.has("fwhm") || table.has("count");
  const double fwhm = is_broad ? length_at(table, "fwhm") : 0;
  const Index count = is_broad ? count_in(table) : 1;
  return table.placing([&] { return spectra::lines(centers, strengths, fwhm, count); });
}

Spectrum read_gaussian(const Entry& table) {
  table.allow_keys({"type", "center", "fwhm", "count"});
  const double center = length_at(table, "center");
  const double fwhm = length_at(table, "fwhm");
  const Index count = count_in(table);
  return table.placing([&] { return spectra::gaussian(center, fwhm, count); });
}

Spectrum read_black_body(const Entry& table) {
  table.allow_keys({"type", "temperature", "from", "to", "count"});
  const double temperature = table.at("temperature").number("a number of kelvins");
  const double from = length_at(table, "from");
  const double to = length_at(table, "to");
  const Index count = count_in(table);
  return table.placing([&] { return spectra::black_body(temperature, from, to, count); });
}

/// One wavelength, a list or a range, which leave the weights empty, or a table whose `type` names
/// a spectrum. The index is left empty.
Spectrum read_wavelengths(const Entry& entry) {
  Spectrum spectrum;
  if (const auto type = entry.find("type")) {
    constexpr std::array readers{read_lines, read_gaussian, read_black_body};
    spectrum = readers.at(read_choice(*type, {"lines", "gaussian", "black_body"}))(entry);
    spectrum.index.clear();
  } else {
    if (entry.is_table()) entry.allow_keys({"from", "to", "count", "type"});
    spectrum.wavelengths = read_sequence(entry, Unit::length, allow::positive);
  }
  return spectrum;
}

/// Empty if the scene leaves the key out.
std::vector<double> read_per_wavelength(const Entry& root, std::string_view key, const Range& range,
                                        Index wavelengths) {
  const std::optional<Entry> entry = root.find(key);
  if (!entry) return {};
  std::vector<double> values = read_sequence(*entry, Unit::none, range);
  if (wavelengths == 0) return values;
  if (!entry->is_list() && !entry->is_table()) values.resize(wavelengths, values.front());
  if (std::ssize(values) != wavelengths) {
    entry->refuse(fmt::format("has {} values, but wavelength has {}", values.size(), wavelengths));
  }
  return values;
}

}  // namespace

Spectrum read_spectrum(const Entry& root) {
  Spectrum spectrum;
  if (const auto wavelength = root.find("wavelength")) spectrum = read_wavelengths(*wavelength);
  const std::vector<double> weights =
      read_per_wavelength(root, "weights", allow::nonnegative, spectrum.size());
  // Stated weights multiply a spectrum's own, as a filter does.
  if (spectrum.weights.empty()) spectrum.weights.assign(weights.size(), 1.0);
  for (std::size_t entry = 0; entry < weights.size(); ++entry)
    spectrum.weights[entry] *= weights[entry];
  if (const auto index = root.find("index"); index && describes_material(*index)) {
    const Material medium = read_material(*index);
    spectrum = index->placing([&] { return spectrum.in_medium(medium); });
  } else {
    spectrum.index = read_per_wavelength(root, "index", allow::positive, spectrum.size());
  }
  return spectrum;
}

}  // namespace undula::io
