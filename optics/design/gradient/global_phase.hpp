// The phase that all samples of a table's plane share.
//
// A distance d turns that phase by 2πd/λ, which can be 10¹⁰ times faster than it changes the rest
// of the table. No one step resolves both, so their derivatives are found apart. Most losses do not
// depend on the global phase at all, and its rounding errors must then stay out of the gradient.
#pragma once

#include <array>
#include <map>
#include <unordered_map>
#include <vector>

#include "engine/array/varied_maps.hpp"
#include "engine/graph/primitives.hpp"

namespace undula::engine {

/// The angle by which `other` is turned from `table`. Zero if turning does not make them alike.
/// Both are dense and in complex128.
double relative_phase(const Array& table, const Array& other);

/// What the form of a graph proves about the global phases of its tables.
class GlobalPhases {
 public:
  /// `order` is all that the roots need, each signal after its inputs.
  GlobalPhases(std::vector<Signal> order, const std::vector<Signal>& roots);

  /// Whether no root changes if tables turn together, each by its degree times one angle. They are
  /// given by their places in `order`. The tables of a chain share their work, so that asking about
  /// each of them takes linear time.
  bool is_idle(const std::map<std::size_t, Index>& degrees);

  /// Light that is a sum of terms has a table for each, and one distance turns them all. No single
  /// phase is idle then. This takes from the changes of the tables' phases what the fastest have in
  /// common, if that is idle. It may differ along `planes`, and with the wavelength.
  void remove_common_phase(std::map<std::size_t, Value>& phases, Shape planes);

 private:
  class Walk;
  /// A place at which one signal alone carries the phase, and the planes of the table.
  using Bottleneck = std::pair<std::size_t, std::array<Index, 3>>;

  std::vector<Signal> order_;
  std::unordered_map<const Node*, std::size_t> places_;
  /// By place. That of a root lies past the end.
  std::vector<std::size_t> last_uses_;
  std::map<Bottleneck, bool> verdicts_;
};

/// The complex factors that follow from numbers as the plan runs, such as a plate's transmission,
/// and on whose global phase no root depends.
std::vector<Signal> idle_factors(const std::vector<Signal>& roots);

/// A plane's cotangent, less the part that turns the global phase of `table`, which is dense and in
/// complex128. It is linear, so it serves the terms of a cotangent too.
Array without_phase_derivative(const Array& cotangent, const Array& table);

/// The sources that turn the phase of a whole plane through a Phasor, where a root may depend on
/// it.
std::vector<const VariedSource*> sources_of_global_phases(const std::vector<Signal>& roots);

}  // namespace undula::engine
