#include "undula/optics/toolkit/zernike.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace undula::optics {
namespace {

/// The recurrence of the Jacobi polynomials with α = 0, as (slope, offset, fall). The sum over
/// powers of the radius would lose all of its digits near the radial order 45.
std::array<double, 3> jacobi_step(int degree, double beta) {
  if (degree == 0) return {0, 1, 0};
  if (degree == 1) return {(beta + 2) / 2, -beta / 2, 0};
  const double sum = 2 * degree + beta;
  const double divisor = 2 * degree * (degree + beta) * (sum - 2);
  return {(sum - 1) * sum * (sum - 2) / divisor, -(sum - 1) * beta * beta / divisor,
          2 * (degree - 1) * (degree + beta - 1) * sum / divisor};
}

/// As many neighbouring samples as stay in registers through a recurrence.
using Samples = Eigen::Array<double, 8, 1>;

/// `count` samples of a chord's first half from `left` on, and their mirror images from `right`
/// back.
struct Piece {
  Index left = 0;
  Index right = 0;
  Index count = 0;
  Samples places;  ///< Of the first, on a scale on which the chord runs from −1 to 1.

  /// The middle sample has none.
  bool has_mirror(Index x) const { return left + x < right - x; }
};

/// Along a row the series is a polynomial of its own degree. So its terms are evaluated at that
/// many Chebyshev nodes of the disc's chord, and each sample costs only one Chebyshev sum. The
/// two halves of the chord share its even and its odd part.
class ZernikeBasis final : public Basis {
 public:
  ZernikeBasis(std::shared_ptr<const ZernikeSeries> series, const Grid& grid, const Pose& place,
               double radius, double reach)
      : series_(std::move(series)),
        grid_(grid),
        place_(place),
        radius_(radius),
        reach_(reach),
        nodes_(series_->degree() + 1) {
    for (Index node = 0; node < nodes_; ++node) {
      const double angle = std::numbers::pi * (node + 0.5) / nodes_;
      shares_.push_back((1 + std::cos(angle)) / 2);
      for (Index order = 0; order < nodes_; ++order) {
        cosines_.push_back(std::cos(order * angle) * (order == 0 ? 1 : 2) / nodes_);
      }
    }
  }

  void synthesise(Index row, std::span<const Complex> weights,
                  std::span<Complex> samples) const override {
    const Run chord = chord_of(row);
    std::vector<double> coefficients(nodes_);
    for_each_node(row, chord, weights.size(), [&](const double* cosines, const double* terms) {
      double value = 0;
      for (std::size_t term = 0; term < weights.size(); ++term) {
        value += weights[term].real() * terms[term];
      }
      for (Index order = 0; order < nodes_; ++order) coefficients[order] += value * cosines[order];
    });
    for_each_piece(chord, [&](const Piece& piece) {
      std::array<Samples, 2> sums{Samples::Zero(), Samples::Zero()};
      for_each_order(piece, [&](Index order, int parity, const Samples& polynomial) {
        sums[parity] += coefficients[order] * polynomial;
      });
      for (Index x = 0; x < piece.count; ++x) {
        samples[piece.left + x] += sums[0][x] + sums[1][x];
        if (piece.has_mirror(x)) samples[piece.right - x] += sums[0][x] - sums[1][x];
      }
    });
  }

  void analyse(Index row, std::span<const Complex> samples,
               std::span<Complex> weights) const override {
    const Run chord = chord_of(row);
    std::vector<Samples> sums(nodes_, Samples::Zero());
    for_each_piece(chord, [&](const Piece& piece) {
      std::array<Samples, 2> values{Samples::Zero(), Samples::Zero()};
      for (Index x = 0; x < piece.count; ++x) {
        const double mirror = piece.has_mirror(x) ? samples[piece.right - x].real() : 0;
        values[0][x] = samples[piece.left + x].real() + mirror;
        values[1][x] = samples[piece.left + x].real() - mirror;
      }
      for_each_order(piece, [&](Index order, int parity, const Samples& polynomial) {
        sums[order] += values[parity] * polynomial;
      });
    });
    std::vector<double> moments(nodes_);
    std::ranges::transform(sums, moments.begin(), [](const Samples& sum) { return sum.sum(); });
    for_each_node(row, chord, weights.size(), [&](const double* cosines, const double* terms) {
      const double share = std::transform_reduce(moments.begin(), moments.end(), cosines, 0.0);
      for (std::size_t term = 0; term < weights.size(); ++term)
        weights[term] += share * terms[term];
    });
  }

 private:
  static Index length_of(const Run& chord) {
    return std::max<Index>(chord.last - chord.first + 1, 0);
  }

  Run chord_of(Index row) const {
    const double height = (grid_.coordinate(Axis::y, row) - place_.center().y) / radius_;
    const double square = reach_ * reach_ + 1e-12 - height * height;
    if (square < 0) return {};
    const double half = radius_ * std::sqrt(square) / grid_.pitch.x;
    const double middle = (place_.center().x - grid_.coordinate(Axis::x, 0)) / grid_.pitch.x;
    return whole_numbers_between(middle - half, middle + half, {0, grid_.size.x - 1});
  }

  /// Calls `visit` with a node's row of the cosine transform, and the terms' values there.
  template <class Visit>
  void for_each_node(Index row, const Run& chord, std::size_t count, const Visit& visit) const {
    if (length_of(chord) == 0) return;
    const double from = grid_.coordinate(Axis::x, chord.first);
    const double to = grid_.coordinate(Axis::x, chord.last);
    std::vector<double> terms(count);
    for (Index node = 0; node < nodes_; ++node) {
      const Point at =
          place_.local(std::lerp(from, to, shares_[node]), grid_.coordinate(Axis::y, row));
      series_->evaluate({at.x / radius_, at.y / radius_}, terms);
      visit(&cosines_[node * nodes_], terms.data());
    }
  }

  template <class Visit>
  static void for_each_piece(const Run& chord, const Visit& visit) {
    constexpr Index size = Samples::SizeAtCompileTime;
    const Index half = (length_of(chord) + 1) / 2;
    const double step = 2.0 / static_cast<double>(std::max<Index>(length_of(chord) - 1, 1));
    for (Index done = 0; done < half; done += size) {
      const Samples numbers = Samples{0, 1, 2, 3, 4, 5, 6, 7} + static_cast<double>(done);
      // Past the end of a short chord, a high order would overflow.
      visit(Piece{chord.first + done, chord.last - done, std::min(size, half - done),
                  (numbers * step - 1).min(1)});
    }
  }

  /// Calls `visit(order, parity, polynomial)` with each Chebyshev polynomial at the piece's places.
  template <class Visit>
  void for_each_order(const Piece& piece, const Visit& visit) const {
    const Samples second = 2 * piece.places.square() - 1;
    const Samples twice = 2 * second;
    const auto walk = [&](int parity, Samples before, Samples polynomial) {
      for (Index order = parity; order < nodes_; order += 2) {
        visit(order, parity, polynomial);
        const Samples next = twice * polynomial - before;
        before = polynomial;
        polynomial = next;
      }
    };
    // Tₙ₊₂ = 2·T₂·Tₙ − Tₙ₋₂, and T₋ₙ is Tₙ.
    walk(0, second, Samples::Ones());
    walk(1, piece.places, piece.places);
  }

  std::shared_ptr<const ZernikeSeries> series_;
  Grid grid_;
  Pose place_;
  double radius_;
  double reach_;
  Index nodes_;
  std::vector<double> shares_;  ///< How far along a chord each node lies.
  std::vector<double> cosines_;
};

}  // namespace

ZernikeMode ZernikeMode::ansi(Index number) {
  int radial = 0;
  while (number > radial) number -= ++radial;
  return {radial, 2 * static_cast<int>(number) - radial};
}

ZernikeMode ZernikeMode::noll(Index number) {
  const ZernikeMode same_place = ansi(number - 1);
  const int place = (same_place.radial + same_place.azimuthal) / 2;
  const int order = place + (place + same_place.radial) % 2;
  return {same_place.radial, number % 2 == 0 ? order : -order};
}

ZernikeMode ZernikeMode::fringe(Index number) {
  if (number == last_fringe_number) return {12, 0};
  // The modes with n + |m| = 2·group end at the number (group + 1)².
  const auto group = static_cast<int>(std::sqrt(static_cast<double>(number - 1)));
  const int place = static_cast<int>(number - 1) - group * group;
  const int order = group - place / 2;
  return {2 * group - order, place % 2 == 0 ? order : -order};
}

double ZernikeMode::norm() const { return std::sqrt((azimuthal == 0 ? 1 : 2) * (radial + 1)); }

ZernikeSeries::ZernikeSeries(const std::vector<Term>& terms) {
  for (std::size_t term = 0; term < terms.size(); ++term) {
    const auto& [mode, factor] = terms[term];
    const int order = std::abs(mode.azimuthal);
    const int degree = (mode.radial - order) / 2;
    steps_.resize(std::max<std::size_t>(steps_.size(), order + 1));
    std::vector<Step>& steps = steps_[order];
    while (std::ssize(steps) <= degree) {
      const auto [slope, offset, fall] = jacobi_step(static_cast<int>(steps.size()), order);
      steps.push_back({slope, offset, fall});
    }
    steps[degree].uses.push_back({term, factor * mode.norm(), mode.azimuthal < 0});
    degree_ = std::max(degree_, mode.radial);
  }
}

template <class Visit>
void ZernikeSeries::for_each_term(Point at, const Visit& visit) const {
  const double argument = 2 * dot(at, at) - 1;
  Point power{1, 0};
  for (const std::vector<Step>& steps : steps_) {
    double before = 0;
    double radial = 1;
    for (const Step& step : steps) {
      before = std::exchange(radial,
                             (step.slope * argument + step.offset) * radial - step.fall * before);
      for (const Use& use : step.uses) {
        visit(use.term, use.factor * radial * (use.is_sine ? power.y : power.x));
      }
    }
    power = {power.x * at.x - power.y * at.y, power.x * at.y + power.y * at.x};
  }
}

void ZernikeSeries::evaluate(Point at, std::span<double> values) const {
  for_each_term(at, [&](std::size_t term, double value) { values[term] = value; });
}

double ZernikeSeries::operator()(Point at) const {
  double total = 0;
  for_each_term(at, [&](std::size_t, double value) { total += value; });
  return total;
}

std::shared_ptr<const Basis> zernike_basis(std::shared_ptr<const ZernikeSeries> series,
                                           const Grid& grid, const Pose& place, double radius,
                                           double reach) {
  return std::make_shared<const ZernikeBasis>(std::move(series), grid, place, radius, reach);
}

}  // namespace undula::optics
