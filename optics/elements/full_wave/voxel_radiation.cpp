#include "optics/elements/full_wave/voxel_radiation.hpp"

#include <algorithm>

#include "optics/elements/full_wave/faces.hpp"
#include "optics/elements/samples/point_waves.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/matrix_pattern.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

/// `samples` at the places `source(number)` along an axis.
template <class Source>
Signal picked(const Signal& samples, Axis axis, Index count, const Source& source) {
  BandedMatrix band{.axis = axis, .weights = std::vector(count, 1.0)};
  for (Index number = 0; number < count; ++number) band.first.push_back(source(number));
  return resample(samples, std::move(band));
}

class VoxelRadiation {
 public:
  VoxelRadiation(PolarizedVoxels voxels, Light like)
      : voxels_(std::move(voxels)),
        like_(std::move(like)),
        bounds_(window_of(voxels_.lattice.grid)),
        depth_(std::ranges::max(voxels_.lattice.depth.values())),
        wavelength_(medium_wavelengths(like_).low) {}

  const Rectangle& bounds() const { return bounds_; }

  double highest() const {
    const Grid& grid = voxels_.lattice.grid;
    return std::min({grid.nyquist(Axis::x), grid.nyquist(Axis::y), 3 / wavelength_});
  }

  Light for_any_step() const {
    // The table of a face has as many planes as the lattice, so this bounds its memory.
    const double room = 128 * wavelength_ - std::max(bounds_.x.width(), bounds_.y.width()) / 2;
    const Faces faces =
        faces_for(far_fade(like_, depth_, std::max(room, near_fade(like_, depth_).end())));
    return scattered_light(like_, faces.grid(), faces.scattered(voxels_.polarization, Face::back));
  }

  Light on_plane(const Grid& grid, const Value& distance) const {
    const Faces faces =
        faces_for(fade_for_plane(like_, bounds_, depth_, grid, distance, wavelength_ / 3));
    return Propagate{.distance = distance, .output = {grid.size, grid.pitch, grid.center}}.lower(
        scattered_samples(like_, faces.grid(), faces.scattered(voxels_.polarization, Face::back)));
  }

  /// Each voxel sends out k²·p·exp(ikR)/4πR, of which a vector keeps the transverse part.
  Signal spectrum(const Grid& grid, const Value& rate, bool is_summed) const {
    const Lattice& lattice = voxels_.lattice;
    Signal waves =
        sum_of_slices(grid, rate) * sample(grid, like_.per_plane([&](const Plane& plane) {
          return Pattern(
              [wave = spherical_spectrum(plane, plane(lattice.first) + plane(voxels_.overhang),
                                         highest(), grid, plane(rate), is_summed),
               strength = std::pow(plane.wavenumber(), 2) / (2 * full_turn) * lattice.grid.pitch.x *
                          lattice.grid.pitch.y * plane(lattice.spacing)](double x, double y) {
                return strength * wave(x, y);
              });
        }));
    if (like_.components() == 1) return waves;
    const auto projectors = like_.per_plane([&](const Plane& plane) {
      return MatrixPattern(
          [scale = plane(rate), wavelength = plane.wavelength()](double x, double y) {
            return transverse_projector(cosines_of({scale * x, scale * y}, wavelength));
          });
    });
    return mix(sample_matrix(grid, projectors, 3 * like_.components()), waves);
  }

 private:
  Faces faces_for(const Fade& fade) const {
    return Faces::open(like_, voxels_.lattice, voxels_.overhang, fade);
  }

  /// The spectra of the slices, each carried to the plane of the last.
  Signal sum_of_slices(const Grid& grid, const Value& rate) const {
    const Lattice& lattice = voxels_.lattice;
    const Signal step = sample(grid, like_.per_plane([&](const Plane& plane) {
      return Pattern(
          [scale = plane(rate), wavelength = plane.wavelength(),
           phase = Complex(0, plane.wavenumber() * plane(lattice.spacing))](double x, double y) {
            return std::exp(phase * cosines_of({scale * x, scale * y}, wavelength)[2]);
          });
    }));
    Signal total;
    for (Index slice = 0; slice < lattice.slices; ++slice) {
      const Signal own = fourier_sum(slice_of(voxels_.polarization, lattice, slice), lattice.grid,
                                     grid, each(rate, std::negate{}));
      total = total.given() ? total * step + own : own;
    }
    return total;
  }

  PolarizedVoxels voxels_;
  Light like_;
  Rectangle bounds_;
  double depth_;
  double wavelength_;
};

}  // namespace

PolarizedVoxels PolarizedVoxels::turned() const {
  const auto [columns, rows] = lattice.grid.size;
  const Index slices = lattice.slices;
  PolarizedVoxels result = *this;
  result.lattice.grid.center.x = -lattice.grid.coordinate(Axis::x, columns - 1 - columns / 2);
  Signal& volume = result.polarization;
  volume = picked(volume, Axis::x, columns, [last = columns - 1](Index x) { return last - x; });
  volume = picked(volume, Axis::y, rows * slices, [slices, height = rows](Index row) {
    return (slices - 1 - row / height) * height + row % height;
  });
  if (volume.shape().polarization == 3) volume = volume * components({-1, 1, -1});
  return result;
}

Signal slice_of(const Signal& volume, const Lattice& lattice, Index slice) {
  const Index rows = lattice.grid.size.y;
  return picked(volume, Axis::y, rows, [&](Index row) { return slice * rows + row; });
}

Signal far_amplitudes(const PolarizedVoxels& voxels, const Light& like, const Lattice& sized) {
  const double size = std::max({sized.grid.width(Axis::x), sized.grid.width(Axis::y),
                                std::ranges::max(sized.depth.values())});
  const Index count = 8 * (1 + std::lround(size / medium_wavelengths(like).low / 3));
  const Grid sines{count + 1, 2 / static_cast<double>(count + 1)};
  const Value rate = like.per_plane([](const Plane& plane) { return 1 / plane.wavelength(); });
  const Map wavelengths = each(rate, [](double own) { return 1 / own; });
  // Without the cosine the spectrum has a pole, and without the wavelengths it would underflow.
  return VoxelRadiation(voxels, like).spectrum(sines, rate, false) / wavelengths / wavelengths *
         sample_real(sines, RealPattern([](double x, double y) {
                       return std::sqrt(std::max(1 - x * x - y * y, 0.0));
                     }));
}

Light radiated_by(const PolarizedVoxels& voxels, const Light& like) {
  const auto waves = std::make_shared<const VoxelRadiation>(voxels, like);
  return radiating(waves->for_any_step(),
                   {.origins = waves->bounds(),
                    .depth = voxels.lattice.depth,
                    .highest = waves->highest(),
                    .spectrum = std::bind_front(&VoxelRadiation::spectrum, waves),
                    .far_away = std::bind_front(&VoxelRadiation::on_plane, waves)});
}

}  // namespace undula::optics
