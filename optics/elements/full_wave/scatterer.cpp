#include "optics/elements/full_wave/scatterer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "optics/elements/full_wave/reach.hpp"
#include "optics/elements/samples/bead.hpp"
#include "optics/elements/samples/slices.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/volumes.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

/// In the densest matter, or in the medium.
double shortest_wavelength(const Light& light, const SampleSurvey& survey) {
  return std::min(std::ranges::min(light.spectrum().wavelengths) / survey.densest,
                  medium_wavelengths(light).low);
}

/// The error of a band-limited shape goes as its contrast, and falls with the square of the samples
/// in a wavelength past the two that any wave needs.
double voxel_for(const Light& light, const SampleSurvey& survey, const Resolution& resolution) {
  const double samples = 2 + 0.6 * std::sqrt(std::min(survey.contrast, 3.0) / accuracy_of(light));
  return std::min(resolution.voxel_size.value_or(shortest_wavelength(light, survey) / samples),
                  finest_pitch(light));
}

/// The inverse of that rule.
double error_of(const Light& light, const SampleSurvey& survey, double voxel) {
  const double samples = shortest_wavelength(light, survey) / voxel;
  return std::min(survey.contrast, 3.0) * std::pow(0.6 / std::max(samples - 2, 0.1), 2);
}

/// Samples make a step between two slices reflect too strongly, by the share (k·spacing)²/6. That
/// changes the light that passes only in second order.
double spacing_for(const Light& light, const SampleSurvey& survey, const Resolution& resolution) {
  const double voxel = voxel_for(light, survey, resolution);
  const double step = survey.mean_reflection;
  const double weight = std::min(4 * step * (resolution.reflects ? 1 : step), 1.0);
  if (resolution.voxel_size || weight == 0) return voxel;
  return std::min(voxel, shortest_wavelength(light, survey) / full_turn *
                             std::sqrt(3 * accuracy_of(light) / weight));
}

Index parts_of(double length, double longest) {
  return std::lround(std::clamp(std::ceil(length / longest - 1e-6), 1.0, 1e6));
}

/// The same at a level of refinement, each of which has more than the last.
Index parts_of(double length, double longest, Index level) {
  Index parts = parts_of(length, longest);
  for (; level > 0 && longest < endless; --level)
    parts = std::lround(refinement_ratio * static_cast<double>(parts));
  return parts;
}

/// The same window, with each cell divided evenly.
GridAxis divided(const GridAxis& cells, double longest, Index level) {
  const Index parts = parts_of(cells.pitch, longest, level);
  if (parts == 1) return cells;
  GridAxis fine(cells.size * parts, cells.pitch / static_cast<double>(parts), 0);
  fine.center = cells.window().middle() - fine.window().middle();
  return fine;
}

void require_countable(const Lattice& lattice) {
  const double voxels = static_cast<double>(lattice.grid.size.x) *
                        static_cast<double>(lattice.grid.size.y) *
                        static_cast<double>(lattice.slices);
  constexpr double most = 4e9;
  constexpr Index longest = 1 << 20;
  if (voxels <= most && std::ranges::max(lattice.size()) <= longest) return;
  throw InputError(fmt::format(
      "the full-wave model would need {} × {} × {} voxels, which is past any memory; use the model "
      "\"wide_angle\"",
      lattice.grid.size.x, lattice.grid.size.y, lattice.slices));
}

/// Where the map's own samples lie.
Grid cells_of(const Light& light, const Volume& volume) {
  const Placement own = placement_of(volume.map).value_or(Placement{});
  Grid cells = stated_grid(light).value_or(Grid{});
  for (const Axis axis : transverse_axes) {
    const Index size = volume.map.shape()[axis];
    if (size == 1 && volume.boundary == Boundary::open) {
      throw InputError(fmt::format(
          "{} is endless along {}, so {} boundary = \"periodic\"", volume.key, name_of(axis),
          is_uniform(volume.map) ? "a record of the field inside needs" : "its voxels need"));
    }
    if (size == 1 || own.pitch[axis] == 0) continue;
    cells.size[axis] = size;
    cells.pitch[axis] = own.pitch[axis];
    cells.center[axis] = own.center[axis];
  }
  return cells;
}

Map on_lattice(const Light& light, const Volume& volume, const Grid& cells,
               const Lattice& lattice) {
  Placement place = placement_of(volume.map).value_or(Placement{});
  place.pitch = cells.pitch;
  place.center = cells.center;
  Light dark = darkness(light);
  dark.frame.grid = lattice.grid;
  const Index parts = lattice.slices / volume.count;
  std::vector<Index> slices(lattice.slices);
  for (Index slice = 0; slice < lattice.slices; ++slice)
    slices[slice] = slice / parts % volume.map.shape().z;
  return stacked_slices(dark.regridded(placed(volume.map, place), volume.key, Beyond::edge),
                        std::move(slices), lattice.grid.size);
}

Signal unit_matrix() { return components({1, 0, 0, 0, 1, 0, 0, 0, 1}); }

/// The share of each voxel that a sphere fills, by its distance from the middle. Its spectrum is
/// that of the sphere up to nearly the Nyquist frequency of the voxels.
class SphereProfile {
 public:
  /// In voxels: past this depth to either side of the surface, the ripple is left out.
  static constexpr double ripple_depth = 2.5;

  /// The ripple levels off at `overshoot`, before it takes ε or 1/ε through zero. Any more cutting
  /// would blur the surface, and so shift resonances.
  SphereProfile(double radius, double voxel, double overshoot)
      : radius_(radius),
        voxel_(voxel),
        overshoot_(overshoot),
        table_([=] { return tabulated(radius / voxel); }) {}

  double operator()(double distance) const {
    const double depth = (radius_ - distance) / voxel_;
    if (std::abs(depth) >= ripple_depth) return depth > 0 ? 1 : 0;
    const std::vector<double>& table = *table_;
    const double filling = Stencil((depth + ripple_depth) * steps + Stencil::reach)
                               .apply([&](Index entry) { return table[entry]; })
                               .real();
    // Both ends are smooth, so that a gradient sees no jump.
    const double plain = depth > 0 ? 1 : 0;
    const double kept = 1 - std::pow(depth / ripple_depth, 8);
    const double smooth = plain + (filling - plain) * kept * kept;
    const double inside = std::clamp(smooth, 0.0, 1.0);
    const double ripple = smooth - inside;
    return inside + ripple / std::pow(1 + std::pow(ripple / overshoot_, 4), 0.25);
  }

 private:
  static constexpr double steps = 8;

  /// Over the depth below the surface. All lengths are in voxels.
  static std::vector<double> tabulated(double radius) {
    using std::numbers::pi;
    const double step = 1 / (radius + 16);
    std::vector<double> table(std::lround(2 * ripple_depth * steps) + 2 * Stencil::reach + 2);
    for (Index entry = 0; entry < std::ssize(table); ++entry) {
      const double distance =
          radius + ripple_depth - static_cast<double>(entry - Stencil::reach) / steps;
      for (Index node = 0; node < std::lround(2.25 * pi / step); ++node) {
        const double q = (static_cast<double>(node) + 0.5) * step;
        const double passed = std::erfc((q / pi - 1.05) / 0.25) / 2;
        const double wave = distance == 0 ? 1 : std::sin(q * distance) / (q * distance);
        table[entry] += 2 / pi * step * passed * wave *
                        (std::sin(q * radius) / q - radius * std::cos(q * radius));
      }
    }
    return table;
  }

  double radius_;
  double voxel_;
  double overshoot_;
  OnDemand<std::vector<double>> table_;
};

/// `first_voxel` is the size at level 0.
Lattice lattice_around(const Light& light, const Bead& bead, double first_voxel,
                       const Resolution& resolution) {
  const Rectangle bounds = bounds_of(light, bead);
  const double shrinking = std::pow(refinement_ratio, resolution.level);
  const double voxel = first_voxel / shrinking;
  const double margins =
      2 * SphereProfile::ripple_depth * (resolution.shows_inside ? shrinking : 1) - 1;
  const auto covering = [&](double width) { return parts_of(width, voxel) + std::lround(margins); };
  const auto along = [&](Axis axis) {
    if (bead.boundary == Boundary::periodic)
      return divided({light.grid(), axis}, first_voxel, resolution.level);
    GridAxis voxels(covering(bounds[axis].width()), voxel, 0);
    voxels.center = bounds[axis].middle() - voxels.window().middle();
    return voxels;
  };
  const Index slices = covering(2 * std::ranges::max(bead.radius.values()));
  return {grid_of({along(Axis::x), along(Axis::y)}), slices, voxel,
          each(bead.radius,
               [&](double radius) { return radius - static_cast<double>(slices - 1) * voxel / 2; }),
          each(bead.radius, [](double radius) { return 2 * radius; })};
}

/// The lattice stays while a gradient moves the bead by a small part of a voxel.
Lattice kept_lattice(const Light& light, const Lattice& fresh) {
  std::optional<Lattice>& kept = kept_choice<Lattice>(light, "lattice");
  const double leeway = fresh.spacing.values().front() / 4;
  const auto is_near = [&](double one, double other) { return std::abs(one - other) < leeway; };
  const bool is_sound =
      kept && std::abs(kept->spacing.values().front() - 4 * leeway) < leeway / 8 &&
      std::ranges::equal(kept->depth.values(), fresh.depth.values(), is_near) &&
      is_near(window_of(kept->grid).x.middle(), window_of(fresh.grid).x.middle()) &&
      is_near(window_of(kept->grid).y.middle(), window_of(fresh.grid).y.middle());
  if (!is_sound) kept = fresh;
  return *kept;
}

/// `value(offset from the middle of the bead, distance)` at each voxel, for each plane's `value`.
template <class Make>
Signal about_bead(const Light& light, const Bead& bead, const Lattice& lattice, const Make& make) {
  return sample_volume(lattice.size(), light.per_plane([&](const Plane& plane) {
    return VoxelFunction<double>(
        [value = make(plane), grid = lattice.grid, center = plane(bead.center),
         first = plane(lattice.first) - plane(lattice.depth) / 2, spacing = plane(lattice.spacing),
         repeats = bead.boundary == Boundary::periodic](const VolumeSize& at) {
          const auto across = [&](Axis axis, Index number) {
            const double offset = grid.coordinate(axis, number) - center[axis];
            return repeats ? std::remainder(offset, grid.width(axis)) : offset;
          };
          const std::array offset{across(Axis::x, at[0]), across(Axis::y, at[1]),
                                  first + spacing * static_cast<double>(at[2])};
          return value(offset, std::hypot(offset[0], offset[1], offset[2]));
        });
  }));
}

/// It is real for a material without loss, which halves the memory of the voxels.
Signal susceptibility_of(const Light& light, const Material& material) {
  const PerPlane<Complex> values = light.per_plane([&](const Plane& plane) {
    return std::pow(material.index(plane.vacuum_wavelength()) / plane.index(), 2) - 1.0;
  });
  const bool absorbs =
      std::ranges::any_of(values.values(), [](Complex one) { return one.imag() != 0; });
  return absorbs || has_varied_parameters(light) ? Signal(Map(values)) : real(Signal(Map(values)));
}

}  // namespace

Signal Susceptibility::operator()(const Signal& field) const {
  const Signal along = matrix.shape().polarization == 1 ? field * matrix : mix(matrix, field);
  return normal.given() ? mix(normal, field) * weight * normal + along : along;
}

Susceptibility Susceptibility::adjoint() const {
  const auto conjugated = [](const Signal& signal) {
    return !signal.given() || signal.is_real() ? signal : conj(signal);
  };
  std::vector<Signal> transposed;
  for (Index entry = 0; matrix.shape().polarization == 9 && entry < 9; ++entry)
    transposed.push_back(component(matrix, entry % 3 * 3 + entry / 3));
  return {conjugated(transposed.empty() ? matrix : stack(transposed)), conjugated(weight),
          conjugated(normal)};
}

Scatterer voxels_of(const Light& light, const Volume& volume, const SampleSurvey& survey,
                    const Resolution& resolution) {
  const Grid cells = cells_of(light, volume);
  Light dark = darkness(light);
  dark.frame.grid = cells;
  slice_count(dark, volume.map, volume.key, volume.count);
  const double voxel = voxel_for(light, survey, resolution);
  const auto lattice_at = [=, period = light.grid(),
                           spacing = spacing_for(light, survey, resolution)](Index level) {
    const auto along = [&](Axis axis) {
      if (volume.boundary == Boundary::open) return divided({cells, axis}, voxel, level);
      return divided({period, axis},
                     volume.map.shape()[axis] == 1 ? endless : std::min(voxel, cells.pitch[axis]),
                     level);
    };
    const Index parts = parts_of(std::ranges::max(volume.thickness.values()), spacing, level);
    const auto times = [&](double factor) {
      return each(volume.thickness, [=](double one) { return one * factor; });
    };
    return Lattice{grid_of({along(Axis::x), along(Axis::y)}), volume.count * parts,
                   times(1 / static_cast<double>(parts)), times(0.5 / static_cast<double>(parts)),
                   volume.depth()};
  };
  const Lattice lattice = lattice_at(resolution.level);
  require_countable(lattice);
  double longest = std::ranges::max(lattice.spacing.values());
  for (const Axis axis : transverse_axes) {
    if (volume.map.shape()[axis] > 1) longest = std::max(longest, lattice.grid.pitch[axis]);
  }
  // The factor is fitted to cubes and gratings, whose corners cost more than a smooth surface.
  const double least = volume.boundary == Boundary::periodic ? 2 : 0.5;
  const double error =
      error_of(light, survey, longest) * 0.7 * survey.contrast * std::max(survey.contrast, least);
  const Signal values = on_lattice(light, volume, cells, lattice);
  const Signal scale =
      Map(light.per_plane([](const Plane& plane) { return std::pow(plane.index(), -2); }));
  return {lattice,
          {volume.is_tensor() ? values * scale - unit_matrix() : values * values * scale - 1.0},
          0.0,
          survey.contrast,
          error,
          survey.is_metallic && light.components() > 1,
          lattice_at};
}

Scatterer voxels_of(const Light& light, const Bead& bead, const SampleSurvey& survey,
                    const Resolution& resolution) {
  const double radius = std::ranges::min(bead.radius.values());
  double voxel = voxel_for(light, survey, resolution);
  if (!resolution.voxel_size) {
    // The waves that a surface sends back have twice the wavenumber, and a small bead has a near
    // field on the scale of its radius.
    voxel = std::min({voxel, shortest_wavelength(light, survey) / (resolution.reflects ? 6 : 3),
                      radius * std::min(3 * std::sqrt(accuracy_of(light) / survey.contrast), 0.3)});
  }
  const auto lattice_at = [=](Index level) {
    Resolution other = resolution;
    other.level = level;
    return lattice_around(light, bead, voxel, other);
  };
  const Lattice lattice = kept_lattice(light, lattice_at(resolution.level));
  require_countable(lattice);
  voxel = lattice.spacing.values().front();
  const double strongest = survey.contrast * (2 + survey.contrast);
  const double overshoot = light.components() == 1 ? 1 : 0.95 / (strongest + 1e-3);
  const Signal filling = about_bead(light, bead, lattice, [&](const Plane& plane) {
    return [profile = SphereProfile(plane(bead.radius), voxel, overshoot)](
               const auto&, double distance) { return profile(distance); };
  });
  Signal matter = susceptibility_of(light, bead.index);
  if (bead.extraordinary_index.given())
    matter = (susceptibility_of(light, bead.extraordinary_index) - matter) * axis_projector(bead) +
             matter * unit_matrix();
  Susceptibility voxels{filling * matter};
  // The harmonic mean of a metal and a dielectric has a pole.
  if (light.components() > 1 && !survey.is_metallic) {
    const auto direction = [&](std::size_t axis) {
      return about_bead(light, bead, lattice, [&](const Plane&) {
        // The normal is shortened smoothly at the middle, which a small bead's surface comes near.
        return [=](const std::array<double, 3>& offset, double distance) {
          return offset.at(axis) / std::hypot(distance, voxel / 8);
        };
      });
    };
    const Signal normal = stack({direction(0), direction(1), direction(2)});
    const bool is_isotropic = !bead.extraordinary_index.given();
    voxels.normal = is_isotropic ? normal : mix(matter, normal);
    const Signal across = is_isotropic ? matter : mix(normal, voxels.normal);
    voxels.weight = (filling - 1.0) * filling / ((1.0 - filling) * across + 1.0);
    if (is_isotropic) voxels.weight = voxels.weight * matter * matter;
  }
  const Value overhang = light.per_plane(
      [&](const Plane& plane) { return plane(bead.radius) - plane(lattice.depth) / 2; });
  // The factor is fitted to Mie's series, for indices from 1.5 to 3.5.
  const double error =
      0.14 * survey.contrast *
      std::max(error_of(light, survey, voxel), survey.contrast * std::pow(voxel / (3 * radius), 2));
  return {lattice,         voxels, overhang,
          survey.contrast, error,  survey.is_metallic && light.components() > 1,
          lattice_at};
}

}  // namespace undula::optics
