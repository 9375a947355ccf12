#include "io/zemax/surfaces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "io/names.hpp"

namespace undula::io::zemax {
namespace {

using optics::Vector;

/// The numbers of a surface's PARM lines, from PARM 1 on.
using Parameters = std::array<double, 8>;

/// The first value of the surface's line with the key, or 0 without such a line.
double value_of(Lines surface, std::string_view key) {
  const Line* line = find(surface, key);
  return line != nullptr ? line->number(1) : 0;
}

bool has_type(Lines surface, std::string_view type) {
  const Line* line = find(surface, "TYPE");
  return line != nullptr ? line->has(1, type) : type == "STANDARD";
}

bool is_mirror(Lines surface) {
  const Line* glass = find(surface, "GLAS");
  return glass != nullptr && glass->has(1, "MIRROR");
}

/// Zemax takes every distance from 10¹⁰ lens units on for infinite.
bool has_endless_thickness(Lines surface) {
  const Line* line = find(surface, "DISZ");
  return line != nullptr && (line->has(1, "INFINITY") || line->has(1, "-INFINITY") ||
                             line->has(1, "INF") || std::abs(line->number(1)) >= 1e10);
}

/// The line with the key, from the earlier surface that it is picked up from, if there is one.
/// GLAS and DIAM both have the solve 2 for that, and then that surface's number.
const Line* source_line(const std::vector<Lines>& surfaces, std::size_t number,
                        std::string_view key) {
  const Line* line = find(surfaces[number], key);
  if (line == nullptr || !line->has(2, "2")) return line;
  const std::size_t source = line->count(3, limits::surfaces);
  const Line* earlier = source < number ? source_line(surfaces, source, key) : nullptr;
  return earlier != nullptr && !earlier->has(1, "MIRROR") ? earlier : line;
}

Parameters parameters_of(Lines surface) {
  Parameters parameters{};
  for (const Line& line : surface) {
    if (!line.has(0, "PARM") || line.number(2) == 0) continue;
    const std::size_t number = line.count(1, parameters.size());
    if (number > 0) parameters.at(number - 1) = line.number(2);
  }
  return parameters;
}

void refuse_unsupported(Lines surface) {
  constexpr std::array<std::array<std::string_view, 2>, 8> apertures{
      {{"SQAP", "rectangular aperture"},
       {"SQOB", "rectangular obscuration"},
       {"ELAP", "elliptical aperture"},
       {"ELOB", "elliptical obscuration"},
       {"SPID", "spider"},
       {"USAP", "user's aperture"},
       {"USOB", "user's obscuration"},
       {"UDAD", "user's aperture"}}};
  for (const Line& line : surface) {
    for (const auto& [key, what] : apertures) {
      if (line.has(0, key)) {
        line.refuse(fmt::format("the {} {} is not supported; only circles are", what, key));
      }
    }
    for (std::size_t place = 4; line.has(0, "SCBD") && place < line.words.size(); ++place) {
      if (line.number(place) == 0) continue;
      line.refuse(
          "a surface's own tilt or decentre, SCBD, is not supported; use coordinate breaks");
    }
  }
  const Names types{"STANDARD", "EVENASPH", "COORDBRK", "PARAXIAL"};
  if (std::ranges::none_of(types, [&](auto type) { return has_type(surface, type); })) {
    const Line& line = *find(surface, "TYPE");
    line.refuse(fmt::format("surface {} has the type {}, which is not supported (supported: {})",
                            surface.front().word(1), in_quotes(line.word(1)), joined(types)));
  }
}

void set_shape(Surface& surface, Lines lines, double unit) {
  if (has_type(lines, "PARAXIAL")) {
    if (const double focal_length = parameters_of(lines)[0]; focal_length != 0) {
      surface.focal_length = focal_length * unit;
    }
    return;
  }
  const double radius = unit / value_of(lines, "CURV");
  if (std::isfinite(radius)) surface.radius = radius;
  surface.conic = value_of(lines, "CONI");
  if (!has_type(lines, "EVENASPH")) return;
  const Parameters terms = parameters_of(lines);
  surface.quadratic = terms[0] / unit;
  std::vector<double> even;
  for (int term = 1; term < std::ssize(terms); ++term) {
    even.push_back(terms.at(term) / std::pow(unit, 2 * term + 1));
  }
  while (!even.empty() && even.back() == 0) even.pop_back();
  if (!even.empty()) surface.even = even;
}

/// `fixed` is the designer's semi-diameter, or 0. An aperture of the surface's own comes first.
void set_aperture(Surface& surface, Lines lines, double fixed, double unit) {
  const Line* circular = find(lines, "CLAP");
  const Line* floating = find(lines, "FLAP");
  const Line* obscuration = find(lines, "OBSC");
  const Line* offset = find(lines, "OBDC");
  if (offset != nullptr && (circular != nullptr || obscuration != nullptr)) {
    const Pair<double> center{offset->number(1) * unit, offset->number(2) * unit};
    surface.aperture_center = {center.x, center.y};
    if (center != Pair<double>{}) fixed = 0;
  }
  double inner = 0;
  double outer = fixed;
  if (circular != nullptr) {
    inner = circular->number(1) * unit;
    outer = circular->positive(2) * unit;
  } else if (obscuration != nullptr) {
    if (obscuration->number(1) != 0) {
      obscuration->refuse("an obscuration OBSC in the form of a ring is not supported");
    }
    inner = obscuration->number(2) * unit;
    // A semi-diameter within the obscuration only gives the size to draw.
    if (outer <= inner) outer = 0;
  } else if (floating != nullptr) {
    outer = floating->number(2) * unit;
  }
  if (inner != 0) surface.obscuration = inner;
  if (outer != 0) surface.semi_diameter = outer;
}

/// The angles for which `turned_axes` gives these axes.
Vector angles_of(const std::array<Vector, 3>& axes) {
  const Vector& z = axes[2];
  Vector angles{std::atan2(-z.y, z.z), std::atan2(z.x, std::hypot(z.y, z.z)), 0};
  const std::array<Vector, 3> tilted = optics::turned_axes(angles);
  angles.z = std::atan2(dot(axes[0], tilted[1]), dot(axes[0], tilted[0]));
  return angles;
}

void lengthen(Surface& surface, double length) {
  surface.thickness = surface.thickness.values().front() + length;
}

/// For the last of the surfaces. A Surface moves and then turns, as the order 0 does.
void set_axes(std::vector<Surface>& surfaces, const Parameters& numbers, double unit) {
  Surface& surface = surfaces.back();
  Vector shift{numbers[0] * unit, numbers[1] * unit, 0};
  Vector angles = Vector{numbers[2], numbers[3], numbers[4]} * (std::numbers::pi / 180);
  if (numbers[5] != 0) {
    // The other order turns about z, y and x, and then moves in the new axes.
    const optics::Face inverse{.axes = optics::turned_axes(angles * -1.0)};
    const std::array axes{inverse.local_direction(Vector{1, 0, 0}),
                          inverse.local_direction(Vector{0, 1, 0}),
                          inverse.local_direction(Vector{0, 0, 1})};
    shift = inverse.local_direction(shift);
    angles = angles_of(axes);
    // What it moves along the old z goes into the gap before, or else into its own.
    if (surfaces.size() > 1) {
      lengthen(surfaces[surfaces.size() - 2], shift.z);
    } else if (shift.z != 0) {
      if (std::abs(axes[2].z) < 1e-3) {
        throw InputError(
            "this coordinate break moves the first vertex along z; put a flat surface before it");
      }
      const double along = shift.z / axes[2].z;
      shift = shift - axes[2] * along;
      lengthen(surface, along);
    }
  }
  surface.decenter = {shift.x, shift.y};
  surface.tilt = {angles.x, angles.y};
  surface.rotation = angles.z;
}

}  // namespace

double SurfaceTable::object_distance() const {
  return has_endless_thickness(surfaces[0]) ? INFINITY : value_of(surfaces[0], "DISZ") * unit;
}

Material SurfaceTable::medium_behind(std::size_t number) const {
  const Line* line = source_line(surfaces, number, "GLAS");
  return line != nullptr && line->words.size() > 1 ? glasses.material_of(*line) : Material(1.0);
}

std::size_t SurfaceTable::stop() const {
  for (std::size_t number = 1; number < surfaces.size(); ++number) {
    if (find(surfaces[number], "STOP") != nullptr) return number;
  }
  return 1;
}

double SurfaceTable::semi_diameter(std::size_t number) const {
  return value_of(surfaces[number], "DIAM") * unit;
}

bool SurfaceTable::has_fixed_semi_diameter(std::size_t number) const {
  const Line* line = source_line(surfaces, number, "DIAM");
  return line != nullptr && line->has(2, "1") && semi_diameter(number) != 0;
}

std::vector<Surface> SurfaceTable::read() const {
  std::vector<Surface> result;
  // Until a surface names another, the medium is the one in front of the lens.
  Material medium;
  for (std::size_t number = 1; number + 1 < surfaces.size(); ++number) {
    const Lines lines = surfaces[number];
    refuse_unsupported(lines);
    if (has_endless_thickness(lines)) {
      find(lines, "DISZ")->refuse("only the object may have an infinite thickness");
    }
    Surface& surface = result.emplace_back(Surface{.thickness = value_of(lines, "DISZ") * unit});
    if (has_type(lines, "COORDBRK")) {
      const Parameters numbers = parameters_of(lines);
      lines.front().placing([&] { set_axes(result, numbers, unit); });
    } else {
      surface.mirror = is_mirror(lines);
      if (!surface.mirror) medium = medium_behind(number);
      set_shape(surface, lines, unit);
      set_aperture(surface, lines, has_fixed_semi_diameter(number) ? semi_diameter(number) : 0,
                   unit);
    }
    if (!surface.mirror) surface.index = medium;
  }
  if (stop() > result.size()) result.push_back({.index = medium});
  result[stop() - 1].stop = true;
  return result;
}

}  // namespace undula::io::zemax
