// The steps' tables of parameters, as texts for people.
#pragma once

#include <string>

namespace undula::cli {

/// Each type of step, with a sentence about it.
std::string list_of_steps();
/// The keys of one type of step. Throws InputError, with the nearest type, for an unknown one.
std::string help_on_step(const std::string& type);
/// The text of docs/elements.md.
std::string markdown_reference();

}  // namespace undula::cli
