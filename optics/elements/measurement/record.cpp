// The table of quantities, and those that are taken pixel by pixel.
#include "undula/optics/record.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "optics/elements/measurement/measures.hpp"
#include "undula/engine/system.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/loops.hpp"
#include "undula/optics/toolkit/resampling.hpp"

namespace undula {
namespace optics {
namespace {

Measurement field(const Light& light, const Record&) { return {light.field(), light}; }
Measurement amplitude(const Light& light, const Record&) { return {abs(light.envelope), light}; }
Measurement phase(const Light& light, const Record&) { return {arg(light.field()), light, "rad"}; }

Measurement summed_intensity(const Light& light, const Record& record) {
  return {summed(intensity(light.envelope), light, record.sum), light};
}

Measurement summed_stokes(const Light& light, const Record& record) {
  return {summed(stokes(light.envelope), light, record.sum), light};
}

/// A map's lattice may reach past the window, or have cells that the window cuts.
Signal within_window(Signal flux, const Grid& grid, const Grid& stated) {
  for (const Axis axis : transverse_axes) {
    const GridAxis cells(grid, axis);
    const Interval window = GridAxis(stated, axis).window();
    if ((window + around(0, 1e-6 * cells.pitch)).contains(cells.window())) continue;
    std::vector<double> shares(cells.size);
    for (Index cell = 0; cell < cells.size; ++cell) {
      const Interval inside = around(cells.at(cell), cells.pitch / 2) & window;
      shares[cell] = std::max(inside.width() / cells.pitch, 0.0);
    }
    flux = flux * line_of(axis, shares);
  }
  return flux;
}

Measurement power(const Light& given, const Record& record) {
  const Grid window = stated_grid(given).value_or(Grid{});
  const Obliquity obliquity(given);
  if (const auto flux = window != Grid{} && obliquity.changes_power()
                            ? flux_along_rays(given, window)
                            : std::nullopt) {
    const double cell = flux->grid().pitch.x * flux->grid().pitch.y;
    return {summed(total(intensity(flux->envelope)) * cell, *flux, record.sum), *flux};
  }
  const Light light = sampled(
      given,
      obliquity.resolving({.detail = Demand::Detail::power,
                           .pixel = std::min(window.width(Axis::x), window.width(Axis::y))}));
  const double area = light.grid().pitch.x * light.grid().pitch.y;
  Signal flux = obliquity.flux(light);
  if (window != Grid{}) flux = within_window(flux, light.grid(), window);
  return {summed(total(flux) * area, light, record.sum), light};
}

/// S1 + i·S2, whose argument is twice the azimuth.
Signal linear_part(const Signal& stokes) { return mix(components({0, 1, {0, 1}, 0}), stokes); }
/// √(S1² + S2²) + i·S3, whose argument is twice the angle of ellipticity.
Signal polarized_part(const Signal& stokes) {
  return abs(linear_part(stokes)) + mix(components({0, 0, 0, {0, 1}}), stokes);
}

Measurement ellipse(const Light& light, const Record& record) {
  const Signal stokes = summed_stokes(light, record).samples;
  const Signal angles = arg(stack({linear_part(stokes), polarized_part(stokes)})) * 0.5;
  return {angles, light, "rad", {"azimuth", "ellipticity"}};
}

Measurement degree_of_polarization(const Light& light, const Record& record) {
  const Signal stokes = summed_stokes(light, record).samples;
  const Signal degree = ratio(abs(polarized_part(stokes)), component(stokes, 0), light.precision());
  return {min(degree, 1.0), light, "1"};
}

/// The intensity where the coordinate along `across` is that of `center`.
Measurement section(const Light& given, const Record& record, Axis across) {
  const Value& position = record.center[across];
  if (position.values().size() > 1) throw InputError("the center of a section is a single point");
  Grid line = stated_grid(given).value_or(Grid{});
  if (line == Grid{}) line = sampled(given).grid();
  const GridAxis rows(line, across);
  const GridAxis cut(1, rows.pitch, position.values().front());
  if (std::abs(cut.center - rows.span().middle()) > line.width(across) / 2) {
    throw InputError(
        fmt::format("the section at {} = {:g} m misses the window, from {:g} to {:g} m; set center",
                    name_of(across), cut.center, rows.span().low, rows.span().high));
  }
  line.size[across] = 1;
  line.center[across] = cut.center;
  const Light light = sampled_with_ez(given, {.grid = line});
  // The envelope is smoother than the intensity, so it is the one to interpolate.
  const Signal on_line = resample(
      light.envelope,
      interpolation(across, {light.grid(), across}, cut, default_tolerance(light.precision())));
  Measurement result(summed(intensity(on_line), light, record.sum), light);
  result.frame.grid.size[across] = 1;
  result.frame.grid.center[across] = cut.center;
  return result;
}

Measurement xz_section(const Light& light, const Record& record) {
  return section(light, record, Axis::y);
}
Measurement yz_section(const Light& light, const Record& record) {
  return section(light, record, Axis::x);
}

Measurement image(const Light& given, const Record& record) {
  if (!record.object.given()) throw InputError("object is missing, and an image needs it");
  const Light light = sampled_with_ez(given, {.grid = spread_grid(given, record.object)});
  return image_of(light, record.object, stated_grid(given).value_or(light.grid()).size,
                  record.focal_stack, record.sum);
}

struct Definition {
  std::string_view name;
  Measure* measure;
  /// What it needs of the light. Without, it asks for itself.
  std::optional<Demand> demand;
  bool can_sum = true;
  /// The keys that it takes beyond name, quantity and sum.
  std::array<std::string_view, 3> keys = {};
};

using Detail = Demand::Detail;
using Extent = Demand::Extent;
constexpr Demand points{};
constexpr Demand phases{.needs_phase = true};
constexpr Demand moments{Detail::power, Extent::all_if_smooth};

/// In the order of Quantity.
constexpr std::array<Definition, 20> definitions{{
    {"field", field, phases, false},
    {"intensity", summed_intensity, points},
    {"stokes", summed_stokes, points},
    {"power", power, {}},
    {"amplitude", amplitude, points, false},
    {"phase", phase, phases, false},
    {"ellipse", ellipse, points},
    {"degree_of_polarization", degree_of_polarization, points},
    {"xz_section", xz_section, {}, true, {"center"}},
    {"yz_section", yz_section, {}, true, {"center"}},
    {"centroid", centroid, moments},
    {"width", width, moments},
    {"m_squared", m_squared,
     Demand{.detail = Detail::power, .extent = Extent::all_if_smooth, .needs_phase = true}},
    {"encircled_energy",
     encircled_energy,
     Demand{Detail::intensity, Extent::all},
     true,
     {"center", "radius", "rings"}},
    {"mtf", mtf, {}},
    {"image", image, {}, true, {"object", "focal_stack"}},
    {"strehl", strehl, Demand{Detail::field, Extent::all}},
    {"overlap", overlap, {}, true, {"center", "waist", "mode"}},
    {"zernike", zernike_fit, {}, false, {"center", "radius", "last_noll"}},
    {"far_field", far_field, {}, true, {"output", "diameter"}},
}};

/// The light as a quantity needs it.
Light seen_for(Quantity quantity, const Light& light, const Definition& definition) {
  if (!definition.demand) return light;
  constexpr std::array of_intensity{Quantity::intensity, Quantity::centroid, Quantity::width,
                                    Quantity::encircled_energy};
  const bool counts_ez = std::ranges::count(of_intensity, quantity) > 0;
  return counts_ez ? sampled_with_ez(light, *definition.demand)
                   : sampled(light, *definition.demand);
}

/// Divides a measurement by an earlier record, which may repeat along the axes that it lacks.
void relate(Measurement& result, const Light& light, const std::string& name) {
  const Signal reference = light.recorded(name);
  const Shape& own = result.samples.shape();
  for (const Axis axis : all_axes) {
    const Index entries = reference.shape()[axis];
    const bool is_plane_axis = std::ranges::count(plane_axes, axis) > 0;
    if (entries == 1 || entries == own[axis] ||
        (is_plane_axis && entries == light.shape()[axis] && own[axis] == 1))
      continue;
    throw InputError(fmt::format(
        "relative_to names \"{}\", which has {} entries along {}, and this record has {}", name,
        entries, name_of(axis), own[axis]));
  }
  const auto [part, whole] = without_common_scale(result.samples, reference);
  result.samples = part / whole;
  result.frame.legend.units = "1";
}

void refuse_idle_keys(const Record& record, const Definition& definition) {
  const Record plain;
  const std::array<std::pair<std::string_view, bool>, 10> changed{{
      {"center", record.center != plain.center},
      {"radius", record.radius.given()},
      {"rings", record.rings != plain.rings},
      {"last_noll", record.last_noll != plain.last_noll},
      {"waist", record.waist.given()},
      {"mode", record.mode.given()},
      {"object", record.object.given()},
      {"focal_stack", record.focal_stack},
      {"output", record.output.size || record.output.pitch || record.output.center},
      {"diameter", record.diameter.has_value()},
  }};
  for (const auto& [key, is_set] : changed) {
    if (!is_set || std::ranges::count(definition.keys, key) > 0) continue;
    throw InputError(fmt::format("{} has no meaning for the quantity {}", key, definition.name));
  }
}

}  // namespace
}  // namespace optics

Description Record::describe() {
  std::vector<std::string_view> names(optics::definitions.size());
  std::ranges::transform(optics::definitions, names.begin(), &optics::Definition::name);
  return {
      "record",
      "Stores a quantity of the light in the result. The light passes on unchanged.",
      {{"name", &name, "The record's name in the result."},
       {"quantity", Choice(&quantity, names), "The quantity to store."},
       {"sum", &sum,
        "The axes over which the light is summed incoherently before it is measured: any of z, "
        "wavelength (with the weights) and batch."},
       {"center", &center,
        "The point that a section passes through, or the centre of the disc or of the Gaussian "
        "mode.",
        Unit::length},
       {"radius", &radius, "The radius of the disc for encircled_energy and zernike.", Unit::length,
        allow::positive, "required for encircled_energy and zernike"},
       {"rings",
        &rings,
        "The number of equally spaced radii, up to `radius`, at which encircled_energy is "
        "measured.",
        Unit::none,
        {.lowest = 1, .highest = 256}},
       {"last_noll",
        &last_noll,
        "The highest Noll index of the zernike fit, which starts at index 2.",
        Unit::none,
        {.lowest = 2, .highest = 120}},
       {"waist", &waist, "The waist of a Gaussian mode for overlap.", Unit::length, allow::positive,
        "overlap needs `mode` instead"},
       {"mode", MapSlot{&mode, MapSlot::Kind::complex}, "The field of a mode for overlap.",
        Unit::none, allow::any, "overlap needs `waist` instead"},
       optics::object_parameter(&object, "required for image"),
       optics::focal_stack_parameter(&focal_stack),
       optics::every_parameter(&every),
       {"output", &output, "The grid of a far_field, in direction cosines: size, pitch and center.",
        Unit::none, allow::any,
        "the grid's size, centred on the axis, with the pitch λ/(size·pitch) of the shortest "
        "wavelength"},
       {"diameter", &diameter,
        "The aperture diameter D. With it, a far_field's directions and its `output` are in units "
        "of λ/D, at the mean wavelength.",
        Unit::length, allow::positive, "the directions are direction cosines"},
       {"relative_to", &relative_to,
        "The name of an earlier record, by which this one is divided. That record is broadcast "
        "along the axes that it lacks.",
        Unit::none, allow::any, "no division"}}};
}

Light Record::lower(const Light& light) const {
  if (!optics::makes_records(light)) return light;
  const optics::Definition& definition = optics::definitions.at(static_cast<std::size_t>(quantity));
  if (!definition.can_sum && !sum.empty()) {
    throw InputError(fmt::format(
        "sum needs a real quantity that incoherent light has, such as intensity, not {}",
        definition.name));
  }
  optics::require_plane_axes(sum);
  optics::refuse_idle_keys(*this, definition);
  optics::Measurement result =
      definition.measure(optics::seen_for(quantity, light, definition), *this);
  if (!relative_to.empty()) optics::relate(result, light, relative_to);
  const bool is_one_number = result.samples.shape().x * result.samples.shape().y == 1;
  if (is_one_number && result.frame.legend.axes == Legend{}.axes &&
      quantity != Quantity::xz_section && quantity != Quantity::yz_section) {
    // It belongs to no working grid, which may differ between the points of a sweep.
    result.frame.grid = optics::stated_grid(light).value_or(Grid{1, 1.0});
  }
  result.keep(light, name, definition.name, sum, every);
  return light;
}

Field measured(const Field& light, Record record) {
  record.name = "measured";
  const Options options{.device = light.samples().device()};
  return System{record}.run(light, options).records.at(record.name);
}

}  // namespace undula
