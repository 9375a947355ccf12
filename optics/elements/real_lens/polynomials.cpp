#include "optics/elements/real_lens/polynomials.hpp"

#include <algorithm>
#include <numbers>

namespace undula::optics {
namespace {

/// Horner's scheme, whose loops the compiler unrolls. The terms go row by row in the power of y.
template <int degree>
Complex polynomial_at(const std::vector<Complex>& coefficients, double x, double y) {
  Complex total = 0;
  std::size_t term = (degree + 1) * (degree + 2) / 2;
#pragma GCC unroll 16
  for (int of_y = degree; of_y >= 0; --of_y) {
    Complex row = coefficients[--term];
#pragma GCC unroll 16
    for (int of_x = degree - of_y; of_x > 0; --of_x) row = row * x + coefficients[--term];
    total = total * y + row;
  }
  return total;
}

constexpr int low_degree = 4;
constexpr int high_degree = 8;

}  // namespace

double chebyshev_node(int number, int count) {
  return std::sin(std::numbers::pi * (2 * number + 1 - count) / (2 * count));
}

double lagrange(int number, int count, double at) {
  double product = 1;
  for (int other = 0; other < count; ++other) {
    if (other == number) continue;
    product *= (std::clamp(at, -1.0, 1.0) - chebyshev_node(other, count)) /
               (chebyshev_node(number, count) - chebyshev_node(other, count));
  }
  return product;
}

SmoothFit::SmoothFit(const Vec2& middle, const Vec2& half, double tolerance,
                     const Function& function)
    : middle_(middle), half_(half.cwiseMax(1 / endless)) {
  if (fit(low_degree, function) > tolerance) fit(high_degree, function);
}

double SmoothFit::fit(int degree, const Function& function) {
  const int nodes = 3 * degree / 2 + 1;
  const int terms = (degree + 1) * (degree + 2) / 2;
  Eigen::MatrixXd powers = Eigen::MatrixXd::Zero(Index{nodes} * nodes, terms);
  Eigen::MatrixX2d values = Eigen::MatrixX2d::Zero(powers.rows(), 2);
  for (int row = 0; row < powers.rows(); ++row) {
    const Vec2 at(chebyshev_node(row % nodes, nodes), chebyshev_node(row / nodes, nodes));
    const Complex value = function(middle_ + at.cwiseProduct(half_));
    if (std::isnan(std::norm(value))) continue;
    const double weight = at.norm() < 1.05 ? 1 : 0.01;
    values.row(row) << weight * value.real(), weight * value.imag();
    double first = weight;
    for (int of_y = 0, term = 0; of_y <= degree; ++of_y, first *= at.y()) {
      double power = first;
      for (int of_x = 0; of_x + of_y <= degree; ++of_x, power *= at.x())
        powers(row, term++) = power;
    }
  }
  // The ridge keeps the fit tame where many rays are lost.
  const Eigen::MatrixXd normal =
      powers.transpose().lazyProduct(powers) + 1e-11 * Eigen::MatrixXd::Identity(terms, terms);
  const Eigen::MatrixX2d solved = normal.llt().solve(powers.transpose().lazyProduct(values));
  degree_ = degree;
  coefficients_.clear();
  for (int term = 0; term < terms; ++term)
    coefficients_.emplace_back(solved(term, 0), solved(term, 1));
  return (powers.lazyProduct(solved) - values).cwiseAbs().maxCoeff();
}

Complex SmoothFit::operator()(const Vec2& place) const {
  return in_box((place - middle_).cwiseQuotient(half_).cwiseMax(-1).cwiseMin(1));
}

Complex SmoothFit::extrapolated(const Vec2& place) const {
  return in_box((place - middle_).cwiseQuotient(half_));
}

Vec2 SmoothFit::real_slope(const Vec2& place) const {
  constexpr double step = 1e-4;
  const Vec2 at = (place - middle_).cwiseQuotient(half_);
  const auto along = [&](int axis) {
    const Vec2 move = step * Vec2::Unit(axis);
    return (in_box(at + move) - in_box(at - move)).real() / (2 * step * half_[axis]);
  };
  return {along(0), along(1)};
}

Complex SmoothFit::in_box(const Vec2& at) const {
  return degree_ == low_degree ? polynomial_at<low_degree>(coefficients_, at.x(), at.y())
                               : polynomial_at<high_degree>(coefficients_, at.x(), at.y());
}

}  // namespace undula::optics
