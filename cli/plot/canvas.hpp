// A white page to draw on, with Cairo. Places are in pixels from its top left corner.
#pragma once

#include <cairo.h>

#include <filesystem>
#include <memory>

#include "io/picture/panels.hpp"

namespace undula::cli {

using io::picture::Color;
using Point = Pair<double>;

struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
};

struct Font {
  double size = 12;
  bool is_bold = false;
  Color color = {};
};

/// How a line of text lies about its anchor, which is at half its height.
struct Alignment {
  double before = 0;  ///< The share of its length that comes before the anchor.
  double room = 1e9;  ///< A longer text is cut short.
  bool runs_upward = false;
};

class Canvas {
 public:
  /// A drawing keeps its strokes, so that it can be saved as vectors too.
  enum class Kind { bitmap, drawing };

  explicit Canvas(Pair<double> size, Kind kind = Kind::bitmap);

  double length_of(const std::string& text, const Font& font);
  void write(const std::string& text, Point anchor, const Font& font,
             const Alignment& alignment = {});

  void fill(const Box& box, Color color);
  void fill_polygon(const std::vector<Point>& corners, Color color);
  /// One pixel wide, just outside the box.
  void outline(const Box& box, Color color);
  /// Stretches the image over the box, with sharp edges between its pixels.
  void show(const io::picture::Image& image, const Box& box);
  /// NaN breaks the line. Nothing is drawn outside `clip`.
  void trace(const std::vector<Point>& points, Color color, double width, const Box& clip);
  void dot(Point center, Color color);

  /// These return the cause if they fail, and otherwise nothing.
  std::string save_png(const std::filesystem::path& path);
  std::string save_svg(const std::filesystem::path& path);
  std::string save_pdf(const std::filesystem::path& path);

 private:
  std::string save_vectors(cairo_surface_t* (*create)(const char*, double, double),
                           const std::filesystem::path& path);
  void use(Color color);
  void use(const Font& font);
  /// Cairo would stop drawing at a text that is not UTF-8.
  std::string drawable(std::string text);

  Pair<double> size_;
  std::unique_ptr<cairo_t, decltype(&cairo_destroy)> cairo_;
};

}  // namespace undula::cli
