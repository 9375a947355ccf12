#include "undula/optics/toolkit/redirection.hpp"

#include "undula/error.hpp"
#include "undula/optics/toolkit/collins.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/matrix_pattern.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/smooth_phase.hpp"

namespace undula::optics {
namespace {

using Turn = Redirection::Turn;

double cosine_of(Point sines) { return std::sqrt(std::max(1 - dot(sines, sines), 0.0)); }

Point stepped(Point sines, Axis axis, double step) {
  sines[axis] += step;
  return sines;
}

/// How the sine along `of` changes with the one that comes along `by`.
double slope_of_law(const Turn& turn, Axis of, Axis by) {
  constexpr double step = 1e-5;
  return (turn.law(stepped(turn.from, by, step))[of] -
          turn.law(stepped(turn.from, by, -step))[of]) /
         (2 * step);
}

/// What the law gives a ray beyond the turn of the chief ray and the change of width.
Point rest_of_law(const Turn& turn, Point sines) {
  const Point exact = turn.law(sines);
  const auto along = [&](Axis axis) {
    const double rest =
        exact[axis] - turn.to[axis] - (sines[axis] - turn.from[axis]) / turn.magnification[axis];
    return std::isnan(rest) ? 0 : rest;
  };
  return {along(Axis::x), along(Axis::y)};
}

Point sines_at(const Turn& turn, Point place) {
  const auto along = [&](Axis axis) {
    return turn.wavelength *
           turn.rays.wavefront[axis].frequency_at(place[axis] / turn.magnification[axis]);
  };
  return {along(Axis::x), along(Axis::y)};
}

/// That rest adds a phase to each ray, to first order in the eikonal.
double aberration_of(const Turn& turn, Point place) {
  return dot(place, rest_of_law(turn, sines_at(turn, place))) / turn.wavelength;
}

/// The greatest |function(corner)| of the lit rectangle.
template <class Function>
double most_at_corners(const Turn& turn, const Function& function) {
  double most = 0;
  for (const double x : {turn.rays.lit.x.low, turn.rays.lit.x.high}) {
    for (const double y : {turn.rays.lit.y.low, turn.rays.lit.y.high})
      most = std::max(most, std::abs(function(Point(x, y))));
  }
  return most;
}

/// The phase in radians by which rays off the wavefront miss the law, about as an r.m.s. value.
double error_of_turn(const Turn& turn) {
  if (!turn.rays.is_known) return 0;
  double most = 0;
  for (const Axis axis : transverse_axes) {
    const double stray = 0.8 * turn.wavelength * turn.rays.bright_band[axis];
    const Point rest = rest_of_law(turn, stepped(turn.from, axis, stray));
    const double path = most_at_corners(turn, [&](Point corner) { return dot(corner, rest) / 2; });
    most = std::max(most, full_turn * path / turn.wavelength);
  }
  return most;
}

/// The shortest rotation that takes the chief ray to its new direction, row by row.
std::array<double, 9> rotation_of(const Turn& turn) {
  const std::array from{turn.from.x, turn.from.y, cosine_of(turn.from)};
  const std::array to{turn.to.x, turn.to.y, cosine_of(turn.to)};
  const double bend = 1 + from[0] * to[0] + from[1] * to[1] + from[2] * to[2];
  std::array<double, 9> matrix{};
  for (std::size_t entry = 0; entry < matrix.size(); ++entry) {
    const std::size_t row = entry / 3;
    const std::size_t column = entry % 3;
    matrix.at(entry) = (row == column ? 1 : 0) + 2 * to.at(row) * from.at(column) -
                       (from.at(row) + to.at(row)) * (from.at(column) + to.at(column)) / bend;
  }
  return matrix;
}

/// The factor on light of one, two or three components, which keeps its flux.
MatrixPattern factor_of_turn(const Turn& turn, Index components) {
  const double gain = std::sqrt(cosine_of(turn.from) / cosine_of(turn.to));
  const std::array<double, 9> rotation = rotation_of(turn);
  std::array<Complex, 9> matrix{gain};
  for (Index entry = 0; components > 1 && entry < components * components; ++entry) {
    const Index row = 3 * (entry / components);
    const Index column = entry % components;
    const double implied_ez =
        components == 2 ? -turn.from[transverse_axes.at(column)] / cosine_of(turn.from) : 0;
    matrix.at(entry) = gain * (rotation.at(row + column) + rotation.at(row + 2) * implied_ez);
  }
  return [matrix](double, double) { return matrix; };
}

Light with_new_width(const Light& light, const PerPlane<Turn>& turns) {
  const auto matrices = each(turns, [](const Turn& turn) {
    const auto& [x, y] = turn.magnification;
    return Pair<RayMatrix>{{.a = x, .d = 1 / x}, {.a = y, .d = 1 / y}};
  });
  const std::optional<Grid> stated = stated_grid(light);
  const GridRequest kept =
      stated ? GridRequest{stated->size, stated->pitch, stated->center} : GridRequest{};
  return through_lens(light, matrices, kept, light.grid(), 0.0, 0.0, "collins");
}

}  // namespace

Redirection::Redirection(const Light& light, const PerPlane<RayLaw>& laws,
                         std::string_view if_lost) {
  const double accuracy = accuracy_of(light);
  const PerPlane<RayBounds> rays = ray_bounds(light);
  turns_ = light.per_plane([&](const Plane& plane) {
    Turn turn{plane(laws), plane.wavelength(), plane(rays), {}, {}};
    turn.from = {turn.wavelength * turn.rays.chief.x, turn.wavelength * turn.rays.chief.y};
    turn.to = turn.law(turn.from);
    for (const Axis axis : transverse_axes) {
      turn.magnification[axis] = 1 / slope_of_law(turn, axis, axis);
      if (!(turn.magnification[axis] > 0)) throw InputError(std::string(if_lost));
      changes_width_ = changes_width_ || std::abs(turn.magnification[axis] - 1) > accuracy / 2;
    }
    is_steep_ = is_steep_ || std::abs(cosine_of(turn.from) / cosine_of(turn.to) - 1) > accuracy / 2;
    return turn;
  });
  turns_ = each(turns_, [&](Turn turn) {
    if (!changes_width_) turn.magnification = 1.0;
    const double cycles =
        most_at_corners(turn, [&](Point corner) { return aberration_of(turn, corner); });
    aberrates_ = aberrates_ || full_turn * cycles > accuracy / 2;
    error_ = std::max(error_, error_of_turn(turn));
    return turn;
  });
}

Light Redirection::operator()(const Light& given) const {
  Light light = changes_width_ ? with_new_width(given, turns_) : given;
  light = light.with_phase(each(turns_, [](const Turn& turn) {
    const auto along = [&](Axis axis) {
      return Carrier{(turn.to[axis] - turn.from[axis] / turn.magnification[axis]) /
                     turn.wavelength};
    };
    return Pair<Carrier>{along(Axis::x), along(Axis::y)};
  }));
  if (aberrates_) {
    light = with_smooth_phase(
        light, each(turns_, [](const Turn& turn) {
          return RealPattern([turn](double x, double y) { return aberration_of(turn, {x, y}); });
        }));
  }
  const Index count = light.components();
  if (!is_steep_ && count < 3) return light;
  const auto factors = each(turns_, [&](const Turn& turn) { return factor_of_turn(turn, count); });
  const Signal matrix = sample_matrix({1, 1.0}, factors, count * count);
  light.envelope = count == 1 ? light.envelope * matrix : mix(matrix, light.envelope);
  return light;
}

}  // namespace undula::optics
