#include "optics/elements/full_wave/mie.hpp"

#include <algorithm>

#include "optics/elements/full_wave/faces.hpp"
#include "optics/elements/full_wave/mie_series.hpp"
#include "optics/elements/samples/bead.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/matrix_pattern.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

/// One bead in one wave. Lengths are in units of 1/k, and count from the bead's middle.
class MieScatterer {
 public:
  MieScatterer(const Plane& plane, const Bead& bead, const UnboundedWave& wave, bool is_scalar)
      : is_scalar_(is_scalar),
        size_(plane.wavenumber() * plane(bead.radius)),
        series_([is_scalar, size = size_,
                 index = bead.index.index(plane.vacuum_wavelength()) / plane.index()] {
          return MieSeries(size, index, is_scalar);
        }) {
    const Pair<double> frequency = plane(wave.frequency);
    const double x = frequency.x * plane.wavelength();
    const double y = frequency.y * plane.wavelength();
    incident_ = {x, y, std::sqrt(std::max(1 - x * x - y * y, 0.0))};
    const Pair<double> center = plane(bead.center);
    arriving_ = turn(dot(frequency, center)) * std::polar(1.0, size_ * incident_[2]);
  }

  /// The matrices on a plane at this height, for places within `reach` of the axis. `count` tells
  /// how many will be asked for.
  MatrixPattern on_plane(double height, double reach, Index count) const {
    const double step = std::min(0.3, height / 8);
    // For a wave along the axis, the amplitudes depend on the radius alone.
    const bool is_tabulated = incident_[2] == 1 && reach < step * static_cast<double>(count);
    const OnDemand<std::vector<MieAmplitudes>> table([=, series = series_] {
      std::vector<MieAmplitudes> entries(std::lround(reach / step) + Stencil::reach + 2);
      for (Index entry = 0; entry < std::ssize(entries); ++entry) {
        const double distance = std::hypot(static_cast<double>(entry) * step, height);
        entries[entry] = (*series).at(distance, height / distance);
      }
      return entries;
    });
    return [=, *this](double x, double y) {
      const double distance = std::sqrt(x * x + y * y + height * height);
      const Direction<double> outward{x / distance, y / distance, height / distance};
      if (!is_tabulated) return matrix((*series_).at(distance, cosine_to(outward)), outward);
      const Stencil stencil(std::sqrt(x * x + y * y) / step);
      const std::vector<MieAmplitudes>& entries = *table;
      MieAmplitudes values{};
      for (std::size_t part = 0; part < (is_scalar_ ? 1 : 3); ++part)
        values[part] = stencil.apply([&](Index entry) { return entries[entry][part]; });
      return matrix(values, outward);
    };
  }

  /// The factors of exp(ir)/r.
  std::array<Complex, 9> far_away(const Direction<Complex>& outward) const {
    // The series grows as fast as the wave decays on its way to the pole, and would overflow.
    constexpr double most_decay = 500;
    if (outward[2].imag() * size_ > most_decay) return {};
    return matrix((*series_).far_away(cosine_to(outward)), outward);
  }

 private:
  template <class Real>
  Real cosine_to(const Direction<Real>& outward) const {
    return incident_[0] * outward[0] + incident_[1] * outward[1] + incident_[2] * outward[2];
  }

  template <class Real>
  std::array<Complex, 9> matrix(MieAmplitudes amplitudes, const Direction<Real>& outward) const {
    for (Complex& amplitude : amplitudes) amplitude *= arriving_;
    if (is_scalar_) return {amplitudes[0]};
    return scattering_matrix(amplitudes, incident_, outward);
  }

  bool is_scalar_;
  double size_;
  OnDemand<MieSeries> series_;
  Direction<double> incident_{};
  /// The phase factor of the wave in the bead's middle.
  Complex arriving_;
};

std::array<Complex, 9> scaled(std::array<Complex, 9> entries, Complex factor) {
  for (Complex& entry : entries) entry *= factor;
  return entries;
}

/// How the scattered field is sampled for the steps that need it on a face.
struct MieFace {
  /// Of the beads that it was chosen for.
  Rectangle bounds;
  double depth = 0;
  double pitch = 0;
  Fade fade = {};

  /// The least height above a bead's middle at which the pitch resolves the near field.
  double least_height() const { return 2.5 * pitch; }

  Grid grid() const {
    Grid samples{{}, pitch, {bounds.x.middle(), bounds.y.middle()}};
    for (const Axis axis : transverse_axes)
      samples.size[axis] = padded_size((bounds[axis].width() + 2 * fade.end()) / pitch);
    return samples;
  }
};

std::optional<MieFace> face_for(const Light& light, const Bead& bead) {
  constexpr double most_samples = 2048;
  const auto [smallest, largest] = std::ranges::minmax(bead.radius.values());
  const double wavelength = medium_wavelengths(light).low;
  // The near field of a small sphere is finer than its waves.
  const double size = full_turn * smallest / wavelength;
  MieFace face{bounds_of(light, bead), 2 * largest,
               wavelength / std::min(2.5 + 5 / std::cbrt(size * size), 6.0)};
  const double spread = std::max(face.bounds.x.width(), face.bounds.y.width());
  face.fade = far_fade(light, face.depth, (most_samples * face.pitch - spread) / 2);
  return face.fade.start < largest ? std::nullopt : std::optional(face);
}

/// The face stays while a gradient moves the bead by less than a wavelength.
std::optional<MieFace> kept_face(const Light& light, const Bead& bead) {
  std::optional<MieFace>& kept = kept_choice<MieFace>(light, "face of Mie's series");
  const Rectangle bounds = bounds_of(light, bead);
  const auto holds = [&](Axis axis) {
    return (kept->bounds[axis] + around(0, medium_wavelengths(light).low)).contains(bounds[axis]);
  };
  if (!kept || !std::ranges::all_of(transverse_axes, holds)) kept = face_for(light, bead);
  return kept;
}

/// The light that the beads of all planes scatter, from the plane of their back poles on.
class MieRadiation {
 public:
  MieRadiation(Light like, Bead bead, UnboundedWave wave, const MieFace& face)
      : like_(std::move(like)), bead_(std::move(bead)), wave_(std::move(wave)), face_(face) {}

  double highest() const { return 0.5 / face_.pitch; }

  Light for_any_step() const { return scattered_light(like_, face_.grid(), on_pole(face_)); }

  /// Behind the pole the series holds at every point. Before it, the light is carried back.
  Light on_plane(const Grid& grid, const Value& distance) const {
    std::optional<bool>& is_behind = kept_choice<bool>(like_, "side of Mie's series");
    const double least = std::ranges::min(distance.values());
    is_behind = is_behind.value_or(least >= 0) && least > -face_.pitch / 1000;
    if (*is_behind) {
      Signal field = whole_field(grid, distance);
      if (like_.components() == 2) field = mix(components({1, 0, 0, 0, 1, 0}), field);
      Light light = scattered_samples(like_, grid, field);
      light.footprint = Pair<Footprint>(Footprint{.has_travelled = true});
      return light;
    }
    MieFace face = face_;
    face.fade = fade_for_plane(like_, face.bounds, face.depth, grid, distance, face.pitch);
    return Propagate{.distance = distance, .output = {grid.size, grid.pitch, grid.center}}.lower(
        scattered_samples(like_, face.grid(), on_pole(face)));
  }

  Signal axial_field(const Grid& grid, const Value& distance) const {
    return component(whole_field(grid, distance), 2);
  }

  Signal spectrum(const Grid& grid, const Value& rate, bool is_summed) const {
    return of_wave(grid, [&](const Plane& plane, const MieScatterer& scatterer) {
      return [scatterer, scale = plane(rate), wavelength = plane.wavelength(),
              center = plane(bead_.center), last = highest(),
              sphere = spherical_spectrum(plane, plane(bead_.radius), highest(), grid, plane(rate),
                                          is_summed)](double x, double y) {
        const Pair<double> frequency{scale * x, scale * y};
        if (dot(frequency, frequency) > last * last) return std::array<Complex, 9>{};
        return scaled(scatterer.far_away(cosines_of(frequency, wavelength)),
                      sphere(x, y) * turn(-dot(frequency, center)) * wavelength / full_turn);
      };
    });
  }

  /// The same times the axial frequency, at any points.
  Signal amplitudes(const Grid& points, const PerPlane<Pattern>& frequencies) const {
    return of_wave(points, [&](const Plane& plane, const MieScatterer& scatterer) {
      return [scatterer, at = plane(frequencies), wavelength = plane.wavelength(),
              center = plane(bead_.center),
              phase = Complex(0, plane.wavenumber() * plane(bead_.radius))](double x, double y) {
        const Complex own = at(x, y);
        const Pair<double> frequency{own.real(), own.imag()};
        const Cosines way = cosines_of(frequency, wavelength);
        return scaled(scatterer.far_away(way), std::exp(phase * way[2]) *
                                                   turn(-dot(frequency, center)) *
                                                   Complex(0, wavelength / full_turn));
      };
    });
  }

 private:
  /// The wave's amplitude times the matrices that `matrices(plane, scatterer)` gives at each point.
  /// The result has the light's components, or with `is_whole` also its Ez.
  template <class Matrices>
  Signal of_wave(const Grid& grid, const Matrices& matrices, bool is_whole = false) const {
    const bool is_scalar = like_.components() == 1;
    const auto patterns = like_.per_plane([&](const Plane& plane) {
      return MatrixPattern(matrices(plane, MieScatterer(plane, bead_, wave_, is_scalar)));
    });
    return mix(sample_matrix(grid, patterns,
                             is_scalar  ? 1
                             : is_whole ? 9
                                        : 3 * like_.components()),
               whole_amplitude(like_, wave_));
  }

  /// A record of intensity asks for Ex and Ey and then for Ez, which share the last one made.
  Signal whole_field(const Grid& grid, const Value& distance) const {
    if (last_.field.given() && last_.grid == grid && last_.distance == distance) return last_.field;
    const Rectangle window = window_of(grid);
    const double reach =
        std::hypot((window.x - face_.bounds.x).farthest(), (window.y - face_.bounds.y).farthest()) +
        2 * medium_wavelengths(like_).low;
    const auto patterns = [&](const Plane& plane, const MieScatterer& scatterer) {
      const double k = plane.wavenumber();
      return [k, center = plane(bead_.center),
              matrices = scatterer.on_plane(k * (plane(bead_.radius) + plane(distance)), k * reach,
                                            grid.size.x * grid.size.y)](double x, double y) {
        return matrices(k * (x - center.x), k * (y - center.y));
      };
    };
    last_ = {grid, distance, of_wave(grid, patterns, true)};
    return last_.field;
  }

  /// The samples cannot resolve the field on the pole of a small bead. So they are taken further
  /// on, and each wave that they do resolve is continued back, by which evanescent ones grow.
  Signal on_pole(const MieFace& face) const {
    Signal samples = faded_field(face);
    if (std::ranges::min(bead_.radius.values()) >= face.least_height()) return samples;
    const Grid grid = face.grid();
    const auto factors = like_.per_plane([&](const Plane& plane) {
      const double way = std::max(face.least_height() - plane(bead_.radius), 0.0);
      return Pattern([phase = Complex(0, -full_turn * way), cutoff = 1 / plane.wavelength(),
                      last = highest()](double x, double y) -> Complex {
        const double frequency = std::hypot(x, y);
        if (frequency > last) return 0;
        return std::exp(phase * axial_index(cutoff, frequency)) *
               (std::erfc(15 * (frequency / last - 0.8)) / 2);
      });
    });
    return fourier_filter(samples, sample(frequencies(grid, grid.size), factors), grid.size);
  }

  Signal faded_field(const MieFace& face) const {
    const Grid grid = face.grid();
    const Fade fade{face.fade.start + face.depth / 2, face.fade.width};
    const double reach = fade.end() + fade.softness();
    return of_wave(grid, [&](const Plane& plane, const MieScatterer& scatterer) {
      const double k = plane.wavenumber();
      const double height = std::max(plane(bead_.radius), face.least_height());
      return [=, center = plane(bead_.center), rest = fade(reach),
              matrices = scatterer.on_plane(k * height, k * reach, grid.size.x * grid.size.y)](
                 double x, double y) {
        const Pair<double> offset = minus({x, y}, center);
        const double distance = std::sqrt(dot(offset, offset));
        if (distance >= reach) return std::array<Complex, 9>{};
        return scaled(matrices(k * offset.x, k * offset.y), fade(distance) - rest);
      };
    });
  }

  Light like_;
  Bead bead_;
  UnboundedWave wave_;
  MieFace face_;
  mutable struct {
    Grid grid;
    Value distance;
    Signal field;
  } last_;
};

}  // namespace

std::optional<Light> by_mie_series(const Light& light, const Bead& bead) {
  const std::optional<UnboundedWave> wave = unbounded_wave(light);
  std::optional<MieFace> face = wave ? kept_face(light, bead) : std::nullopt;
  if (!wave || !face) return std::nullopt;
  face->fade = fade_wanted(light, face->fade);
  light.report({"mie", "the bead is isotropic, and the light a plane wave", face->grid().size,
                light.spectrum().size()});
  const Value depth = each(bead.radius, [](double radius) { return 2 * radius; });
  const Light passed = continued(
      light, [depth](const Light& given) { return Propagate{.distance = depth}.lower(given); });
  const auto waves = std::make_shared<const MieRadiation>(passed, bead, *wave, *face);
  const Light samples = waves->for_any_step();
  const Radiation radiation{.planes = samples.shape().with(Axis::x, 1).with(Axis::y, 1),
                            .origins = face->bounds,
                            .depth = face->depth,
                            .highest = waves->highest(),
                            .spectrum = std::bind_front(&MieRadiation::spectrum, waves),
                            .far_away = std::bind_front(&MieRadiation::on_plane, waves)};
  const Scattering scattering{
      .amplitudes = std::bind_front(&MieRadiation::amplitudes, waves),
      .finest = std::max(1.5 * waves->highest(), 2 / std::ranges::min(bead.radius.values())),
      .axial_field = std::bind_front(&MieRadiation::axial_field, waves),
      .fade = face->fade,
      .samples_per_area = std::pow(face->pitch, -2)};
  return deferred_sum(passed, radiating(samples, radiation, scattering));
}

}  // namespace undula::optics
