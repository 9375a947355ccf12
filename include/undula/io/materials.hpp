// Materials from users' own files. What is wrong with one is thrown as InputError, with its line.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "undula/engine/material.hpp"

namespace undula {

/// The glasses of a Zemax catalogue, `.agf`, by the names that it gives them. They do not absorb.
std::map<std::string, Material> read_glass_catalogue(const std::filesystem::path& path);

/// One glass of such a catalogue, by its name in any letter case.
Material read_glass(const std::filesystem::path& path, std::string_view name);

/// The material of a YAML file in the format of refractiveindex.info. It is valid where the file
/// gives both n and κ, or wherever it gives n if κ is left out.
Material read_index_file(const std::filesystem::path& path, bool with_absorption = true);

}  // namespace undula
