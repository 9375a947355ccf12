// The materials that a Zemax file names.
#pragma once

#include "io/zemax/lines.hpp"
#include "undula/io/zemax.hpp"

namespace undula::io::zemax {

class Glasses {
 public:
  /// Refuses a glass of `sources` that none of the lines names.
  Glasses(Lines lines, const GlassSources& sources, double primary_wavelength);

  /// Of a GLAS line. It has an index at the primary wavelength.
  Material material_of(const Line& line) const;

 private:
  Material named(const std::string& name) const;

  /// By their names in lower case.
  std::map<std::string, Material> own_;
  std::vector<std::string> catalogues_;
  double primary_wavelength_;
};

}  // namespace undula::io::zemax
