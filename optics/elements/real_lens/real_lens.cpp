#include "undula/optics/real_lens.hpp"

#include "optics/elements/real_lens/pupils.hpp"
#include "optics/elements/real_lens/traced.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/spectral.hpp"
#include "undula/optics/toolkit/delays.hpp"
#include "undula/optics/toolkit/first_order.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/nominal_focus.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/separate_beams.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace optics {
namespace {

using SharedLens = std::shared_ptr<const Prescription>;

bool has_rim(const Face& face) { return face.semi_diameter < endless || face.obscuration > 0; }

/// The z of the plane that holds a surface's rim, which is its vertex's in a paraxial scene.
double rim_height(const Face& face, const Light& light) {
  const double sag = face.sag(face.semi_diameter < endless ? face.semi_diameter : face.obscuration);
  return is_paraxial(light) || std::isnan(sag) ? 0 : sag;
}

/// The part of a lens up to the plane of a surface's rim, and the part from there on.
std::pair<LensPart, LensPart> cut_at(const LensPart& whole, const Cut& cut, const Light& light) {
  const std::size_t number = cut.face;
  LensPart first{.heading = whole.heading,
                 .may_be_lost = whole.may_be_lost,
                 .notes_colour = whole.notes_colour,
                 .baffle = number + 1};
  first.lenses = each(whole.lenses, [&](const SharedLens& lens) {
    Prescription part = *lens;
    const Face face = part.faces[number];
    part.faces.resize(number);
    const Complex index = number == 0 ? part.index : part.faces.back().index;
    part.faces.push_back({.origin = face.origin, .axes = face.axes, .index = index});
    part.faces.push_back({.origin = {0, 0, rim_height(face, light)}, .index = index});
    if (cut.baffle) {
      part.faces.back().semi_diameter = std::min(*cut.baffle * face.semi_diameter, endless);
      part.faces.back().aperture_center = face.aperture_center;
    }
    return SharedLens(std::make_shared<const Prescription>(std::move(part)));
  });
  LensPart second = whole;
  if (second.baffle) *second.baffle -= number;
  for (const Face& face : first.any().faces) second.heading *= face.is_mirror ? -1 : 1;
  second.lenses = each(whole.lenses, [&](const SharedLens& lens) {
    Prescription part = *lens;
    if (number > 0) part.index = part.faces[number - 1].index;
    part.faces.erase(part.faces.begin(), part.faces.begin() + static_cast<Index>(number));
    Face& face = part.faces.front();
    face.origin = {0, 0, -rim_height(face, light)};
    face.axes.reset();
    face.semi_diameter = endless;
    face.obscuration = 0;
    return SharedLens(std::make_shared<const Prescription>(std::move(part)));
  });
  return {first, second};
}

Light within_rim(Light light, const LensPart& part, std::size_t number) {
  const auto of_face = [&](const auto& member) -> Value {
    return each(part.lenses, [&](const SharedLens& lens) { return member(lens->faces[number]); });
  };
  const Pair<Value> center{of_face([](const Face& face) { return face.aperture_center.x; }),
                           of_face([](const Face& face) { return face.aperture_center.y; })};
  if (part.any().faces[number].semi_diameter < endless) {
    light =
        Element(CircularAperture{of_face(std::mem_fn(&Face::semi_diameter)), center}).lower(light);
  }
  if (part.any().faces[number].obscuration == 0) return light;
  return Element(CircularAperture{of_face(std::mem_fn(&Face::obscuration)), center, true})
      .lower(light);
}

std::variant<Light, Cut> in_one_piece(const Light& light, const LensPart& part) {
  if (!is_paraxial(light)) return along_exact_rays(light, part);
  const std::vector<Face>& faces = part.any().faces;
  const auto rim = std::ranges::find_if(faces, has_rim);
  if (rim != faces.end()) return Cut{static_cast<std::size_t>(rim - faces.begin())};
  return along_paraxial_rays(light, part);
}

/// Tells a source how much longer the way along the axis is than it would be in the medium.
void note_glass(const Light& light, const LensPart& part) {
  const Value length = part.length();
  note_delay(light, around(full_turn, 0), light.per_plane([&](const Plane& plane) {
    const Ray axis = plane(part.lenses)->trace({});
    const double excess = axis.path.real() - plane.index() * plane(length);
    return axis.is_lost() ? 0 : excess / plane.vacuum_wavelength();
  }));
}

std::shared_ptr<const Material> medium_behind(const RealLens& lens, const Light& light) {
  std::shared_ptr<const Material> medium = light.spectrum().medium;
  for (const Element& element : lens.surfaces.elements()) {
    const Surface& surface = *element.as<Surface>();
    if (surface.mirror) continue;
    if (!surface.index.given()) {
      medium = light.spectrum().medium;
    } else {
      medium =
          surface.index.is_constant() ? nullptr : std::make_shared<const Material>(surface.index);
    }
  }
  return medium;
}

/// From the planes of the result to the nominal focus. That is the plane of zero defocus if this is
/// meant as the image surface, and otherwise the paraxial image.
Value focus_behind(const Light& light, const LensPart& whole, const Distances& defocus) {
  const Value ahead = distance_to_focus(light);
  const Value beyond = light.per_plane([&](const Plane& plane) {
    const Prescription& lens = *plane(whole.lenses);
    const double heading = std::ranges::count(lens.faces, true, &Face::is_mirror) % 2 == 0 ? 1 : -1;
    const double image = std::isnan(plane(ahead))
                             ? plane(ahead)
                             : heading * first_order(lens, {-plane(ahead)}).image_position;
    const double last = std::abs(lens.faces.back().origin.z);
    return last > 0 && (defocus.shape().z > 1 || std::abs(image) < 0.05 * last) ? 0 : image;
  });
  return light.per_plane([&](const Plane& plane) { return plane(beyond) - plane(defocus); });
}

/// There is no light only for one of several beams, if that is lost on the way.
std::optional<Light> through_part(const Light& light, const LensPart& part) {
  const std::variant<Light, Cut> result = in_one_piece(light, part);
  if (const auto* behind = std::get_if<Light>(&result)) return *behind;
  const Cut cut = std::get<Cut>(result);
  const auto [first, second] = cut_at(part, cut, light);
  const Face& face = part.any().faces[cut.face];
  const bool is_ahead = cut.face == 0 && !face.axes && face.origin.x == 0 && face.origin.y == 0;
  std::optional<Light> at_rim =
      is_ahead ? on_other_plane(light, first.length()) : through_part(light, first);
  if (at_rim) at_rim = within_rim(*at_rim, part, cut.face);
  if (at_rim && part.may_be_lost) at_rim = where_not_lost(*at_rim, second);
  return at_rim ? through_part(*at_rim, second) : std::nullopt;
}

/// Each beam has a chief ray of its own, and so its own pupils, vignetting and coatings.
Light beam_by_beam(const Light& light, const LensPart& whole) {
  const std::vector<SeparateBeam> all =
      is_paraxial(light) ? std::vector<SeparateBeam>{{light}} : separate_beams(light);
  const auto strongest_alone = [&] { return *through_part(all.front().light, whole); };
  if (all.size() == 1) return strongest_alone();
  std::vector<Light> entering;
  std::vector<Light> strong;
  for (const auto& [beam, amplitude] : all) {
    const std::optional<Light> passing = where_not_lost(beam, whole);
    if (!passing) continue;
    entering.push_back(*passing);
    if (strong.empty() || amplitude > all.front().amplitude / 2) strong.push_back(*passing);
  }
  if (entering.empty()) return strongest_alone();

  LensPart part = whole;
  part.natural = natural_grid_for(strong, whole);
  part.may_be_lost = true;
  std::vector<Light> beams;
  bool has_ez = false;
  for (std::size_t number = 0; number < entering.size(); ++number) {
    if (number == strong.size()) part.may_add_ez = has_ez;
    part.notes_colour = beams.empty();
    if (const std::optional<Light> beam = through_part(entering[number], part)) {
      beams.push_back(*beam);
      has_ez = has_ez || beam->components() == 3;
    }
  }
  if (has_ez) std::ranges::transform(beams, beams.begin(), with_ez);
  return beams.empty() ? strongest_alone() : rejoined(light, beams);
}

}  // namespace

Light with_ez(const Light& light) {
  return light.components() == 3 ? light : Element(LongitudinalField{}).lower(light);
}

Light without_ez(const Light& light) {
  return continued(light, [](Light own) {
    own.envelope = transverse_part(own);
    return own;
  });
}

Spectrum LensPart::spectrum_behind(const Light& light) const {
  Spectrum spectrum = light.spectrum();
  spectrum.medium = medium;
  for (Index entry = 0; entry < spectrum.size(); ++entry)
    spectrum.index[entry] = lenses.at({.wavelength = entry})->faces.back().index.real();
  return spectrum;
}

Value LensPart::length() const {
  return tabulate(Shape{.batch = lenses.shape().batch}, [&](const Position& member) {
    double total = 0;
    double sign = heading;
    for (const Face& face : lenses.at(member)->faces) {
      total += sign * face.origin.z;
      if (face.is_mirror) sign = -sign;
    }
    return total;
  });
}

}  // namespace optics

Light RealLens::lower(const Light& light) const {
  optics::require_free_z_axis(light, defocus, "defocus");
  optics::LensPart whole{light.per_plane([&](const Plane& plane) {
                           return std::make_shared<const optics::Prescription>(prescription(plane));
                         }),
                         1, defocus, output, true};
  whole.medium = optics::medium_behind(*this, light);
  optics::note_glass(light, whole);
  const Light behind = optics::on_working_grids(light, [&](const Light& given) {
    if (given.components() < 3) return optics::beam_by_beam(given, whole);
    return optics::with_ez(optics::beam_by_beam(optics::without_ez(given), whole));
  });
  return optics::with_focus_at(behind, optics::focus_behind(light, whole, defocus));
}

}  // namespace undula
