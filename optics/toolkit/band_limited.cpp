// A filtered shape is a sum over the pixels of the shape's Legendre moments in each, times the
// filter's responses to those polynomials. Only pixels on an edge have moments past the first, and
// the first changes only there, so the work grows with the length of the edges.
#include "undula/optics/toolkit/band_limited.hpp"

#include <algorithm>
#include <mutex>

#include "undula/optics/toolkit/quadrature.hpp"

namespace undula::optics {
namespace {

using Point = Pair<double>;
using std::numbers::pi;

constexpr int most_orders = 6;
using Moments = std::array<std::array<double, most_orders>, most_orders>;

/// A share that only rounding keeps from 0 or 1.
bool is_uniform(double share) { return share < 1e-10 || share > 1 - 1e-10; }

/// The integrals from −1/2 to t of the Legendre polynomials on a pixel.
std::array<double, most_orders> legendre_integrals(double t) {
  std::array<double, most_orders + 1> values{1, 2 * t};
  for (int order = 1; order < most_orders; ++order) {
    values[order + 1] =
        ((2 * order + 1) * 2 * t * values[order] - order * values[order - 1]) / (order + 1);
  }
  std::array<double, most_orders> integrals{t + 0.5};
  for (int order = 1; order < most_orders; ++order) {
    integrals[order] = (values[order + 1] - values[order - 1]) / (4 * order + 2);
  }
  return integrals;
}

class FilteredShape {
 public:
  FilteredShape(AreaShare shape, double finest, const LowPass& filter, const Grid& grid)
      : shape_(std::move(shape)),
        grid_(grid),
        reach_(filter.reach()),
        width_(grid.size.x),
        orders_(filter.ripple() < 5e-6 ? most_orders : 4),
        responses_(orders_, std::vector<double>(2 * reach_ + 1)) {
    // A smallest cell is taken to be evenly grey, which moves its edge by a part of its size.
    const double cells = std::max(0.1 / std::sqrt(filter.ripple()),
                                  4 * std::max(grid.pitch.x, grid.pitch.y) / finest);
    depth_ = static_cast<int>(std::min(std::ceil(std::log2(cells)), 9.0));
    const auto rule = gauss_legendre(12);
    for (Index tap = -reach_; tap <= reach_; ++tap) {
      const auto offset = static_cast<double>(tap);
      for (const auto& [node, weight] : rule) {
        for (int order = 1; order < orders_; ++order) {
          responses_[order][tap + reach_] += (order + 0.5) * weight * std::legendre(order, node) *
                                             filter.impulse(offset - node / 2);
        }
      }
      responses_[0][tap + reach_] = filter.step(offset + 0.5) - (tap >= 0 ? 1 : 0);
    }
  }

  void paint(double* samples) const {
    std::vector<double> before(width_);
    std::vector<std::vector<double>> rows(orders_, std::vector<double>(width_));
    std::vector<double> rise(width_);
    for (Index y = -reach_ - 1; y < grid_.size.y + reach_; ++y) {
      filter_row(y, rows);
      if (y >= 0 && y < grid_.size.y) {
        std::transform(rows[0].begin(), rows[0].end(), samples + y * width_, samples + y * width_,
                       std::plus{});
      }
      std::ranges::transform(rows[0], before, rise.begin(), std::minus{});
      before = rows[0];
      if (y < -reach_) continue;
      for (int order = 0; order < orders_; ++order)
        spread_along_y(order == 0 ? rise : rows[order], order, y, samples);
    }
  }

 private:
  /// One row's moments of each order in y, filtered along x.
  void filter_row(Index y, std::vector<std::vector<double>>& rows) const {
    for (std::vector<double>& row : rows) std::ranges::fill(row, 0);
    double previous = -1;
    const auto add = [&](std::vector<double>& row, Index x, int order, double weight) {
      for (Index to = std::max<Index>(x - reach_, 0); to <= std::min(x + reach_, width_ - 1);
           ++to) {
        row[to] += weight * responses_[order][to - x + reach_];
      }
    };
    for_each_run(y, -reach_ - 1, width_ + reach_, [&](Index first, Index end, double share) {
      if (previous >= 0 && share != previous) add(rows[0], first, 0, share - previous);
      previous = share;
      for (Index x = std::max<Index>(first, 0); x < std::min(end, width_); ++x) rows[0][x] += share;
      if (is_uniform(share)) return;
      Moments moments{};
      add_moments({grid_.coordinate(Axis::x, first), grid_.coordinate(Axis::y, y)}, {}, 1, share,
                  moments);
      for (int up = 0; up < orders_; ++up) {
        for (int across = 1; across < orders_; ++across)
          add(rows[up], first, across, moments[up][across]);
        if (up == 0) continue;
        // An even pixel is a step up and a step down.
        add(rows[up], first, 0, moments[up][0]);
        add(rows[up], first + 1, 0, -moments[up][0]);
        if (first >= 0 && first < width_) rows[up][first] += moments[up][0];
      }
    });
  }

  /// Calls `visit(first, end, share)` for runs of uniform pixels, and for each pixel on an edge.
  template <class Visit>
  void for_each_run(Index y, Index first, Index end, const Visit& visit) const {
    constexpr Index longest = 256;
    const Index count = end - first;
    if (count <= longest) {
      const double middle =
          (grid_.coordinate(Axis::x, first) + grid_.coordinate(Axis::x, end - 1)) / 2;
      const double share = shape_({middle, grid_.coordinate(Axis::y, y)},
                                  {static_cast<double>(count) * grid_.pitch.x, grid_.pitch.y});
      if (is_uniform(share)) return visit(first, end, std::round(share));
      if (count == 1) return visit(first, end, share);
    }
    for_each_run(y, first, first + count / 2, visit);
    for_each_run(y, first + count / 2, end, visit);
  }

  /// Adds the moments of a square cell, whose middle and size are in pixels.
  void add_moments(Point pixel, Point middle, double size, double share, Moments& moments) const {
    if (is_uniform(share) || size <= std::exp2(-depth_)) {
      if (share < 1e-10) return;
      const auto integrals = [&](double at) {
        auto both = legendre_integrals(at + size / 2);
        std::ranges::transform(both, legendre_integrals(at - size / 2), both.begin(), std::minus{});
        return both;
      };
      const auto across = integrals(middle.x);
      const auto up = integrals(middle.y);
      for (int row = 0; row < orders_; ++row) {
        for (int column = 0; column < orders_; ++column)
          moments[row][column] += share * up[row] * across[column];
      }
      return;
    }
    for (const double right : {-0.25, 0.25}) {
      for (const double up : {-0.25, 0.25}) {
        const Point quarter{middle.x + right * size, middle.y + up * size};
        const double own =
            shape_({pixel.x + quarter.x * grid_.pitch.x, pixel.y + quarter.y * grid_.pitch.y},
                   {size / 2 * grid_.pitch.x, size / 2 * grid_.pitch.y});
        add_moments(pixel, quarter, size / 2, own, moments);
      }
    }
  }

  void spread_along_y(const std::vector<double>& row, int order, Index y, double* samples) const {
    const auto is_zero = [](double value) { return value == 0; };
    for (auto first = std::ranges::find_if_not(row, is_zero); first != row.end();) {
      const auto end = std::find_if(first, row.end(), is_zero);
      for (Index to = std::max<Index>(y - reach_, 0); to <= std::min(y + reach_, grid_.size.y - 1);
           ++to) {
        const double weight = responses_[order][to - y + reach_];
        double* target = samples + to * width_ + (first - row.begin());
        const double* source = &*first;
        for (Index x = 0; x < end - first; ++x) target[x] += weight * source[x];
      }
      first = std::find_if_not(end, row.end(), is_zero);
    }
  }

  AreaShare shape_;
  Grid grid_;
  Index reach_;
  Index width_;
  int orders_;
  int depth_ = 0;
  /// To each polynomial on one pixel. The first is instead that to a step at the pixel's lower
  /// side, less the step itself.
  std::vector<std::vector<double>> responses_;
};

/// The part of a pattern near its singular point, integrated in polar coordinates.
class FilteredCore {
 public:
  FilteredCore(Point point, double charge, double cut, Pattern pattern, const Grid& grid,
               LowPass filter)
      : point_(point),
        cut_(cut),
        charge_(std::abs(charge)),
        pattern_(std::move(pattern)),
        grid_(grid),
        filter_(std::move(filter)),
        pitch_(std::max(grid.pitch.x, grid.pitch.y)),
        sharpness_(-std::log(filter_.ripple())),
        inner_(2 + charge_),
        outer_(inner_ + 2 * sharpness_) {
    for (const Axis axis : transverse_axes) {
      half_[axis] = std::lround(outer_ * pitch_ / grid.pitch[axis]) + filter_.reach() + 1;
      middle_[axis] = std::lround(
          std::clamp((point[axis] - grid.coordinate(axis, 0)) / grid.pitch[axis], -1e15, 1e15));
    }
  }

  Complex operator()(double x, double y) const {
    const auto place = [&](Axis axis, double at) {
      return std::lround((at - grid_.coordinate(axis, 0)) / grid_.pitch[axis]) - middle_[axis];
    };
    const Pair<Index> offset{place(Axis::x, x), place(Axis::y, y)};
    if (std::abs(offset.x) > half_.x || std::abs(offset.y) > half_.y) return pattern_(x, y);
    std::call_once(is_made_, [&] { integrate(); });
    const double rest = 1 - core_share(std::hypot(x - point_.x, y - point_.y) / pitch_);
    return samples_[(offset.y + half_.y) * (2 * half_.x + 1) + offset.x + half_.x] +
           (rest > 0 ? rest * pattern_(x, y) : 0);
  }

 private:
  double core_share(double radius) const {
    return soft_step((inner_ + outer_ - 2 * radius) / (outer_ - inner_), sharpness_);
  }

  void integrate() const {
    samples_.assign((2 * half_.x + 1) * (2 * half_.y + 1), 0);
    const double oblong = pitch_ / std::min(grid_.pitch.x, grid_.pitch.y);
    for (const auto& [node, weight] : gauss_legendre(static_cast<int>(2 * outer_ * oblong) + 8)) {
      const double radius = outer_ * (1 + node) / 2;
      const int spokes = static_cast<int>(5 * radius * oblong + charge_) + 16;
      const double area = weight * outer_ * radius * pi / spokes * core_share(radius) * pitch_ *
                          pitch_ / (grid_.pitch.x * grid_.pitch.y);
      for (int spoke = 0; spoke < spokes; ++spoke) {
        const Complex offset = std::polar(radius * pitch_, cut_ + 2 * pi * (spoke + 0.5) / spokes);
        const Point at{point_.x + offset.real(), point_.y + offset.imag()};
        add_point(at, area * pattern_(at.x, at.y));
      }
    }
  }

  void add_point(Point at, Complex value) const {
    const Index reach = filter_.reach();
    Pair<Index> first;
    Pair<std::vector<double>> taps;
    for (const Axis axis : transverse_axes) {
      const double place = (at[axis] - grid_.coordinate(axis, middle_[axis])) / grid_.pitch[axis];
      const Index nearest = std::lround(place);
      first[axis] = nearest - reach + half_[axis];
      for (Index tap = -reach; tap <= reach; ++tap)
        taps[axis].push_back(filter_.impulse(static_cast<double>(nearest + tap) - place));
    }
    for (Index row = 0; row <= 2 * reach; ++row) {
      Complex* target = &samples_[(first.y + row) * (2 * half_.x + 1) + first.x];
      const Complex scaled = value * taps.y[row];
      for (Index column = 0; column <= 2 * reach; ++column)
        target[column] += scaled * taps.x[column];
    }
  }

  Point point_;
  double cut_;
  double charge_;
  Pattern pattern_;
  Grid grid_;
  LowPass filter_;
  double pitch_;
  double sharpness_;
  /// The core fades between these two radii, in samples.
  double inner_;
  double outer_;
  Pair<Index> half_;
  Pair<Index> middle_;
  mutable std::once_flag is_made_;
  mutable std::vector<Complex> samples_;
};

}  // namespace

Painter band_limited(AreaShare shape, double finest, const LowPass& filter) {
  return [shape = std::move(shape), finest, filter](const Grid& grid, double* samples) {
    FilteredShape(shape, finest, filter, grid).paint(samples);
  };
}

Pattern band_limited_about(Pair<double> point, double charge, double cut, Pattern pattern,
                           const Grid& grid, const LowPass& filter) {
  const auto core =
      std::make_shared<const FilteredCore>(point, charge, cut, std::move(pattern), grid, filter);
  return [core](double x, double y) { return (*core)(x, y); };
}

}  // namespace undula::optics
