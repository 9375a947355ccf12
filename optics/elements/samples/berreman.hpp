// The plane waves of a uniform medium that share a direction along the faces.
//
// With ζ = k₀z, the fields E = (Ex, Ey) and H = (Hy, −Hx) obey Berreman's equations
//   dE/dζ = i(A·E + B·H),   dH/dζ = i(C·E + D·H).
// The waves that go one way obey dE/dζ = iQ·E and H = Y·E, for some matrices Q and Y.
#pragma once

#include <array>

#include "undula/engine/grid.hpp"
#include "undula/engine/signal.hpp"

namespace undula::optics {

/// A 2 × 2 matrix of signals, or a multiple of the unit matrix.
class FieldMatrix {
 public:
  FieldMatrix(Signal multiple) : entries_{std::move(multiple)} {}
  FieldMatrix(double multiple) : FieldMatrix(Signal(multiple)) {}
  /// Row by row.
  explicit FieldMatrix(std::array<Signal, 4> entries) : entries_(std::move(entries)) {}

  bool is_multiple() const { return !entries_[1].given(); }
  Signal operator[](std::size_t entry) const;
  /// One entry for a multiple, and otherwise four.
  Signal stacked() const;

  Signal trace() const { return (*this)[0] + (*this)[3]; }
  Signal determinant() const { return (*this)[0] * (*this)[3] - (*this)[1] * (*this)[2]; }
  FieldMatrix inverse() const;

  friend FieldMatrix operator+(const FieldMatrix& first, const FieldMatrix& second);
  friend FieldMatrix operator*(const FieldMatrix& first, const FieldMatrix& second);
  friend FieldMatrix operator-(const FieldMatrix& first, const FieldMatrix& second) {
    return first + second * -1.0;
  }

 private:
  std::array<Signal, 4> entries_;
};

/// The root that belongs to a wave towards +z: it decays, whatever the sign of a zero.
Signal forward_root(const Signal& square);

class PlaneWaveModes {
 public:
  enum class Way { forward, backward };

  /// `permittivity` has one entry or nine. `sideways` is n·sin θ along x and y. Unless
  /// `is_oblique`, a tensor is taken not to couple Ez to Ex and Ey.
  PlaneWaveModes(const Signal& permittivity, Pair<Signal> sideways, bool is_oblique);

  /// What E gains on its way through a depth k₀d.
  FieldMatrix transfer(Way way, const Signal& depth) const;
  /// Y. For scalar light, H stands for −i·dE/dζ.
  FieldMatrix admittance(Way way, bool is_scalar) const;

 private:
  void find_tensor_modes(const Signal& permittivity);
  const FieldMatrix& generator(Way way) const { return way == Way::forward ? forward_ : backward_; }

  Pair<Signal> sideways_;
  bool is_oblique_;
  Signal zz_;
  /// A bound on how fast a wave can grow.
  Signal gain_ = 0.0;
  FieldMatrix a_ = 0.0;
  FieldMatrix forward_ = 0.0;
  FieldMatrix backward_ = 0.0;
};

}  // namespace undula::optics
