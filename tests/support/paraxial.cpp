#include "support/paraxial.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "undula/optics/toolkit/quadrature.hpp"

namespace undula::testing {

using std::numbers::pi;

ParaxialField::ParaxialField(Symmetry symmetry, double wavelength, double waist, double center,
                             double frequency)
    : symmetry_(symmetry), wavelength_(wavelength) {
  const Complex curvature(0, 1 / (pi * waist * waist));
  beams_.push_back({curvature, frequency - curvature * center, curvature * center * center / 2.0});
}

void ParaxialField::free_space(double distance) {
  const double b = wavelength_ * distance;
  for (Gaussian& beam : beams_) {
    const Complex growth = 1.0 + b * beam.curvature;
    const double dimensions = symmetry_ == Symmetry::round ? 2 : 1;
    beam.cycles += Complex(0, dimensions / (4 * pi)) * std::log(growth) -
                   b * beam.frequency * beam.frequency / (2.0 * growth);
    beam.curvature /= growth;
    beam.frequency /= growth;
  }
  for (Piece& piece : pieces_) {
    const double before = piece.b;
    piece.a += b * piece.c;
    piece.b += b * piece.d;
    if (before * piece.b < 0) ++piece.foci;
  }
}

void ParaxialField::lens(double focal_length) {
  const double power = 1 / (wavelength_ * focal_length);
  for (Gaussian& beam : beams_) beam.curvature -= power;
  for (Piece& piece : pieces_) {
    piece.c -= power * piece.a;
    piece.d -= power * piece.b;
  }
}

void ParaxialField::aperture(double from, double to, bool stop) {
  const Piece piece{std::make_shared<ParaxialField>(*this), from, to, stop ? -1.0 : 1.0};
  if (!stop) {
    beams_.clear();
    pieces_.clear();
  }
  pieces_.push_back(piece);
}

void ParaxialField::grating(double period, const std::vector<Complex>& orders) {
  std::vector<Gaussian> beams;
  for (const Gaussian& beam : beams_) {
    for (Index entry = 0; entry < std::ssize(orders); ++entry) {
      if (std::abs(orders[entry]) < 1e-12) continue;
      const Index order = entry - std::ssize(orders) / 2;
      beams.push_back({beam.curvature, beam.frequency + static_cast<double>(order) / period,
                       beam.cycles + std::log(orders[entry]) / Complex(0, 2 * pi)});
    }
  }
  beams_ = beams;
}

double ParaxialField::band(double reach) const {
  double most = 0;
  for (const Gaussian& beam : beams_) {
    const double spread = std::sqrt(beam.curvature.imag());
    most = std::max(most, std::abs(beam.frequency.real()) +
                              std::abs(beam.curvature.real()) * reach + 2 * spread);
  }
  for (const Piece& piece : pieces_) {
    const double size = std::max(std::abs(piece.from), std::abs(piece.to));
    most = std::max(most, (std::abs(piece.d) * reach + size) / std::abs(piece.b));
  }
  return most;
}

std::vector<Complex> ParaxialField::of_piece(const Piece& piece,
                                             const std::vector<double>& positions) const {
  const auto [lowest, highest] = std::ranges::minmax(positions);
  const double size = std::max(std::abs(piece.from), std::abs(piece.to));
  const double steepest =
      (std::abs(piece.a) * size + std::max(-lowest, highest)) / std::abs(piece.b);
  const double cycles = (steepest + piece.lit_by->band(size)) * (piece.to - piece.from);
  constexpr double most_cycles = 6000;
  if (!(cycles < most_cycles)) throw TooFine();

  // Sixteen points take four cycles to rounding.
  const auto panels = static_cast<int>(cycles / 4) + 1;
  const double half = (piece.to - piece.from) / panels / 2;
  std::vector<double> nodes;
  std::vector<double> weights;
  for (int panel = 0; panel < panels; ++panel) {
    for (const auto& [node, weight] : optics::gauss_legendre(16)) {
      nodes.push_back(piece.from + half * (2 * panel + 1 + node));
      weights.push_back(half * weight);
    }
  }
  std::vector<Complex> terms = piece.lit_by->at(nodes);
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    terms[node] *= std::polar(weights[node], pi * piece.a * nodes[node] * nodes[node] / piece.b);
  }
  const bool is_round = symmetry_ == Symmetry::round;
  const Complex scale =
      is_round ? 2 * pi / Complex(0, piece.b)
               : std::polar(1 / std::sqrt(std::abs(piece.b)), -pi / 4 - pi / 2 * piece.foci);
  std::vector<Complex> values;
  for (const double x : positions) {
    Complex sum;
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      const double phase = 2 * pi * x * nodes[node] / piece.b;
      sum += terms[node] * (is_round ? nodes[node] * ::j0(phase) : std::polar(1.0, -phase));
    }
    values.push_back(piece.sign * scale * sum * std::polar(1.0, pi * piece.d * x * x / piece.b));
  }
  return values;
}

std::vector<Complex> ParaxialField::at(const std::vector<double>& positions) const {
  std::vector<Complex> values(positions.size());
  for (std::size_t number = 0; number < positions.size(); ++number) {
    const double x = positions[number];
    for (const auto& [curvature, frequency, cycles] : beams_) {
      values[number] +=
          std::exp(Complex(0, pi) * (curvature * x * x + 2.0 * (frequency * x + cycles)));
    }
  }
  for (const Piece& piece : pieces_) {
    std::ranges::transform(values, of_piece(piece, positions), values.begin(), std::plus{});
  }
  return values;
}

}  // namespace undula::testing
