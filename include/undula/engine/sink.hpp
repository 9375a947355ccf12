// Sinks of planes.
#pragma once

#include "undula/engine/array.hpp"

namespace undula {

/// Takes the planes of one record as they are computed.
class Sink {
 public:
  virtual ~Sink() = default;
  /// `samples` is on the CPU, spans all of x, y and polarization, has adjacent samples along x, and
  /// is valid only during the call. Each plane comes once, from one thread at a time.
  virtual void write(const Position& first, const Array& samples) = 0;
};

}  // namespace undula
