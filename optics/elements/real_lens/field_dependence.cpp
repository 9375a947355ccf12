#include "optics/elements/real_lens/field_dependence.hpp"

#include <fmt/core.h>

#include "optics/elements/real_lens/polynomials.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

/// The terms of the sum may have so many samples in all, and are never more than 32 × 32.
constexpr double most_samples = 1 << 26;
constexpr std::array node_counts{1, 3, 4, 5, 7, 9, 12, 16, 20, 26, 32};

double astigmatic_cycles(const FieldPoints& field, const Vec2& frequency) {
  return -frequency.dot(field.astigmatism * frequency) / 2;
}

/// The logarithm of what the envelope's wave of `ray.frequency` lacks at `ray.place`, if it rides
/// on the ray of frequency zero. NaN if either ray is lost.
Complex residual(const FieldPoints& field, const PupilRay& ray) {
  const RayMap& map = field.map;
  const RayMap::Image target = map({ray.place});
  const Mat2 magnification = map.magnification({ray.place}, target);
  // The true ray of that frequency is the one that leaves at the same place.
  PupilRay own = field.traced_back(ray);
  RayMap::Image image = map(own);
  Mat2 own_magnification;
  for (int step = 0; step < 3; ++step) {
    own_magnification = map.magnification(own, image);
    own.place += own_magnification.inverse() * (target.ray.place - image.ray.place);
    image = map(own);
  }
  const Vec2 miss = target.ray.place - image.ray.place;
  if (!((magnification.inverse() * miss).norm() < 1e-3 * map.radius)) return NAN;
  const double sine_squared = (map.from.wavelength * ray.frequency).squaredNorm();
  const double of_free_space =
      -field.distance / map.from.wavelength * sine_squared / (1 + std::sqrt(1 - sine_squared)) +
      astigmatic_cycles(field, ray.frequency);
  const double cycles = ray.frequency.dot(own.place - ray.place) + image.cycles - target.cycles +
                        image.ray.frequency.dot(miss) - of_free_space;
  const double area = magnification.determinant() / own_magnification.determinant();
  return {std::log(image.gain / target.gain * std::sqrt(area)), full_turn * cycles};
}

/// The exponentials of fits. A fit may say anything where there are no rays, but must not make
/// light there.
Signal exponential(const Grid& grid, const PerPlane<SmoothFit>& fits) {
  return phasor(sampled_map(grid, each(fits, [](const SmoothFit& fit) {
                              return Pattern([fit](double x, double y) {
                                const Complex logarithm = fit({x, y});
                                return Complex(logarithm.imag(), -std::min(logarithm.real(), 0.7));
                              });
                            })));
}

/// The greatest error of interpolating between `count` frequencies along an axis. With
/// `has_common`, what the chief ray lacks is taken out first. Without, it is the error of doing
/// nothing.
double interpolation_error(const FieldPoints& field, int axis, int count, bool has_common) {
  double most = 0;
  const std::vector<Vec2> places = field.map.open_points(field.beam.lit, 2);
  for (std::size_t probe = 0; probe < places.size(); probe += 3) {
    for (const double across : {0.0, 0.7}) {
      const auto factor = [&](double at) {
        const Vec2 frequency =
            field.tilt +
            (at * Vec2::Unit(axis) + across * Vec2::Unit(1 - axis)).cwiseProduct(field.band);
        const Complex common = has_common ? residual(field, {field.map.chief, frequency}) : 0;
        return std::exp(residual(field, {places[probe], frequency}) - common);
      };
      const std::array tests{-1.0, 1.0, std::sin(std::numbers::pi * (count % 2) / (2 * count))};
      std::array<Complex, 3> errors;
      for (std::size_t test = 0; test < tests.size(); ++test)
        errors.at(test) = factor(tests.at(test));
      for (int node = 0; node < count; ++node) {
        const Complex value = has_common ? factor(chebyshev_node(node, count)) : 1;
        for (std::size_t test = 0; test < tests.size(); ++test)
          errors.at(test) -= value * lagrange(node, count, tests.at(test));
      }
      for (const Complex error : errors) most = std::fmax(most, std::abs(error));
    }
  }
  return most;
}

/// The frequencies along x and y that all planes need, or more than are allowed.
Pair<int> nodes_for(const PerPlane<FieldPoints>& fields, double tolerance) {
  const auto along = [&](int axis) {
    return greatest(fields, [&](const FieldPoints& field) -> int {
      const auto enough = std::ranges::find_if(node_counts, [&](int count) {
        return interpolation_error(field, axis, count, true) <= tolerance;
      });
      return enough != node_counts.end() ? *enough : std::numeric_limits<int>::max();
    });
  };
  return {along(0), along(1)};
}

/// Room for how far the filters move the light.
Pair<Index> padded_for(const Grid& grid) {
  return {padded_size(1.25 * grid.size.x + 16), padded_size(1.25 * grid.size.y + 16)};
}

/// Narrows the bands until their terms are affordable, and returns the share that is left.
double narrow(PerPlane<FieldPoints>& fields, Pair<int>& nodes, const Grid& grid, double tolerance) {
  static constexpr double factor = 0.7;
  const double most_terms = std::clamp(most_samples / grid.size.x / grid.size.y, 9.0, 1024.0);
  double share = 1;
  for (nodes = nodes_for(fields, tolerance); 1.0 * nodes.x * nodes.y > most_terms && share > 1e-6;
       nodes = nodes_for(fields, tolerance)) {
    share *= factor;
    fields = each(fields, [](FieldPoints field) {
      field.band *= factor;
      return field;
    });
  }
  return share;
}

/// Warns of light between the narrowed band and the whole one.
void watch_band(const Light& light, const PerPlane<FieldPoints>& fields, double share) {
  const Pair<Index> padded = padded_for(light.grid());
  const Signal beyond =
      sample(frequencies(light.grid(), padded), each(fields, [&](const FieldPoints& field) {
               return Pattern([band = field.band, share](double fx, double fy) {
                 const double excess = std::max(std::abs(fx) / band.x(), std::abs(fy) / band.y());
                 return excess > 1 && excess * share <= 1 ? 1.0 : 0.0;
               });
             }));
  light.warn_if(
      fourier_filter(light.envelope, beyond, light.grid().size), accuracy_of(light),
      fmt::format("the lens's aberrations change so much across the field of view that only "
                  "the middle {:.2g} % of it gets its own; image a smaller part at a time, "
                  "or raise accuracy",
                  100 * share));
}

Signal lagrange_filter(const Grid& bins, const PerPlane<FieldPoints>& fields, Axis axis, int number,
                       int count) {
  return sample(
      bins, axis, each(fields, [&](const FieldPoints& field) {
        const double band = std::max(field.band[axis == Axis::x ? 0 : 1], 1 / endless);
        return Profile([=](double frequency) { return lagrange(number, count, frequency / band); });
      }));
}

Signal mask_for(const Light& light, const PerPlane<FieldPoints>& fields,
                const PerPlane<SmoothFit>& commons, const Vec2& node) {
  return exponential(light.grid(), light.per_plane([&](const Plane& plane) {
    const FieldPoints& field = plane(fields);
    const Vec2 frequency = node.cwiseProduct(field.band);
    const Complex common = plane(commons)(frequency);
    return SmoothFit(middle_of(field.beam.extent), half_widths(field.beam.extent),
                     [&](const Vec2& place) {
                       return residual(field, {place, field.tilt + frequency}) - common;
                     });
  }));
}

/// The faint waves from edges need this too, so it holds for the whole band of the grid.
Light with_astigmatism(Light light, const PerPlane<FieldPoints>& fields) {
  const Grid& grid = light.grid();
  const Vec2 nyquist(grid.nyquist(Axis::x), grid.nyquist(Axis::y));
  const double most = greatest(fields, [&](const FieldPoints& field) {
    return field.astigmatism.norm() * (field.tilt.cwiseAbs() + nyquist).squaredNorm();
  });
  if (std::numbers::pi * most < accuracy_of(light) / 10) return light;
  const Signal filter =
      sample(frequencies(grid, doubled(grid)), each(fields, [](const FieldPoints& field) {
               return Pattern([field](double fx, double fy) {
                 return turn(astigmatic_cycles(field, field.tilt + Vec2(fx, fy)));
               });
             }));
  light.envelope = fourier_filter(light.envelope, filter, grid.size);
  return light;
}

}  // namespace

PupilRay FieldPoints::traced_back(const PupilRay& ray) const {
  const Vec2 sines = map.from.wavelength * ray.frequency;
  const Vec2 moved =
      distance * sines / std::sqrt(1 - sines.squaredNorm()) + astigmatism * ray.frequency;
  return {ray.place - moved, ray.frequency};
}

Signal with_field_dependence(const Light& entering, const PerPlane<FieldPoints>& given) {
  const Light light = with_astigmatism(entering, given);
  const double tolerance = accuracy_of(light) / 2;
  const double plain_error = greatest(given, [](const FieldPoints& field) {
    return std::max(interpolation_error(field, 0, 1, false),
                    interpolation_error(field, 1, 1, false));
  });
  if (plain_error <= tolerance) return light.envelope;

  PerPlane<FieldPoints> fields = given;
  Pair<int> nodes;
  const double share = narrow(fields, nodes, light.grid(), tolerance);
  if (share < 1) watch_band(light, fields, share);
  const Grid bins = frequencies(light.grid(), padded_for(light.grid()));
  const auto commons = each(fields, [](const FieldPoints& field) {
    return SmoothFit(Vec2::Zero(), field.band, [&](const Vec2& frequency) {
      return residual(field, {field.map.chief, field.tilt + frequency});
    });
  });
  const Signal common = exponential(bins, commons);
  Signal total;
  for (int row = 0; row < nodes.y; ++row) {
    const Signal of_row = common * lagrange_filter(bins, fields, Axis::y, row, nodes.y);
    for (int column = 0; column < nodes.x; ++column) {
      const Signal filter = of_row * lagrange_filter(bins, fields, Axis::x, column, nodes.x);
      const Vec2 node(chebyshev_node(column, nodes.x), chebyshev_node(row, nodes.y));
      const Signal term = fourier_filter(light.envelope, filter, light.grid().size) *
                          mask_for(light, fields, commons, node);
      total = total.given() ? total + term : term;
    }
  }
  light.report({"field_dependence",
                fmt::format("the aberrations are interpolated between {} × {} points of the field",
                            nodes.x, nodes.y),
                bins.size});
  return total;
}

}  // namespace undula::optics
