// A plain executor in double precision: no fusion, no blocks, no FFT.
#pragma once

#include "undula/engine/system.hpp"

namespace undula::testing {

/// The samples of a signal, by the definitions of the primitives.
Array reference(const Signal& signal, const Array& input = {});

/// The system's records, and under the name "" the field that leaves it. For small grids only.
Records reference(const System& system, const Input& input, const Options& options = {});

}  // namespace undula::testing
