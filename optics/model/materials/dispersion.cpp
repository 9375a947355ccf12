#include "optics/model/materials/dispersion.hpp"

#include <fmt/core.h>

#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <cmath>

#include "undula/error.hpp"

namespace undula {
namespace engine {
namespace {

using Coefficients = std::vector<double>;

constexpr double squared(double value) { return value * value; }

/// A term that is not used has zeros, and so may have its pole anywhere.
double ratio(double above, double below) { return above == 0 ? 0 : above / below; }

/// Adds term(c[i], c[i + 1]) to `sum` for each pair from `first` on.
template <class Term>
double add_pairs(double sum, const Coefficients& c, std::size_t first, const Term& term) {
  for (std::size_t i = first; i + 1 < c.size(); i += 2) sum += term(c[i], c[i + 1]);
  return sum;
}

double add_powers(double sum, const Coefficients& c, std::size_t first, double wavelength) {
  return add_pairs(sum, c, first, [&](double factor, double power) {
    return factor * std::pow(wavelength, power);
  });
}

/// n² for the formulas that give it, and n for 5, 6 and 7.
double evaluate(int number, const Coefficients& c, double wavelength) {
  const double square = squared(wavelength);
  switch (number) {
    case 1:
    case 2:
      return add_pairs(1 + c[0], c, 1, [&](double strength, double pole) {
        return ratio(strength * square, square - (number == 1 ? squared(pole) : pole));
      });
    case 4: {
      const auto resonance = [&](std::size_t i) {
        return ratio(c[i] * std::pow(wavelength, c[i + 1]), square - std::pow(c[i + 2], c[i + 3]));
      };
      return add_powers(c[0] + resonance(1) + resonance(5), c, 9, wavelength);
    }
    case 6:
      return add_pairs(1 + c[0], c, 1, [&](double strength, double pole) {
        return ratio(strength, pole - 1 / square);
      });
    case 7: {
      const double l = 1 / (square - 0.028);
      return c[0] + l * (c[1] + l * c[2]) + square * (c[3] + square * (c[4] + square * c[5]));
    }
    case 8: {
      const double lorentz = c[0] + ratio(c[1] * square, square - c[2]) + c[3] * square;
      return (1 + 2 * lorentz) / (1 - lorentz);
    }
    case 9:
      return c[0] + ratio(c[1], square - c[2]) +
             ratio(c[3] * (wavelength - c[4]), squared(wavelength - c[4]) + c[5]);
    default:
      return add_powers(c[0], c, 1, wavelength);
  }
}

/// Of dry air at 20 °C and 101.325 kPa, as glass catalogues take it. This is Edlén's formula with
/// the constants of Birch and Downs, Metrologia 31, 315 (1994), scaled by density from 15 °C.
double index_of_air(double wavelength) {
  // The formula has poles in the ultraviolet, where air is opaque.
  const double square = squared(micrometre / std::max(wavelength, 0.18e-6));
  const double refractivity = 1e-8 * (8342.54 + 2406147 / (130 - square) + 15998 / (38.9 - square));
  return 1 + refractivity * 288.15 / 293.15;
}

/// The functions of the wavelength that a model glass is a sum of.
Eigen::RowVector3d model_terms(double wavelength) {
  const double square = squared(wavelength / micrometre);
  return {square, 1 / square, 1 / squared(square)};
}

}  // namespace

Material::Formula numbered_formula(int number, std::vector<double> coefficients) {
  constexpr std::array<std::size_t, 9> counts{17, 17, 17, 17, 11, 11, 6, 4, 6};
  if (number < 1 || number > std::ssize(counts)) {
    throw InputError(fmt::format("there is no formula {}; they run from 1 to 9", number));
  }
  const std::size_t count = counts[number - 1];
  // The first six are sums, which may have any number of terms.
  if (number > 6 && coefficients.size() > count) {
    throw InputError(
        fmt::format("formula {} has {} coefficients, not {}", number, count, coefficients.size()));
  }
  coefficients.resize(std::max(count, coefficients.size() | 1U));
  return [number, c = std::move(coefficients)](double wavelength) {
    const Complex value = evaluate(number, c, wavelength / micrometre);
    return number >= 5 && number <= 7 ? value : std::sqrt(value);
  };
}

Material::Formula interpolated(std::vector<double> wavelengths, std::vector<Complex> indices) {
  return [at = std::move(wavelengths), values = std::move(indices)](double wavelength) {
    const auto above = std::lower_bound(at.begin() + 1, at.end() - 1, wavelength) - at.begin();
    const double share = (wavelength - at[above - 1]) / (at[above] - at[above - 1]);
    return (1 - share) * values[above - 1] + share * values[above];
  };
}

Material::Formula relative_to_air(Material::Formula formula, bool is_absolute, bool in_vacuum) {
  if (!is_absolute && !in_vacuum) return formula;
  return [=, published = std::move(formula)](double wavelength) {
    const double air = index_of_air(wavelength);
    return published(in_vacuum ? wavelength * air : wavelength) / (is_absolute ? air : 1);
  };
}

}  // namespace engine

Material Material::model_glass(double n_d, double abbe, double dPgF) {
  if (!(n_d > 0 && abbe >= 0) || !std::isfinite(n_d + abbe + dPgF)) {
    throw InputError(fmt::format(
        "a model glass needs finite numbers, an index above 0 and an Abbe number of 0 or more, but "
        "has {:g} and {:g}",
        n_d, abbe));
  }
  if (abbe == 0) return n_d;
  using engine::model_terms;
  const Eigen::RowVector3d at_f = model_terms(486.1327e-9);
  const Eigen::RowVector3d at_c = model_terms(656.2725e-9);
  Eigen::Matrix3d steps;
  steps << at_f - at_c, model_terms(435.8343e-9) - at_f, at_c - model_terms(1013.98e-9);
  // These are SCHOTT's normal lines for the partial dispersions from g to F and from C to t.
  const Eigen::Vector3d partials(1, 0.6438 - 0.001682 * abbe + dPgF, 0.5450 + 0.004743 * abbe);
  const Eigen::Vector3d weights = steps.inverse() * partials * ((n_d - 1) / abbe);
  const auto formula = [=, at_d = model_terms(587.5618e-9)](double wavelength) {
    return n_d + (model_terms(wavelength) - at_d).dot(weights);
  };
  // The name has all digits, so that Python can make the same glass again.
  const std::string deviation = dPgF == 0 ? "" : fmt::format("/{}", dPgF);
  return from_formula(fmt::format("the model glass {}/{}{}", n_d, abbe, deviation), formula)
      .valid_between(0.3e-6, 2.5e-6);
}

}  // namespace undula
