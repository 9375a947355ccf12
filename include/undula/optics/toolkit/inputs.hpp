// Numbers that a plan takes as inputs, and maps that follow from them.
//
// A varied member that an element takes through one of these functions has an exact gradient, and
// its new values need no new plan. The member itself keeps the values that the plan was made for,
// so the samples must not depend on it in any other way.
#pragma once

#include <cmath>
#include <optional>
#include <span>

#include "undula/engine/light.hpp"
#include "undula/engine/parameters.hpp"
#include "undula/optics/toolkit/interval.hpp"

namespace undula::optics {

/// Whether this member of the element that is being lowered is varied.
bool is_varied(const Light& light, const Value& member);
bool is_varied(const Light& light, const Distances& member);
bool is_varied(const Light& light, const Pair<Value>& member);

/// A table that is slow to sample, and that a gradient's plan then keeps while other numbers move.
/// It must follow from nothing but its kind, the light's grid and `numbers(plane)`.
using TableNumbers = std::function<std::vector<double>(const Plane&)>;
Map kept_table(const Light& light, const Map& table, const std::string& kind,
               const TableNumbers& numbers);
/// The same for a signal that only reads such a table.
Signal kept_table(const Light& light, const Signal& table, const std::string& kind,
                  const TableNumbers& numbers);

/// The element's member as a map, which follows its values if it is varied. The system is planned
/// again once a value has moved by more than `leeway`. With no leeway, the member is no input.
Map as_input(const Light& light, const Value& member, double leeway = INFINITY);
/// The same with `length` numbers along x. A shorter list ends in zeros.
Map as_input(const Light& light, const List<double>& member, Index length);

/// The same for a position, or none if neither of its parts is varied. The element's footprint must
/// hold for all positions within the leeway.
std::optional<Pair<Map>> as_input(const Light& light, const Pair<Value>& member, double leeway);

/// How far a varied member has moved from the values that the plan was made for. None if it is no
/// input.
std::optional<Map> change_of(const Light& light, const Value& member, double leeway = INFINITY);
std::optional<Pair<Map>> change_of(const Light& light, const Pair<Value>& member, double leeway);

/// A number that sets a wavefront can be an input too. The element gives the light the wavefront
/// that the plan is made for, and then its change as a phase, for which the grids leave this room.
struct PhaseRoom {
  /// The greatest slope of that phase, in cycles a metre. It is 0 where the light may fill its
  /// grid's band, and in a repeat, whose rounds would each need more.
  double slope = 0;
  Rectangle lit = {};
};
PerPlane<PhaseRoom> phase_room(const Light& light);

/// The light times exp(2πi·cycles), for a phase that stays within that room. If a later step asks
/// for the light's rays, the system is planned again without those inputs.
Light with_input_phase(const Light& light, const Signal& cycles);

/// The part of the window in which a plane has light.
Rectangle lit_part(const Light& light, const Plane& plane);

/// The positions of the samples along x or y, as a row or a column for maths on maps.
Map coordinates(const Grid& grid, Axis axis);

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
