#include "optics/elements/full_wave/convergence.hpp"

#include <algorithm>

#include "optics/elements/full_wave/faces.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/refinement.hpp"

namespace undula::optics {
namespace {

/// The error falls with this power of the voxels' size. It is 2 for a smooth surface, and nearer
/// to 1 for polarized light at a corner.
constexpr double order = 1.5;

/// A side with less than this share of the other's power, or of a period's incident wave, is judged
/// against that much.
constexpr double dimmest = 1e-3;

Signal total(const Signal& volume) { return sum(volume, {Axis::x, Axis::y}); }

/// 1 in each plane whose solve has converged. Finer voxels would not help any other.
Signal is_solved(const SolvedVoxels& solved, const Signal& field) {
  const Signal& polarization = solved.polarization;
  const Signal residual = solved.sample.susceptibility(field) - polarization;
  return total(intensity(residual)) <= total(intensity(polarization)) * 1e-4;
}

double count_of(const Lattice& lattice) {
  const VolumeSize size = lattice.size();
  return static_cast<double>(size[0]) * static_cast<double>(size[1]) * static_cast<double>(size[2]);
}

bool fits(const Light& light, const Scatterer& sample, Index level) {
  return count_of(sample.lattice_at(level)) <=
         std::pow(static_cast<double>(*sampling_of(light).grid_limit), 2) / 4;
}

/// Asks for a level if the relative error in any plane is over the accuracy.
void ask(const Light& light, const Scatterer& sample, Index level, const Signal& error) {
  refine_if(
      light,
      {.part = error,
       .whole = 1.0,
       .share = std::pow(accuracy_of(light), 2),
       .level = fits(light, sample, level) ? std::optional(level) : std::nullopt,
       .warning = "the sample resonates or reflects strongly, and finer voxels do not fit, so "
                  "the result may be off by more than the accuracy; raise grid_limit or "
                  "accuracy, or lower the voxel_size of a multislice or a bead until the "
                  "result stays"});
}

/// The least factor by which any side of the voxels has shrunk.
double ratio_of(const Lattice& coarse, const Lattice& fine) {
  double ratio = coarse.spacing.values().front() / fine.spacing.values().front();
  for (const Axis axis : transverse_axes) {
    if (coarse.grid.size[axis] != fine.grid.size[axis])
      ratio = std::min(ratio, coarse.grid.pitch[axis] / fine.grid.pitch[axis]);
  }
  return ratio;
}

/// The waves that leave a face, without the near field, which converges slowly at a corner. Open
/// voxels give the amplitudes of the directions that resolve the lattice `sized`.
Signal leaving(const Light& light, const ModelKeys& keys, const SolvedVoxels& solved, Face face,
               const Lattice& sized) {
  const Scatterer& sample = solved.sample;
  if (keys.boundary == Boundary::open) {
    const PolarizedVoxels voxels{sample.lattice, sample.overhang, solved.polarization};
    return far_amplitudes(face == Face::back ? voxels : voxels.turned(), light, sized);
  }
  const Value away = light.per_plane(
      [&](const Plane& plane) { return plane(sample.overhang) + plane.wavelength(); });
  const Faces faces = Faces::periodic(light, sample.lattice, away);
  Signal scattered = faces.scattered(solved.polarization, face);
  if (face == Face::front) return scattered;
  return scattered + faces.unscattered(light.per_plane([&](const Plane& plane) {
    return plane(sample.lattice.depth) + plane(sample.overhang) + plane(away);
  }));
}

/// The steps between neighbouring voxels along x or y, with those to the medium around them.
Signal steps_along(Axis axis, const Signal& volume, const Lattice& lattice) {
  const Index size = lattice.grid.size[axis];
  BandedMatrix band{.axis = axis, .width = 2};
  for (Index slice = 0; slice < (axis == Axis::y ? lattice.slices : 1); ++slice) {
    for (Index face = 0; face <= size; ++face) {
      band.first.push_back(slice * size + face - 1);
      band.weights.insert(band.weights.end(), {face > 0 ? -1.0 : 0.0, face < size ? 1.0 : 0.0});
    }
  }
  return resample(volume, std::move(band));
}

}  // namespace

/// A step in χ reflects about a quarter of its height, and samples get that wrong by the share
/// (k·pitch)²/6. The factor 1.3 is fitted to points in blocks with contrasts from 0.06 to 0.5.
void watch_side_faces(const Light& light, const Scatterer& sample) {
  const double wavenumber = full_turn / medium_wavelengths(light).low;
  Signal error = 0.0;
  for (const Axis axis : transverse_axes) {
    const Signal squares =
        intensity(steps_along(axis, sample.susceptibility.matrix, sample.lattice));
    const Signal highest = sqrt(total(squares * squares) / (total(squares) + 1e-20));
    const double share = std::pow(wavenumber * sample.lattice.grid.pitch[axis], 2) / 6;
    error = max(error, highest * (1.3 * share * (1 + sample.contrast) / 4));
  }
  ask(light, sample, 1, error);
}

/// To first order, an error in χ changes the scattered light by that share of Σχ·E², to be compared
/// with the extinction Σχ·E·E_incident*. In a period, the wave itself is the least measure, and the
/// error counts against what passes.
void watch_stored_energy(const Light& light, const ModelKeys& keys, const SolvedVoxels& solved) {
  const Scatterer& sample = solved.sample;
  const Signal field = solved.field();
  const Signal incident = solved.incident();
  Signal scattered = abs(total(mix(solved.polarization, conj(incident))));
  if (keys.boundary == Boundary::periodic) {
    const Map per_phase = light.per_plane(
        [&](const Plane& plane) { return 1 / (plane.wavenumber() * plane(sample.lattice.depth)); });
    const Signal passed = leaving(light, keys, solved, Face::back, sample.lattice);
    const Signal share = total(intensity(passed)) / total(intensity(light.envelope));
    scattered = (scattered + total(intensity(incident)) * per_phase) * sqrt(share + dimmest);
  }
  const Signal dwell = total(abs(mix(solved.polarization, conj(field)))) / scattered;
  // The estimate is rough for a guided mode, so a period that is cheap to check gets a wide margin.
  const bool is_cheap = keys.boundary == Boundary::periodic && count_of(sample.lattice_at(1)) < 5e4;
  ask(light, sample, 1,
      dwell * is_solved(solved, field) * (sample.error_per_radian * (is_cheap ? 8 : 1)));
}

void watch_convergence(const Light& light, const ModelKeys& keys, Index level,
                       const SolvedVoxels& fine, const SolvedVoxels& coarse) {
  const Lattice& lattice = fine.sample.lattice;
  const auto waves = [&](const SolvedVoxels& solved, Face face) {
    return leaving(light, keys, solved, face, lattice);
  };
  const auto power = [](const Signal& any) { return total(intensity(any)); };
  const Signal passed = waves(fine, Face::back);
  const bool is_open = keys.boundary == Boundary::open;
  const Signal least = power(is_open ? passed : light.envelope) * dimmest;
  const Signal measure = fine.source ? far_amplitudes(*fine.source, light, lattice) : passed;
  Signal change = power(passed - waves(coarse, Face::back)) / (power(measure) + least);
  if (!keys.reflected.empty()) {
    const Signal returned = waves(fine, Face::front);
    change = max(change, power(returned - waves(coarse, Face::front)) / (power(returned) + least));
  }
  const Signal error = sqrt(change) * is_solved(fine, fine.field()) *
                       (1 / (std::pow(ratio_of(coarse.sample.lattice, lattice), order) - 1));
  ask(light, fine.sample, level + 1, error);
}

}  // namespace undula::optics
