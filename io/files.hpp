// What scenes and the program need of HDF5 files, beyond the public interface.
#pragma once

#include <map>

#include "undula/io/hdf5.hpp"

namespace undula::io {

/// Throws InputError unless a result file can hold a record of this name.
void check_record_name(std::string_view name);

/// The records at the top of a file, in the order of their names.
std::vector<RecordInfo> records_in(const std::filesystem::path& path);
/// One of those, which is found without reading the others.
std::optional<RecordInfo> record_in(const std::filesystem::path& path, const std::string& name);

/// Writes a file of plain datasets by these names, with the six axes of a record but no
/// coordinates.
void write_datasets(const std::filesystem::path& path, const std::map<std::string, Array>& arrays);

}  // namespace undula::io
