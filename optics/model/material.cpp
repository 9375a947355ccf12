#include "undula/engine/material.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/array/text.hpp"
#include "optics/model/materials/dispersion.hpp"
#include "undula/error.hpp"

namespace undula {
namespace {

using engine::micrometre;

constexpr double squared(double value) { return value * value; }

bool is_index(Complex index) { return index.real() > 0 && std::isfinite(std::abs(index)); }

std::string index_text(Complex index) {
  return index.imag() == 0 ? fmt::format("{:g}", index.real())
                           : fmt::format("{:g}{:+g}i", index.real(), index.imag());
}

void require_index(Complex index) {
  if (is_index(index)) return;
  throw InputError(fmt::format("the index is {}, and must be finite with a real part above 0",
                               index_text(index)));
}

}  // namespace

Material::Material(Complex constant)
    : Material(index_text(constant), [constant](double) { return constant; }) {
  require_index(constant);
  is_constant_ = true;
}

Material Material::cauchy(std::vector<double> coefficients) {
  if (coefficients.empty()) throw InputError("a Cauchy formula needs a coefficient");
  return {"the Cauchy formula", [coefficients = std::move(coefficients)](double wavelength) {
            double index = 0;
            double power = 1;
            for (const double coefficient : coefficients) {
              index += coefficient * power;
              power *= squared(micrometre / wavelength);
            }
            return index;
          }};
}

Material Material::sellmeier(std::vector<double> b, std::vector<double> c) {
  if (b.empty() || b.size() != c.size()) {
    throw InputError(
        fmt::format("a Sellmeier formula needs one c for each b, but has {} of b and {} of c",
                    b.size(), c.size()));
  }
  return {"the Sellmeier formula", [b = std::move(b), c = std::move(c)](double wavelength) {
            const double square = squared(wavelength / micrometre);
            double permittivity = 1;
            for (std::size_t term = 0; term < b.size(); ++term) {
              permittivity += b[term] * square / (square - c[term]);
            }
            return std::sqrt(Complex(permittivity));
          }};
}

Material Material::tabulated(std::vector<double> wavelengths, std::vector<Complex> indices) {
  if (wavelengths.size() < 2 || wavelengths.size() != indices.size()) {
    throw InputError(
        fmt::format("a table needs two or more wavelengths with an index each, but has {} and {}",
                    wavelengths.size(), indices.size()));
  }
  const auto fails_to_rise = [](double first, double second) { return !(first < second); };
  if (std::ranges::adjacent_find(wavelengths, fails_to_rise) != wavelengths.end()) {
    throw InputError("the wavelengths of a table must rise");
  }
  std::ranges::for_each(indices, require_index);
  const double shortest = wavelengths.front();
  const double longest = wavelengths.back();
  return Material("the table", engine::interpolated(std::move(wavelengths), std::move(indices)))
      .valid_between(shortest, longest);
}

Material Material::from_formula(std::string name, Formula formula) {
  return {std::move(name), std::move(formula)};
}

Material Material::valid_between(double shortest, double longest) const {
  if (!(shortest >= 0) || !(shortest < longest)) {
    throw InputError("a material's range must run from a shorter wavelength to a longer one");
  }
  Material limited = *this;
  limited.shortest_ = std::max(shortest_, shortest);
  limited.longest_ = std::min(longest_, longest);
  return limited;
}

Complex Material::index(double vacuum_wavelength) const {
  if (!given()) throw InputError("the material is missing");
  // "300 nm" and 0.3e-6 may differ in their last bit.
  constexpr double rounding = 1 + 1e-12;
  if (vacuum_wavelength * rounding < shortest_ || vacuum_wavelength > longest_ * rounding) {
    throw InputError(fmt::format("{} is valid from {} to {}, and not at {}", name_,
                                 length_text(shortest_), length_text(longest_),
                                 length_text(vacuum_wavelength)));
  }
  const Complex value = formula_(vacuum_wavelength);
  if (!is_index(value)) {
    throw InputError(fmt::format("{} gives the index {} at {}, but it must be finite and above 0",
                                 name_, index_text(value), length_text(vacuum_wavelength)));
  }
  return value;
}

Spectrum Spectrum::in_medium(const Material& material) const {
  if (wavelengths.empty()) throw InputError("a material needs the wavelength to be given");
  Spectrum spectrum = *this;
  spectrum.index.clear();
  spectrum.medium = material.is_constant() ? nullptr : std::make_shared<const Material>(material);
  for (const double wavelength : wavelengths) {
    const Complex value = material.index(wavelength);
    if (value.imag() != 0) {
      throw InputError(fmt::format("the medium's index is {} at {}, and must be real",
                                   index_text(value), length_text(wavelength)));
    }
    spectrum.index.push_back(value.real());
  }
  return spectrum;
}

}  // namespace undula
