// Refusing a system that is too large to plan, without planning any of it.
#pragma once

#include <map>

#include "undula/engine/system.hpp"

namespace undula::engine {

/// Planning keeps a few hundred bytes for each combination of z, wavelength and batch.
inline constexpr Index most_planes = 10'000'000;

/// What the input and the steps' parameters alone tell of a job's planes.
struct Foresight {
  /// The longest that any of them is along each axis.
  Shape planes;
  /// Not 0 along the axes where one of them has Lowering::trial_length entries.
  PerAxis<0> has_trial_length;
  Index inner_steps = 0;
};

/// A system within a system is not a step, but stands for its own.
std::vector<Element> steps_of(const System& system);

/// Throws InputError, naming the step, if the parameters take the system past `most_planes` or
/// Lowering::most_inner_steps. Lowering counts the steps that this cannot foresee.
Foresight foresee(const System& system, const Input& input);

/// By step, the memory of the maps that must be held whole. Throws InputError if those alone do
/// not fit, since planning may already read them.
std::map<Index, Index> memory_of_maps(const System& system, const Options& options);

}  // namespace undula::engine
