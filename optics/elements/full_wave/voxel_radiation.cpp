#include "optics/elements/full_wave/voxel_radiation.hpp"

#include <algorithm>

#include "optics/elements/full_wave/faces.hpp"
#include "optics/elements/samples/point_waves.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/matrix_pattern.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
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

  /// The table of a face has as many planes as the lattice, so it is kept small unless a record
  /// needs more.
  Fade fade() const {
    const double room = 128 * wavelength_ - std::max(bounds_.x.width(), bounds_.y.width()) / 2;
    return fade_wanted(like_,
                       far_fade(like_, depth_, std::max(room, near_fade(like_, depth_).end())));
  }

  double samples_per_area() const {
    return std::pow(3 / wavelength_, 2) *
           std::max(static_cast<double>(voxels_.lattice.slices) / 32, 1.0);
  }

  Light for_any_step() const {
    const Faces faces = faces_for(fade());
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
    const auto frequencies = each(rate, [](double scale) {
      return Pattern([scale](double x, double y) { return scale * Complex(x, y); });
    });
    const auto transform = [&](const Signal& slice) {
      return fourier_sum(slice, lattice.grid, grid, each(rate, std::negate{}));
    };
    const Signal waves =
        sum_of_slices(grid, frequencies, transform) *
        sample(grid, like_.per_plane([&](const Plane& plane) {
          return Pattern(
              [wave = spherical_spectrum(plane, plane(lattice.first) + plane(voxels_.overhang),
                                         highest(), grid, plane(rate), is_summed),
               strength = std::pow(plane.wavenumber(), 2) / (2 * full_turn) * lattice.grid.pitch.x *
                          lattice.grid.pitch.y * plane(lattice.spacing)](double x, double y) {
                return strength * wave(x, y);
              });
        }));
    return transverse(waves, grid, frequencies);
  }

  /// The same times the axial frequency, at any points.
  Signal amplitudes(const Grid& points, const PerPlane<Pattern>& frequencies) const {
    const Lattice& lattice = voxels_.lattice;
    const Value depth = like_.per_plane(
        [&](const Plane& plane) { return plane(lattice.first) + plane(voxels_.overhang); });
    const Map strength = like_.per_plane([&](const Plane& plane) {
      return Complex(0, std::pow(plane.wavenumber(), 2) / (2 * full_turn) * plane(lattice.spacing));
    });
    const Signal waves =
        sum_of_slices(points, frequencies,
                      spectrum_at(lattice.grid, points, frequencies, accuracy_of(like_) / 100));
    return transverse(waves * strength * carried(points, frequencies, depth), points, frequencies);
  }

 private:
  Faces faces_for(const Fade& fade) const {
    return Faces::open(like_, voxels_.lattice, voxels_.overhang, fade);
  }

  /// The factor of each wave over a distance. The voxels send none past `highest`.
  Signal carried(const Grid& points, const PerPlane<Pattern>& frequencies,
                 const Value& distance) const {
    return sample(points, like_.per_plane([&](const Plane& plane) {
      return Pattern([frequency = plane(frequencies), wavelength = plane.wavelength(),
                      last = highest(), phase = Complex(0, plane.wavenumber() * plane(distance))](
                         double x, double y) -> Complex {
        const Complex own = frequency(x, y);
        if (std::norm(own) > last * last) return 0;
        return std::exp(phase * cosines_of({own.real(), own.imag()}, wavelength)[2]);
      });
    }));
  }

  /// The spectra of the slices, each carried to the plane of the last.
  Signal sum_of_slices(const Grid& points, const PerPlane<Pattern>& frequencies,
                       const std::function<Signal(const Signal&)>& transform) const {
    const Lattice& lattice = voxels_.lattice;
    const Signal step = carried(points, frequencies, lattice.spacing);
    Signal total;
    for (Index slice = 0; slice < lattice.slices; ++slice) {
      const Signal own = transform(slice_of(voxels_.polarization, lattice, slice));
      total = total.given() ? total * step + own : own;
    }
    return total;
  }

  Signal transverse(const Signal& waves, const Grid& points,
                    const PerPlane<Pattern>& frequencies) const {
    if (like_.components() == 1) return waves;
    const auto projectors = like_.per_plane([&](const Plane& plane) {
      return MatrixPattern(
          [frequency = plane(frequencies), wavelength = plane.wavelength()](double x, double y) {
            const Complex own = frequency(x, y);
            return transverse_projector(cosines_of({own.real(), own.imag()}, wavelength));
          });
    });
    return mix(sample_matrix(points, projectors, 3 * like_.components()), waves);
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
  const Light samples = waves->for_any_step();
  return radiating(samples,
                   {.planes = samples.shape().with(Axis::x, 1).with(Axis::y, 1),
                    .origins = waves->bounds(),
                    .depth = voxels.lattice.depth,
                    .highest = waves->highest(),
                    .spectrum = std::bind_front(&VoxelRadiation::spectrum, waves),
                    .far_away = std::bind_front(&VoxelRadiation::on_plane, waves)},
                   {.amplitudes = std::bind_front(&VoxelRadiation::amplitudes, waves),
                    .finest = waves->highest(),
                    .cost_of_wave = std::max(static_cast<double>(voxels.lattice.slices) / 4, 1.0),
                    .fade = waves->fade(),
                    .samples_per_area = waves->samples_per_area()});
}

}  // namespace undula::optics
