#include "undula/optics/toolkit/zernike.hpp"

#include <cmath>
#include <complex>

namespace undula::optics {
namespace {

/// The Jacobi polynomial with α = 0, by its recurrence in the degree. The sum over powers of the
/// radius would lose all of its digits near the radial order 45.
double jacobi(int degree, double beta, double argument) {
  if (degree == 0) return 1;
  double before = 1;
  double value = ((beta + 2) * argument - beta) / 2;
  for (int k = 2; k <= degree; ++k) {
    const double sum = 2 * k + beta;
    const double next = ((sum - 1) * (sum * (sum - 2) * argument - beta * beta) * value -
                         2 * (k - 1) * (k + beta - 1) * sum * before) /
                        (2 * k * (k + beta) * (sum - 2));
    before = value;
    value = next;
  }
  return value;
}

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

double ZernikeMode::operator()(double x, double y) const {
  const int order = std::abs(azimuthal);
  std::complex<double> power = 1;
  for (int factor = 0; factor < order; ++factor) power *= std::complex(x, y);
  return norm() * jacobi((radial - order) / 2, order, 2 * (x * x + y * y) - 1) *
         (azimuthal < 0 ? power.imag() : power.real());
}

}  // namespace undula::optics
