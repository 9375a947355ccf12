#include "undula/optics/real_lens.hpp"

#include "optics/elements/real_lens/traced.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/spectral.hpp"
#include "undula/optics/toolkit/delays.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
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
std::pair<LensPart, LensPart> cut_at(const LensPart& whole, std::size_t number,
                                     const Light& light) {
  LensPart first{.heading = whole.heading};
  first.lenses = each(whole.lenses, [&](const SharedLens& lens) {
    Prescription part = *lens;
    const Face face = part.faces[number];
    part.faces.resize(number);
    const Complex index = number == 0 ? part.index : part.faces.back().index;
    part.faces.push_back({.origin = face.origin, .axes = face.axes, .index = index});
    part.faces.push_back({.origin = {0, 0, rim_height(face, light)}, .index = index});
    return SharedLens(std::make_shared<const Prescription>(std::move(part)));
  });
  LensPart second = whole;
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

std::variant<Light, std::size_t> in_one_piece(const Light& light, const LensPart& part) {
  if (!is_paraxial(light)) return along_exact_rays(light, part);
  const std::vector<Face>& faces = part.any().faces;
  const auto rim = std::ranges::find_if(faces, has_rim);
  if (rim != faces.end()) return static_cast<std::size_t>(rim - faces.begin());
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

Light through_part(const Light& light, const LensPart& part) {
  const std::variant<Light, std::size_t> result = in_one_piece(light, part);
  if (const auto* behind = std::get_if<Light>(&result)) return *behind;
  const std::size_t number = std::get<std::size_t>(result);
  const auto [first, second] = cut_at(part, number, light);
  const Face& face = part.any().faces[number];
  const bool is_there = number == 0 && !face.axes && dot(face.origin, face.origin) == 0;
  return through_part(within_rim(is_there ? light : through_part(light, first), part, number),
                      second);
}

}  // namespace

Light without_ez(const Light& light) {
  return continued(light, [](Light own) {
    own.envelope = transverse_part(own);
    return own;
  });
}

Spectrum LensPart::spectrum_behind(const Light& light) const {
  Spectrum spectrum = light.spectrum();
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
  const optics::LensPart whole{
      light.per_plane([&](const Plane& plane) {
        return std::make_shared<const optics::Prescription>(prescription(plane));
      }),
      1, defocus, output, true};
  optics::note_glass(light, whole);
  return optics::on_working_grids(light, [&](const Light& given) {
    if (given.components() < 3) return optics::through_part(given, whole);
    const Light behind = optics::through_part(optics::without_ez(given), whole);
    return behind.components() == 3 ? behind : Element(LongitudinalField{}).lower(behind);
  });
}

}  // namespace undula
