// The least-squares fit of Zernike polynomials to the unwrapped phase on a disc.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "optics/elements/measurement/measures.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/zernike.hpp"

namespace undula::optics {
namespace {

using std::numbers::pi;
using Terms = std::vector<ZernikeSeries::Term>;
using Matrix = std::vector<std::vector<double>>;

struct Disc {
  Pair<double> center;
  double radius = 0;

  bool contains(double x, double y) const {
    return std::pow(x - center.x, 2) + std::pow(y - center.y, 2) <= radius * radius;
  }
  Point scaled(double x, double y) const {
    return {(x - center.x) / radius, (y - center.y) / radius};
  }
};

Disc disc_of(const Record& record, const Plane& plane, const Grid& grid) {
  const Disc disc{plane(record.center), plane(record.radius)};
  for (const Axis axis : transverse_axes) {
    if (disc.center[axis] - disc.radius <= grid.coordinate(axis, -1) ||
        disc.center[axis] + disc.radius >
            grid.coordinate(axis, grid.size[axis]) + 1e-9 * disc.radius) {
      throw InputError(fmt::format("the disc of radius {:g} m leaves the window along {}",
                                   disc.radius, name_of(axis)));
    }
  }
  return disc;
}

/// The products of the modes, summed over the samples of the disc.
Matrix products(const Terms& modes, const Disc& disc, const Grid& grid) {
  const ZernikeSeries series(modes);
  Matrix sums(modes.size(), std::vector<double>(modes.size()));
  std::vector<double> values(modes.size());
  for (Index sample = 0; sample < grid.size.x * grid.size.y; ++sample) {
    const double x = grid.coordinate(Axis::x, sample % grid.size.x);
    const double y = grid.coordinate(Axis::y, sample / grid.size.x);
    if (!disc.contains(x, y)) continue;
    series.evaluate(disc.scaled(x, y), values);
    for (std::size_t i = 0; i < modes.size(); ++i) {
      for (std::size_t j = 0; j < modes.size(); ++j) sums[i][j] += values[i] * values[j];
    }
  }
  return sums;
}

/// Gauss–Jordan elimination in place. The matrix is near a multiple of the identity unless the
/// samples cannot tell the modes apart.
Matrix inverse(Matrix matrix) {
  const double samples = matrix[0][0];
  for (std::size_t k = 0; k < matrix.size(); ++k) {
    if (!(matrix[k][k] > 0.1 * samples)) {
      throw InputError(
          fmt::format("the disc has {:g} samples, too few to fit the terms up to last_noll = {}",
                      samples, matrix.size()));
    }
    const double pivot = std::exchange(matrix[k][k], 1);
    for (double& entry : matrix[k]) entry /= pivot;
    for (std::size_t i = 0; i < matrix.size(); ++i) {
      if (i == k) continue;
      const double factor = std::exchange(matrix[i][k], 0);
      for (std::size_t j = 0; j < matrix.size(); ++j) matrix[i][j] -= factor * matrix[k][j];
    }
  }
  return matrix;
}

/// `function(disc, x, y)` on the grid.
template <class Function>
Signal on_discs(const Light& light, const PerPlane<Disc>& discs, const Function& function) {
  return sample_real(light.grid(), light.per_plane([&](const Plane& plane) {
    return RealPattern(
        [function, disc = plane(discs)](double x, double y) { return function(disc, x, y); });
  }));
}

/// The change of phase from the sample before, where both lie in the disc.
Signal phase_steps(const Light& light, const PerPlane<Disc>& discs, Axis axis) {
  const Signal before = window(light.envelope, axis, -1, light.grid().size[axis]);
  Pair<double> back;
  back[axis] = light.grid().pitch[axis];
  // The margin keeps rounding from dropping a step out of a sample on the very rim.
  const Signal both_inside = on_discs(light, discs, [back](Disc disc, double x, double y) {
    disc.radius *= 1 + 1e-12;
    return disc.contains(x, y) && disc.contains(x - back.x, y - back.y) ? 1.0 : 0.0;
  });
  return arg(sum(conj(before) * light.envelope, {Axis::polarization})) * both_inside;
}

/// Each sample plus all before it, by doubling.
Signal running_sum(Signal signal, Axis axis) {
  const Index size = signal.shape()[axis];
  for (Index shift = 1; shift < size; shift *= 2) {
    signal = signal + window(signal, axis, -shift, size);
  }
  return signal;
}

/// The samples that lie nearest to the disc's centre along `axis`.
Signal through_center(const Signal& signal, const Light& light, const PerPlane<Disc>& discs,
                      Axis axis) {
  const Grid& grid = light.grid();
  const Signal nearest = light.sample(axis, [&](const Plane& plane, Axis) {
    const double from_first = plane(discs).center[axis] - grid.coordinate(axis, 0);
    return
        [line = grid.coordinate(axis, std::lround(from_first / grid.pitch[axis])),
         pitch = grid.pitch[axis]](double x) { return std::abs(x - line) < pitch / 2 ? 1.0 : 0.0; };
  });
  return sum(signal * real(nearest), {axis});
}

void watch_unwrapping(const Light& light, const PerPlane<Disc>& discs, const Pair<Signal>& steps) {
  const Signal inside = on_discs(light, discs, [](const Disc& disc, double x, double y) {
    return disc.contains(x, y) ? 1.0 : 0.0;
  });
  const Signal brightness = intensity(light.envelope);
  const Signal dark = inside - ratio(brightness, brightness, light.precision()) * inside;
  const Signal steep = floor(max(abs(steps.x), abs(steps.y)) * (1 / (0.9 * pi)));
  // A single such sample then has all of the light's power.
  light.warn_if((dark + steep) * sqrt(total(brightness)), 0.5,
                "the phase cannot be unwrapped, since the disc has dark samples or steps of nearly "
                "half a wave; record before any obscuration, or use a smaller radius or pitch");
}

/// Around a square of four samples the steps add up to nothing, unless a vortex lies between them.
void watch_for_vortices(const Light& light, const PerPlane<Disc>& discs,
                        const Pair<Signal>& steps) {
  const Grid& grid = light.grid();
  const Signal inside =
      on_discs(light, discs, [pitch = grid.pitch](const Disc& disc, double x, double y) {
        return disc.contains(x, y) && disc.contains(x - pitch.x, y) &&
                       disc.contains(x, y - pitch.y) && disc.contains(x - pitch.x, y - pitch.y)
                   ? 1.0
                   : 0.0;
      });
  const Signal winding = (window(steps.x, Axis::y, -1, grid.size.y) - steps.x) +
                         (steps.y - window(steps.y, Axis::x, -1, grid.size.x));
  light.warn_if((abs(winding) > pi) * inside * sqrt(total(intensity(light.envelope))), 0.5,
                "the disc holds a vortex, so there is no continuous phase to fit; take the vortex "
                "out first, or record the phase");
}

/// In radians from the phase at the centre: along the central column, and from there along rows.
Signal unwrapped_phase(const Light& light, const PerPlane<Disc>& discs) {
  const Pair<Signal> steps{phase_steps(light, discs, Axis::x), phase_steps(light, discs, Axis::y)};
  watch_unwrapping(light, discs, steps);
  watch_for_vortices(light, discs, steps);
  const Signal rows = running_sum(steps.x, Axis::x);
  const Signal column = running_sum(through_center(steps.y, light, discs, Axis::x), Axis::y);
  Signal phase = rows - through_center(rows, light, discs, Axis::x) +
                 (column - through_center(column, light, discs, Axis::y));
  for (const Axis axis : transverse_axes) {
    phase =
        phase + real(light.sample(axis, [&](const Plane& plane, Axis) {
          return [carrier = plane(light.carrier)[axis], center = plane(discs).center[axis]](
                     double x) { return 2 * pi * (carrier.cycles(x) - carrier.cycles(center)); };
        }));
  }
  return phase;
}

/// The light at the points of the stated grid, and between them if its rays are so steep that the
/// phase could not be unwrapped there.
Light with_small_phase_steps(const Light& light) {
  constexpr double most_cycles = 0.4;
  constexpr Index most_samples = 1024;
  Demand demand{.needs_phase = true};
  const std::optional<Grid> stated = stated_grid(light);
  if (!light.deferred || !stated) return sampled(light, demand);
  const PerPlane<RayBounds> rays = ray_bounds(light);
  Grid grid = *stated;
  for (const Axis axis : transverse_axes) {
    const double band =
        greatest(rays, [&](const RayBounds& own) { return own.is_known ? own.band[axis] : 0; });
    const Index parts = std::min(std::lround(std::ceil(band * grid.pitch[axis] / most_cycles)),
                                 most_samples / grid.size[axis]);
    if (parts < 2) continue;
    grid.size[axis] = (grid.size[axis] + 2) * parts;
    grid.pitch[axis] /= static_cast<double>(parts);
  }
  if (grid != *stated) demand.grid = grid;
  return sampled(light, demand);
}

}  // namespace

Measurement zernike_fit(const Light& given, const Record& record) {
  if (!record.radius.given()) throw InputError("radius is missing, and zernike needs it");
  const Light light = with_small_phase_steps(given);
  const Grid& grid = light.grid();
  Terms modes;
  for (Index noll = 1; noll <= record.last_noll; ++noll) modes.push_back({ZernikeMode::noll(noll)});
  const auto discs =
      light.per_plane([&](const Plane& plane) { return disc_of(record, plane, grid); });
  const auto inverses = light.per_plane(
      [&](const Plane& plane) { return inverse(products(modes, plane(discs), grid)); });

  // Piston is fitted but not kept: a phase tells it only up to whole waves.
  const Index kept = record.last_noll - 1;
  const Grid numbers{{kept, 1}, 1.0, {std::floor(static_cast<double>(kept) / 2) + 2, 0}};
  const Signal phase = unwrapped_phase(light, discs);
  Signal radians = 0.0;
  for (std::size_t term = 0; term < modes.size(); ++term) {
    const Signal polynomial =
        on_discs(light, discs,
                 [mode = ZernikeSeries(Terms{modes[term]})](const Disc& disc, double x, double y) {
                   return disc.contains(x, y) ? mode(disc.scaled(x, y)) : 0;
                 });
    const Signal weights = sample_real(numbers, light.per_plane([&](const Plane& plane) {
      return RealPattern([row = plane(inverses)[term]](double noll, double) {
        return row[std::lround(noll) - 1];
      });
    }));
    radians = radians + total(phase * polynomial) * weights;
  }
  const Map metres_per_radian =
      light.per_plane([](const Plane& plane) { return plane.vacuum_wavelength() / (2 * pi); });
  Measurement result(radians * metres_per_radian, light, "m");
  result.frame.grid = numbers;
  result.frame.legend.axes = {"Noll number", "y"};
  result.frame.legend.axis_units = {"1", "m"};
  return result;
}

}  // namespace undula::optics
