// The images of FITS files, through CFITSIO.
#include <fmt/core.h>

#include <cmath>

#include "io/arrays/fits_library.hpp"
#include "io/arrays/flat_array.hpp"
#include "io/arrays/numbers.hpp"
#include "io/names.hpp"
#include "io/quantity.hpp"

namespace undula::io {
namespace {

/// Empty if the header lacks the keyword.
std::string fits_text(const FitsFile& file, const std::string& keyword) {
  std::array<char, FLEN_VALUE> text{};
  if (file.attempt(fits_read_key_str, keyword.c_str(), text.data(), nullptr) != 0) return {};
  return std::string(trimmed(text.data()));
}

std::optional<double> fits_number(const FitsFile& file, const std::string& keyword) {
  double value = 0;
  if (file.attempt(fits_read_key_dbl, keyword.c_str(), &value, nullptr) != 0) return std::nullopt;
  return value;
}

/// An entry of the matrix that leads from pixels to coordinates, as either CD or PC and CDELT give
/// it. Axes count from 1, the fastest.
double fits_step(const FitsFile& file, int coordinate, int pixel) {
  const auto entry = [&](const char* matrix, int column) {
    return fits_number(file, fmt::format("{}{}_{}", matrix, coordinate, column));
  };
  if (entry("CD", coordinate) || entry("CD", pixel)) return entry("CD", pixel).value_or(0);
  // Without either keyword the axis has no step, although the standard would call it 1.
  const bool has_matrix = entry("PC", coordinate) || entry("PC", pixel);
  return fits_number(file, fmt::format("CDELT{}", coordinate)).value_or(has_matrix ? 1 : 0) *
         entry("PC", pixel).value_or(coordinate == pixel ? 1 : 0);
}

/// Only coordinates in a unit of length count, since FITS takes others for angles on the sky.
Coordinates fits_coordinates(const FitsFile& file, int axis, std::uint64_t count) {
  const auto keyword = [&](const char* stem) { return stem + std::to_string(axis); };
  Coordinates coordinates{keyword("CTYPE"), fits_text(file, keyword("CUNIT"))};
  const std::optional<KnownUnit> unit = find_unit(coordinates.unit);
  constexpr std::uint64_t most_coordinates = std::uint64_t{1} << 26;
  if (!unit || unit->kind != Unit::length || count > most_coordinates) return {};
  const double step = fits_step(file, axis, axis);
  const bool is_turned = axis <= 2 && (fits_step(file, axis, 3 - axis) != 0 ||
                                       fits_number(file, "CROTA2").value_or(0) != 0);
  if (step == 0 && !is_turned) return {};
  // A suffix as in "WAVE-LOG" marks steps that are not equal.
  const bool is_curved = fits_text(file, keyword("CTYPE")).find('-') != std::string::npos;
  if (is_turned || is_curved) {
    coordinates.values = {std::nan("")};
    return coordinates;
  }
  const std::uint64_t middle = count / 2 + 1;
  const double pixel = fits_number(file, keyword("CRPIX")).value_or(static_cast<double>(middle));
  const double value = fits_number(file, keyword("CRVAL")).value_or(0);
  for (std::uint64_t sample = 1; sample <= count; ++sample) {
    coordinates.values.push_back(value + step * (static_cast<double>(sample) - pixel));
  }
  return coordinates;
}

std::string fits_label(const FitsFile& file, int axis) {
  const std::string type = lower_case(fits_text(file, "CTYPE" + std::to_string(axis)));
  return type == "wave" || type == "awav" ? "wavelength" : type;
}

/// Gives the array the type of the values that BSCALE and BZERO lead to.
void read_fits_type(const FitsFile& file, FlatArray& array) {
  int type = 0;
  file.call(fits_get_img_equivtype, &type);
  const bool is_shifted =
      type == SBYTE_IMG || type == USHORT_IMG || type == ULONG_IMG || type == ULONGLONG_IMG;
  const bool is_scaled = !is_shifted && (fits_number(file, "BSCALE").value_or(1) != 1 ||
                                         fits_number(file, "BZERO").value_or(0) != 0);
  int stored = 0;
  file.call(fits_get_img_type, &stored);
  // FITS has unsigned bytes and signed wider integers, and gets the others by a shift.
  const Number number = stored < 0 || is_scaled              ? Number::floating
                        : (stored == BYTE_IMG) != is_shifted ? Number::unsigned_integer
                                                             : Number::signed_integer;
  const int bits = is_scaled ? 64 : std::abs(stored);
  array.type_name = number_name(number, bits);
  array.header.type = real_type(precision_holding(number, bits));
}

void require_fits_samples(const FitsFile& file, const Extent& extent) {
  LONGLONG start = 0;
  LONGLONG end = 0;
  file.call(fits_get_hduaddrll, nullptr, &start, &end);
  int stored = 0;
  file.call(fits_get_img_type, &stored);
  int is_compressed = 0;
  file.call(
      [&](fitsfile* own, int* status) { is_compressed = fits_is_compressed_image(own, status); });
  const double bytes = is_compressed != 0 ? 0 : count_in(extent) * std::abs(stored) / 8;
  if (std::max(start + bytes, static_cast<double>(end)) > file.size()) throw Failure(cut_short);
}

/// Blank pixels become NaN.
void read_fits_samples(const std::filesystem::path& path, int unit, Index first,
                       const Array& into) {
  const FitsFile file(path, FitsFile::Mode::read);
  file.call(fits_movabs_hdu, unit + 1, nullptr);
  float single_blank = std::nanf("");
  double double_blank = std::nan("");
  const bool is_single = into.precision() == Precision::float32;
  void* blank = is_single ? static_cast<void*>(&single_blank) : &double_blank;
  // Stored floats have their own NaN. Looking for blanks there would take infinity for one too.
  if (fits_number(file, "BITPIX") < 0) blank = nullptr;
  int has_blanks = 0;
  file.call(fits_read_img, is_single ? TFLOAT : TDOUBLE, first + 1, sample_count(into.shape()),
            blank, into.address(), &has_blanks);
}

/// The header and data unit at which the file stands, unless it has no data.
std::optional<FlatArray> listed_unit(const FitsFile& file, int type) {
  if (type != IMAGE_HDU) {
    return FlatArray{.type_name = "table", .fault = "it is a table, not an image"};
  }
  int rank = 0;
  file.call(fits_get_img_dim, &rank);
  if (rank <= 0) return std::nullopt;
  std::vector<LONGLONG> lengths(rank);
  file.call(fits_get_img_sizell, rank, lengths.data());
  FlatArray array{
      .header = {.extent = {lengths.rbegin(), lengths.rend()}, .unit = fits_text(file, "BUNIT")}};
  require_fits_samples(file, array.header.extent);
  read_fits_type(file, array);
  for (int axis = rank; axis >= 1; --axis) {
    array.header.labels.push_back(fits_label(file, axis));
    array.coordinates.push_back(fits_coordinates(file, axis, lengths[axis - 1]));
  }
  return array;
}

}  // namespace

std::vector<FlatArray> arrays_in_fits(const std::filesystem::path& path) {
  const FitsFile file(path, FitsFile::Mode::read);
  std::vector<FlatArray> arrays;
  for (int unit = 0;; ++unit) {
    int type = 0;
    const int status = file.attempt(fits_movabs_hdu, unit + 1, &type);
    if (status == END_OF_FILE) return arrays;
    FitsFile::require_success(status);
    std::optional<FlatArray> array = listed_unit(file, type);
    if (!array) continue;
    array->number = unit;
    array->name = fits_text(file, "EXTNAME");
    if (array->name.empty() && unit == 0) array->name = "PRIMARY";
    if (array->name.empty() || std::ranges::count(arrays, array->name, &FlatArray::name) > 0) {
      array->name = std::to_string(unit);
    }
    // A file that is compressed as a whole is unpacked each time that it is opened.
    array->reads_parts = file.size() == static_cast<double>(std::filesystem::file_size(path));
    array->reading_bytes = array->reads_parts ? 0 : file.size();
    array->read = [path, unit](Index first, const Array& into) {
      read_fits_samples(path, unit, first, into);
    };
    arrays.push_back(*std::move(array));
  }
}

}  // namespace undula::io
