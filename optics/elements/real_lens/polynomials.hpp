// Polynomials on Chebyshev's nodes.
#pragma once

#include "optics/elements/real_lens/ray_map.hpp"

namespace undula::optics {

/// One of `count` nodes between −1 and 1.
double chebyshev_node(int number, int count);

/// The polynomial that is 1 at one of those nodes and 0 at the others. It levels off past ±1.
double lagrange(int number, int count, double at);

/// The polynomial in x and y that fits a function over a box, and levels off outside it. The
/// ellipse within the box counts most, and a NaN does not count.
class SmoothFit {
 public:
  SmoothFit(const Vec2& middle, const Vec2& half,
            const std::function<Complex(const Vec2&)>& function);

  Complex operator()(const Vec2& place) const;

 private:
  static constexpr int degree = 8;
  static constexpr int terms = (degree + 1) * (degree + 2) / 2;
  Vec2 middle_;
  Vec2 half_;
  std::array<Complex, terms> coefficients_;
};

}  // namespace undula::optics
