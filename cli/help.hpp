// The steps' tables of parameters, as texts for people.
#pragma once

#include <string>

namespace undula::cli {

/// Each type of step, with a sentence about it.
std::string list_of_steps();
/// The keys of one type of step. Throws InputError, with the nearest type, for an unknown one.
std::string help_on_step(const std::string& type);
/// The names of the built-in materials, by catalogue.
std::string list_of_materials();
/// The text of docs/elements.md.
std::string markdown_reference();

}  // namespace undula::cli
