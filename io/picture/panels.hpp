// What a picture of a record shows, apart from how it is drawn. See docs/pictures.md.
//
// All texts are plain UTF-8 and may hold users' words, so nothing may read them as markup.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "undula/engine/map.hpp"

namespace undula::io::picture {

/// Red, green and blue in sRGB.
using Color = std::array<std::uint8_t, 3>;

struct Tick {
  double place = 0;
  std::string text;
};

/// An axis of a panel, or of a colour bar. Places are numbers in the unit that the label names, or
/// their common logarithms on a logarithmic scale. They are always spread evenly.
struct Scale {
  std::string label;  ///< "x (µm)"
  double low = 0;
  double high = 1;
  std::vector<Tick> ticks = {};
};

/// Fills its panel from edge to edge. Rows go up from the low end of the vertical axis.
struct Image {
  Pair<Index> size;
  std::vector<Color> pixels;
};

struct ColorBar {
  Scale scale;
  std::vector<Color> colors;  ///< In equal steps from the scale's low end to its high end.
};

/// A line through places on the panel's axes. NaN breaks it.
struct Curve {
  std::string label;  ///< For the key. Empty if it needs none.
  Color color = {};
  std::vector<double> x = {};
  std::vector<double> y = {};
  bool has_dots = false;
};

struct Panel {
  std::string title;
  Scale x;
  Scale y;
  double aspect = 1;  ///< The height of the panel's box over its width.
  std::optional<Image> image = std::nullopt;
  std::optional<ColorBar> bar = std::nullopt;
  std::vector<Curve> curves = {};
};

struct Picture {
  std::string title;    ///< The record's name.
  std::string caption;  ///< Which of its planes this is.
  std::vector<Panel> panels;
  Index columns = 1;  ///< The panels fill rows of this length.
};

/// What a sweep has varied along the batch axis.
struct BatchCoordinate {
  std::string name;
  std::string units;
  /// One for each entry: numbers, or else texts.
  std::vector<double> values;
  std::vector<std::string> texts = {};
};

/// A record, or any field.
struct Subject {
  Map samples;
  Frame frame;
  std::string name = {};
  /// As in a result file. If it is empty, the samples' type, shape and legend suggest one.
  std::string quantity = {};
  std::vector<BatchCoordinate> swept = {};
};

/// What a user asks to see.
struct Choice {
  /// One of `view_names()`, or empty for the view that suits the record.
  std::string view = {};
  /// Along any axis, the number of an entry, from 0. Or a length such as "532 nm" for the nearest.
  std::map<Axis, std::string> at = {};
  bool log = false;
  double decades = 6;  ///< How far below the peak a logarithmic scale reaches.
  /// 1 shows the whole window. Without it, wide margins that would be black are left out.
  std::optional<double> zoom = std::nullopt;
};

const std::vector<std::string_view>& view_names();

/// Reads only the planes that it shows. Throws InputError if the choice does not suit the subject.
Picture picture_of(const Subject& subject, const Choice& choice = {});

}  // namespace undula::io::picture
