#include "optics/propagation/response.hpp"

#include <algorithm>

#include "engine/graph/primitives.hpp"
#include "optics/model/sampling.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/quadrature.hpp"

namespace undula::optics {
namespace {

using std::numbers::pi;

/// From any lit input sample to any output sample.
Interval offsets(const Geometry& geometry, Axis axis) {
  return GridAxis(geometry.to, axis).span() - geometry.from[axis].lit;
}

/// Closer than this, the response's peak is sharper than its local frequency says.
constexpr double few_samples = 12;

/// The response's greatest local frequency between the windows, counted from the carrier's.
double steepest(const Geometry& geometry, Axis axis) {
  const PhaseSpaceBox& box = geometry.from[axis];
  const GridAxis output(geometry.to, axis);
  const Interval across = offsets(geometry, other_than(axis));
  // With a curvature, the greatest need not be at an end.
  const int parts = box.carrier.curvature == 0 ? 1 : 8;
  double most = 0;
  for (int part = 0; part <= parts; ++part) {
    const double from = std::lerp(box.lit.low, box.lit.high, static_cast<double>(part) / parts);
    for (const double to : {output.span().low, output.span().high}) {
      for (const double aside : {across.nearest(), across.farthest()}) {
        const double r =
            std::copysign(std::hypot(to - from, aside, geometry.distance), geometry.distance);
        const double frequency = (to - from) / (r * geometry.wavelength);
        most = std::max(most, std::abs(frequency - box.carrier.frequency_at(from)));
      }
    }
  }
  return most;
}

/// The least frequency of the response that sampling folds onto the light's spectrum.
double first_alias(const PhaseSpaceBox& box, Index oversampling) {
  return static_cast<double>(oversampling) / box.sampling.pitch - box.reach - std::abs(box.tilt());
}

/// The oversampling that keeps frequencies up to `highest` from the carrier's off the spectrum.
Index oversampling_for(const PhaseSpaceBox& box, double highest) {
  const double needed = (highest + box.reach) * box.sampling.pitch;
  return std::lround(std::clamp(std::ceil(needed - 1e-9), 1.0, 1e6));
}

bool is_too_sharp(const Geometry& geometry, const Scheme& scheme, Axis axis) {
  const double z = std::abs(geometry.distance);
  const double alias = first_alias(geometry.from[axis], scheme.oversampling[axis]);
  const double cutoff = 1 / geometry.wavelength;
  if (alias > cutoff) {
    const double decay = 2 * pi * z * std::sqrt(alias * alias - cutoff * cutoff);
    if (std::exp(-decay) < 10 * negligible(geometry.tolerance)) return false;
  }
  return z < few_samples * geometry.from[axis].sampling.pitch / scheme.oversampling[axis];
}

/// Divides the response h into a sharp middle χ·h and a smooth rest (1 − χ)·h, where χ(r) falls
/// from 1 to 0 slowly enough that the rest can be sampled.
class Split {
 public:
  Split(const Geometry& geometry, const Scheme& scheme) {
    const double spare = std::min(first_alias(geometry.from.x, scheme.oversampling.x),
                                  first_alias(geometry.from.y, scheme.oversampling.y)) -
                         1 / geometry.wavelength;
    const double widths = std::sqrt(-std::log(negligible(geometry.tolerance)));
    softness_ = widths / (pi * spare);
    edge_ = widths * softness_;
  }

  /// Exactly 1 at the peak, which grows without bound as the distance shrinks.
  double middle(double r) const {
    return r < softness_ / 100 ? 1 : std::erfc((r - edge_) / softness_) / 2;
  }
  /// The middle is negligible from here on.
  double radius() const { return 2 * edge_; }

 private:
  double softness_ = 0;
  double edge_ = 0;
};

/// The spectrum of the response's middle, a Hankel transform, tabulated against |f|.
class MiddleSpectrum {
 public:
  MiddleSpectrum(const Geometry& geometry, const Split& split, double highest)
      : step_(1 / (12 * split.radius())), values_(std::lround(highest / step_) + points) {
    const auto rule = gauss_legendre(16);
    const double widest_panel = 2 / (highest + 1 / geometry.wavelength);
    for (double start = 0; start < split.radius();) {
      // Panels grow from the width of the peak.
      const double half = std::min(std::max(start, std::abs(geometry.distance)), widest_panel) / 2;
      for (const auto& [node, weight] : rule) {
        const double r = start + half * (1 + node);
        const Complex ring =
            2 * pi * r * half * weight * split.middle(r) * impulse_response(geometry, r, 0);
        for (std::size_t entry = 0; entry < values_.size(); ++entry) {
          values_[entry] += ring * ::j0(2 * pi * r * step_ * static_cast<double>(entry));
        }
      }
      start += 2 * half;
    }
  }

  /// Lagrange interpolation in its barycentric form; the table is even about zero.
  Complex operator()(double frequency) const {
    const double position = frequency / step_;
    const Index first = static_cast<Index>(position) - points / 2 + 1;
    Complex sum = 0;
    double norm = 0;
    double binomial = 1;
    for (Index point = 0; point < points; ++point) {
      const Complex value = values_[std::abs(first + point)];
      const double offset = position - static_cast<double>(first + point);
      if (offset == 0) return value;
      sum += binomial / offset * value;
      norm += binomial / offset;
      binomial *= -static_cast<double>(points - 1 - point) / static_cast<double>(point + 1);
    }
    return sum / norm;
  }

 private:
  static constexpr Index points = 14;
  double step_;
  std::vector<Complex> values_;
};

/// The offsets that the padded window must tell apart.
Interval covered(const Geometry& geometry, const Scheme& scheme, Axis axis) {
  Interval range = offsets(geometry, axis);
  if (scheme.oversampling[axis] > 1)
    range = range + around(0, 2 * geometry.from[axis].sampling.pitch);
  if (scheme.split) {
    range.include(Split(geometry, scheme).radius());
    range.include(-Split(geometry, scheme).radius());
  }
  return range;
}

/// The offset from the first input sample to the first output sample.
double first_offset(const Geometry& geometry, Axis axis) {
  return geometry.to.coordinate(axis, 0) - geometry.from[axis].sampling.at(0);
}

/// The response, or its smooth rest, by fine samples counted from the first offset and wrapped.
engine::RowOfWaves sampled_response(const Geometry& geometry, const Scheme& scheme,
                                    Pair<Index> padded, Pair<bool> halved, const Grid& grid) {
  struct Lattice {
    double first, pitch, period, middle, tilt;
    double offset(double sample) const {
      const double unwrapped = first + sample * pitch;
      return unwrapped - period * std::rint((unwrapped - middle) / period);
    }
  };
  const auto lattice = [&](Axis axis) {
    const double pitch = geometry.from[axis].sampling.pitch;
    return Lattice{
        first_offset(geometry, axis), pitch / scheme.oversampling[axis], pitch * padded[axis],
        halved[axis] ? 0 : covered(geometry, scheme, axis).middle(), geometry.from[axis].tilt()};
  };
  const std::optional<Split> split =
      scheme.split ? std::optional(Split(geometry, scheme)) : std::nullopt;
  return [response = ImpulseResponse(geometry), split, across = lattice(Axis::x),
          up = lattice(Axis::y), first = grid.coordinate(Axis::x, 0)](
             double j, std::span<Complex> amplitudes, std::span<double> cycles) {
    const double y = up.offset(j);
    for (std::size_t i = 0; i < cycles.size(); ++i) {
      const double x = across.offset(first + static_cast<double>(i));
      response.at(x * x + y * y, amplitudes[i], cycles[i]);
      amplitudes[i] *= across.pitch * up.pitch * (split ? 1 - split->middle(std::hypot(x, y)) : 1);
      cycles[i] -= across.tilt * x + up.tilt * y;
    }
  };
}

/// Whether the samples along an axis are the same on both sides of the first.
bool is_even(const Geometry& geometry, const Scheme& scheme, Axis axis, Index padded) {
  const PhaseSpaceBox& box = geometry.from[axis];
  return box.tilt() == 0 && first_offset(geometry, axis) == 0 &&
         covered(geometry, scheme, axis).farthest() <= padded * box.sampling.pitch / 2;
}

/// From the samples at and after the middle one, to all `size` of an even function.
BandedMatrix mirror_about_middle(Axis axis, Index size) {
  BandedMatrix mirror{.axis = axis, .weights = std::vector<double>(size, 1)};
  for (Index number = 0; number < size; ++number)
    mirror.first.push_back(std::abs(number - size / 2));
  return mirror;
}

/// The spectrum of the response on the fine grid. Where it is even, only one half is sampled, and
/// mirrored just before the transform along that axis.
Signal response_spectrum(const PerPlane<Geometry>& geometries, const Scheme& scheme,
                         Pair<Index> padded) {
  const Pair<Index> fine{padded.x * scheme.oversampling.x, padded.y * scheme.oversampling.y};
  Grid grid{fine, 1.0};
  Pair<bool> halved;
  for (const Axis axis : transverse_axes) {
    halved[axis] = std::ranges::all_of(geometries.values(), [&](const Geometry& geometry) {
      return is_even(geometry, scheme, axis, padded[axis]);
    });
    if (!halved[axis]) continue;
    grid.size[axis] = fine[axis] / 2 + 1;
    grid.center[axis] = -grid.coordinate(axis, 0);
  }
  Signal samples =
      engine::sample_waves(grid, each(geometries, [&](const Geometry& geometry) {
                             return sampled_response(geometry, scheme, padded, halved, grid);
                           }));
  // Transforms along y are the slower, so they come while there may be half as many.
  for (const Axis axis : {Axis::y, Axis::x}) {
    if (halved[axis]) samples = resample(samples, mirror_about_middle(axis, fine[axis]));
    samples = scaled_transform(samples, axis, padded[axis], -1.0 / fine[axis]);
  }
  return samples;
}

Pattern middle_spectrum(const Geometry& geometry, const Scheme& scheme) {
  const auto highest = [](const PhaseSpaceBox& box) {
    return std::abs(box.tilt()) + box.sampling.nyquist();
  };
  const MiddleSpectrum spectrum(geometry, Split(geometry, scheme),
                                std::hypot(highest(geometry.from.x), highest(geometry.from.y)));
  const Pair<double> tilt{geometry.from.x.tilt(), geometry.from.y.tilt()};
  const Pair<double> shift{first_offset(geometry, Axis::x), first_offset(geometry, Axis::y)};
  return [=](double fx, double fy) {
    return spectrum(std::hypot(fx + tilt.x, fy + tilt.y)) * turn(fx * shift.x + fy * shift.y);
  };
}

}  // namespace

Scheme response_sampling(const Geometry& geometry) {
  Scheme scheme{Scheme::Kind::rayleigh_sommerfeld};
  for (const Axis axis : transverse_axes) {
    scheme.oversampling[axis] = oversampling_for(geometry.from[axis], steepest(geometry, axis));
  }
  scheme.split = is_too_sharp(geometry, scheme, Axis::x) || is_too_sharp(geometry, scheme, Axis::y);
  if (!scheme.split) return scheme;
  for (const Axis axis : transverse_axes) {
    const PhaseSpaceBox& box = geometry.from[axis];
    scheme.oversampling[axis] =
        oversampling_for(box, 1.5 / geometry.wavelength + std::abs(box.tilt()));
  }
  return scheme;
}

bool is_sum_resolved(const Geometry& geometry) {
  return std::ranges::all_of(transverse_axes, [&](Axis axis) {
    const PhaseSpaceBox& box = geometry.from[axis];
    return std::abs(geometry.distance) >= few_samples * box.sampling.pitch &&
           oversampling_for(box, steepest(geometry, axis)) == 1;
  });
}

double response_period(const Geometry& geometry, const Scheme& scheme, Axis axis) {
  // The lit interval already has half a sample to spare at each end, unless it is known better.
  const PhaseSpaceBox& box = geometry.from[axis];
  const bool fills_window = box.lit.width() > (box.sampling.size - 0.5) * box.sampling.pitch;
  return covered(geometry, scheme, axis).width() / box.sampling.pitch + (fills_window ? 0 : 1);
}

Signal response_transfer(const PerPlane<Geometry>& geometries, const Scheme& scheme,
                         Pair<Index> padded) {
  Signal transfer = response_spectrum(geometries, scheme, padded);
  if (!scheme.split) return transfer;
  const Pair<double> pitch = geometries.values().front().to.pitch;
  const Grid frequencies{padded, {1 / (padded.x * pitch.x), 1 / (padded.y * pitch.y)}};
  return transfer + sample(frequencies, each(geometries, [&](const Geometry& geometry) {
                             return middle_spectrum(geometry, scheme);
                           }));
}

}  // namespace undula::optics
