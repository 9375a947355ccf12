// Refractive indices that depend on the wavelength.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "undula/engine/map.hpp"

namespace undula {

/// A complex index n + iκ over a range of vacuum wavelengths. A positive κ absorbs.
/// What is wrong with an argument is thrown as InputError.
class Material {
 public:
  using Formula = std::function<Complex(double vacuum_wavelength)>;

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
  /// A glass with exactly this index at the d line and this Abbe number. Its partial dispersion
  /// (n_g − n_F)/(n_F − n_C) lies `dPgF` above the normal line. An Abbe number of 0 stands for no
  /// dispersion, as in Zemax.
  static Material model_glass(double n_d, double abbe, double dPgF = 0);
  /// Any function, which may be called from several threads. `name` is for messages.
  static Material from_formula(std::string name, Formula formula);

  /// A built-in material, such as "N-BK7", "water" or "HOYA:F2", in any letter case. These are
  /// relative to air, as catalogues are. If several catalogues have the name, the first of
  /// `catalogues` that has it counts, and then the built-in order. Unknown catalogues are ignored.
  static std::optional<Material> find(std::string_view name,
                                      std::span<const std::string> catalogues = {});
  /// As `find`, but refuses an unknown name.
  static Material named(std::string_view name);
  /// One name for each built-in material. It starts with the catalogue's only where it must.
  static std::vector<std::string_view> names();

  /// The same material, which also refuses the wavelengths outside these.
  Material valid_between(double shortest, double longest) const;

  bool given() const { return formula_ != nullptr; }
  /// Whether it was made from one number.
  bool is_constant() const { return is_constant_; }
  /// The ends of the range.
  double shortest() const { return shortest_; }
  double longest() const { return longest_; }
  /// For messages: "N-BK7", or "1.5".
  const std::string& name() const { return name_; }
  /// Refuses a wavelength outside the range, or one at which n is not above 0.
  Complex index(double vacuum_wavelength) const;

  /// A map that is this material everywhere, as for the `index` of a sample. It has samples only
  /// once an element with it meets light, whose wavelengths it then takes.
  operator Map() const;

 private:
  Material(std::string name, Formula formula)
      : name_(std::move(name)), formula_(std::move(formula)) {}

  std::string name_;
  Formula formula_;
  double shortest_ = 0;
  double longest_ = std::numeric_limits<double>::infinity();
  bool is_constant_ = false;
};

/// The material that a map stands for, or null for any other map.
const Material* material_of(const Map& map);

}  // namespace undula
