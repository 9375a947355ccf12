// A sphere: the choice of its model, and its slices for the one-way models.
#include "optics/elements/samples/bead.hpp"

#include <algorithm>

#include "optics/elements/full_wave/full_wave.hpp"
#include "optics/elements/full_wave/mie.hpp"
#include "optics/elements/samples/birefringent.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/scattering.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace {

/// The share of each pixel's column, between two depths from a sphere's middle, that is inside it.
RealPattern sphere_filling(double radius, Pair<double> center, Pair<double> pitch,
                           optics::Interval depths) {
  return [=](double x, double y) {
    const auto filling = [&](double across, double up) {
      const double half = std::sqrt(std::max(0.0, radius * radius - across * across - up * up));
      return std::max(0.0, std::min(half, depths.high) - std::max(-half, depths.low)) /
             depths.width();
    };
    const double across = std::abs(x - center.x);
    const double up = std::abs(y - center.y);
    if (filling(std::max(0.0, across - pitch.x / 2), std::max(0.0, up - pitch.y / 2)) == 0) {
      return 0.0;
    }
    if (filling(across + pitch.x / 2, up + pitch.y / 2) == 1) return 1.0;
    constexpr std::array offsets{-0.375, -0.125, 0.125, 0.375};
    double total = 0;
    for (const double row : offsets) {
      for (const double column : offsets)
        total += filling(across + column * pitch.x, up + row * pitch.y);
    }
    return total / (offsets.size() * offsets.size());
  };
}

Map filling_of(const Bead& bead, const Frame& frame, Index number) {
  return sampled_map(
      frame.grid, per_plane(frame.spectrum, [&](const Plane& plane) {
        const double radius = plane(bead.radius);
        const auto face = [&](Index count) {
          return radius * (2 * static_cast<double>(count) / static_cast<double>(bead.slices) - 1);
        };
        return Pattern(sphere_filling(radius, plane(bead.center), frame.grid.pitch,
                                      {face(number), face(number + 1)}));
      }));
}

Map filling_of(const Bead& bead, const Light& light, const optics::Round& slice) {
  return optics::per_round(light, slice, [bead, frame = light.frame](Index number) {
    return filling_of(bead, frame, number);
  });
}

/// The index where a material fills a share of a voxel. Mixing indices keeps the optical path.
Signal mixed_index(const Light& light, const Material& material, const Signal& filling) {
  const Map contrast = light.per_plane([&](const Plane& plane) {
    return material.index(plane.vacuum_wavelength()) - plane.index();
  });
  return filling * contrast +
         Map(light.per_plane([](const Plane& plane) { return plane.index(); }));
}

Signal mixed_tensor(const Bead& bead, const Light& light, const Signal& filling) {
  const Signal across = pow(mixed_index(light, bead.index, filling), 2);
  const Signal along = pow(mixed_index(light, bead.extraordinary_index, filling), 2);
  return (along - across) * optics::axis_projector(bead) +
         across * components({1, 0, 0, 0, 1, 0, 0, 0, 1});
}

/// Over one slice, the finest wave of the grid falls behind the axis's by at most an eighth of a
/// turn.
Index slices_for(const Light& light, double depth) {
  const Spectrum& spectrum = light.spectrum();
  const double wavelength =
      std::ranges::max(spectrum.wavelengths) / std::ranges::min(spectrum.index);
  const double pitch =
      std::max(std::min(light.grid().pitch.x, light.grid().pitch.y), wavelength / 2);
  std::optional<Index>& kept = optics::kept_choice<Index>(light, "slices");
  if (!kept)
    kept = std::lround(std::clamp(std::ceil(depth * wavelength / (pitch * pitch)), 32.0, 4096.0));
  return *kept;
}

Light by_slices(Bead bead, const Light& light, const optics::OneWay& way) {
  if (bead.slices == 0) bead.slices = slices_for(light, 2 * std::ranges::max(bead.radius.values()));
  const Value thickness = light.per_plane([&](const Plane& plane) {
    return 2 * plane(bead.radius) / static_cast<double>(bead.slices);
  });
  const optics::Slices cuts{bead.slices, thickness,       bead.boundary,
                            false,       way.is_discrete, way.only_scatters};
  const auto matter_of = [&](const optics::Round& slice) {
    return optics::derived(
        {filling_of(bead, light, slice)}, [&](const std::vector<Signal>& filling) {
          return bead.extraordinary_index.given() ? mixed_tensor(bead, light, filling[0])
                                                  : mixed_index(light, bead.index, filling[0]);
        });
  };
  if (bead.extraordinary_index.given()) {
    const bool is_oblique = std::ranges::any_of(bead.elevation.values(), [](double value) {
      return std::abs(std::sin(2 * value)) > 1e-12;
    });
    return optics::through_crystal(light, cuts, way, is_oblique, optics::everywhere, matter_of);
  }
  if (way.is_wide)
    return optics::through_slices(light, cuts, optics::wide_angle_screen(cuts, way, matter_of));
  const Signal full = Map(light.per_plane([&](const Plane& plane) {
    const Complex contrast = bead.index.index(plane.vacuum_wavelength()) - plane.index();
    return contrast * Complex(0, optics::full_turn * plane(thickness) / plane.vacuum_wavelength());
  }));
  const auto delay = [&](const std::vector<Signal>& filling) { return exp(filling[0] * full); };
  return optics::through_slices(light, cuts, [&](const Light& inside, const optics::Round& slice) {
    return inside.times(optics::derived({filling_of(bead, light, slice)}, delay));
  });
}

/// By voxels or by slices. `parts` is given if the light is only the rest beside a plane wave.
Light by_own_model(const Bead& bead, const Light& light, const optics::SampleSurvey& survey,
                   optics::Interior interior,
                   const std::optional<optics::WaveAndRest>& parts = {}) {
  using namespace optics;
  const ModelKeys keys = keys_of(bead);
  const double depth = std::ranges::max(interior.depth.values());
  if (bead.model == SampleModel::full_wave) {
    if (bead.extraordinary_index.given()) transverse_part(light);  // It refuses scalar light.
    note_paths(light, bounce_paths(light, survey, depth));
    warn_of_metal(light, survey, keys);
    return by_full_wave(light, keys, interior,
                        [&](const Light& given, const Resolution& resolution) {
                          return voxels_of(given, bead, survey, resolution);
                        });
  }
  OneWay way{.is_discrete = bead.model == SampleModel::split_step};
  if (bead.model != SampleModel::split_step && light.envelope.given()) {
    way = one_way_for(light, bead.model, survey, depth, std::max<Index>(bead.slices, 32));
    if (parts) {
      report_choice(*parts, interior.scatters, bead.model, way);
    } else {
      report_choice(light, bead.model, way);
    }
  }
  // A gradient keeps the pitch while the radius changes.
  std::optional<double>& pitch = kept_choice<double>(light, "pitch of a bead");
  if (!pitch) pitch = std::max(std::ranges::min(bead.radius.values()) / 12, finest_pitch(light));
  interior.pitch = *pitch;
  return one_way_through(light, keys, interior, way, std::bind_front(by_slices, bead));
}

}  // namespace

optics::Rectangle optics::bounds_of(const Light& light, const Bead& bead) {
  Rectangle bounds = nowhere;
  light.per_plane([&](const Plane& plane) {
    for (const Axis axis : transverse_axes)
      bounds[axis].include(around(plane(bead.center[axis]), plane(bead.radius)));
    return 0;
  });
  return bounds;
}

Signal optics::axis_projector(const Bead& bead) {
  const Signal elevation = Map(bead.elevation);
  const Signal angle = Map(bead.angle);
  const std::array axis{cos(elevation) * cos(angle), cos(elevation) * sin(angle), sin(elevation)};
  std::vector<Signal> entries;
  for (const Signal& row : axis) {
    for (const Signal& column : axis) entries.push_back(row * column);
  }
  return stack(entries);
}

Description Bead::describe() {
  return optics::with_model_keys(
      {"bead",
       "A sphere, isotropic or uniaxial. The light goes from the plane of its front pole to that "
       "of its back pole.",
       {{"radius", &radius, "The sphere's radius. The step advances z by twice this.", Unit::length,
         allow::positive},
        {"center", &center, "The sphere's position.", Unit::length},
        {"index", &index,
         "The sphere's refractive index, or its ordinary index if it is uniaxial."},
        {"extraordinary_index", &extraordinary_index,
         "The extraordinary refractive index, for a field along the optic axis.", Unit::none,
         allow::any, "isotropic"},
        {"angle", &angle, "The azimuth of the optic axis, from +x towards +y.", Unit::angle},
        {"elevation", &elevation, "The tilt of the optic axis out of the x–y plane, towards +z.",
         Unit::angle},
        {"slices",
         &slices,
         "The number of slices in a one-way model. With 0, there are as many as the grid resolves.",
         Unit::none,
         {.lowest = 0, .highest = optics::slice_counts.highest}},
        optics::boundary_parameter(boundary)}},
      *this);
}

Role Bead::role() const { return optics::role_with(boundary, model); }

Light Bead::lower(const Light& light) const {
  using namespace optics;
  const ModelKeys keys = keys_of(*this);
  const Interior interior{
      .depth = light.per_plane([&](const Plane& plane) { return 2 * plane(radius); }),
      .scatters = bounds_of(light, *this)};
  const double depth = std::ranges::max(interior.depth.values());
  const SampleSurvey survey = survey_of(light, *this);
  note_medium(light, survey.indices, {0, depth});
  // Voxels do poorly on the surface of a metal, and shift the sharp resonances of a dense bead. So
  // the series stands in for them where it can.
  const bool prefers_series = model == SampleModel::full_wave &&
                              (survey.is_metallic || survey.contrast > 1) && !keys.needs_voxels();
  if ((model != SampleModel::automatic && !prefers_series) || extraordinary_index.given())
    return by_own_model(*this, light, survey, interior);
  // Behind an earlier bead, the series still serves for the plane wave.
  const std::optional<WaveAndRest> parts = apart_from_wave(light);
  const std::optional<Light> exact = by_mie_series(parts ? parts->wave : light, *this);
  if (!exact) return by_own_model(*this, light, survey, interior);
  if (!parts) return *exact;
  return deferred_sum(*exact, by_own_model(*this, parts->rest, survey, interior, parts)).value();
}

}  // namespace undula
