#include "optics/elements/fluorescence/sheet_waves.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "optics/elements/fluorescence/emitting_layers.hpp"
#include "optics/elements/samples/point_waves.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/rings.hpp"

namespace undula::optics {
namespace {

using Kind = Sheet::Kind;

/// The frequencies of a sheet's waves end here. Scattering has none that its samples would alias.
double band_of(const Sheet& sheet, double highest) {
  if (sheet.kind == Kind::voxels) return highest;
  return std::min({highest, sheet.grid.nyquist(Axis::x), sheet.grid.nyquist(Axis::y)});
}

std::vector<Signal> layer_factors(const EmittingVolume& volume, const Signal& squares,
                                  const Value& reference_index) {
  return out_of_layers(volume.dark, {volume.keys.index, volume.keys.slice_thickness, volume.slices},
                       squares, reference_index);
}

/// (n·sin θ)² of the plane waves whose frequencies are `rate` times the points of a grid.
Signal sideways_squares(const Light& dark, const Grid& grid, const Value& rate) {
  return sample_real(grid, dark.per_plane([&](const Plane& plane) {
    return RealPattern([scale = std::pow(plane(rate) * plane.vacuum_wavelength(), 2)](
                           double x, double y) { return scale * (x * x + y * y); });
  }));
}

double farthest_in(const Rectangle& offsets) {
  return std::hypot(offsets.x.farthest(), offsets.y.farthest());
}

using RingFunction = std::function<Complex(Complex frequency)>;

/// For each slice, the field of a voxel on the axis. Its plane waves leave the layers, and are then
/// multiplied by `onward`.
std::vector<Signal> summed_rings(const EmittingVolume& volume, double highest, const RingSum& rings,
                                 const PerPlane<RingFunction>& onward, const Grid& grid) {
  const Signal squares = rings.sample(volume.dark.per_plane([](const Plane& plane) {
    return RingFunction([scale = std::pow(plane.vacuum_wavelength(), 2)](Complex frequency) {
      return scale * frequency * frequency;
    });
  }));
  std::vector<Signal> spectra = layer_factors(volume, squares, volume.densest);
  for (Index slice = 0; slice < volume.slices; ++slice) {
    const Value depth = volume.depth_of(slice);
    spectra[slice] = spectra[slice] * rings.sample(volume.dark.per_plane([&](const Plane& plane) {
      const PointWave wave{plane.vacuum_wavelength() / plane(volume.densest), highest,
                           plane(depth)};
      return RingFunction([wave, factor = plane(onward)](Complex frequency) {
        return wave.spectrum(frequency) * factor(frequency);
      });
    }));
  }
  return rings.fields(spectra, grid);
}

Complex free_space_factor(Complex frequency, double wavelength, double distance) {
  const Complex axial = std::sqrt(1 / (wavelength * wavelength) - frequency * frequency);
  return std::exp(Complex(0, full_turn * distance) * axial);
}

/// For each slice, the wave of a voxel on the axis at a distance behind the layers. Evanescent
/// waves also decay on the way back. So all waves go forward, and then those that travel are
/// replaced in a sum of their own, which ends at one cut-off frequency.
std::vector<Signal> waves_out_of_layers(const EmittingVolume& volume, double highest,
                                        const Grid& grid, const Value& distance) {
  const Light& dark = volume.dark;
  const double farthest = greatest(distance, [](double own) { return std::abs(own); });
  const double radius =
      farthest_in(window_of(grid)) +
      3 * std::sqrt(volume.wavelengths.high * (volume.greatest_depth() + farthest));
  const auto forward = dark.per_plane([&](const Plane& plane) {
    return RingFunction([wavelength = plane.wavelength(), way = std::abs(plane(distance))](
                            Complex at) { return free_space_factor(at, wavelength, way); });
  });
  std::vector<Signal> waves = summed_rings(volume, highest, {highest, radius}, forward, grid);
  if (std::ranges::min(distance.values()) >= 0) return waves;
  const Value wavelengths = dark.per_plane([](const Plane& plane) { return plane.wavelength(); });
  for (const double own : std::set(wavelengths.values().begin(), wavelengths.values().end())) {
    const auto change = dark.per_plane([&](const Plane& plane) {
      return RingFunction([own, way = plane(wavelengths) == own ? plane(distance) : 0](Complex at) {
        return free_space_factor(at, own, way) - free_space_factor(at, own, std::abs(way));
      });
    });
    const std::vector<Signal> more =
        summed_rings(volume, highest, {1 / own, std::hypot(radius, farthest)}, change, grid);
    std::ranges::transform(waves, more, waves.begin(), std::plus{});
  }
  return waves;
}

/// The wave of each member's one voxel, for a unit of its amplitude.
Signal lone_waves(const EmittingVolume& volume, double highest, const Grid& grid,
                  const Value& distance) {
  const PerPlane<std::optional<Position>> voxels = volume.voxels.lone_voxels();
  const Grid& points = volume.dark.grid();
  const double radius =
      farthest_in({window_of(grid).x - volume.origins.x, window_of(grid).y - volume.origins.y});
  return sample(grid, volume.dark.per_plane([&](const Plane& plane) {
    const Position voxel = plane(voxels).value_or(Position{});
    const PointWave wave{plane.wavelength(), highest, plane(volume.depth_of(voxel.z))};
    return Pattern([field = wave.field_after(plane(distance), radius),
                    from_x = points.coordinate(Axis::x, voxel.x),
                    from_y = points.coordinate(Axis::y, voxel.y)](double x, double y) {
      return field(x - from_x, y - from_y);
    });
  }));
}

bool has_lone_waves(const EmittingVolume& volume) {
  return !volume.is_layered() && volume.voxels.lone_voxels().given();
}

/// Adds up the fields that sheets have on a grid at a distance from the back face.
class SheetSum {
 public:
  SheetSum(const SheetWaves& waves, const Grid& grid, Value distance)
      : volume_(*waves.volume),
        highest_(waves.highest),
        grid_(grid),
        distance_(std::move(distance)),
        has_lone_waves_(has_lone_waves(volume_)) {}

  void add(const Sheet& sheet) {
    if (sheet.kind == Kind::field) {
      Light light = volume_.dark;
      light.frame.grid = sheet.grid;
      light.envelope = sheet.samples;
      const Propagate out{.distance = light.per_plane([&](const Plane& plane) {
                            return plane(sheet.depth) + plane(distance_);
                          }),
                          .output = {grid_.size, grid_.pitch, grid_.center}};
      add_term(fields_, out.lower(light).flattened().envelope);
    } else if (sheet.kind == Kind::voxels && has_lone_waves_) {
      add_term(lone_amplitudes_, sum(sheet.samples, {Axis::x, Axis::y}));
    } else {
      add_points(sheet);
    }
  }

  Signal total() const {
    Signal all = fields_;
    if (lone_amplitudes_.given())
      add_term(all, lone_waves(volume_, highest_, grid_, distance_) * lone_amplitudes_);
    for (const auto& [kind, points] : points_) add_term(all, points.sum.field(points.spectrum));
    return all;
  }

 private:
  struct Points {
    WaveSum sum;
    Signal spectrum;
  };

  void add_points(const Sheet& sheet) {
    const double band = band_of(sheet, highest_);
    auto& [sum, spectrum] =
        points_.try_emplace(sheet.kind, Points{{sheet.grid, grid_, 0.5 / band}}).first->second;
    if (volume_.is_layered() && of_layers_.empty())
      of_layers_ = waves_out_of_layers(volume_, highest_, sum.offsets(), distance_);
    const auto in_medium = [&, radius = farthest_in(window_of(sum.offsets()))](const Plane& plane) {
      return PointWave{plane.wavelength(), band, plane(sheet.depth)}.field_after(plane(distance_),
                                                                                 radius);
    };
    const Signal wave = volume_.is_layered()
                            ? of_layers_[sheet.slice]
                            : sample(sum.offsets(), volume_.dark.per_plane(in_medium));
    add_term(spectrum, sum.spectrum(sheet.samples, sum.kernel(wave)));
  }

  const EmittingVolume& volume_;
  double highest_;
  Grid grid_;
  Value distance_;
  bool has_lone_waves_;
  Signal fields_;
  Signal lone_amplitudes_;
  /// The sheets of one kind lie on one grid.
  std::map<Kind, Points> points_;
  std::vector<Signal> of_layers_;
};

/// What one sample of a sheet sends into the plane wave of each frequency, which is averaged over
/// the width `bin` at a pole.
std::function<Complex(double)> sample_spectrum(const Sheet& sheet, const PointWave& wave,
                                               double bin) {
  if (sheet.kind != Kind::field)
    return [wave, bin](double frequency) { return wave.spectrum(frequency, bin); };
  return [wave, area = sheet.grid.pitch.x * sheet.grid.pitch.y](double frequency) {
    const Complex cycles = wave.depth * axial_index(1 / wave.wavelength, frequency);
    return frequency < wave.highest ? area * std::exp(Complex(0, full_turn) * cycles) : 0;
  };
}

}  // namespace

bool SheetWaves::needs_no_fine_samples(const Grid& grid) const {
  return has_lone_waves(*volume) ||
         (!volume->is_layered() && shares_lattice(volume->dark.grid(), grid));
}

bool SheetWaves::is_spherical() const { return has_lone_waves(*volume) && !volume->scatters(); }

Signal SheetWaves::field(const Grid& grid, const Value& distance) const {
  SheetSum sum(*this, grid, distance);
  emission([&](const Sheet& sheet) { sum.add(sheet); });
  return sum.total();
}

Signal SheetWaves::spectrum(const Grid& grid, const Value& rate, bool is_summed) const {
  const Light& dark = volume->dark;
  // No wave that travels in a layer or behind the volume may have decayed.
  const Value reference = dark.per_plane(
      [&](const Plane& plane) { return std::max(plane.index(), plane(volume->densest)); });
  const std::vector<Signal> layers =
      volume->is_layered() ? layer_factors(*volume, sideways_squares(dark, grid, rate), reference)
                           : std::vector<Signal>();
  Signal total;
  emission([&](const Sheet& sheet) {
    Signal waves = fourier_sum(sheet.samples, sheet.grid, grid, each(rate, std::negate{}));
    if (!layers.empty()) waves = waves * layers[sheet.slice];
    add_term(total,
             waves * sample(grid, dark.per_plane([&](const Plane& plane) {
               const double scale = std::abs(plane(rate));
               const double cell = scale * std::max(grid.pitch.x, grid.pitch.y);
               const PointWave wave{plane.vacuum_wavelength() / plane(reference),
                                    band_of(sheet, highest), plane(sheet.depth)};
               return Pattern([of = sample_spectrum(sheet, wave, is_summed ? cell : 1e-6 * highest),
                               scale](double x, double y) { return of(scale * std::hypot(x, y)); });
             })));
  });
  return total;
}

}  // namespace undula::optics
