#include "cli/plot/canvas.hpp"

#include <cairo-pdf.h>
#include <cairo-svg.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <new>
#include <numbers>
#include <system_error>

namespace undula::cli {
namespace {

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

Surface new_surface(Index width, Index height) {
  Surface surface(cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(width),
                                             static_cast<int>(height)),
                  cairo_surface_destroy);
  if (cairo_surface_status(surface.get()) != CAIRO_STATUS_SUCCESS) throw std::bad_alloc();
  return surface;
}

Surface new_page(Pair<double> size, Canvas::Kind kind) {
  if (kind == Canvas::Kind::bitmap) return new_surface(std::lround(size.x), std::lround(size.y));
  const cairo_rectangle_t extent{0, 0, size.x, size.y};
  return {cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA, &extent),
          cairo_surface_destroy};
}

std::string cause_of(cairo_status_t status) {
  if (status == CAIRO_STATUS_WRITE_ERROR && errno != 0)
    return std::generic_category().message(errno);
  return status == CAIRO_STATUS_SUCCESS ? "" : cairo_status_to_string(status);
}

void drop_last_character(std::string& text) {
  while ((text.back() & 0xc0) == 0x80) text.pop_back();
  text.pop_back();
}

}  // namespace

Canvas::Canvas(Pair<double> size, Kind kind)
    : size_(size), cairo_(cairo_create(new_page(size, kind).get()), cairo_destroy) {
  // The system may ask for coloured fringes, which suit only its own screen.
  cairo_font_options_t* options = cairo_font_options_create();
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_set_font_options(cairo_.get(), options);
  cairo_font_options_destroy(options);
  cairo_set_line_join(cairo_.get(), CAIRO_LINE_JOIN_ROUND);
  cairo_set_line_cap(cairo_.get(), CAIRO_LINE_CAP_ROUND);
  use(Color{255, 255, 255});
  cairo_paint(cairo_.get());
}

void Canvas::use(Color color) {
  cairo_set_source_rgb(cairo_.get(), color[0] / 255.0, color[1] / 255.0, color[2] / 255.0);
}

void Canvas::use(const Font& font) {
  cairo_select_font_face(cairo_.get(), "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL,
                         font.is_bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(cairo_.get(), font.size);
  use(font.color);
}

std::string Canvas::drawable(std::string text) {
  cairo_glyph_t* glyphs = nullptr;
  int count = 0;
  const cairo_status_t status =
      cairo_scaled_font_text_to_glyphs(cairo_get_scaled_font(cairo_.get()), 0, 0, text.c_str(), -1,
                                       &glyphs, &count, nullptr, nullptr, nullptr);
  cairo_glyph_free(glyphs);
  if (status != CAIRO_STATUS_SUCCESS) {
    std::ranges::replace_if(text, [](char byte) { return (byte & 0x80) != 0; }, '?');
  }
  return text;
}

double Canvas::length_of(const std::string& text, const Font& font) {
  use(font);
  cairo_text_extents_t extents;
  cairo_text_extents(cairo_.get(), drawable(text).c_str(), &extents);
  return std::ceil(extents.x_advance);
}

void Canvas::write(const std::string& text, Point anchor, const Font& font,
                   const Alignment& alignment) {
  // No picture has room for more, and measuring takes time.
  constexpr std::size_t most_bytes = 600;
  std::string shown = drawable(text);
  while (shown.size() > most_bytes) drop_last_character(shown);
  if (length_of(shown, font) > alignment.room) {
    while (!shown.empty() && length_of(shown + "…", font) > alignment.room)
      drop_last_character(shown);
    shown += "…";
  }
  const double length = length_of(shown, font);
  cairo_t* cairo = cairo_.get();
  cairo_save(cairo);
  cairo_translate(cairo, std::round(anchor.x), std::round(anchor.y));
  if (alignment.runs_upward) cairo_rotate(cairo, -std::numbers::pi / 2);
  cairo_move_to(cairo, std::round(-alignment.before * length), std::round(0.36 * font.size));
  cairo_show_text(cairo, shown.c_str());
  cairo_new_path(cairo);
  cairo_restore(cairo);
}

void Canvas::fill(const Box& box, Color color) {
  use(color);
  cairo_rectangle(cairo_.get(), box.left, box.top, box.width, box.height);
  cairo_fill(cairo_.get());
}

void Canvas::fill_polygon(const std::vector<Point>& corners, Color color) {
  use(color);
  for (const auto& [x, y] : corners) cairo_line_to(cairo_.get(), x, y);
  cairo_fill(cairo_.get());
}

void Canvas::outline(const Box& box, Color color) {
  for (const double top : {box.top - 1, box.bottom()})
    fill({box.left - 1, top, box.width + 2, 1}, color);
  for (const double left : {box.left - 1, box.right()}) fill({left, box.top, 1, box.height}, color);
}

void Canvas::show(const io::picture::Image& image, const Box& box) {
  // Cairo blurs what it enlarges, so the pixels are repeated until it only has to shrink them.
  const Pair<Index> repeats(std::lround(std::ceil(box.width / image.size.x)),
                            std::lround(std::ceil(box.height / image.size.y)));
  const Pair<Index> size(image.size.x * repeats.x, image.size.y * repeats.y);
  const Surface surface = new_surface(size.x, size.y);
  cairo_surface_flush(surface.get());
  unsigned char* bytes = cairo_image_surface_get_data(surface.get());
  const Index stride = cairo_image_surface_get_stride(surface.get());
  for (Index y = 0; y < size.y; ++y) {
    auto* row = reinterpret_cast<std::uint32_t*>(bytes + (size.y - 1 - y) * stride);
    const Color* colors = &image.pixels[y / repeats.y * image.size.x];
    for (Index x = 0; x < size.x; ++x) {
      const std::uint8_t* color = colors[x / repeats.x].data();
      row[x] = color[0] << 16 | color[1] << 8 | color[2];
    }
  }
  cairo_surface_mark_dirty(surface.get());

  cairo_t* cairo = cairo_.get();
  cairo_save(cairo);
  cairo_rectangle(cairo, box.left, box.top, box.width, box.height);
  cairo_translate(cairo, box.left, box.top);
  cairo_scale(cairo, box.width / size.x, box.height / size.y);
  cairo_set_source_surface(cairo, surface.get(), 0, 0);
  cairo_pattern_set_extend(cairo_get_source(cairo), CAIRO_EXTEND_PAD);
  cairo_fill(cairo);
  cairo_restore(cairo);
}

void Canvas::trace(const std::vector<Point>& points, Color color, double width, const Box& clip) {
  // Cairo's time grows with the square of a path that crosses itself.
  constexpr std::size_t longest_path = 512;
  cairo_t* cairo = cairo_.get();
  cairo_save(cairo);
  cairo_rectangle(cairo, clip.left, clip.top, clip.width, clip.height);
  cairo_clip(cairo);
  use(color);
  cairo_set_line_width(cairo, width);
  for (std::size_t number = 0; number < points.size(); ++number) {
    const auto [x, y] = points[number];
    if (!std::isfinite(x + y)) {
      cairo_new_sub_path(cairo);
      continue;
    }
    cairo_line_to(cairo, x, y);
    if ((number + 1) % longest_path == 0) {
      cairo_stroke(cairo);
      cairo_move_to(cairo, x, y);
    }
  }
  cairo_stroke(cairo);
  cairo_restore(cairo);
}

void Canvas::dot(Point center, Color color) {
  if (!std::isfinite(center.x + center.y)) return;
  use(color);
  cairo_arc(cairo_.get(), center.x, center.y, 3.2, 0, 2 * std::numbers::pi);
  cairo_fill(cairo_.get());
}

std::string Canvas::save_png(const std::filesystem::path& path) {
  cairo_status_t status = cairo_status(cairo_.get());
  errno = 0;
  if (status == CAIRO_STATUS_SUCCESS)
    status = cairo_surface_write_to_png(cairo_get_target(cairo_.get()), path.c_str());
  return cause_of(status);
}

std::string Canvas::save_svg(const std::filesystem::path& path) {
  return save_vectors(cairo_svg_surface_create, path);
}

std::string Canvas::save_pdf(const std::filesystem::path& path) {
  return save_vectors(cairo_pdf_surface_create, path);
}

std::string Canvas::save_vectors(cairo_surface_t* (*create)(const char*, double, double),
                                 const std::filesystem::path& path) {
  errno = 0;
  const Surface file(create(path.c_str(), size_.x, size_.y), cairo_surface_destroy);
  const std::unique_ptr<cairo_t, decltype(&cairo_destroy)> copy(cairo_create(file.get()),
                                                                cairo_destroy);
  cairo_set_source_surface(copy.get(), cairo_get_target(cairo_.get()), 0, 0);
  cairo_paint(copy.get());
  cairo_surface_finish(file.get());
  const cairo_status_t status = cairo_status(cairo_.get());
  return cause_of(status != CAIRO_STATUS_SUCCESS ? status : cairo_surface_status(file.get()));
}

}  // namespace undula::cli
