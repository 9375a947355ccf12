// Each aperture counts as a Gaussian one, so the modes are Hermite–Gauss beams of a complex ray
// matrix. Hard edges add the waves that go from one to the next.
#include "optics/grids/mode_grid.hpp"

#include <algorithm>
#include <complex>
#include <numbers>

#include "optics/grids/cones.hpp"
#include "optics/grids/rounds.hpp"
#include "optics/grids/window.hpp"

namespace undula::grids {
namespace {

using std::numbers::pi;

/// The field exp(iπ·quadratic·x² + 2πi·linear·x).
struct Beam {
  Complex quadratic;
  Complex linear;

  double radius() const { return 1 / std::sqrt(pi * quadratic.imag()); }
  double center() const { return -linear.imag() / quadratic.imag(); }
};

/// What a stage's thin elements add to a beam.
Beam added_by(const Stage& stage, const Position& plane, Axis axis) {
  const Carrier& carrier = stage.carrier.at(plane)[axis];
  Beam added{carrier.curvature, carrier.frequency};
  for (const auto& actions : stage.actions) {
    const optics::ThinAction& action = actions.at(plane);
    const Interval clear = action.clear[axis] & action.support[axis];
    if (!is_bounded(clear)) continue;
    const double radius = (action.edges ? 0.6 : 1) * clear.width() / 2;
    const Complex loss(0, 1 / (pi * radius * radius));
    added = {added.quadratic + loss, added.linear - loss * clear.middle()};
  }
  return added;
}

optics::RayMatrix matrix_to(const Stage& stage, const Position& plane, Axis axis) {
  if (!stage.arrival.given()) return {};
  return linearised(stage.arrival.at(plane), {})[axis].matrix;
}

/// The beam that a round trip gives back, if there is one.
std::optional<Beam> lowest_mode(const Path& round, const Position& plane, Axis axis) {
  Complex a = 1;
  Complex b = 0;
  Complex c = 0;
  Complex d = 1;
  for (const Stage& stage : round.stages) {
    const optics::RayMatrix m = matrix_to(stage, plane, axis);
    const Complex lens = added_by(stage, plane, axis).quadratic;
    std::tie(a, b, c, d) =
        std::tuple(m.a * a + m.b * c, m.a * b + m.b * d, m.c * a + m.d * c, m.c * b + m.d * d);
    c += lens * a;
    d += lens * b;
  }
  const Complex root = std::sqrt((a - d) * (a - d) + 4.0 * b * c);
  Beam mode{(d - a + root) / (2.0 * b), 0};
  if (!(mode.quadratic.imag() > 0)) mode.quadratic = (d - a - root) / (2.0 * b);
  if (!(mode.quadratic.imag() > 0) || !std::isfinite(std::abs(mode.quadratic))) return std::nullopt;

  // A trip takes the linear term to a multiple of it, plus what it makes of none.
  Beam back = mode;
  for (const Stage& stage : round.stages) {
    const optics::RayMatrix m = matrix_to(stage, plane, axis);
    const Beam added = added_by(stage, plane, axis);
    const Complex scale = m.a + m.b * back.quadratic;
    back = {(m.c + m.d * back.quadratic) / scale + added.quadratic,
            back.linear / scale + added.linear};
  }
  if (back.linear != 0.0) mode.linear = back.linear / (1.0 - 1.0 / (a + b * mode.quadratic));
  return mode;
}

/// The rays that have come round once, and go round once more.
Rays surviving_rays(const Path& round, double wavelength) {
  Path twice = round;
  twice.stages.push_back({.arrival = optics::Transport{}});
  twice.stages.insert(twice.stages.end(), round.stages.begin(), round.stages.end());
  twice.stages[round.stages.size() + 1].arrival = optics::Transport{};
  // Steeper rays are not those of a resonator's modes.
  const double band = 0.1 / wavelength;
  const Polygon any(around(0, 1.0), around(0, band));
  const Cones cones(std::move(twice), {{any, any}}, band, wavelength);
  return cones.backward({cones.at_end()}).leaving[round.stages.size()].rays;
}

}  // namespace

std::optional<Grid> grid_for_modes(const Path& round, Index count, double wavelength) {
  // The highest order along one axis, and the radii past which such a mode has faded.
  const double order = std::ceil((std::sqrt(8.0 * static_cast<double>(count) + 1) - 3) / 2);
  const bool is_hard = std::ranges::any_of(round.stages, has_edges);
  const double radii = std::sqrt(order + 0.5) + (is_hard ? 1.5 : 2.5);
  const Rays survivors = is_hard ? surviving_rays(round, wavelength) : Rays();
  const Shape planes = planes_in(round);
  Pair<GridAxis> axes;
  for (const Axis axis : transverse_axes) {
    Interval window = survivors.positions()[axis];
    if (!is_bounded(window) || window.farthest() >= 1) window = optics::nowhere;
    double band = window.is_empty() ? 0 : survivors[axis].frequencies().farthest();
    for (Index number = 0; number < plane_count(planes); ++number) {
      const std::optional<Beam> mode = lowest_mode(round, plane_at(planes, number), axis);
      if (!mode) return std::nullopt;
      const double half = radii * mode->radius();
      const double tilt = (mode->linear + mode->quadratic * mode->center()).real();
      window.include(around(mode->center(), half));
      band = std::max(band, std::abs(tilt) + std::abs(mode->quadratic) * half);
    }
    // The samples must also show the edges, and leave the rim dark.
    const double fewest_samples = is_hard ? 96 : 24;
    const double pitch =
        std::min(0.5 * optics::resolved_share / band, window.width() / fewest_samples);
    axes[axis] = samples_over(window + around(0, 4 * pitch), pitch, 0);
  }
  return optics::grid_of(axes);
}

}  // namespace undula::grids
