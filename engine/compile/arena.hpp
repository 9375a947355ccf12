// Packs buffers into one allocation, so that those never alive together share memory.
#pragma once

#include <vector>

#include "undula/engine/shape.hpp"

namespace undula::engine {

struct Lifetime {
  Index bytes = 0;
  Index first = 0;
  Index last = 0;  ///< Included.
};

struct Arena {
  /// Multiples of 256; −1 for a buffer of no bytes.
  std::vector<Index> offsets;
  Index bytes = 0;
};

Arena pack(const std::vector<Lifetime>& lives);

}  // namespace undula::engine
