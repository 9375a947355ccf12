// Paraxial optics along one coordinate, with no grid: Gaussian beams by their algebra, and what
// apertures cut from them by quadrature of Collins's integral.
#pragma once

#include <memory>
#include <vector>

#include "undula/engine/shape.hpp"

namespace undula::testing {

/// A field of x alone, or of the radius alone. It lacks the carrier exp(ikz).
class ParaxialField {
 public:
  enum class Symmetry { line, round };

  /// exp(−(x − center)²/waist² + 2πi·frequency·x).
  ParaxialField(Symmetry symmetry, double wavelength, double waist, double center = 0,
                double frequency = 0);

  void free_space(double distance);
  void lens(double focal_length);
  /// Passes the light between two positions, or as a stop the rest.
  void aperture(double from, double to, bool stop);
  /// Multiplies by Σ orders[m]·exp(2πi·(m − middle)·x/period). No aperture may come before it.
  void grating(double period, const std::vector<Complex>& orders);

  /// The field at some positions.
  std::vector<Complex> at(const std::vector<double>& positions) const;

  /// Thrown where an edge is imaged so nearly that the quadrature would need too many points.
  struct TooFine {};

 private:
  /// exp(iπ(curvature·x² + 2·frequency·x) + 2πi·cycles), with all three complex.
  struct Gaussian {
    Complex curvature;
    Complex frequency;
    Complex cycles;
  };
  /// What an aperture has cut from an earlier field, and the ray matrix since then.
  struct Piece {
    std::shared_ptr<const ParaxialField> lit_by;
    double from = 0;
    double to = 0;
    double sign = 1;
    double a = 1, b = 0, c = 0, d = 1;
    /// How often b has passed zero, for the phase of a line focus.
    int foci = 0;
  };

  std::vector<Complex> of_piece(const Piece& piece, const std::vector<double>& positions) const;
  /// The greatest frequency within a distance of the axis.
  double band(double reach) const;

  Symmetry symmetry_;
  double wavelength_;
  std::vector<Gaussian> beams_;
  std::vector<Piece> pieces_;
};

}  // namespace undula::testing
