// What a Zemax file says of its whole system, and the lens that follows from that.
#include "undula/io/zemax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "io/names.hpp"
#include "io/zemax/surfaces.hpp"

namespace undula {
namespace io::zemax {
namespace {

using Kind = optics::SystemAperture::Kind;

constexpr double degree = std::numbers::pi / 180;
constexpr double micrometre = 1e-6;

std::vector<Lines> sequential_surfaces(Lines lines, const std::filesystem::path& path) {
  if (const Line* mode = find(lines, "MODE"); mode != nullptr && !mode->has(1, "SEQ")) {
    mode->refuse(
        fmt::format("a non-sequential file, MODE {}, is not supported", in_quotes(mode->word(1))));
  }
  std::vector<Lines> surfaces = split_at_surfaces(lines);
  if (surfaces.size() < 3) {
    throw InputError(printable(path.string()) +
                     ": it is no lens file of Zemax (.zmx), which has a SURF line for the object, "
                     "for each surface and for the image");
  }
  // Zemax ends every surface alike.
  if (find(surfaces.front(), "POPS") != nullptr && find(surfaces.back(), "POPS") == nullptr) {
    lines.back().refuse("the file is cut short within a surface");
  }
  return surfaces;
}

double lens_unit(Lines lines) {
  constexpr std::array<std::pair<std::string_view, double>, 6> units{
      {{"MM", 1e-3}, {"CM", 1e-2}, {"IN", 0.0254}, {"INCH", 0.0254}, {"M", 1}, {"METER", 1}}};
  const Line* line = find(lines, "UNIT");
  if (line == nullptr) return 1e-3;
  for (const auto& [name, metres] : units) {
    if (line->has(1, name)) return metres;
  }
  line->refuse(fmt::format("unknown UNIT {} (valid: MM, CM, IN, METER)", in_quotes(line->word(1))));
}

/// A file has more slots than are in use, and one word of FTYP says how many are.
std::size_t slots_in_use(Lines lines, std::size_t place, std::size_t most) {
  const Line* line = find(lines, "FTYP");
  const std::size_t count = line != nullptr ? line->count(place, most) : 0;
  return count > 0 ? count : most;
}

void read_wavelengths(Lines lines, LensDesign& design) {
  const std::size_t count = slots_in_use(lines, 4, limits::wavelengths);
  const auto add = [&](double micrometres, double weight) {
    design.wavelengths.push_back(micrometres * micrometre);
    design.weights.push_back(weight);
  };
  for (const Line& line : lines) {
    if (!line.has(0, "WAVM") || design.wavelengths.size() == count) continue;
    add(line.positive(2), line.words.size() > 3 ? line.number(3) : 1);
  }
  // Older files have all wavelengths in one line.
  if (const Line* line = find(lines, "WAVL"); line != nullptr && design.wavelengths.empty()) {
    const Line* weights = find(lines, "WWGT");
    for (std::size_t place = 1; place < line->words.size() && place <= count; ++place) {
      add(line->positive(place), weights != nullptr ? weights->number(place) : 1);
    }
  }
  // That is what a new lens has in Zemax.
  if (design.wavelengths.empty()) add(0.55, 1);
  const Line* primary = find(lines, "PWAV");
  const std::size_t number = primary != nullptr ? primary->count(1, design.wavelengths.size()) : 1;
  design.primary_wavelength = design.wavelengths[std::max<std::size_t>(number, 1) - 1];
}

void read_fields(Lines lines, double unit, LensDesign& design) {
  if (const Line* line = find(lines, "FTYP")) {
    design.field_kind = static_cast<FieldKind>(line->count(1, 3));
    design.conjugates.is_telecentric = line->number_or_zero(2) != 0;
  }
  const std::size_t count = slots_in_use(lines, 3, limits::fields);
  for (const Axis axis : transverse_axes) {
    const Line* line = find(lines, axis == Axis::x ? "XFLN" : "YFLN");
    if (line == nullptr) line = find(lines, axis == Axis::x ? "XFLD" : "YFLD");
    for (std::size_t at = 0; line != nullptr && at < std::min(line->words.size() - 1, count);
         ++at) {
      if (at == design.fields.size()) design.fields.emplace_back();
      design.fields[at][axis] =
          line->number(at + 1) * (design.field_kind == FieldKind::angle ? degree : unit);
    }
  }
}

const Line* aperture_line(Lines lines) {
  for (const char* key : {"ENPD", "FNUM", "OBNA"}) {
    if (const Line* line = find(lines, key)) return line;
  }
  return nullptr;
}

optics::SystemAperture aperture_of(const Line& line, double unit) {
  const double value = line.positive(1);
  if (line.has(0, "ENPD")) return {Kind::entrance_pupil_diameter, value * unit};
  const bool is_other_kind = line.count(2, 1) == 1;
  if (line.has(0, "FNUM")) return {is_other_kind ? Kind::working_f_number : Kind::f_number, value};
  if (is_other_kind) return {Kind::object_cone_angle, value * degree};
  return {Kind::object_na, value};
}

/// The surfaces' own lines are those of the configuration that was current when the file was saved.
void read_configurations(Lines lines, LensDesign& design) {
  const Line* counts = find(lines, "MNUM");
  if (counts == nullptr) return;
  const double current = std::max(counts->number_or_zero(2), 1.0);
  for (const Line& line : lines) {
    if (line.has(0, "IGNR") && line.number(2) == current && line.number(3) != 0) {
      line.refuse("a surface that the configuration ignores, IGNR, is not supported; delete it");
    }
  }
  if (counts->number(1) > 1) {
    design.notes.push_back(fmt::format(
        "this is configuration {} of {}, in which the file was saved", current, counts->number(1)));
  }
}

void note_omissions(Lines lines, LensDesign& design) {
  if (std::ranges::any_of(
          lines, [](const Line& line) { return line.has(0, "COAT") && line.words.size() > 1; })) {
    design.notes.emplace_back("the file only names its coatings, so they are left out");
  }
  const Line* air = find(lines, "ENVD");
  if (air != nullptr && (air->number(1) != 20 || air->number(2) != 1)) {
    design.notes.emplace_back(
        "the glasses are at 20 °C and 1 atm, and not in the file's environment");
  }
}

/// The furthest from the stop's vertex that the real marginal rays pass. If they are all lost, the
/// file's own semi-diameter is the best that is known.
double marginal_radius(const optics::Prescription& lens, const optics::FirstOrder& data,
                       double in_file) {
  const auto [height, slope] = data.marginal;
  double radius = 0;
  for (const optics::Vector& side : {optics::Vector{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}}) {
    const optics::Vector way =
        (side * slope + optics::Vector{0, 0, 1}) * (1 / std::hypot(slope, 1));
    const optics::Vector at = lens.trace({side * height, way}, data.stop + 1).position;
    radius = std::fmax(radius, std::hypot(at.x, at.y));
  }
  return radius > 0 ? radius : in_file;
}

/// Narrows the stop to a radius, unless it has an aperture off its axis.
void narrow(Surface& stop, double radius) {
  const auto first = [](const Value& value) { return value.values().front(); };
  if (radius <= 0 || first(stop.aperture_center.x) != 0 || first(stop.aperture_center.y) != 0)
    return;
  stop.semi_diameter =
      stop.semi_diameter.given() ? std::min(first(stop.semi_diameter), radius) : radius;
}

/// Gives the design its surfaces, and checks them. An error is given the line of its surface.
optics::Prescription installed(const std::vector<Surface>& surfaces, const SurfaceTable& table,
                               LensDesign& design) {
  for (std::size_t at = 0; at < surfaces.size(); ++at) {
    design.lens.surfaces = {surfaces[at]};
    try {
      design.prescription();
    } catch (const InputError& error) {
      const std::string cause = error.what();
      table.surfaces[at + 1].front().refuse(fmt::format(
          "surface {}{}", at + 1, cause.substr(std::min(cause.find(':'), cause.size()))));
    }
  }
  design.lens.surfaces = System(std::vector<Element>(surfaces.begin(), surfaces.end()));
  return design.prescription();
}

void read_lens(Lines lines, const SurfaceTable& table, LensDesign& design) {
  std::vector<Surface> surfaces = table.read();
  const std::size_t stop = table.stop();
  double radius = table.semi_diameter(stop);
  if (const Line* line = aperture_line(lines)) {
    design.conjugates.aperture = aperture_of(*line, table.unit);
    const optics::Prescription lens = installed(surfaces, table, design);
    radius = marginal_radius(
        lens, line->placing([&] { return first_order(lens, design.conjugates); }), radius);
  }
  // With a telecentric object, the surface that is marked is no stop for the other fields.
  if (!table.has_fixed_semi_diameter(stop) && !design.conjugates.is_telecentric) {
    narrow(surfaces[stop - 1], radius);
  }
  installed(surfaces, table, design);
}

}  // namespace
}  // namespace io::zemax

optics::Prescription LensDesign::prescription() const {
  Spectrum spectrum(primary_wavelength);
  spectrum.index = {object_medium.index(primary_wavelength).real()};
  Shape used;
  return lens.prescription(Plane(spectrum, {}, used));
}

LensDesign read_zemax(const std::filesystem::path& path, const GlassSources& sources) {
  using namespace io::zemax;
  const std::vector<Line> lines = read_lines(path);
  std::vector<Lines> surfaces = sequential_surfaces(lines, path);
  LensDesign design;
  if (const Line* name = find(lines, "NAME"))
    design.name = io::joined(std::span(name->words).subspan(1), " ");
  read_wavelengths(lines, design);
  const SurfaceTable table{std::move(surfaces), lens_unit(lines),
                           Glasses(lines, sources, design.primary_wavelength)};
  read_fields(lines, table.unit, design);
  read_configurations(lines, design);
  note_omissions(lines, design);
  design.object_medium = table.medium_behind(0);
  design.conjugates.object_distance = table.object_distance();
  read_lens(lines, table, design);
  return design;
}

}  // namespace undula
