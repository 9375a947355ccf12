#pragma once

#include <filesystem>

#include "io/picture/panels.hpp"
#include "undula/engine/output.hpp"

namespace undula::io::picture {

/// One of the `records_in` a file, with the values that a sweep has varied. It reads no samples.
Subject subject_in(const std::filesystem::path& path, const RecordInfo& record);

}  // namespace undula::io::picture
