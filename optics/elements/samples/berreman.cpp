#include "optics/elements/samples/berreman.hpp"

#include "optics/elements/polarization/jones.hpp"

namespace undula::optics {
namespace {

constexpr Complex plus_i(0, 1);

FieldMatrix outer(const Pair<Signal>& column, const Pair<Signal>& row) {
  return FieldMatrix({column.x * row.x, column.x * row.y, column.y * row.x, column.y * row.y});
}

Signal squared(const Pair<Signal>& vector) { return vector.x * vector.x + vector.y * vector.y; }

/// The sum and the product of two roots.
struct RootPair {
  Signal sum;
  Signal product;
};

RootPair roots_of_eigenvalues(const FieldMatrix& matrix) {
  const Signal half = (matrix[0] - matrix[3]) * 0.5;
  const Signal split = complex_sqrt(half * half + matrix[1] * matrix[2]);
  const Signal mean = matrix.trace() * 0.5;
  const Signal first = forward_root(mean + split);
  const Signal second = forward_root(mean - split);
  return {first + second, first * second};
}

/// The forward and the backward pair among the four roots of det(q² − M·q + N). Newton's method
/// improves a quadratic factor, which unlike its two roots is smooth where those meet.
std::pair<RootPair, RootPair> factored(const FieldMatrix& m, const FieldMatrix& n) {
  const Signal cubic = m.trace();
  const Signal quadratic = n.trace() + m.determinant();
  const Signal linear = cubic * n.trace() - (m * n).trace();
  const Signal constant = n.determinant();
  const auto other = [&](const RootPair& one) {
    const Signal sum = cubic - one.sum;
    return RootPair{sum, quadratic - one.product - one.sum * sum};
  };
  const RootPair start = roots_of_eigenvalues(n * -1.0);
  RootPair forward{start.sum + cubic * 0.5, start.product + start.sum * cubic * 0.25};
  for (int round = 0; round < 4; ++round) {
    const auto [t, d] = forward;
    const auto [u, v] = other(forward);
    const Signal apart = t - u;
    const FieldMatrix inverse =
        FieldMatrix({v - d + t * apart, -apart, d * apart, v - d}).inverse();
    const Pair<Signal> miss{t * v + u * d - linear, d * v - constant};
    forward = {t - inverse[0] * miss.x - inverse[1] * miss.y,
               d - inverse[2] * miss.x - inverse[3] * miss.y};
  }
  return {forward, other(forward)};
}

}  // namespace

Signal FieldMatrix::operator[](std::size_t entry) const {
  if (!is_multiple()) return entries_.at(entry);
  return entry % 3 == 0 ? entries_[0] : Signal(0.0);
}

Signal FieldMatrix::stacked() const {
  return is_multiple() ? entries_[0] : stack({entries_.begin(), entries_.end()});
}

FieldMatrix FieldMatrix::inverse() const {
  if (is_multiple()) return reciprocal(entries_[0]);
  return FieldMatrix({entries_[3], -entries_[1], -entries_[2], entries_[0]}) *
         reciprocal(determinant());
}

FieldMatrix operator+(const FieldMatrix& first, const FieldMatrix& second) {
  if (first.is_multiple())
    return second.is_multiple() ? FieldMatrix(first[0] + second[0]) : second + first;
  if (second.is_multiple())
    return FieldMatrix({first[0] + second[0], first[1], first[2], first[3] + second[0]});
  return FieldMatrix(
      {first[0] + second[0], first[1] + second[1], first[2] + second[2], first[3] + second[3]});
}

FieldMatrix operator*(const FieldMatrix& first, const FieldMatrix& second) {
  if (first.is_multiple())
    return second.is_multiple() ? FieldMatrix(first[0] * second[0]) : second * first;
  std::array<Signal, 4> entries;
  for (std::size_t entry = 0; entry < 4; ++entry) {
    const std::size_t row = entry / 2 * 2;
    entries.at(entry) = second.is_multiple() ? first[entry] * second[0]
                                             : first[row] * second[entry % 2] +
                                                   first[row + 1] * second[2 + entry % 2];
  }
  return FieldMatrix(entries);
}

Signal forward_root(const Signal& square) {
  const Signal root = complex_sqrt(square);
  return root * ((real(root * (1.0 - plus_i)) < 0.0) * -2.0 + 1.0);
}

PlaneWaveModes::PlaneWaveModes(const Signal& permittivity, Pair<Signal> sideways, bool is_oblique)
    : sideways_(std::move(sideways)), is_oblique_(is_oblique), zz_(permittivity) {
  if (permittivity.shape().polarization == 9) {
    find_tensor_modes(permittivity);
    return;
  }
  // At the critical angle the two waves would be one, so ε moves off it by a hair.
  constexpr double hair = 1e-10;
  zz_ = zz_ + (abs(zz_ - squared(sideways_)) < hair) * (2 * hair);
  forward_ = forward_root(zz_ - squared(sideways_));
  backward_ = forward_ * -1.0;
}

/// Without H, the equations are Q² − M·Q + N = 0. By Cayley and Hamilton, Q² is also linear in Q.
void PlaneWaveModes::find_tensor_modes(const Signal& permittivity) {
  const auto entry = [&](Index number) { return component(permittivity, number); };
  zz_ = entry(8);
  gain_ = max(-imag(entry(0) + entry(4) + zz_), 0.0);
  const Signal inverse = reciprocal(zz_);
  const FieldMatrix dyad = outer(sideways_, sideways_);
  const FieldMatrix b = 1.0 - dyad * inverse;
  FieldMatrix c = FieldMatrix({entry(0), entry(1), entry(3), entry(4)}) + dyad - squared(sideways_);
  if (!is_oblique_) {
    const FieldMatrix square = b * c;
    const RootPair roots = roots_of_eigenvalues(square);
    forward_ = (square + roots.product) * reciprocal(roots.sum);
    backward_ = forward_ * -1.0;
    return;
  }
  const Pair<Signal> row{entry(6), entry(7)};
  const Pair<Signal> column{entry(2), entry(5)};
  a_ = outer(sideways_, row) * -inverse;
  c = c - outer(column, row) * inverse;
  // This is B·D·B⁻¹.
  const FieldMatrix d = b * outer(column, sideways_) * reciprocal(squared(sideways_) - zz_);
  const FieldMatrix m = a_ + d;
  const FieldMatrix n = d * a_ - b * c;
  const auto solution = [&](const RootPair& roots) {
    return (FieldMatrix(roots.sum) - m).inverse() * (FieldMatrix(roots.product) - n);
  };
  const auto [forward, backward] = factored(m, n);
  forward_ = solution(forward);
  backward_ = solution(backward);
}

FieldMatrix PlaneWaveModes::transfer(Way way, const Signal& depth) const {
  const FieldMatrix exponent = generator(way) * (depth * (way == Way::forward ? plus_i : -plus_i));
  if (exponent.is_multiple()) return exp(exponent[0]);
  // The roots of a wave that grazes the faces may not have settled, and it must not grow for that.
  const Signal most = gain_ * depth + 0.01;
  const auto bounded = [&](const Signal& value) { return exp(value - max(value - most, 0.0)); };
  const Signal mean = exponent.trace() * 0.5;
  const FieldMatrix traceless = exponent - mean;
  const Signal square = traceless[0] * traceless[0] + traceless[1] * traceless[2];
  // Where the two waves are far apart, one of them may have decayed past any range.
  const Signal is_close = abs(square) < 1.0;
  const auto [cosine, sinc] = cosine_and_sinc(where(is_close, -square, 0.0));
  const Signal split = complex_sqrt(where(is_close, 1.0, square));
  const Signal first = bounded(mean + split) * 0.5;
  const Signal second = bounded(mean - split) * 0.5;
  const Signal both = bounded(mean);
  return traceless * where(is_close, both * sinc, (first - second) / split) +
         where(is_close, both * cosine, first + second);
}

FieldMatrix PlaneWaveModes::admittance(Way way, bool is_scalar) const {
  if (is_scalar) return generator(way);
  const FieldMatrix inverse_of_b =
      outer(sideways_, sideways_) * reciprocal(zz_ - squared(sideways_)) + 1.0;
  return inverse_of_b * (generator(way) - a_);
}

}  // namespace undula::optics
