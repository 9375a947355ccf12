#include "optics/elements/sources/modes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/math/special_functions/airy.hpp>
#include <boost/math/special_functions/bessel.hpp>
#include <utility>

#include "undula/error.hpp"

namespace undula::optics {
namespace {

/// exp(−x) is still a normal double up to here.
constexpr double last_exponent = 700;

/// Where `is_before` turns false, between `low` and `high`. Neither end is evaluated.
template <class Predicate>
double bisect(double low, double high, const Predicate& is_before) {
  for (double middle = (low + high) / 2; low < middle && middle < high; middle = (low + high) / 2) {
    (is_before(middle) ? low : high) = middle;
  }
  return low;
}

/// The `number`th zero of Jₙ above 0, counted from 1.
double bessel_zero(double order, int number) {
  return boost::math::cyl_bessel_j_zero(order, number);
}

double cutoff_of(int azimuthal_order, int radial_order) {
  if (azimuthal_order > 0) return bessel_zero(azimuthal_order - 1, radial_order);
  return radial_order == 1 ? 0 : bessel_zero(1, radial_order - 1);
}

}  // namespace

Profile hermite_gauss(int order, double center, double waist) {
  return [=](double x) {
    const double scaled = std::numbers::sqrt2 * (x - center) / waist;
    double previous = 0;
    double value = std::exp(-scaled * scaled / 2);
    for (int next = 1; next <= order; ++next) {
      previous = std::exchange(value, std::sqrt(2.0 / next) * scaled * value -
                                          std::sqrt((next - 1.0) / next) * previous);
    }
    return value;
  };
}

std::function<double(double)> laguerre_gauss(int radial_order, int charge) {
  const int winding = std::abs(charge);
  double log_norm = 0;
  for (int factor = 1; factor <= winding; ++factor) log_norm -= std::log(radial_order + factor) / 2;
  return [=](double radius) {
    const double argument = 2 * radius * radius;
    const double growth = winding == 0 ? 0 : winding * std::log(argument) / 2;
    const double exponent = log_norm + growth - argument / 2;
    if (exponent < -last_exponent) return 0.0;
    return std::exp(exponent) * std::assoc_laguerre(radial_order, winding, argument);
  };
}

double airy_ai(double x) { return boost::math::airy_ai(x); }

GuidedMode GuidedMode::solve(double v, int azimuthal_order, int radial_order) {
  constexpr double highest_v = 500;
  constexpr double least_decay = 1e-3;
  if (v > highest_v) {
    throw InputError(fmt::format(
        "the fibre's V number, 2π·radius·na/λ, is {:.4g}, past the limit of {}", v, highest_v));
  }
  const int order = azimuthal_order;
  const auto decay = [=](double u) { return std::sqrt((v - u) * (v + u)); };
  // The slopes of the logarithms of the two parts match at the core's edge.
  const auto is_below_root = [&](double u) {
    const double w = decay(u);
    return w >= least_decay / 2 &&
           u * bessel_j(order - 1, u) / bessel_j(order, u) >
               -w * std::cyl_bessel_k(std::abs(order - 1), w) / std::cyl_bessel_k(order, w);
  };
  const double cutoff = cutoff_of(order, radial_order);
  if (v > cutoff) {
    const double u = bisect(cutoff, std::min(v, bessel_zero(order, radial_order)), is_below_root);
    if (decay(u) >= least_decay) return {order, u, decay(u)};
  }
  throw InputError(fmt::format(
      "the fibre does not confine LP({}, {}): its V number, 2π·radius·na/λ, is {:.4g}, and must be "
      "clearly above the mode's cutoff of {:.4g}",
      order, radial_order, v, cutoff));
}

std::function<double(double)> GuidedMode::profile() const {
  const double match =
      bessel_j(azimuthal_order, inside) / std::cyl_bessel_k(azimuthal_order, outside);
  return [mode = *this, match](double radius) {
    if (radius <= 1) return bessel_j(mode.azimuthal_order, mode.inside * radius);
    if (mode.outside * radius > last_exponent) return 0.0;
    return match * std::cyl_bessel_k(mode.azimuthal_order, mode.outside * radius);
  };
}

}  // namespace undula::optics
