// The polarization p = χE of the voxels obeys the volume integral equation
//   p − χ·G·p = χ·E_incident,
// where G is the medium's Green's operator. What the sample scatters is the field of p.
#include "optics/elements/full_wave/full_wave.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "optics/elements/full_wave/convergence.hpp"
#include "optics/elements/full_wave/faces.hpp"
#include "optics/elements/full_wave/green.hpp"
#include "optics/elements/full_wave/voxel_radiation.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/linear_system.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/refinement.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

using MakeVoxels = std::function<Scatterer(const Light&, const Resolution&)>;

/// Whether the sample scatters too weakly to hold light.
bool is_weak(const Light& light, const Scatterer& sample, const ModelKeys& keys) {
  const Lattice& lattice = sample.lattice;
  const double size = std::max({lattice.grid.width(Axis::x), lattice.grid.width(Axis::y),
                                std::ranges::max(lattice.depth.values())});
  const double delay = full_turn * sample.contrast * size / medium_wavelengths(light).low;
  // A grating guides light at any contrast, and an optimiser may raise the contrast.
  return sample.contrast < (has_varied_parameters(light) ? 0.1 : 0.3) && delay < 25 &&
         keys.boundary == Boundary::open;
}

SolverOptions solver_options(const Light& light, const Scatterer& sample, const ModelKeys& keys) {
  const double rounding = light.precision() == Precision::float32 ? 3e-6 : 1e-13;
  return {.method = is_weak(light, sample, keys) ? KrylovMethod::bicgstab : KrylovMethod::bicg,
          .tolerance =
              std::clamp(accuracy_of(light) / 100, rounding, default_tolerance(light.precision())),
          .max_iterations = keys.max_iterations,
          .failure = fmt::format(
              "the full-wave solver has not converged within {} iterations; raise max_iterations, "
              "use double precision, or give a resonant sample some loss",
              keys.max_iterations)};
}

Signal polarization_of(const Light& light, const Susceptibility& matter, const Green& green,
                       const std::function<Signal()>& incident, const SolverOptions& options) {
  const auto apply = [=](const Signal& p) { return -matter(green(p)) + p; };
  const auto adjoint = [matter = matter.adjoint(), green = green.adjoint()](const Signal& p) {
    return -green(matter(p)) + p;
  };
  return solve(light, {apply, adjoint, [=] { return matter(incident()); }}, options);
}

/// Records a volume with its slices along z.
void record_inside(const Light& light, const Scatterer& sample, const std::string& name,
                   const Signal& field) {
  const Lattice& lattice = sample.lattice;
  std::vector<double> numbers(lattice.slices);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  const Distances number(numbers);
  require_free_z_axis(light, number, "inside");
  Light inside = darkness(light);
  inside.frame.grid = lattice.grid;
  inside.z_follows_input = light.z_follows_input;
  inside.frame.z = light.per_plane([&](const Plane& plane) {
    return plane(light.frame.z) + plane(sample.overhang) + plane(lattice.first) +
           plane(number) * plane(lattice.spacing);
  });
  // A choice among the slices would compute each anew, with the whole solve.
  for (Index slice = 0; slice < lattice.slices; ++slice) {
    const Map is_here = each(number, [&](double own) { return own == numbers[slice] ? 1.0 : 0.0; });
    const Signal part = slice_of(field, lattice, slice) * is_here;
    inside.envelope = slice == 0 ? part : inside.envelope + part;
  }
  if (!light.deferred) inside.carrier = light.carrier;
  inside.record(name, "field", broadcast_to(inside.flattened().envelope, inside.shape()));
}

Faces faces_of(const Light& light, const Scatterer& sample, const ModelKeys& keys) {
  const Lattice& lattice = sample.lattice;
  if (keys.boundary == Boundary::periodic) return Faces::periodic(light, lattice, sample.overhang);
  return Faces::open(light, lattice, sample.overhang,
                     near_fade(light, std::ranges::max(lattice.depth.values())));
}

SolvedVoxels solved(const Light& light, const Scatterer& sample, const ModelKeys& keys) {
  const Lattice& lattice = sample.lattice;
  const Green green = keys.boundary == Boundary::open ? Green::open(light, lattice)
                                                      : Green::periodic(light, lattice);
  const std::function<Signal()> incident = faces_of(light, sample, keys).incident();
  Signal polarization = polarization_in(light, sample, green, incident, keys);
  return {sample, incident, [=] { return green(polarization) + incident(); }, polarization};
}

/// Solves on the voxels that earlier attempts have found to be needed, and watches if they are
/// enough. The record of the field inside stays on the first voxels, so that it keeps its shape.
SolvedVoxels solved_finely(const Light& light, const ModelKeys& keys, const MakeVoxels& voxels) {
  const auto at = [&](Index level) {
    return voxels(light, {keys.voxel_size, !keys.reflected.empty(), !keys.inside.empty(), level});
  };
  const Index level = keys.voxel_size ? 0 : refinement_of(light);
  SolvedVoxels fine = solved(light, at(level), keys);
  // The voxels of a metal converge too slowly, and have a warning of their own.
  const bool is_watched = !keys.voxel_size && !fine.sample.has_metal_surface;
  if (is_watched && level > 0) {
    watch_convergence(light, keys, level, fine, solved(light, at(level - 1), keys));
  } else if (is_watched && !is_weak(light, fine.sample, keys)) {
    watch_stored_energy(light, keys, fine);
  }
  if (keys.inside.empty()) return fine;
  const Scatterer first = level == 0 ? fine.sample : at(0);
  const Signal field = fine.field();
  record_inside(light, first, keys.inside,
                level == 0 ? field : on_coarser_lattice(field, fine.sample.lattice, first.lattice));
  return fine;
}

/// Whether the samples of a period lack an order that a grating of that period sends on.
bool lacks_orders(const Light& light, const Lattice& lattice) {
  const Grid& grid = light.grid();
  return greatest(light.per_plane([&](const Plane& plane) {
           return Index{std::ranges::any_of(transverse_axes, [&](Axis axis) {
             const Index first_missing = (grid.size[axis] + 1) / 2;
             const double frequency = static_cast<double>(first_missing) / grid.width(axis) -
                                      std::abs(plane(light.carrier)[axis].frequency);
             return lattice.grid.size[axis] > grid.size[axis] && frequency < 1 / plane.wavelength();
           })};
         }),
                  std::identity{}) > 0;
}

/// Warns if a share of the light goes into orders past the band of its samples.
void watch_orders(const Light& light, const Scatterer& sample, const Signal& polarization) {
  if (!lacks_orders(light, sample.lattice)) return;
  Light fine = light;
  const Grid& voxels = fine.frame.grid = sample.lattice.grid;
  const Signal passed =
      Faces::periodic(fine, sample.lattice, sample.overhang).scattered(polarization, Face::back);
  const auto is_lost = light.per_plane([&](const Plane& plane) {
    return RealPattern([grid = light.grid(), tilt = plane(light.carrier),
                        cutoff = 1 / plane.wavelength()](double x, double y) {
      const bool is_held =
          std::abs(x) < grid.nyquist(Axis::x) && std::abs(y) < grid.nyquist(Axis::y);
      return is_held || std::hypot(x + tilt.x.frequency, y + tilt.y.frequency) > cutoff ? 0.0 : 1.0;
    });
  });
  const double scale =
      std::sqrt(light.grid().pitch.x * light.grid().pitch.y / (voxels.pitch.x * voxels.pitch.y));
  light.warn_if(
      fourier_filter(passed, sample_real(frequencies(voxels, voxels.size), is_lost), voxels.size) *
          (1 / scale),
      accuracy_of(light),
      "the sample sends light into orders that the grid lacks; use a pitch under half a "
      "wavelength");
}

Light in_period(const Light& light, const ModelKeys& keys, const Value& depth,
                const SolvedVoxels& solution) {
  const Scatterer& sample = solution.sample;
  const Signal& polarization = solution.polarization;
  const Faces faces = faces_of(light, sample, keys);
  watch_orders(light, sample, polarization);
  if (!keys.reflected.empty()) {
    const Light back = as_period(filtered(light, faces.scattered(polarization, Face::front)));
    send_back(turned_back(back, keys.boundary), keys);
  }
  const Signal passed = faces.scattered(polarization, Face::back) + faces.unscattered(depth);
  return further(as_period(filtered(light, passed)), depth);
}

Light in_open_space(const Light& light, const ModelKeys& keys, const Value& depth,
                    const SolvedVoxels& solution) {
  const PolarizedVoxels voxels{solution.sample.lattice, solution.sample.overhang,
                               solution.polarization};
  if (!keys.reflected.empty())
    send_back(radiated_by(voxels.turned(), turned_back(light, keys.boundary)), keys);
  const Light passed = continued(
      light, [depth](const Light& given) { return Propagate{.distance = depth}.lower(given); });
  return deferred_sum(passed, radiated_by(voxels, passed)).value();
}

}  // namespace

Signal polarization_in(const Light& light, const Scatterer& sample, const Green& green,
                       const std::function<Signal()>& incident, const ModelKeys& keys) {
  const Lattice& lattice = sample.lattice;
  light.report(
      {"full_wave",
       fmt::format("{} × {} × {} voxels of {:.3g} × {:.3g} × {:.3g} nm", lattice.grid.size.x,
                   lattice.grid.size.y, lattice.slices, 1e9 * lattice.grid.pitch.x,
                   1e9 * lattice.grid.pitch.y, 1e9 * lattice.spacing.values().front()),
       {green.padded()[0], green.padded()[1]},
       light.spectrum().size()});
  return polarization_of(light, sample.susceptibility, green, incident,
                         solver_options(light, sample, keys));
}

Light by_full_wave(const Light& light, const ModelKeys& keys, const Interior& interior,
                   const std::function<Scatterer(const Light&, const Resolution&)>& voxels) {
  if (keys.boundary == Boundary::periodic) {
    const Light period = with_tilt_alone(light);
    return in_period(period, keys, interior.depth, solved_finely(period, keys, voxels));
  }
  return around_scatterer(light, interior, [&](const Light& given) {
    return in_open_space(given, keys, interior.depth, solved_finely(given, keys, voxels));
  });
}

}  // namespace undula::optics
