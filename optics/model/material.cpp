#include "undula/engine/material.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/array/text.hpp"
#include "undula/error.hpp"

namespace undula {
namespace {

constexpr double micrometre = 1e-6;

constexpr double squared(double value) { return value * value; }

/// A published Sellmeier formula, and the wavelengths over which it was fitted.
struct Published {
  std::string_view name;
  std::vector<double> b;
  std::vector<double> c;
  double shortest;
  double longest;
  /// Whether its indices and wavelengths are those of vacuum, and not relative to air.
  bool is_absolute = false;
};

const std::vector<Published>& published() {
  static const std::vector<Published> all{
      // Three glasses from SCHOTT's optical glass data sheets.
      {"N-BK7",
       {1.03961212, 0.231792344, 1.01046945},
       {0.00600069867, 0.0200179144, 103.560653},
       0.3e-6,
       2.5e-6},
      {"F2",
       {1.34533359, 0.209073176, 0.937357162},
       {0.00997743871, 0.0470450767, 111.886764},
       0.32e-6,
       2.5e-6},
      {"N-SF11",
       {1.73759695, 0.313747346, 1.89878101},
       {0.013188707, 0.0623068142, 155.23629},
       0.37e-6,
       2.5e-6},
      // Malitson, J. Opt. Soc. Am. 55, 1205 (1965), at 20 °C.
      {"fused_silica",
       {0.6961663, 0.4079426, 0.8974794},
       {squared(0.0684043), squared(0.1162414), squared(9.896161)},
       0.21e-6,
       3.71e-6},
      // Malitson, Appl. Opt. 2, 1103 (1963), at 24 °C.
      {"calcium_fluoride",
       {0.5675888, 0.4710914, 3.8484723},
       {squared(0.050263605), squared(0.1003909), squared(34.649040)},
       0.23e-6,
       9.7e-6},
      // Daimon and Masumura, Appl. Opt. 46, 3811 (2007), at 20 °C.
      {"water",
       {0.5684027565, 0.1726177391, 0.02086189578, 0.1130748688},
       {0.005101829712, 0.01821153936, 0.02620722293, 10.69792721},
       0.182e-6,
       1.129e-6,
       true},
  };
  return all;
}

/// Of dry air at 20 °C and 101.325 kPa, as glass catalogues take it. This is Edlén's formula with
/// the constants of Birch and Downs, Metrologia 31, 315 (1994), scaled by density from 15 °C.
double index_of_air(double wavelength) {
  const double square = squared(micrometre / wavelength);
  const double refractivity = 1e-8 * (8342.54 + 2406147 / (130 - square) + 15998 / (38.9 - square));
  return 1 + refractivity * 288.15 / 293.15;
}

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
  const Material table(
      "the table", [at = std::move(wavelengths), values = std::move(indices)](double wavelength) {
        const auto above = std::lower_bound(at.begin() + 1, at.end() - 1, wavelength) - at.begin();
        const double share = (wavelength - at[above - 1]) / (at[above] - at[above - 1]);
        return (1 - share) * values[above - 1] + share * values[above];
      });
  return table.valid_between(shortest, longest);
}

Material Material::named(std::string_view name) {
  std::string known;
  for (const Published& entry : published()) {
    known += fmt::format("{}{}", known.empty() ? "" : ", ", entry.name);
    if (entry.name != name) continue;
    Material material = sellmeier(entry.b, entry.c).valid_between(entry.shortest, entry.longest);
    material.name_ = name;
    if (!entry.is_absolute) return material;
    material.formula_ = [absolute = material.formula_](double wavelength) {
      const double air = index_of_air(wavelength);
      return absolute(wavelength * air) / air;
    };
    return material;
  }
  throw InputError(fmt::format("unknown material \"{}\"; there are {}", name, known));
}

std::vector<std::string_view> Material::names() {
  std::vector<std::string_view> all(published().size());
  std::ranges::transform(published(), all.begin(), &Published::name);
  return all;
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

Spectrum Spectrum::in_medium(const Material& medium) const {
  if (wavelengths.empty()) throw InputError("a material needs the wavelength to be given");
  Spectrum spectrum = *this;
  spectrum.index.clear();
  for (const double wavelength : wavelengths) {
    const Complex value = medium.index(wavelength);
    if (value.imag() != 0) {
      throw InputError(fmt::format("the medium's index is {} at {}, and must be real",
                                   index_text(value), length_text(wavelength)));
    }
    spectrum.index.push_back(value.real());
  }
  return spectrum;
}

}  // namespace undula
