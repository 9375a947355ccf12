// Random numbers that depend on a seed and a place alone, so that neither threads nor devices
// change them.
#pragma once

#include <cstdint>

#include "undula/engine/light.hpp"

namespace undula::optics {

/// Independent numbers for each seed, stream and pair of indices. An element takes a stream of its
/// own, to keep its numbers apart from those of others with the same seed.
struct RandomStream {
  std::uint64_t seed = 0;
  std::uint32_t stream = 0;

  /// Independent, between 0 and 1, and never either.
  struct Uniforms {
    double first;
    double second;
  };

  /// The stream of a later repetition. That of the first, number 0, is this one.
  RandomStream in_repetition(Index number) const;

  // For functions that are sampled on the host.
  Uniforms uniforms(Index column, Index row) const;
  double standard_normal(Index column, Index row) const;

  // These two are drawn afresh in each of the light's repetitions.

  /// A count for each sample. A negative mean counts as zero.
  Signal poisson(const Light& light, const Signal& mean) const;

  /// A normal number about zero for each sample.
  Signal normal(const Light& light, const Signal& deviation) const;
};

}  // namespace undula::optics
