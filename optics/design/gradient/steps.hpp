// The small steps by which varied numbers are moved for a difference.
#pragma once

#include "engine/array/box.hpp"
#include "optics/design/gradient/variables.hpp"
#include "optics/model/lowered.hpp"

namespace undula::engine {

/// Numbers of one parameter that move together, since each acts on planes of its own.
struct Direction {
  std::string name;
  Position first;  ///< Among the parameter's values.
  Value steps;     ///< How far each moves, along the plane axes from `first`.

  /// The place among the parameter's values of the number that acts on a plane.
  Position entry_for(const Position& plane) const {
    return offset(first, Box{plane, {}}.within(steps.shape()).first);
  }
};

/// Steps from the values that one graph was lowered for.
class Steps {
 public:
  Steps(const Variables& variables, Arrays values, const Lowered& lowered);

  const Array& values(const std::string& name) const { return values_.at(name); }
  /// For the numbers in `planes` from `first` on, each a `share` of its scale or up to half more.
  Direction direction(const std::string& name, const Position& first, const Shape& planes,
                      double share) const;
  Arrays moved(const Direction& direction, double steps) const;
  /// The values, with each number of one parameter moved by its own step.
  Arrays nudged(const std::string& name, double share) const;

 private:
  const Variables* variables_;
  Arrays values_;
  double angle_scale_;
};

}  // namespace undula::engine
