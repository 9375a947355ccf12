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

/// What the linear part of the law gives a ray beyond the turn of the chief ray.
Point linear_part(const Turn& turn, Point offset) {
  return {dot(turn.slopes.x, offset), dot(turn.slopes.y, offset)};
}

/// What the law gives a ray beyond those two.
Point rest_of_law(const Turn& turn, Point sines) {
  const Point rest =
      minus(minus(turn.law(sines), turn.to), linear_part(turn, minus(sines, turn.from)));
  return std::isnan(rest.x + rest.y) ? Point() : rest;
}

/// The light that leaves at a place has come where the transpose of the slopes takes that place.
Point sines_at(const Turn& turn, Point place) {
  const auto along = [&](Axis axis) {
    const double start = turn.slopes.x[axis] * place.x + turn.slopes.y[axis] * place.y;
    return turn.wavelength * turn.rays.wavefront[axis].frequency_at(start);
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

Light with_turned_field(Light light, const PerPlane<Turn>& turns) {
  const Index count = light.components();
  const auto factors = each(turns, [&](const Turn& turn) { return factor_of_turn(turn, count); });
  const Signal matrix = sample_matrix({1, 1.0}, factors, count * count);
  light.envelope = count == 1 ? light.envelope * matrix : mix(matrix, light.envelope);
  return light;
}

/// The carrier of the sines that `sines(turn)` returns.
template <class Function>
PerPlane<Pair<Carrier>> tilts_of(const PerPlane<Turn>& turns, const Function& sines) {
  return each(turns, [&](const Turn& turn) {
    const Point own = sines(turn);
    return Pair<Carrier>{{own.x / turn.wavelength}, {own.y / turn.wavelength}};
  });
}

/// The light through the matrices, with its stated grid unchanged.
Light in_place(const Light& light, const PerPlane<Pair<RayMatrix>>& matrices) {
  const std::optional<Grid> stated = stated_grid(light);
  const GridRequest kept =
      stated ? GridRequest{stated->size, stated->pitch, stated->center} : GridRequest{};
  return through_lens(light, matrices, kept, light.grid(), 0.0, 0.0, "collins");
}

RayMatrix narrowing(double factor) { return {.a = 1 / factor, .d = factor}; }

/// The linear part as u(x + along.x·y, y), then u(x, y + along.y·x), and then a narrowing.
struct Shears {
  Point along;
  Point narrowed;

  explicit Shears(const Turn& turn) {
    const auto& [x, y] = turn.slopes;
    narrowed = {x.x - y.x * x.y / y.y, y.y};
    along = {y.x / y.y, x.y / narrowed.x};
  }
};

/// The length on a grid that stands for a unit of frequency, so that the window holds the light's
/// spectrum about its chief ray.
double spectral_scale(const Grid& grid, const PerPlane<Turn>& turns, Axis axis) {
  const double band =
      greatest(turns, [&](const Turn& turn) { return turn.rays.frequencies[axis].width(); });
  return grid.width(axis) / std::max(band, 1 / grid.pitch[axis]);
}

/// The light without its chief ray's tilt, through the linear part. A shear along one axis is a
/// smooth phase between a Fourier transform along it and its inverse, so the planner can follow it.
Light sheared(Light light, const PerPlane<Turn>& turns) {
  const Grid grid = light.grid();
  const Point scale{spectral_scale(grid, turns, Axis::x), spectral_scale(grid, turns, Axis::y)};
  const auto fourier = [](double b) { return RayMatrix{0, b, -1 / b, 0}; };
  // The spectrum lies about the middle of the window.
  const auto tilt = [&](Axis axis, double sign) {
    Pair<Carrier> carrier;
    carrier[axis].frequency = sign * grid.center[axis] / scale[axis];
    return carrier;
  };
  const auto untilted = tilts_of(turns, [](const Turn& turn) { return minus({}, turn.from); });
  light = continued(light, [untilted](const Light& given) { return given.with_phase(untilted); });
  for (const Axis axis : transverse_axes) {
    const Axis across = axis == Axis::x ? Axis::y : Axis::x;
    const auto along = [&](double b) {
      Pair<RayMatrix> matrices = RayMatrix{};
      matrices[axis] = fourier(b);
      return matrices;
    };
    const auto cycles = each(turns, [&](const Turn& turn) {
      return RealPattern([=, rate = Shears(turn).along[axis] / scale[axis]](double x, double y) {
        return rate * (Point(x, y)[axis] - grid.center[axis]) * Point(x, y)[across];
      });
    });
    light = continued(
        light, [cycles, there = along(scale[axis]), ahead = tilt(axis, 1)](const Light& given) {
          return with_smooth_phase(in_place(given.with_phase(ahead), there), cycles);
        });
    light =
        continued(light, [back = along(-scale[axis]), behind = tilt(axis, -1)](const Light& given) {
          return in_place(given, back).with_phase(behind);
        });
  }
  return light;
}

}  // namespace

Redirection::Redirection(const Light& light, const PerPlane<RayLaw>& laws,
                         std::string_view if_lost) {
  const double accuracy = accuracy_of(light);
  const PerPlane<RayBounds> rays = ray_bounds(light);
  double widening = 0;
  double shear = 0;
  const PerPlane<Turn> exact = light.per_plane([&](const Plane& plane) {
    Turn turn{plane(laws), plane.wavelength(), plane(rays), {}, {}};
    turn.from = {turn.wavelength * turn.rays.chief.x, turn.wavelength * turn.rays.chief.y};
    turn.to = turn.law(turn.from);
    for (const Axis axis : transverse_axes) {
      turn.slopes[axis] = {slope_of_law(turn, axis, Axis::x), slope_of_law(turn, axis, Axis::y)};
      if (!(turn.slopes[axis][axis] > 0)) throw InputError(std::string(if_lost));
      widening = std::max(widening, std::abs(1 / turn.slopes[axis][axis] - 1));
    }
    shear = std::max({shear, std::abs(turn.slopes.x.y), std::abs(turn.slopes.y.x)});
    is_steep_ = is_steep_ || std::abs(cosine_of(turn.from) / cosine_of(turn.to) - 1) > accuracy / 2;
    return turn;
  });
  // Light without bounds has no shape to shear.
  const bool may_shear = shear > 1e-9 && !is_unbounded(light);
  shears_ = may_shear && shear > accuracy / 2;
  changes_width_ = shears_ || widening > accuracy / 2;
  expand(exact, accuracy);
  if (error_ <= accuracy) return;
  // Light of many directions feels even a slight change of its shape.
  shears_ = may_shear;
  changes_width_ = true;
  expand(exact, accuracy);
}

void Redirection::expand(const PerPlane<Turn>& exact, double accuracy) {
  aberrates_ = false;
  error_ = 0;
  turns_ = each(exact, [&](Turn turn) {
    // Without the shears, the change of area stays.
    const Point narrowed = Shears(turn).narrowed;
    if (!shears_) turn.slopes = {{narrowed.x, 0}, {0, narrowed.y}};
    if (!changes_width_) turn.slopes.x.x = turn.slopes.y.y = 1;
    const double cycles =
        most_at_corners(turn, [&](Point corner) { return aberration_of(turn, corner); });
    aberrates_ = aberrates_ || full_turn * cycles > accuracy / 2;
    error_ = std::max(error_, error_of_turn(turn));
    return turn;
  });
}

Light Redirection::operator()(const Light& given) const {
  const auto widths = each(turns_, [](const Turn& turn) {
    const Point narrowed = Shears(turn).narrowed;
    return Pair<RayMatrix>{narrowing(narrowed.x), narrowing(narrowed.y)};
  });
  const auto tilts = tilts_of(turns_, [&](const Turn& turn) {
    return shears_ ? turn.to : minus(turn.to, linear_part(turn, turn.from));
  });
  const auto cycles = each(turns_, [](const Turn& turn) {
    return RealPattern([turn](double x, double y) { return aberration_of(turn, {x, y}); });
  });
  return continued(shears_ ? sheared(given, turns_) : given, [=, *this](Light light) {
    if (changes_width_) light = in_place(light, widths);
    light = light.with_phase(tilts);
    if (aberrates_) light = with_smooth_phase(light, cycles);
    return is_steep_ || light.components() == 3 ? with_turned_field(light, turns_) : light;
  });
}

}  // namespace undula::optics
