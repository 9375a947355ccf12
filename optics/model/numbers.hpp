// Parameters that are numbers, to and from dense float64 arrays laid out as `Arrays` says.
#pragma once

#include "undula/engine/parameters.hpp"

namespace undula::engine {

/// `part` picks from a pair: "x", "y", "xy" for one number that stands for both, or empty for both.
/// Throws InputError if the slot does not hold continuous real numbers.
Array numbers_in(const Slot& slot, std::string_view part);

/// `length` numbers along x. A shorter list ends in zeros.
Array numbers_in(const List<double>& lists, Index length);

void put_numbers(const Slot& slot, std::string_view part, const Array& numbers);

}  // namespace undula::engine
