#include "optics/elements/real_lens/ray_table.hpp"

#include "undula/optics/toolkit/geometry.hpp"

namespace undula::optics {
namespace {

/// Lagrange's weights for the nodes from −2 to 3.
std::array<double, 6> quintic_weights(double at) {
  std::array<double, 6> weights{-1. / 120, 1. / 24, -1. / 12, 1. / 12, -1. / 24, 1. / 120};
  double before = 1;
  double after = 1;
  for (int node = 0; node < 6; ++node) {
    weights[node] *= before;
    weights[5 - node] *= after;
    before *= at + 2 - node;
    after *= at - 3 + node;
  }
  return weights;
}

}  // namespace

RayTable::RayTable(RayMap map, std::size_t factors, const Grid& grid, const Rectangle& lit,
                   double tolerance, double band)
    : map_(std::move(map)),
      factors_(factors),
      corner_(window_of(grid).x.low, window_of(grid).y.low),
      cell_(2 * half_widths(window_of(grid)) / cells) {
  if (grid.size.x * grid.size.y < Index{3} * nodes * nodes) return;
  const std::size_t count = first_factor + 2 * factors;
  for (int row = 0; row < nodes; ++row) {
    for (int column = 0; column < nodes; ++column)
      entries_.push_back(traced(corner_ + Vec2(column - 2, row - 2).cwiseProduct(cell_), count));
  }
  for (int row = 0; row < cells; ++row) {
    for (int column = 0; column < cells; ++column) {
      const Vec2 middle(column + 0.5, row + 0.5);
      const Vec2 gap = (corner_ + middle.cwiseProduct(cell_) - middle_of(lit)).cwiseAbs() -
                       half_widths(lit) - cell_;
      is_smooth_.push_back(gap.maxCoeff() > 0 || is_right(middle, tolerance, band));
    }
  }
}

bool RayTable::is_right(const Vec2& at, double tolerance, double band) const {
  const std::size_t count = first_factor + 2 * factors_;
  const Entry right = traced(corner_ + at.cwiseProduct(cell_), count);
  const Entry guess = interpolated(at, count);
  const auto miss = [&](std::size_t number) { return std::abs(guess[number] - right[number]); };
  double size = 0;
  double of_factors = 0;
  for (std::size_t number = first_factor; number < count; ++number) {
    size += std::abs(right[number]);
    of_factors += miss(number);
  }
  return full_turn * (band * (miss(0) + miss(1)) + miss(2)) + of_factors / size < tolerance;
}

RayTable::Entry RayTable::at(const Vec2& place, std::size_t count) const {
  const Vec2 at = (place - corner_).cwiseQuotient(cell_);
  const bool is_known =
      !entries_.empty() && is_smooth_[cells * static_cast<int>(at.y()) + static_cast<int>(at.x())];
  return is_known ? interpolated(at, count) : traced(place, count);
}

RayTable::Entry RayTable::traced(const Vec2& place, std::size_t count) const {
  std::array<Complex, 6> factors;
  const bool has_factors = count > first_factor;
  const RayMap::Image image =
      has_factors ? map_({place}, std::span(factors).first(factors_)) : map_({place});
  Entry entry{image.ray.place.x(), image.ray.place.y(), image.cycles};
  if (!has_factors) return entry;
  const double scale =
      image.gain * std::sqrt(std::abs(map_.magnification({place}, image).determinant()));
  for (std::size_t number = 0; number < factors_; ++number) {
    entry[first_factor + 2 * number] = scale * factors[number].real();
    entry[first_factor + 2 * number + 1] = scale * factors[number].imag();
  }
  return entry;
}

RayTable::Entry RayTable::interpolated(const Vec2& at, std::size_t count) const {
  const int column = static_cast<int>(at.x());
  const int row = static_cast<int>(at.y());
  const std::array<double, order> along_x = quintic_weights(at.x() - column);
  const std::array<double, order> along_y = quintic_weights(at.y() - row);
  Entry entry{};
  for (std::size_t number = 0; number < count; ++number) {
    for (int j = 0; j < order; ++j) {
      const Entry* line = &entries_[(row + j) * nodes + column];
      double total = 0;
      for (int i = 0; i < order; ++i) total += along_x[i] * line[i][number];
      entry[number] += along_y[j] * total;
    }
  }
  return entry;
}

}  // namespace undula::optics
