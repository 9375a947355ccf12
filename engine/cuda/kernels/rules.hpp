// The primitives that compute each sample of their output on its own, as rules for Fill.
// engine/graph/primitives.hpp says what they mean.
#pragma once

#include "engine/graph/primitives.hpp"
#include "engine/graph/random.hpp"
#include "fft/device/kernel.hpp"

namespace undula::engine::cuda {

using namespace fft::cuda;

struct PhasorRule {
  Tensor phase;
  Tensor scale;

  template <class Real>
  UNDULA_ANYWHERE Number<Real> at(const Place& place) const {
    const Number<double> angle = phase.load<double>(place);
    const double factor = scale.load<double>(place).real;
    const Number<Real> turned = turn<Real>(angle.real, factor * (1 / two_pi));
    if (!phase.format.is_complex) return turned;
    return turned * std::exp(static_cast<Real>(-angle.imag * factor));
  }
};

/// A transfer function, with zero frequency at the centre: a table of samples, or free space.
struct TransferRule {
  /// The samples, or with `is_computed` a FreeSpacePlane for each sheet.
  Tensor source;
  bool is_computed = false;
  Index width = 0;
  Index height = 0;

  template <class Real>
  UNDULA_ANYWHERE Number<Real> at(const Place& place) const {
    if (!is_computed) return source.load<Real>(place);
    const auto plane = load_from(source.address<FreeSpacePlane>(place.dot(source.strides)));
    const Index column = place.x - width / 2;
    const Index row = place.y - height / 2;
    const double dx = static_cast<double>(column) * plane.x.step;
    const double dy = static_cast<double>(row) * plane.y.step;
    const double fx = plane.x.center + dx;
    const double fy = plane.y.center + dy;
    const double squared = fx * fx + fy * fy;
    const double left = plane.cutoff * plane.cutoff - squared;
    const double w = std::sqrt(std::fabs(left));
    const double added = dx * (plane.x.shift + 0.5 * plane.x.chirp * dx) +
                         dy * (plane.y.shift + 0.5 * plane.y.chirp * dy);
    if (left < 0) {
      const double decay = -two_pi * std::fabs(plane.distance) * w;
      return turn<Real>(added) * std::exp(static_cast<Real>(decay));
    }
    const auto arrives = [&](const FreeSpaceAxis& axis, double frequency) {
      const double travel = plane.distance * frequency;
      return travel >= axis.least_travel * w && travel <= axis.most_travel * w;
    };
    if (!arrives(plane.x, fx) || !arrives(plane.y, fy)) return {};
    return turn<Real>(added + plane.carrier - plane.distance * squared / (plane.cutoff + w));
  }
};

struct ResampleRule {
  Tensor input;
  bool along_y = false;
  Index width = 0;
  const Index* first = nullptr;
  const void* weights = nullptr;  ///< In the output's precision.

  template <class Real>
  UNDULA_ANYWHERE Number<Real> at(const Place& place) const {
    const Index here = place.along(along_y);
    const Real* row = static_cast<const Real*>(weights) + here * width;
    const Index line = place.with(along_y, 0).dot(input.strides);
    const Index start = load_from(first + here);
    Number<Real> sum;
    for (Index tap = 0; tap < width; ++tap) {
      const Index sample = start + tap;
      if (sample < 0 || sample >= input.size.along(along_y)) continue;
      sum += input.load<Real>(line + sample * input.strides.along(along_y)) * load_from(row + tap);
    }
    return sum;
  }
};

struct InterpolateRule {
  Tensor input;
  Tensor points;
  int width = 0;
  double sharpness = 0;

  template <class Real>
  UNDULA_ANYWHERE Real weight(double distance) const {
    const double ratio = distance * (2.0 / width);
    if (!(std::fabs(ratio) < 1)) return 0;
    // √(1 − r²) − 1, in a form that keeps its digits.
    const Real root = std::sqrt(static_cast<Real>(1 - ratio * ratio));
    return std::exp(static_cast<Real>(-sharpness * ratio * ratio) / (1 + root));
  }

  template <class Real>
  UNDULA_ANYWHERE Number<Real> at(const Place& place) const {
    const Number<double> point = points.load<double>(place);
    const double left = std::floor(point.real - 0.5 * width) + 1;
    const double top = std::floor(point.imag - 0.5 * width) + 1;
    Real across[Interpolate::max_width];
    for (int tap = 0; tap < width; ++tap) across[tap] = weight<Real>(left + tap - point.real);
    const Index first_x = wrap(static_cast<Index>(left), input.size.x);
    Index y = wrap(static_cast<Index>(top), input.size.y);
    Number<Real> sum;
    for (int row = 0; row < width; ++row) {
      const Index line = place.with_xy(0, y).dot(input.strides);
      Number<Real> along_row;
      Index x = first_x;
      for (int tap = 0; tap < width; ++tap) {
        along_row += input.load<Real>(line + x * input.strides.x) * across[tap];
        if (++x == input.size.x) x = 0;
      }
      sum += along_row * weight<Real>(top + row - point.imag);
      if (++y == input.size.y) y = 0;
    }
    return sum;
  }
};

/// The transpose of InterpolateRule, added to `output`. A thread takes a point, so threads may meet
/// at a sample.
struct ScatterKernel {
  Tensor output;
  InterpolateRule rule;

  UNDULA_ANYWHERE Cover cover() const {
    return {output.size.with_xy(rule.points.size.x, rule.points.size.y)};
  }
  UNDULA_ANYWHERE Index blocks() const { return cover().blocks(); }
  Index shared_bytes() const { return 0; }

  template <class Real>
  UNDULA_ANYWHERE static void add(Real* total, Real part) {
#ifdef __CUDA_ARCH__
    atomicAdd(total, part);
#else
    store_to(total, load_from(total) + part);
#endif
  }

  template <class Real, class Block>
  UNDULA_ANYWHERE void run(Block& block) const {
    cover().for_each(block, [&](const Place& place) {
      const Number<double> point = rule.points.load<double>(place);
      const Number<Real> value = rule.input.load<Real>(place);
      const double left = std::floor(point.real - 0.5 * rule.width) + 1;
      const double top = std::floor(point.imag - 0.5 * rule.width) + 1;
      for (int row = 0; row < rule.width; ++row) {
        const Index y = wrap(static_cast<Index>(top) + row, output.size.y);
        const Number<Real> along_row = value * rule.weight<Real>(top + row - point.imag);
        for (int tap = 0; tap < rule.width; ++tap) {
          const Index x = wrap(static_cast<Index>(left) + tap, output.size.x);
          const Number<Real> part = along_row * rule.weight<Real>(left + tap - point.real);
          auto* total = output.address<Number<Real>>(place.with_xy(x, y).dot(output.strides));
          add(&total->real, part.real);
          add(&total->imag, part.imag);
        }
      }
    });
  }
};

struct DrawRule {
  Tensor input;
  Draw draw;
  Place strides;    ///< The draw's.
  Index first = 0;  ///< The number of the block's first sample.

  template <class Real>
  UNDULA_ANYWHERE Number<Real> at(const Place& place) const {
    const Index sample = first + place.dot(strides);
    return {static_cast<Real>(random::drawn(draw, sample, input.load<double>(place).real))};
  }
};

}  // namespace undula::engine::cuda
