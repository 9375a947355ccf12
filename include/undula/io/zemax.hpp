// Sequential lens files of Zemax, `.zmx`. docs/zemax.md says what is read, and what is refused.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "undula/optics/real_lens.hpp"
#include "undula/optics/toolkit/first_order.hpp"

namespace undula {

/// Where a file's glasses come from, before the built-in ones. Names are in any letter case.
struct GlassSources {
  /// Each must be a glass of the file.
  std::map<std::string, Material> glasses = {};
  /// Files of the type `.agf`, of which the first with the name counts.
  std::vector<std::filesystem::path> catalogues = {};
};

/// What the numbers of a field are: two angles, or a point of the object or of the image.
enum class FieldKind { angle, object_height, paraxial_image_height, real_image_height };

/// All in SI units.
struct LensDesign {
  std::string name;
  /// From the file's surface 1 to its image surface, with the file's own numbers.
  RealLens lens;
  /// The medium in front, which is no part of the lens.
  Material object_medium = 1.0;
  optics::Conjugates conjugates = {};
  std::vector<double> wavelengths = {};
  std::vector<double> weights = {};
  double primary_wavelength = 0;
  FieldKind field_kind = FieldKind::angle;
  std::vector<Pair<double>> fields = {Pair<double>{}};
  /// What the file has, and the lens leaves out.
  std::vector<std::string> notes = {};

  /// At the primary wavelength, behind the object's medium.
  optics::Prescription prescription() const;
};

/// Throws InputError with the file, the line and the cause.
LensDesign read_zemax(const std::filesystem::path& path, const GlassSources& sources = {});

}  // namespace undula
