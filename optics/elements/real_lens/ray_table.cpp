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

RayTable::RayTable(FieldPoints field, std::size_t factors, const Grid& grid, double tolerance,
                   double band)
    : field_(std::move(field)),
      to_chief_(field_.map.chief_slopes().by_place.inverse()),
      focal_cycles_(field_.map.focal_cycles({field_.map.chief})),
      factors_(factors),
      corner_(window_of(grid).x.low, window_of(grid).y.low),
      cell_(2 * half_widths(window_of(grid)) / cells) {
  if (grid.size.x * grid.size.y < Index{3} * nodes * nodes) return;
  const std::size_t count = first_factor + 2 * factors;
  for (int row = 0; row < nodes; ++row) {
    for (int column = 0; column < nodes; ++column)
      entries_.push_back(traced(corner_ + Vec2(column - 2, row - 2).cwiseProduct(cell_), count));
  }
  const Rectangle& lit = field_.beam.extent;
  for (int row = 0; row < cells; ++row) {
    for (int column = 0; column < cells; ++column) {
      const Vec2 middle(column + 0.5, row + 0.5);
      const Vec2 gap = (corner_ + middle.cwiseProduct(cell_) - middle_of(lit)).cwiseAbs() -
                       half_widths(lit) - cell_;
      const bool is_smooth = gap.maxCoeff() > 0 || is_right(middle, tolerance, band);
      kinds_.push_back(is_smooth ? Cell::smooth : is_obscured(middle) ? Cell::dark : Cell::rough);
    }
  }
}

bool RayTable::is_obscured(const Vec2& at) const {
  return std::ranges::all_of(
      std::array{Vec2(-1, -1), Vec2(-1, 1), Vec2(1, -1), Vec2(1, 1)}, [&](const Vec2& way) {
        const PupilRay ray{corner_ + (at + way).cwiseProduct(cell_), field_.tilt};
        bool is_hit = false;
        field_.map.lens->trace(
            field_.map.launched(field_.traced_back(ray)), [&](const Incidence& incidence) {
              const Vec2 place(incidence.leaving.position.x, incidence.leaving.position.y);
              is_hit = is_hit || (place - vec(incidence.face.aperture_center)).norm() <
                                     incidence.face.obscuration;
            });
        return is_hit;
      });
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
  const Cell kind = entries_.empty()
                        ? Cell::rough
                        : kinds_[cells * static_cast<int>(at.y()) + static_cast<int>(at.x())];
  if (kind == Cell::dark) return {NAN, NAN, NAN, NAN};
  return kind == Cell::smooth ? interpolated(at, count) : traced(place, count);
}

RayTable::Entry RayTable::traced(const Vec2& place, std::size_t count) const {
  std::array<Complex, 6> factors;
  const bool has_factors = count > first_factor;
  const PupilRay ray{place, field_.tilt};
  const RayMap::Image image =
      field_.image(ray, std::span(factors).first(has_factors ? factors_ : 0));
  Entry entry{image.ray.place.x(), image.ray.place.y(), image.cycles};
  if (!has_factors) return entry;
  const Mat2 magnification = field_.magnification(ray, image);
  const Complex scale = image.gain * std::sqrt(std::abs(magnification.determinant())) *
                        field_.tameness(magnification) * turn(focal_cycles(place, magnification));
  for (std::size_t number = 0; number < factors_; ++number) {
    const Complex factor = scale * factors[number];
    entry[first_factor + 2 * number] = factor.real();
    entry[first_factor + 2 * number + 1] = factor.imag();
  }
  return entry;
}

double RayTable::focal_cycles(const Vec2& place, const Mat2& magnification) const {
  const Mat2 relative = to_chief_ * magnification;
  if (!(relative.determinant() < 0 || relative.trace() < 0)) return focal_cycles_;
  const double own = field_.map.focal_cycles(field_.traced_back({place, field_.tilt}));
  return std::isnan(own) ? focal_cycles_ : own;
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
