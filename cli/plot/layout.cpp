#include "cli/plot/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "cli/plot/ray_fans.hpp"
#include "io/picture/colors.hpp"
#include "undula/error.hpp"

namespace undula::cli {
namespace {

using optics::Face;
using optics::Vector;

/// In metres, with z along x. NaN breaks it.
using Polyline = std::vector<Point>;

constexpr Color ink{30, 30, 30};
constexpr Color glass_color{222, 235, 245};

/// The least and the greatest of the finite numbers that it has been given.
struct Span {
  double low = optics::endless;
  double high = -optics::endless;

  void add(double value) {
    if (!std::isfinite(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  bool is_empty() const { return low > high; }
  double length() const { return is_empty() ? 0 : high - low; }
  double radius() const { return is_empty() ? 0 : std::max(high, -low); }
};

Axis section_of(const LensDesign& design, const optics::Prescription& lens) {
  Pair<bool> is_used(false, false);
  for (const Face& face : lens.faces) {
    const Vector axis = face.axes ? (*face.axes)[2] : Vector{};
    is_used.x = is_used.x || face.origin.x != 0 || std::abs(axis.x) > 1e-9;
    is_used.y = is_used.y || face.origin.y != 0 || std::abs(axis.y) > 1e-9;
  }
  if (is_used.x || is_used.y) return is_used.y ? Axis::y : Axis::x;
  const auto has_y = [](const Pair<double>& field) { return field.y != 0; };
  return design.fields.size() > 1 && std::ranges::none_of(design.fields, has_y) ? Axis::x : Axis::y;
}

struct Stroke {
  Polyline curve;
  Color color = ink;
  double width = 1.2;
};

/// Gathers what is to be drawn. The rays come first, since they give the surfaces their sizes.
class Section {
 public:
  Section(optics::Prescription lens, Axis axis) : lens_(std::move(lens)), axis_(axis) {
    Vector up = along(1);
    Vector forward{0, 0, 1};
    Point vertex(0, 0);
    for (const Face& face : lens_.faces) {
      vertex = {vertex.x + dot(forward, face.origin), vertex.y + dot(up, face.origin)};
      up = face.local_direction(up);
      forward = face.local_direction(forward);
      places_.push_back({vertex, forward, up});
      size_ = std::max(size_, std::hypot(vertex.x, vertex.y));
    }
  }

  /// It ends where it is lost or blocked. Of a long way from the object, only the end is drawn.
  void add_ray(const optics::Ray& ray, bool starts_at_object, Color color) {
    Polyline curve;
    bool has_ended = false;
    lens_.trace(ray, [&](const optics::Incidence& incidence) {
      const auto at = static_cast<std::size_t>(&incidence.face - lens_.faces.data());
      const Vector& point = incidence.leaving.position;
      has_ended = has_ended || !std::isfinite(point.z + incidence.normal.z);
      if (has_ended || !is_drawn(at)) return;
      curve.push_back(seen(at, point));
      has_ended = is_blocked(incidence.face, point);
      if (!has_ended) places_[at].lit.add(dot(point, along(1)));
    });
    if (curve.empty()) return;
    const Point object(ray.position.z, dot(ray.position, along(1)));
    const Point lead(curve[0].x - 0.15 * size_ * ray.direction.z,
                     curve[0].y - 0.15 * size_ * dot(ray.direction, along(1)));
    curve.insert(
        curve.begin(),
        starts_at_object && object.x < 0.01 * size_ && object.x > -1.5 * size_ ? object : lead);
    strokes.push_back({curve, color, 0.8});
  }

  void add_surfaces() {
    std::optional<std::size_t> previous;
    for (std::size_t at = 0; at < places_.size(); ++at) {
      const Face& face = lens_.faces[at];
      if (face.is_stop || (is_drawn(at) && !bends(at))) add_aperture(at);
      if (!bends(at) && at + 1 < places_.size()) continue;
      strokes.push_back({profile(at), ink, face.is_mirror ? 2.6 : 1.2});
      if (previous && index_before(at) != 1.0 && index_before(at) != lens_.index)
        add_glass(*previous, at);
      previous = at;
    }
  }

  std::vector<Polyline> glasses;
  std::vector<Stroke> strokes;

 private:
  /// Where a surface is seen, and the picture's two axes in the surface's own.
  struct Place {
    Point vertex;
    Vector forward;
    Vector up;
    Span lit = {};
  };

  Vector along(double height) const {
    return axis_ == Axis::x ? Vector{height, 0, 0} : Vector{0, height, 0};
  }
  Point seen(std::size_t at, const Vector& point) const {
    const Place& place = places_[at];
    return {place.vertex.x + dot(place.forward, point), place.vertex.y + dot(place.up, point)};
  }
  /// `sag_at` is the height whose sag it has.
  Point on_surface(std::size_t at, double height, double sag_at) const {
    return seen(at, along(height) + Vector{0, 0, lens_.faces[at].sag(sag_at)});
  }

  Complex index_before(std::size_t at) const {
    return at == 0 ? lens_.index : lens_.faces[at - 1].index;
  }
  bool bends(std::size_t at) const {
    const Face& face = lens_.faces[at];
    return face.is_mirror || face.power != 0 || face.index != index_before(at);
  }
  bool is_drawn(std::size_t at) const {
    const Face& face = lens_.faces[at];
    return bends(at) || at + 1 == places_.size() || face.is_stop || face.obscuration > 0 ||
           face.semi_diameter < optics::endless;
  }
  static bool is_blocked(const Face& face, const Vector& point) {
    const double radius =
        std::hypot(point.x - face.aperture_center.x, point.y - face.aperture_center.y);
    return radius > face.semi_diameter || radius < face.obscuration;
  }

  /// The surface's aperture, or else what the rays use: of a mirror only their own part.
  Span extent(std::size_t at) const {
    const Face& face = lens_.faces[at];
    const Span& lit = places_[at].lit;
    const double center = face.aperture_center[axis_];
    if (face.semi_diameter < optics::endless)
      return {center - face.semi_diameter, center + face.semi_diameter};
    if (face.is_mirror && !lit.is_empty()) return lit;
    const double radius =
        std::max(1.02 * lit.radius(), at + 1 == places_.size() ? 0.02 * size_ : 0);
    return {-radius, radius};
  }

  Polyline profile(std::size_t at) const {
    const Face& face = lens_.faces[at];
    const Span span = extent(at);
    Polyline curve;
    for (const double height : linspace(span.low, span.high, 201)) {
      const bool is_hole =
          face.is_mirror && std::abs(height - face.aperture_center[axis_]) < face.obscuration;
      curve.push_back(is_hole ? Point(NAN, NAN) : on_surface(at, height, height));
    }
    return curve;
  }

  void add_aperture(std::size_t at) {
    const Face& face = lens_.faces[at];
    const auto add_bar = [&](double from, double to) {
      strokes.push_back({{on_surface(at, from, from), on_surface(at, to, from)}, ink, 2.6});
    };
    if (face.semi_diameter < optics::endless) {
      const Span span = extent(at);
      add_bar(span.low, span.low - 0.08 * span.length());
      add_bar(span.high, span.high + 0.08 * span.length());
    }
    const double center = face.aperture_center[axis_];
    if (face.obscuration > 0 && !face.is_mirror)
      add_bar(center - face.obscuration, center + face.obscuration);
  }

  /// The smaller face gets a flat rim out to the larger one's edge.
  void add_glass(std::size_t front, std::size_t back) {
    Span both = extent(front);
    both.add(extent(back).low);
    both.add(extent(back).high);
    Polyline outline;
    for (const std::size_t at : {front, back}) {
      Polyline side = profile(at);
      if (!lens_.faces[at].is_mirror) {
        side.insert(side.begin(), on_surface(at, both.low, extent(at).low));
        side.push_back(on_surface(at, both.high, extent(at).high));
      }
      if (at == back) std::ranges::reverse(side);
      std::ranges::copy_if(side, std::back_inserter(outline),
                           [](Point point) { return std::isfinite(point.x + point.y); });
    }
    if (outline.empty()) return;
    outline.push_back(outline.front());
    glasses.push_back(outline);
    strokes.push_back({outline, ink, 0.8});
  }

  optics::Prescription lens_;
  Axis axis_;
  std::vector<Place> places_;
  /// How far the furthest vertex is from the first.
  double size_ = 0;
};

/// Fits the section into the page, at one scale for both axes.
struct View {
  static constexpr double width = 1200;
  static constexpr double margin = 30;
  static constexpr double heading = 70;

  Span along;
  Span across;
  double scale = 1;

  explicit View(const std::vector<Stroke>& strokes) {
    constexpr double tallest = 720;
    for (const Stroke& stroke : strokes) {
      for (const Point& point : stroke.curve) {
        along.add(point.x);
        across.add(point.y);
      }
    }
    scale = std::min((width - 2 * margin) / along.length(), tallest / across.length());
    if (!std::isnormal(scale)) throw InputError("the lens has no size that could be drawn");
  }

  double height() const { return std::ceil(heading + across.length() * scale + 2 * margin + 10); }
  Polyline operator()(Polyline curve) const {
    for (Point& point : curve) {
      point = {width / 2 + (point.x - (along.low + along.high) / 2) * scale,
               heading + (across.high - point.y) * scale};
    }
    return curve;
  }
};

void draw_scale_bar(Canvas& canvas, const View& view) {
  const double most = View::width / 5 / view.scale;
  const double decade = std::pow(10, std::floor(std::log10(most)));
  const double length = decade * (most >= 5 * decade ? 5 : most >= 2 * decade ? 2 : 1);
  const Box bar{View::margin, view.height() - View::margin, length * view.scale, 3};
  canvas.fill(bar, ink);
  canvas.write(length_text(length), {bar.right() + 8, bar.top + 1}, {.size = 13});
}

std::string field_text(FieldKind kind, double field) {
  if (kind == FieldKind::angle) return fmt::format("{:.4g}°", field * 180 / std::numbers::pi);
  return length_text(field);
}

/// Each field once, as far as there are colours for them.
std::vector<double> fields_to_draw(const LensDesign& design, Axis axis) {
  std::vector<double> fields;
  for (const Pair<double>& field : design.fields) {
    if (std::ssize(fields) == io::picture::most_curves) break;
    if (std::ranges::count(fields, field[axis]) == 0) fields.push_back(field[axis]);
  }
  return fields;
}

void draw_legend(Canvas& canvas, const LensDesign& design, Axis axis) {
  constexpr std::array kinds{"field angle", "object height", "paraxial image height",
                             "image height"};
  Point at(View::margin, 48);
  const auto write = [&](const std::string& text, Color color) {
    const Font font{.size = 13, .color = color};
    canvas.write(text, at, font);
    at.x += canvas.length_of(text, font) + 12;
  };
  write(fmt::format("Rays at {}, by their {} in {}:", length_text(design.primary_wavelength),
                    kinds.at(static_cast<std::size_t>(design.field_kind)), name_of(axis)),
        ink);
  Index number = 0;
  for (const double field : fields_to_draw(design, axis)) {
    write(field_text(design.field_kind, field), io::picture::curve_color(number++));
  }
}

}  // namespace

Canvas layout_of(const LensDesign& design, const std::string& title) {
  const optics::Prescription lens = design.prescription();
  const Axis axis = section_of(design, lens);
  Section section(lens, axis);
  Index number = 0;
  for (const double field : fields_to_draw(design, axis)) {
    const Color color = io::picture::curve_color(number++);
    for (const optics::Ray& ray : ray_fan(design, axis, field)) {
      section.add_ray(ray, std::isfinite(design.conjugates.object_distance), color);
    }
  }
  section.add_surfaces();

  const View view(section.strokes);
  const Box page{0, 0, View::width, view.height()};
  Canvas canvas({page.width, page.height}, Canvas::Kind::drawing);
  for (const Polyline& glass : section.glasses) canvas.fill_polygon(view(glass), glass_color);
  for (const Stroke& stroke : section.strokes)
    canvas.trace(view(stroke.curve), stroke.color, stroke.width, page);
  canvas.write(title, {View::margin, 24}, {.size = 16, .is_bold = true},
               {.room = page.width - 2 * View::margin});
  draw_legend(canvas, design, axis);
  draw_scale_bar(canvas, view);
  return canvas;
}

}  // namespace undula::cli
