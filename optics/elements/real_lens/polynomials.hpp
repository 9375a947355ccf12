// Polynomials on Chebyshev's nodes.
#pragma once

#include "optics/elements/real_lens/ray_map.hpp"

namespace undula::optics {

/// One of `count` nodes between −1 and 1.
double chebyshev_node(int number, int count);

/// The polynomial that is 1 at one of those nodes and 0 at the others. It levels off past ±1.
double lagrange(int number, int count, double at);

/// The polynomial in x and y that fits a function over a box, and levels off outside it. The
/// ellipse within the box counts most, and a NaN does not count. The degree is 4 if that meets the
/// tolerance, and otherwise 8.
class SmoothFit {
 public:
  using Function = std::function<Complex(const Vec2&)>;

  SmoothFit(const Vec2& middle, const Vec2& half, double tolerance, const Function& function);

  Complex operator()(const Vec2& place) const;
  /// The polynomial without that levelling, and the gradient of its real part.
  Complex extrapolated(const Vec2& place) const;
  Vec2 real_slope(const Vec2& place) const;

 private:
  /// The box is the square from −1 to 1.
  Complex in_box(const Vec2& at) const;
  /// Returns the greatest misfit.
  double fit(int degree, const Function& function);

  Vec2 middle_;
  Vec2 half_;
  int degree_ = 0;
  std::vector<Complex> coefficients_;
};

}  // namespace undula::optics
