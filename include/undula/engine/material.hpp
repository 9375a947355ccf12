// Refractive indices that depend on the wavelength.
#pragma once

#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "undula/engine/field.hpp"

namespace undula {

/// A complex index n + iκ over a range of vacuum wavelengths. A positive κ absorbs.
/// What is wrong with an argument is thrown as InputError.
class Material {
 public:
  /// Not given.
  Material() = default;
  /// The same at every wavelength.
  Material(double constant) : Material(Complex(constant)) {}
  Material(Complex constant);

  /// n = A + B/λ² + C/λ⁴ + …, with λ in micrometres, as catalogues have it.
  static Material cauchy(std::vector<double> coefficients);
  /// n² = 1 + Σ bᵢλ²/(λ² − cᵢ), with λ in micrometres.
  static Material sellmeier(std::vector<double> b, std::vector<double> c);
  /// Linear between the entries, and valid from the first to the last. The wavelengths rise.
  static Material tabulated(std::vector<double> wavelengths, std::vector<Complex> indices);
  /// One of `names()`, such as "N-BK7" or "water". These are relative to air, as catalogues are.
  static Material named(std::string_view name);
  static std::vector<std::string_view> names();

  /// The same material, which also refuses the wavelengths outside these.
  Material valid_between(double shortest, double longest) const;

  bool given() const { return formula_ != nullptr; }
  /// For messages: "N-BK7", or "1.5".
  const std::string& name() const { return name_; }
  /// Refuses a wavelength outside the range, or one at which n is not above 0.
  Complex index(double vacuum_wavelength) const;

 private:
  using Formula = std::function<Complex(double vacuum_wavelength)>;
  Material(std::string name, Formula formula)
      : name_(std::move(name)), formula_(std::move(formula)) {}

  std::string name_;
  Formula formula_;
  double shortest_ = 0;
  double longest_ = std::numeric_limits<double>::infinity();
};

}  // namespace undula
