#include "undula/optics/toolkit/redirection.hpp"

#include "optics/toolkit/gridding.hpp"
#include "undula/engine/sampling.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/collins.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/matrix_pattern.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/smooth_phase.hpp"

namespace undula::optics {
namespace {

using Turn = Redirection::Turn;

double cosine_of(Point sines) { return std::sqrt(std::max(1 - dot(sines, sines), 0.0)); }

Point stepped(Point sines, Axis axis, double step) {
  sines[axis] += step;
  return sines;
}

/// For the sine that leaves along each axis, its slopes by the two that come.
Pair<Point> slopes_of_law(const RayLaw& law, Point sines) {
  constexpr double step = 1e-5;
  const auto by = [&](Axis axis) {
    const Point change = minus(law(stepped(sines, axis, step)), law(stepped(sines, axis, -step)));
    return Point(change.x / (2 * step), change.y / (2 * step));
  };
  const Point by_x = by(Axis::x);
  const Point by_y = by(Axis::y);
  return {{by_x.x, by_y.x}, {by_x.y, by_y.y}};
}

double determinant_of(const Pair<Point>& rows) { return rows.x.x * rows.y.y - rows.x.y * rows.y.x; }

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
Point start_of(const Pair<Point>& slopes, Point place) {
  return {slopes.x.x * place.x + slopes.y.x * place.y, slopes.x.y * place.x + slopes.y.y * place.y};
}

/// The inverse of that.
Point end_of(const Pair<Point>& slopes, Point start) {
  const double area = determinant_of(slopes);
  return {(slopes.y.y * start.x - slopes.y.x * start.y) / area,
          (slopes.x.x * start.y - slopes.x.y * start.x) / area};
}

Point sines_at(const Turn& turn, Point start) {
  return {turn.wavelength * turn.rays.wavefront.x.frequency_at(start.x),
          turn.wavelength * turn.rays.wavefront.y.frequency_at(start.y)};
}

/// Where the ray of the wavefront that leaves at a place has come. The slopes are those of that ray
/// itself, and the linear part serves a ray that does not leave.
Point true_start_of(const Turn& turn, Point place) {
  Point start = start_of(turn.slopes, place);
  for (int pass = 0; pass < 2; ++pass) {
    const Point better = start_of(slopes_of_law(turn.law, sines_at(turn, start)), place);
    if (std::isnan(better.x + better.y)) break;
    start = better;
  }
  return start;
}

/// The cycles that the rest adds to the ray that has come at `start` and leaves at a place. They
/// are stationary at the true start.
double aberration_of(const Turn& turn, Point place, Point start) {
  const Point linear = start_of(turn.slopes, place);
  const Point sines = sines_at(turn, start);
  return (dot(place, rest_of_law(turn, sines)) -
          dot(minus(sines, sines_at(turn, linear)), minus(start, linear)) / 2) /
         turn.wavelength;
}

/// The same to first order in the eikonal.
double aberration_of(const Turn& turn, Point place) {
  return aberration_of(turn, place, start_of(turn.slopes, place));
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
  // Behind a map, any ray of the band may be bright.
  const Point band = turn.rays.is_smooth ? turn.rays.bright_band : turn.rays.band;
  double most = 0;
  for (const Axis axis : transverse_axes) {
    const double stray =
        std::min(0.8 * turn.wavelength * band[axis], (1 - std::abs(turn.from[axis])) / 2);
    const Point ahead = rest_of_law(turn, stepped(turn.from, axis, stray));
    const Point behind = rest_of_law(turn, stepped(turn.from, axis, -stray));
    const Point rest = dot(ahead, ahead) > dot(behind, behind) ? ahead : behind;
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

/// The factor on a plane wave of one, two or three components, which turns with the chief ray.
std::array<Complex, 9> factor_of_wave(const std::array<double, 9>& rotation, Point sines,
                                      Complex gain, Index components) {
  constexpr double least_cosine = 0.05;
  const double cosine = std::max(cosine_of(sines), least_cosine);
  std::array<Complex, 9> matrix{gain};
  for (Index entry = 0; components > 1 && entry < components * components; ++entry) {
    const Index row = 3 * (entry / components);
    const Index column = entry % components;
    const double implied_ez = components == 2 ? -sines[transverse_axes.at(column)] / cosine : 0;
    matrix.at(entry) = gain * (rotation.at(row + column) + rotation.at(row + 2) * implied_ez);
  }
  return matrix;
}

/// That factor for the chief ray, which keeps its flux.
MatrixPattern factor_of_turn(const Turn& turn, Index components) {
  const double gain = std::sqrt(cosine_of(turn.from) / cosine_of(turn.to));
  return [matrix = factor_of_wave(rotation_of(turn), turn.from, gain, components)](double, double) {
    return matrix;
  };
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

/// Where the ray has come that the linear part takes to have come at `linear`.
Point displaced(const Turn& turn, Point linear) {
  return true_start_of(turn, end_of(turn.slopes, linear));
}

/// The most by which the rest moves a ray at the corners of a rectangle.
double displacement_in(const Turn& turn, const Rectangle& bounds) {
  double most = 0;
  for (const double x : {bounds.x.low, bounds.x.high}) {
    for (const double y : {bounds.y.low, bounds.y.high}) {
      const Point moved = minus(displaced(turn, {x, y}), {x, y});
      most = std::max({most, std::abs(moved.x), std::abs(moved.y)});
    }
  }
  return most;
}

/// Whether the rest distorts a curved beam by enough to change its amplitude or its phase.
bool is_distorted(const Turn& turn, double accuracy) {
  const RayBounds& rays = turn.rays;
  const double curvature =
      std::max(std::abs(rays.wavefront.x.curvature), std::abs(rays.wavefront.y.curvature));
  if (!rays.is_bounded || curvature == 0) return false;
  const double moved = displacement_in(turn, rays.lit);
  const double radius = std::min(rays.lit.x.width(), rays.lit.y.width()) / 2;
  // The light lies mostly far within the corners. Near a focus its rays cross, and say nothing.
  return curvature * radius * radius > 1 &&
         (moved / radius + full_turn * curvature * moved * moved / 2) / 4 > accuracy;
}

/// What keeps the flux of a displaced ray, and the phase that it has against the wavefront.
Complex factor_of_displaced(const Turn& turn, const Pair<Carrier>& carrier, Point linear) {
  const Point start = displaced(turn, linear);
  const double step = 1e-3 * turn.rays.lit.x.width();
  const auto stretch = [&](Axis axis) {
    return minus(displaced(turn, stepped(linear, axis, step)), start);
  };
  const Point sines = sines_at(turn, start);
  const double square = determinant_of({stretch(Axis::x), stretch(Axis::y)}) / (step * step) *
                        cosine_of(sines) / cosine_of(turn.law(sines)) * cosine_of(turn.to) /
                        cosine_of(turn.from);
  double cycles = 0;
  for (const Axis axis : transverse_axes) {
    const Carrier& fitted = turn.rays.wavefront[axis];
    const Carrier rest{carrier[axis].frequency - fitted.frequency,
                       carrier[axis].curvature - fitted.curvature};
    cycles += rest.cycles(start[axis]) - rest.cycles(linear[axis]);
  }
  return square > 0 && std::isfinite(square) ? std::sqrt(square) * undula::turn(cycles) : 0;
}

/// The envelope from where each ray has come, by a non-uniform FFT.
Light with_displaced_rays(const Light& light, const PerPlane<Turn>& turns, const Grid& output) {
  const Grid& grid = light.grid();
  const auto padded = [&](Axis axis) {
    return padded_size(static_cast<double>(grid.size[axis] + 16));
  };
  const Grid bins = frequencies(grid, {padded(Axis::x), padded(Axis::y)});
  const Gridding gridding(bins, default_tolerance(light.precision()));
  Signal fine =
      to_spectrum(light.envelope, bins.size) * gridding.correction(Axis::x) *
      (gridding.correction(Axis::y) * (1 / static_cast<double>(bins.size.x * bins.size.y)));
  for (const Axis axis : transverse_axes) {
    const Index size = gridding.padded[axis];
    fine = scaled_transform(fine, axis, size, 1 / static_cast<double>(size));
  }
  const auto starts = each(turns, [&](const Turn& turn) {
    return Pattern([turn, middle = grid.center](double x, double y) {
      const Point start = minus(displaced(turn, {x, y}), middle);
      return Complex(start.x, start.y);
    });
  });
  const auto factors = light.per_plane([&](const Plane& plane) {
    return Pattern([turn = plane(turns), carrier = plane(light.carrier), window = window_of(grid)](
                       double x, double y) -> Complex {
      const Point start = displaced(turn, {x, y});
      const bool is_held =
          window.x.contains(around(start.x, 0)) && window.y.contains(around(start.y, 0));
      return is_held ? factor_of_displaced(turn, carrier, {x, y}) : 0;
    });
  });
  Light result = light;
  result.frame.grid = output;
  result.envelope = engine::interpolate(fine, gridding.places(output, starts), gridding.kernel) *
                    sample(output, factors);
  return result;
}

/// The light with the distortion that the rest gives it, before the linear part.
Light distorted(const Light& light, const PerPlane<Turn>& turns) {
  const auto rays = each(turns, [](const Turn& turn) {
    const Rectangle& extent = turn.rays.extent;
    const double radius = std::min(extent.x.width(), extent.y.width()) / 2;
    const double moved = std::min(displacement_in(turn, extent), radius);
    // The envelope is stretched by up to twice the displacement over the radius.
    return Transport{
        .miss = moved,
        .frequency_miss = moved / radius * std::max(turn.rays.band.x, turn.rays.band.y)};
  });
  return continued(light, [turns, rays](const Light& before) {
    return transported(before, {rays}, [&](const Light& given, const Grid& output, const Value&) {
      return with_displaced_rays(given, turns, output);
    });
  });
}

/// Whether a working grid can resolve the light's curvature along with its band.
bool has_few_waves(const Turn& turn) {
  double all = 1;
  double flat = 1;
  for (const Axis axis : transverse_axes) {
    all *= turn.rays.frequencies[axis].width() * turn.rays.extent[axis].width();
    flat *= 2 * turn.rays.band[axis] * turn.rays.extent[axis].width();
  }
  return all <= std::max(std::pow(default_grid_limit, 2) / 4, 2 * flat);
}

/// Widens the misses of the narrowing to those of the rays with these sines. A grazing ray counts
/// as landing no further off than the light is wide.
void include_misses(Transport& transport, const Turn& turn, Point sines) {
  const Pair<Point> slopes = slopes_of_law(turn.law, sines);
  const double area = determinant_of(slopes);
  if (!(area > 0) || dot(sines, sines) >= 1) return;
  const Point rest = rest_of_law(turn, sines);
  for (const auto& [axis, other] : {std::pair(Axis::x, Axis::y), std::pair(Axis::y, Axis::x)}) {
    const Rectangle& extent = turn.rays.extent;
    const double miss = std::abs(slopes[other][other] / area - 1 / turn.slopes[axis][axis]) *
                            extent[axis].farthest() +
                        std::abs(slopes[other][axis] / area) * extent[other].farthest();
    transport.miss[axis] = std::max(
        transport.miss[axis], std::min(miss, extent[axis].farthest() + extent[other].farthest()));
    transport.frequency_miss[axis] =
        std::max(transport.frequency_miss[axis], std::abs(rest[axis]) / turn.wavelength);
  }
}

/// The narrowing, and how far the law takes the light's rays from it.
Transport transport_of(const Turn& turn) {
  constexpr int intervals = 8;
  Transport transport{.matrix = {narrowing(turn.slopes.x.x), narrowing(turn.slopes.y.y)},
                      .needs_plane_waves = true};
  const auto sine = [&](Axis axis, double point) {
    const Interval band = turn.rays.frequencies[axis] & around(0, 1 / turn.wavelength);
    return turn.wavelength * std::lerp(band.low, band.high, point / intervals);
  };
  for (int row = 0; row <= intervals; ++row) {
    for (int column = 0; column <= intervals; ++column)
      include_misses(transport, turn, {sine(Axis::x, column), sine(Axis::y, row)});
  }
  return transport;
}

/// The plane waves of an envelope on a tilted carrier, which the narrowing takes to another.
struct TurnedWaves {
  Turn turn;
  Pair<Carrier> carrier;

  Point sines(Point frequency) const {
    return {turn.wavelength * (frequency.x + carrier.x.frequency),
            turn.wavelength * (frequency.y + carrier.y.frequency)};
  }

  /// In the envelope that leaves. An evanescent wave follows the linear part.
  Point leaving(Point frequency) const {
    const Point own = sines(frequency);
    const Point rest = dot(own, own) < 1 ? rest_of_law(turn, own) : Point();
    const Point linear = linear_part(turn, frequency);
    return {linear.x + rest.x / turn.wavelength, linear.y + rest.y / turn.wavelength};
  }

  /// It keeps each wave's flux, and is zero for a wave that does not leave.
  double gain(Point frequency) const {
    const Point own = dot(sines(frequency), sines(frequency)) < 1 ? sines(frequency) : turn.from;
    const double square =
        determinant_of(slopes_of_law(turn.law, own)) * cosine_of(own) / cosine_of(turn.law(own));
    return square > 0 && std::isfinite(square) ? std::sqrt(square) : 0;
  }
};

/// A sum of waves repeats itself. This is 1 where the light from its own window lands, and else 0.
Signal where_light_lands(const Light& light, const PerPlane<Transport>& rays, const Grid& output,
                         Axis axis) {
  const Interval window = GridAxis(light.grid(), axis).window();
  return sample(output, axis, each(rays, [&](const Transport& own) {
                  const double scale = own.matrix[axis].a;
                  const double reach = 0.75 * window.width() * scale + own.miss[axis];
                  return Profile([reach, middle = scale * window.middle()](double x) {
                    return std::abs(x - middle) < reach ? 1.0 : 0.0;
                  });
                }));
}

/// Sends each plane wave where the law does, but for the tilt that the narrowing leaves out.
Light turned_waves(const Light& given, const PerPlane<Turn>& turns, const PerPlane<Transport>& rays,
                   const Grid& output) {
  const Light light = with_tilt_alone(given);
  const Grid& grid = light.grid();
  Pair<Index> padded;
  for (const Axis axis : transverse_axes) {
    const double miss =
        greatest(rays, [&](const Transport& own) { return own.miss[axis] * own.matrix[axis].d; });
    const double period = std::max(2 * grid.width(axis), 1.5 * grid.width(axis) + 2 * miss);
    // An odd count has no bin at the Nyquist frequency, whose wave would stand for two directions.
    padded[axis] = kept_padding(light, padded_size(period / grid.pitch[axis])) | 1;
  }
  const Grid bins = frequencies(grid, padded);
  const auto waves = light.per_plane(
      [&](const Plane& plane) { return TurnedWaves{plane(turns), plane(light.carrier)}; });
  const Index count = light.components();
  const auto factors = each(waves, [&](const TurnedWaves& own) {
    return MatrixPattern([=, rotation = rotation_of(own.turn)](double fx, double fy) {
      const Point frequency(fx, fy);
      const Complex shift =
          turn(dot(own.leaving(frequency), output.center) - dot(frequency, grid.center));
      return factor_of_wave(rotation, own.sines(frequency),
                            shift * own.gain(frequency) / static_cast<double>(padded.x * padded.y),
                            count);
    });
  });
  const auto leaving = each(waves, [](const TurnedWaves& own) {
    return Pattern([own](double fx, double fy) {
      const Point frequency = own.leaving({fx, fy});
      return Complex(frequency.x, frequency.y);
    });
  });
  const Signal matrix = sample_matrix(bins, factors, count * count);
  const Signal spectrum = to_spectrum(light.envelope, padded);
  const Signal sum =
      sum_of_plane_waves(count == 1 ? spectrum * matrix : mix(matrix, spectrum), bins, leaving,
                         output, default_tolerance(light.precision()));
  Light result = filtered(light, sum * where_light_lands(light, rays, output, Axis::x) *
                                     where_light_lands(light, rays, output, Axis::y));
  result.frame.grid = output;
  result.carrier = each(waves, [](const TurnedWaves& own) {
    const Point tilt = linear_part(own.turn, {own.carrier.x.frequency, own.carrier.y.frequency});
    return Pair<Carrier>{{tilt.x}, {tilt.y}};
  });
  return result;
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
    turn.slopes = slopes_of_law(turn.law, turn.from);
    for (const Axis axis : transverse_axes) {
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
  turns_each_wave_ = error_ > accuracy && std::ranges::all_of(exact.values(), has_few_waves);
  if (!turns_each_wave_) return;
  shears_ = false;
  expand(exact, accuracy);
  error_ = 0;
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
  if (turns_each_wave_) {
    return continued(
        given, [tilts, turns = turns_, rays = each(turns_, transport_of)](const Light& before) {
          const auto carry = [&](const Light& light, const Grid& output, const Value&) {
            return turned_waves(light, turns, rays, output);
          };
          return transported(before, {rays}, carry).with_phase(tilts);
        });
  }
  const bool distorts = std::ranges::any_of(
      turns_.values(), [&](const Turn& turn) { return is_distorted(turn, accuracy_of(given)); });
  const auto cycles = each(turns_, [distorts](const Turn& turn) {
    return RealPattern([turn, distorts](double x, double y) {
      const Point place(x, y);
      return distorts ? aberration_of(turn, place, true_start_of(turn, place))
                      : aberration_of(turn, place);
    });
  });
  const Light moved = distorts ? distorted(given, turns_) : given;
  return continued(shears_ ? sheared(moved, turns_) : moved, [=, *this](Light light) {
    if (changes_width_) light = in_place(light, widths);
    light = light.with_phase(tilts);
    if (aberrates_ || distorts) light = with_smooth_phase(light, cycles);
    return is_steep_ || light.components() == 3 ? with_turned_field(light, turns_) : light;
  });
}

}  // namespace undula::optics
