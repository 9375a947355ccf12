// The notation is that of Bohren and Huffman, Absorption and Scattering of Light by Small
// Particles.
#include "optics/elements/full_wave/mie.hpp"

#include <fmt/core.h>

#include <Eigen/Geometry>
#include <algorithm>

#include "optics/elements/full_wave/faces.hpp"
#include "optics/elements/samples/bead.hpp"
#include "undula/optics/toolkit/free_space.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/matrix_pattern.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {
namespace {

/// ψₙ′(z)/ψₙ(z) for each order, by the recurrence that is stable downwards.
std::vector<Complex> logarithmic_derivatives(Complex z, Index count) {
  std::vector<Complex> values(count);
  Complex value = 0;
  for (Index order = count + std::lround(1.1 * std::abs(z)) + 30; order > 0; --order) {
    const Complex ratio = static_cast<double>(order) / z;
    value = ratio - 1.0 / (value + ratio);
    if (order <= count) values[order - 1] = value;
  }
  return values;
}

/// The outgoing Riccati–Bessel function ξₙ, one order after another from 0.
class Outgoing {
 public:
  explicit Outgoing(double argument)
      : inverse_(1 / argument),
        before_(std::polar(1.0, argument)),
        value_(before_ * Complex(0, -1)) {}

  Complex value() const { return value_; }
  Complex slope() const { return before_ - order_ * inverse_ * value_; }
  void advance() {
    before_ = std::exchange(value_, (2 * order_ + 1) * inverse_ * value_ - before_);
    ++order_;
  }

 private:
  double inverse_;
  double order_ = 0;
  Complex before_;
  Complex value_;
};

/// The scattered field for a unit wave along the polar axis, polarized along φ = 0, is
/// (E_r, E_θ, E_φ) = (cos φ sin θ, cos φ, −sin φ) times these. Scalar light has the first alone.
using Amplitudes = std::array<Complex, 3>;

class MieSeries {
 public:
  MieSeries() = default;
  /// `size` is k times the radius, and `index` is relative to the medium's.
  MieSeries(double size, Complex index, bool is_scalar) : is_scalar_(is_scalar) {
    // The near field needs more orders than the far field does.
    const Index count = std::lround(size + 8 * std::cbrt(size)) + 4;
    const std::vector<Complex> inner = logarithmic_derivatives(index * size, count);
    const std::vector<Complex> outer = logarithmic_derivatives(size, count);
    Outgoing wave(size);
    Complex phase = 1;
    for (Index order = 0; order < count; ++order, wave.advance(), phase *= Complex(0, 1)) {
      // The Wronskian gives ψₙ without the loss that its upward recurrence has.
      const Complex regular = Complex(0, 1) / (wave.slope() - outer[order] * wave.value());
      const auto coefficient = [&](Complex inside) {
        return phase * (2 * static_cast<double>(order) + 1) * regular * (inside - outer[order]) /
               (inside * wave.value() - wave.slope());
      };
      electric_.push_back(coefficient(inner[order] / index) * Complex(0, 1));
      magnetic_.push_back(coefficient(inner[order] * index));
    }
  }

  /// At k times a distance from the middle, and the cosine of a scattering angle.
  Amplitudes at(double distance, double cosine) const {
    return is_scalar_ ? Amplitudes{scalar_at(distance, cosine)} : vector_at(distance, cosine);
  }

 private:
  Complex scalar_at(double distance, double cosine) const {
    Outgoing wave(distance);
    double before = 0;
    double legendre = 1;
    Complex total = 0;
    for (Index order = 0; order < std::ssize(magnetic_); ++order, wave.advance()) {
      const auto n = static_cast<double>(order);
      total -= magnetic_[order] * wave.value() * legendre;
      before = std::exchange(legendre, ((2 * n + 1) * cosine * legendre - n * before) / (n + 1));
    }
    return total / distance;
  }

  Amplitudes vector_at(double distance, double cosine) const {
    Outgoing wave(distance);
    double before = 0;
    double pi_n = 1;
    Amplitudes total{};
    for (Index order = 1; order < std::ssize(magnetic_); ++order) {
      const auto n = static_cast<double>(order);
      wave.advance();
      const double tau_n = n * cosine * pi_n - (n + 1) * before;
      const double weight = 1 / (n * (n + 1));
      const Complex electric = electric_[order] * wave.slope() * weight;
      const Complex magnetic = magnetic_[order] * wave.value() * weight;
      total[0] += electric_[order] * wave.value() * pi_n;
      total[1] += electric * tau_n - magnetic * pi_n;
      total[2] += electric * pi_n - magnetic * tau_n;
      before = std::exchange(pi_n, ((2 * n + 1) * cosine * pi_n - (n + 1) * before) / n);
    }
    return {total[0] / (distance * distance), total[1] / distance, total[2] / distance};
  }

  bool is_scalar_ = false;
  /// iⁿ(2n + 1) times i·aₙ, and times bₙ.
  std::vector<Complex> electric_;
  std::vector<Complex> magnetic_;
};

/// Where the scattered field is sampled: on a grid, at a height above the middle of each bead.
struct MiePlane {
  Grid grid;
  Fade fade;
  /// The least height at which the grid resolves the near field.
  double least_height = 0;
  /// Of the beads that it was chosen for.
  Rectangle bounds;
};

/// The scattered field on such a plane, for one bead and one wave. Lengths are in units of 1/k.
class MieField {
 public:
  MieField(double size, Complex index, bool is_scalar, Eigen::Vector3d direction, double height,
           double reach)
      : direction_(std::move(direction)),
        height_(height),
        step_(std::min(0.3, height / 8)),
        series_([=] { return MieSeries(size, index, is_scalar); }),
        radial_([series = series_, height, step = step_, reach] {
          std::vector<Amplitudes> table(std::lround(reach / step) + Stencil::reach + 2);
          for (Index entry = 0; entry < std::ssize(table); ++entry) {
            const double distance = std::hypot(static_cast<double>(entry) * step, height);
            table[entry] = (*series).at(distance, height / distance);
          }
          return table;
        }) {}

  Amplitudes amplitudes(double x, double y) const {
    const Eigen::Vector3d place(x, y, height_);
    if (direction_.z() < 1)
      return (*series_).at(place.norm(), direction_.dot(place) / place.norm());
    const Stencil stencil(std::hypot(x, y) / step_);
    const std::vector<Amplitudes>& table = *radial_;
    Amplitudes values{};
    for (std::size_t part = 0; part < 3; ++part)
      values[part] = stencil.apply([&](Index entry) { return table[entry][part]; });
    return values;
  }

  /// From the wave's Ex, Ey and Ez to those of the scattered field, row by row.
  std::array<Complex, 9> matrix(double x, double y) const {
    const auto [radial, polar, azimuthal] = amplitudes(x, y);
    const Eigen::Vector3d outward = Eigen::Vector3d(x, y, height_).normalized();
    const Eigen::Vector3d normal = direction_.cross(outward);
    const double sine = normal.norm();
    const Eigen::Vector3d around =
        sine > 1e-9 ? Eigen::Vector3d(normal / sine) : direction_.unitOrthogonal();
    const Eigen::Vector3d aside = around.cross(direction_);
    const Eigen::Vector3d onward = around.cross(outward);
    std::array<Complex, 9> entries{};
    for (Index entry = 0; entry < 9; ++entry) {
      const Index row = entry / 3;
      entries[entry] = (radial * (sine * outward[row]) + polar * onward[row]) * aside[entry % 3] +
                       azimuthal * (around[row] * around[entry % 3]);
    }
    return entries;
  }

 private:
  Eigen::Vector3d direction_;
  double height_;
  double step_;
  OnDemand<MieSeries> series_;
  /// For a wave along the axis, the amplitudes depend on the radius alone.
  OnDemand<std::vector<Amplitudes>> radial_;
};

std::optional<MiePlane> plane_for(const Light& light, const Bead& bead) {
  constexpr double usual_samples = 1024;
  constexpr double most_samples = 2048;
  const auto [smallest, largest] = std::ranges::minmax(bead.radius.values());
  const double wavelength = medium_wavelengths(light).low;
  MiePlane plane{.bounds = bounds_of(light, bead)};
  plane.fade = fade_around(light, plane.bounds, 2 * largest);
  // The near field of a small sphere is finer than its waves.
  const double size = full_turn * smallest / wavelength;
  double pitch = wavelength / std::min(2.5 + 5 / std::cbrt(size * size), 6.0);
  const double spread = std::max(plane.bounds.x.width(), plane.bounds.y.width());
  plane.fade.start =
      std::min(plane.fade.start, (most_samples * pitch - spread) / 2 - plane.fade.width);
  if (plane.fade.start < largest) return std::nullopt;
  if (const std::optional<Grid> stated = stated_grid(light)) {
    const double wanted = std::max(std::min(stated->pitch.x, stated->pitch.y), smallest / 2);
    pitch = std::min(pitch, std::max(wanted, (spread + 2 * plane.fade.end()) / usual_samples));
  }
  for (const Axis axis : transverse_axes) {
    plane.grid.size[axis] =
        padded_size((plane.bounds[axis].width() + 2 * plane.fade.end()) / pitch);
    plane.grid.pitch[axis] = pitch;
    plane.grid.center[axis] = plane.bounds[axis].middle();
  }
  plane.fade.start += largest;
  plane.least_height = 2 * pitch;
  return plane;
}

/// The plane stays while a gradient moves the bead by less than a wavelength.
std::optional<MiePlane> kept_plane(const Light& light, const Bead& bead) {
  std::optional<MiePlane>& kept = kept_choice<MiePlane>(light, "plane of Mie's series");
  const Rectangle bounds = bounds_of(light, bead);
  const auto holds = [&](Axis axis) {
    return (kept->bounds[axis] + around(0, medium_wavelengths(light).low)).contains(bounds[axis]);
  };
  if (!kept || !std::ranges::all_of(transverse_axes, holds)) kept = plane_for(light, bead);
  return kept;
}

Signal scattered_samples(const Light& light, const Bead& bead, const UnboundedWave& wave,
                         const MiePlane& where) {
  const bool is_scalar = light.components() == 1;
  const auto matrices = light.per_plane([&](const Plane& plane) {
    const double k = plane.wavenumber();
    const double radius = plane(bead.radius);
    const Pair<double> center = plane(bead.center);
    Eigen::Vector3d direction(plane(wave.frequency).x * plane.wavelength(),
                              plane(wave.frequency).y * plane.wavelength(), 0);
    direction.z() = std::sqrt(std::max(1 - direction.squaredNorm(), 0.0));
    const Complex arriving =
        std::polar(1.0, k * direction.dot(Eigen::Vector3d(center.x, center.y, radius)));
    const double reach = where.fade.end() + where.fade.softness();
    const MieField field(k * radius, bead.index.index(plane.vacuum_wavelength()) / plane.index(),
                         is_scalar, direction, k * std::max(radius, where.least_height), k * reach);
    return MatrixPattern([=, fade = where.fade](double x, double y) -> std::array<Complex, 9> {
      const Pair<double> offset{x - center.x, y - center.y};
      const double distance = std::hypot(offset.x, offset.y);
      if (distance >= reach) return {};
      const Complex factor = arriving * (fade(distance) - fade(reach));
      if (is_scalar) return {factor * field.amplitudes(k * offset.x, k * offset.y)[0]};
      std::array<Complex, 9> entries = field.matrix(k * offset.x, k * offset.y);
      for (Complex& entry : entries) entry *= factor;
      return entries;
    });
  });
  return mix(sample_matrix(where.grid, matrices, is_scalar ? 1 : 3 * light.components()),
             whole_amplitude(light, wave));
}

}  // namespace

std::optional<Light> by_mie_series(const Light& light, const Bead& bead) {
  const std::optional<UnboundedWave> wave = unbounded_wave(light);
  const std::optional<MiePlane> plane = wave ? kept_plane(light, bead) : std::nullopt;
  if (!plane) return std::nullopt;
  light.report({"mie", "the bead is isotropic, and the light a plane wave", plane->grid.size,
                light.spectrum().size()});
  const Light passed = continued(
      light, [depth = each(bead.radius, [](double radius) { return 2 * radius; })](
                 const Light& given) { return Propagate{.distance = depth}.lower(given); });
  Light scattered =
      scattered_light(passed, plane->grid, scattered_samples(light, bead, *wave, *plane));
  if (std::ranges::min(bead.radius.values()) < plane->least_height) {
    scattered = on_other_plane(scattered, each(bead.radius, [&](double radius) {
                                 return std::min(radius - plane->least_height, 0.0);
                               }));
  }
  return deferred_sum(passed, scattered);
}

}  // namespace undula::optics
