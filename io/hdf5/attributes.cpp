// Attributes and small datasets, which are read and written whole.
#include <fmt/core.h>

#include "io/hdf5/library.hpp"
#include "io/names.hpp"

namespace undula::io::hdf5 {
namespace {

/// Attributes and coordinates are read whole, so a damaged length must not be believed.
constexpr hssize_t most_small_values = hssize_t{1} << 26;

std::size_t small_count(hid_t space) {
  const hssize_t count = checked(H5Sget_simple_extent_npoints(space));
  if (count > most_small_values) {
    throw Failure(
        fmt::format("it has {} coordinates, over the limit of {}", count, most_small_values));
  }
  return count;
}

void write_values(hid_t object, const char* name, hid_t type, const Extent& extent,
                  const void* values) {
  const Handle attribute(
      H5Acreate2(object, name, type, space_of(extent), H5P_DEFAULT, H5P_DEFAULT));
  if (extent != Extent{0}) checked(H5Awrite(attribute, type, values));
}

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

/// Frees the texts that HDF5 has allocated.
std::vector<std::string> taken_over(const std::vector<char*>& pointers) {
  std::vector<std::string> texts;
  for (char* pointer : pointers) {
    texts.emplace_back(pointer == nullptr ? "" : pointer);
    H5free_memory(pointer);
  }
  return texts;
}

/// The type that h5py reads as `str`.
Handle text_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(type, H5T_VARIABLE));
  checked(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

}  // namespace

bool has_attribute(hid_t object, const char* name) { return checked(H5Aexists(object, name)) > 0; }

std::vector<double> read_numbers(hid_t object, const char* attribute) {
  if (!has_attribute(object, attribute)) {
    throw Failure(fmt::format("the attribute \"{}\" is missing", attribute));
  }
  const Handle opened(H5Aopen(object, attribute, H5P_DEFAULT));
  std::vector<double> values(small_count(Handle(H5Aget_space(opened))));
  if (!values.empty() && H5Aread(opened, H5T_NATIVE_DOUBLE, values.data()) < 0) {
    throw Failure(fmt::format("the attribute \"{}\" does not hold real numbers", attribute));
  }
  return values;
}

std::vector<double> read_numbers(hid_t dataset) {
  std::vector<double> values(small_count(Handle(H5Dget_space(dataset))));
  checked(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  return values;
}

std::vector<std::string> read_texts(hid_t object, const char* attribute) {
  if (!has_attribute(object, attribute)) return {};
  const Handle opened(H5Aopen(object, attribute, H5P_DEFAULT));
  // HDF5 converts neither between fixed and variable lengths nor between character sets.
  const Handle type(H5Aget_type(opened));
  const std::size_t count = small_count(Handle(H5Aget_space(opened)));
  if (H5Tget_class(type) != H5T_STRING || count == 0) return {};

  if (checked(H5Tis_variable_str(type)) > 0) {
    std::vector<char*> pointers(count);
    checked(H5Aread(opened, type, static_cast<void*>(pointers.data())));
    return taken_over(pointers);
  }
  std::vector<std::string> texts;
  const std::size_t length = H5Tget_size(type);
  std::string all(count * length, '\0');
  checked(H5Aread(opened, type, all.data()));
  for (std::size_t number = 0; number < count; ++number) {
    const std::string padded = all.substr(number * length, length);
    texts.push_back(padded.substr(0, padded.find('\0')));
  }
  return texts;
}

std::vector<std::string> read_texts(hid_t dataset) {
  const Handle type(H5Dget_type(dataset));
  if (H5Tis_variable_str(type) <= 0) return {};
  std::vector<char*> pointers(small_count(Handle(H5Dget_space(dataset))));
  checked(
      H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(pointers.data())));
  return taken_over(pointers);
}

std::string read_text(hid_t object, const char* attribute) {
  return joined(read_texts(object, attribute));
}

void write_attribute(hid_t object, const char* name, int value) {
  write_values(object, name, H5T_NATIVE_INT, {}, &value);
}

void write_attribute(hid_t object, const char* name, const std::vector<double>& values) {
  write_values(object, name, H5T_NATIVE_DOUBLE, {values.size()}, values.data());
}

void write_attribute(hid_t object, const char* name, const std::string& text) {
  const char* pointer = text.c_str();
  write_values(object, name, text_type(), {}, static_cast<const void*>(&pointer));
}

void write_attribute(hid_t object, const char* name, const std::vector<std::string>& texts) {
  write_values(object, name, text_type(), {texts.size()},
               static_cast<const void*>(pointers_to(texts).data()));
}

Handle write_dataset(hid_t group, const std::string& name, const Extent& extent,
                     const std::vector<double>& values, hid_t stored_type) {
  Handle dataset(H5Dcreate2(group, name.c_str(), stored_type, space_of(extent), H5P_DEFAULT,
                            H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  return dataset;
}

Handle write_dataset(hid_t group, const std::string& name, const std::vector<std::string>& texts) {
  const Handle type = text_type();
  Handle dataset(H5Dcreate2(group, name.c_str(), type, space_of({texts.size()}), H5P_DEFAULT,
                            H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                   static_cast<const void*>(pointers_to(texts).data())));
  return dataset;
}

}  // namespace undula::io::hdf5
