// The pupil of an objective that collects the light of a point, through a sample and a cover slip.
// By reciprocity it has the paths and the coefficients of a `high_na_focus` onto that point.
#include <fmt/core.h>

#include "optics/elements/sources/launch.hpp"
#include "undula/error.hpp"
#include "undula/optics/sources.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/openings.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/smooth_phase.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace {

using optics::axial_index;

/// An aplanatic objective at one wavelength. Radius ρ in its pupil has n·sin θ = ρ/f in every
/// layer.
struct Collector {
  double focal_length = 0;
  double na = 0;
  double immersion = 1;
  double cover = 1;
  double sample = 1;

  double pupil_radius() const { return focal_length * na; }
  /// Pixels whose centres lie outside the pupil take the ray of its rim.
  double sideways(double x, double y) const {
    return std::min(std::hypot(x, y) / focal_length, na);
  }

  /// The amplitudes of the s and the p wave in the pupil.
  std::pair<Complex, Complex> passed(double slant) const {
    const double weight = 1 / std::sqrt(axial_index(immersion, slant).real() / immersion);
    const optics::Transmission first = optics::transmission(immersion, cover, slant);
    const optics::Transmission second = optics::transmission(cover, sample, slant);
    return {weight * first.s * second.s, weight * first.p * second.p};
  }

  /// The objective turns each ray, and a dipole's field with it, parallel to the axis.
  Complex dipole_field(const std::array<double, 3>& moment, Axis axis, double x, double y) const {
    const double rho = std::hypot(x, y);
    const Pair<double> outward = rho > 0 ? Pair<double>(x / rho, y / rho) : Pair<double>(1, 0);
    const Pair<double> sideward{-outward.y, outward.x};
    const double slant = sideways(x, y);
    const auto [s, p] = passed(slant);
    const auto along = [&](Pair<double> way) { return moment[0] * way.x + moment[1] * way.y; };
    const Complex radial =
        (along(outward) * axial_index(sample, slant) - moment[2] * slant) / sample;
    return s * along(sideward) * sideward[axis] + p * radial * outward[axis];
  }
};

/// The layers between the point and a perfect focus, each as its index and its thickness in vacuum
/// wavelengths. A layer that is taken away has a negative one.
struct Layers {
  Collector objective;
  std::array<std::pair<double, double>, 4> all;

  /// The imaginary part is an evanescent wave's decay.
  Complex cycles(double slant) const {
    Complex total;
    for (const auto& [index, wavelengths] : all) total += wavelengths * axial_index(index, slant);
    return total;
  }
  /// Of the parabola that fits those cycles on the axis, by slant.
  double curvature() const {
    double total = 0;
    for (const auto& [index, wavelengths] : all) total -= wavelengths / index;
    return total;
  }
  /// The phase beyond that parabola.
  double operator()(double x, double y) const {
    const double slant = objective.sideways(x, y);
    return cycles(slant).real() - curvature() * slant * slant / 2;
  }
  double decay(double x, double y) const {
    return std::exp(-2 * std::numbers::pi * std::max(cycles(objective.sideways(x, y)).imag(), 0.0));
  }
};

double layer_index(const Plane& plane, const Material& medium, std::string_view key,
                   double fallback) {
  const Complex index = medium.given() ? medium.index(plane.vacuum_wavelength()) : fallback;
  if (index.imag() != 0) throw InputError(fmt::format("{} is complex, and must be real", key));
  return index.real();
}

template <class Source>
Layers layers_of(const Source& source, const Plane& plane) {
  const double na = plane(source.na);
  const auto above_na = [&](const Material& medium, std::string_view key, double fallback) {
    const double index = layer_index(plane, medium, key, fallback);
    if (na >= index)
      throw InputError(fmt::format("na is {}, and must be below the {}, {:g}", na, key, index));
    return index;
  };
  const double immersion = above_na(source.index, "index", plane.index());
  const double cover = above_na(source.cover_index, "cover_index", immersion);
  const double design_cover = above_na(source.design_cover_index, "design_cover_index", cover);
  const double sample = layer_index(plane, source.sample_index, "sample_index", immersion);
  const double thickness = plane(source.cover_thickness);
  const double design =
      source.design_cover_thickness.given() ? plane(source.design_cover_thickness) : thickness;
  const double depth = plane(source.depth);
  const double in_sample = depth + plane(source.defocus);
  if (sample != immersion && in_sample < -1e-9 * std::abs(depth)) {
    throw InputError(
        fmt::format("depth + defocus is {:g} m, which is before the sample, and must be at least 0",
                    in_sample));
  }
  const double per_metre = 1 / plane.vacuum_wavelength();
  return {{plane(source.focal_length), na, immersion, cover, sample},
          {{{immersion, (design - thickness - depth + plane(source.stage)) * per_metre},
            {cover, thickness * per_metre},
            {design_cover, -design * per_metre},
            {sample, in_sample * per_metre}}}};
}

/// The phase in the pupil, without an amplitude.
optics::Beam pupil_phase(const Light& light, const PerPlane<Layers>& layers,
                         const Pair<Value>& center) {
  optics::Beam beam;
  beam.carrier = light.per_plane([&](const Plane& plane) {
    const double focal_length = plane(layers).objective.focal_length;
    const double per_frequency = plane.vacuum_wavelength() * focal_length;
    const double curvature = plane(layers).curvature() / (focal_length * focal_length);
    return Pair<Carrier>{{-plane(center.x) / per_frequency, curvature},
                         {-plane(center.y) / per_frequency, curvature}};
  });
  beam.cycles = optics::each(layers, [](const Layers& own) { return RealPattern(own); });
  beam.footprint = optics::each(layers, [&](const Layers& own) {
    const double radius = own.objective.pupil_radius();
    const double steepest =
        optics::steepest_slope(own, {{0, 0.999 * radius}, {0, 1e-6 * radius}}).x;
    const auto along = [&](Axis axis) {
      return Footprint{0, {radius + light.grid().pitch[axis]}, {steepest}, true};
    };
    return Pair<Footprint>{along(Axis::x), along(Axis::y)};
  });
  return beam;
}

/// The light within the pupils' rims, with the places of the stage as its z.
Light within_pupils(const Light& light, const PerPlane<Layers>& layers, const Distances& stage) {
  const Value radii = optics::for_members(
      light, optics::compressed(optics::each(
                 layers, [](const Layers& own) { return own.objective.pupil_radius(); })));
  // The amplitude rises towards the rim, and has a kink there.
  optics::declare(light, [&](const Plane& plane) {
    return optics::ThinAction{.deflection = [band = 24 / plane(radii)](const optics::Rectangle&) {
      return Pair<double>(band);
    }};
  });
  Light result = optics::through(
      light,
      optics::each(radii, [&](double radius) { return optics::ring({light.grid(), {}}, radius); }),
      false);
  if (stage.shape().z > 1) result.frame.z = stage;
  return result;
}

template <class Source>
std::vector<Parameter> objective_parameters(Source& source, const Parameter& first,
                                            const Parameter& second) {
  return {
      {"focal_length", &source.focal_length,
       "The catalogue value, so that the pupil's radius is focal_length·na.", Unit::length,
       allow::positive},
      {"na", &source.na, "The numerical aperture.", Unit::none, allow::positive},
      {"index", &source.index, "Of the immersion.", Unit::none, allow::any, "the scene's medium"},
      {"center", &source.center, "The point's position across the axis.", Unit::length},
      {"defocus", &source.defocus,
       "How much further than the nominal focus it is from the objective.", Unit::length},
      first,
      second,
      {"sample_index", &source.sample_index, "Of the medium around the point.", Unit::none,
       allow::any, "the immersion's"},
      {"depth", &source.depth, "From the sample's surface to the nominal focus.", Unit::length},
      {"cover_index", &source.cover_index, "Of the cover slip.", Unit::none, allow::any,
       "the immersion's"},
      {"cover_thickness", &source.cover_thickness, "Of the cover slip.", Unit::length,
       allow::nonnegative},
      {"design_cover_index", &source.design_cover_index,
       "Of the cover slip that the objective is corrected for.", Unit::none, allow::any,
       "cover_index"},
      {"design_cover_thickness", &source.design_cover_thickness,
       "Of the cover slip that the objective is corrected for.", Unit::length, allow::nonnegative,
       "cover_thickness"},
      {"stage", &source.stage,
       "Moves the cover slip, the sample and the point away from the objective. Several values "
       "fill the z axis.",
       Unit::length}};
}

}  // namespace

Description ObjectivePoint::describe() {
  return {"objective_point",
          "The pupil of an aplanatic objective, lit by a point near its focus. The amplitude is "
          "1/√cos θ, times what a cover slip and a sample pass of s light.",
          objective_parameters(*this, optics::polarization_parameter(polarization),
                               optics::degree_parameter(degree_of_polarization)),
          true};
}

Light ObjectivePoint::lower(const Light& light) const {
  const auto layers = light.per_plane([&](const Plane& plane) { return layers_of(*this, plane); });
  optics::Beam beam = pupil_phase(light, layers, center);
  beam.patterns = {optics::each(layers, [](const Layers& own) {
    return Pattern([own](double x, double y) {
      return own.decay(x, y) * own.objective.passed(own.objective.sideways(x, y)).first;
    });
  })};
  return within_pupils(optics::launched(light, beam, {0.0, polarization, degree_of_polarization}),
                       layers, stage);
}

Description ObjectiveDipole::describe() {
  return {"objective_dipole",
          "The two components in the pupil of an aplanatic objective, lit by a dipole near its "
          "focus.",
          objective_parameters(*this, optics::polar_angle_parameter(polar_angle),
                               optics::azimuth_parameter(angle)),
          true};
}

Light ObjectiveDipole::lower(const Light& light) const {
  const auto layers = light.per_plane([&](const Plane& plane) { return layers_of(*this, plane); });
  optics::Beam beam = pupil_phase(light, layers, center);
  for (const Axis axis : transverse_axes) {
    beam.patterns.push_back(light.per_plane([&](const Plane& plane) {
      return Pattern(
          [axis, own = plane(layers), moment = optics::moment_of(plane(polar_angle), plane(angle))](
              double x, double y) {
            return own.decay(x, y) * own.objective.dipole_field(moment, axis, x, y);
          });
    }));
  }
  return within_pupils(optics::launched(light, beam, {}), layers, stage);
}

}  // namespace undula
