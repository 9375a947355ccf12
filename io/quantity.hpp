// Numbers with units.
#pragma once

#include <optional>
#include <string_view>

#include "undula/engine/parameters.hpp"

namespace undula::io {

/// A text such as "532 nm" in SI units. Throws InputError unless it is a finite length or angle,
/// as `wanted` says.
double parse_quantity(std::string_view text, Unit wanted);

/// An amount of memory such as "1.5 GB", "512MiB" or "4G". Throws InputError.
Index parse_bytes(std::string_view text);

struct KnownUnit {
  Unit kind;
  double scale;  ///< What one of it is in SI units.
};
/// The unit that a file names, in either case.
std::optional<KnownUnit> find_unit(std::string_view symbol);

/// Without the spaces at either end.
std::string_view trimmed(std::string_view text);

/// For messages: "a length".
std::string_view with_article(Unit unit);

}  // namespace undula::io
