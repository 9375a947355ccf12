// Zernike polynomials on the unit disc.
#pragma once

#include <vector>

#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/inputs.hpp"

namespace undula::optics {

/// A polynomial by its radial order n and its azimuthal order m. A positive m stands for cos mθ and
/// a negative one for sin |m|θ, with θ from +x towards +y.
struct ZernikeMode {
  int radial = 0;
  int azimuthal = 0;

  /// Noll's numbers start at 1. Even ones have the cosine, and odd ones the sine.
  static ZernikeMode noll(Index number);
  /// ANSI Z80.28's numbers, (n(n + 2) + m)/2, start at 0.
  static ZernikeMode ansi(Index number);
  /// Fringe numbers start at 1, and end with 37 for n = 12, m = 0.
  static ZernikeMode fringe(Index number);

  /// What scales a peak of 1 on the rim to an r.m.s. of 1 over the disc.
  double norm() const;

  bool operator==(const ZernikeMode&) const = default;
};

/// Polynomials, each times a factor. They share their recurrences, which are stable at high orders.
class ZernikeSeries {
 public:
  struct Term {
    ZernikeMode mode;
    double factor = 1;  ///< On an r.m.s. of 1.
  };
  explicit ZernikeSeries(const std::vector<Term>& terms);

  /// The highest radial order.
  int degree() const { return degree_; }
  /// Sets one value for each term, at a point in units of the radius.
  void evaluate(Point at, std::span<double> values) const;
  /// The sum of the terms there.
  double operator()(Point at) const;

 private:
  /// Calls `visit(term, value)` for each term.
  template <class Visit>
  void for_each_term(Point at, const Visit& visit) const;

  struct Use {
    std::size_t term;
    double factor;
    bool is_sine;
  };
  /// One Jacobi polynomial: (slope·t + offset) times the one before, less `fall` times that before.
  struct Step {
    double slope = 0;
    double offset = 1;
    double fall = 0;
    std::vector<Use> uses;
  };

  std::vector<std::vector<Step>> steps_;  ///< By azimuthal order, and then by degree.
  int degree_ = 0;
};

/// The series on a disc in a grid, with zero past `reach` times its radius. A sample on
/// that rim is inside.
std::shared_ptr<const Basis> zernike_basis(std::shared_ptr<const ZernikeSeries> series,
                                           const Grid& grid, const Pose& place, double radius,
                                           double reach = 1);

/// The last of Noll's numbers that is taken, which ends the radial order 100.
inline constexpr Index last_noll_number = 5151;
inline constexpr Index last_fringe_number = 37;

}  // namespace undula::optics
