// Lists of numbers that a plan takes as inputs, and the maps that are linear in them.
#pragma once

#include <span>

#include "undula/engine/light.hpp"
#include "undula/engine/parameters.hpp"

namespace undula::optics {

/// The element's member `lists`, whose Parameter has `is_input`, as a map with `length` numbers
/// along x. A shorter list ends in zeros. If the member is varied, the map follows its values.
Map as_input(const Light& light, const List<double>& lists, Index length);

/// Functions on a grid, one for each weight. Several threads call these, each with rows of its own.
class Basis {
 public:
  virtual ~Basis() = default;
  /// Adds Σ weight·function to a row of samples.
  virtual void synthesise(Index row, std::span<const Complex> weights,
                          std::span<Complex> samples) const = 0;
  /// Its adjoint: adds Σ conj(function)·sample to each weight.
  virtual void analyse(Index row, std::span<const Complex> samples,
                       std::span<Complex> weights) const = 0;
};
using Bases = PerPlane<std::shared_ptr<const Basis>>;

/// The sum of a basis with the weights that lie along x of `weights`, computed on the host when it
/// is read. Real weights must have a real basis, and give a real map.
Map combination(const Grid& grid, Map weights, Bases bases);

}  // namespace undula::optics
