// Whether one table, at three values of a number, is smooth enough to be differenced.
#pragma once

#include <array>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

#include "optics/design/gradient/tables.hpp"

namespace undula::engine {

/// A table's second difference over its greatest sample. For a phase that is the square of the
/// step in radians, and a sixth of it is the relative error of the slope.
inline constexpr double roughest = 4e-6;

struct Stencil {
  std::array<double, 2> moves;  ///< In steps.
  std::array<double, 3> slope;
  std::array<double, 3> curvature;
};
/// The one-sided ones serve at the end of a range, and beside a jump.
inline constexpr std::array<Stencil, 3> stencils{{{{1, -1}, {0, 0.5, -0.5}, {-2, 1, 1}},
                                                  {{1, 2}, {-1.5, 2, -0.5}, {1, -2, 1}},
                                                  {{-1, -2}, {1.5, -2, 0.5}, {1, -2, 1}}}};

/// A step of whole wavelengths looks smooth, so the tables this far along it are looked at too.
inline constexpr double part_way = 2 - std::numbers::phi;

/// Whether the table's global phase is differenced apart. That is done while planning, so a table
/// that follows a varied map is left whole. An exact one holds points or exponents, and has none.
bool has_own_phase(const Signal& table);

/// A plane of `other`, and the angle by which it was turned back to be like `table`.
std::pair<Array, double> aligned(const Signal& other, const Position& plane, const Array& table);

/// Σ weight·plane, of dense complex128 planes.
Array combined(const std::array<Array, 3>& planes, const std::array<double, 3>& weights);

/// The angle, with as many whole turns as bring it nearest to `expected`.
double unwrapped(double angle, double expected);

/// The global phases of a plane at the stencil's two moves, and part way along the first.
struct Phases {
  double near = 0;
  double far = 0;
  double between = 0;

  /// Their change over one step, if they lie on a parabola whose slope is about `rate`.
  std::optional<double> change(const Stencil& stencil, double rate) const;
};

/// What three planes of a table show.
struct Finding {
  bool changes = false;
  double roughness = 0;
  /// Its second difference is about as large as its first.
  bool may_jump = false;
  /// Its second difference is not small beside its first, as where it is faint but sharply curved.
  bool bends = false;
  std::vector<Phases> phases;  ///< For each plane.
  /// The change of each plane over one step, if there is room to keep it.
  std::vector<Array> differences;
};

/// Looks at all planes, or up to the first that is too rough. `inner` is the table part way along
/// the step.
Finding inspected(const std::array<Signal, 3>& tables, const Signal& inner, const Stencil& stencil,
                  KeptTables& kept);

/// Whether any sample of two signals' tables differs.
bool differ(const Signal& table, const Signal& other, KeptTables& kept);

}  // namespace undula::engine
