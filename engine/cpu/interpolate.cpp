// Gathers from a periodic plane at scattered points, or spreads them over it.
#include <algorithm>
#include <cmath>

#include "engine/array/rows.hpp"
#include "engine/cpu/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/interpolate.cpp"
#include <hwy/foreach_target.h>
// The headers below are included again for each target.
#include <hwy/contrib/math/math-inl.h>

#include "engine/array/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::engine::cpu::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

constexpr Index max_width = Interpolate::max_width;

/// The samples around a point along one axis, and their weights.
template <class Real>
struct Stencil {
  Index count = 0;
  std::array<Index, max_width> samples;
  std::array<Real, max_width> weights;
};

template <class Real>
void place_stencil(const Interpolate& kernel, double point, Index period, Stencil<Real>& stencil) {
  stencil.count = 0;
  if (!std::isfinite(point)) return;
  const auto length = static_cast<double>(period);
  if (std::abs(point) > length) point = std::fmod(point, length);
  const double half = 0.5 * kernel.width;
  const double first = std::floor(point - half) + 1;
  stencil.count = kernel.width - (first + (kernel.width - 1) - point < half ? 0 : 1);
  Index sample = (static_cast<Index>(first) % period + period) % period;
  for (Index tap = 0; tap < stencil.count; ++tap) {
    stencil.samples[tap] = sample;
    sample = sample + 1 == period ? 0 : sample + 1;
  }

  // The root is steep at the kernel's edge, so the exponent is made in double.
  const hn::CappedTag<double, max_width> wide;
  std::array<Real, max_width> exponents{};
  for (Index tap = 0; tap < stencil.count; tap += lane_count<decltype(wide)>) {
    const auto distance = hn::Add(hn::Iota(wide, 0), constant(wide, first + tap - point));
    const auto share = hn::Mul(distance, constant(wide, 1 / half));
    const auto one = constant(wide, 1);
    const auto root = hn::Sqrt(hn::Max(hn::NegMulAdd(share, share, one), hn::Zero(wide)));
    store_from_double(hn::Mul(hn::Sub(root, one), constant(wide, kernel.sharpness)), wide,
                      &exponents[tap]);
  }
  const hn::CappedTag<Real, max_width> d;
  for (Index tap = 0; tap < stencil.count; tap += lane_count<decltype(d)>) {
    hn::StoreU(hn::Exp(d, hn::LoadU(d, &exponents[tap])), d, &stencil.weights[tap]);
  }
}

/// `plane` holds pairs of real numbers, and `row_stride` counts real numbers.
template <class Real>
std::complex<Real> gather(const Real* plane, Index row_stride, Index width, const Stencil<Real>& x,
                          const Stencil<Real>& y) {
  const hn::CappedTag<Real, 2 * max_width> d;
  constexpr Index lanes = lane_count<decltype(d)>;
  // First along y, for all of the stencil's columns at once.
  std::array<Real, 2 * max_width> columns;
  const Index padded = (2 * x.count + lanes - 1) / lanes * lanes;
  if (x.count > 0 && 2 * x.samples[0] + padded <= 2 * width) {
    for (Index number = 0; number < padded; number += lanes) {
      const Real* top = plane + 2 * x.samples[0] + number;
      auto sum = hn::Zero(d);
      for (Index tap = 0; tap < y.count; ++tap) {
        sum = hn::MulAdd(hn::Set(d, y.weights[tap]),
                         hn::LoadU(d, top + y.samples[tap] * row_stride), sum);
      }
      hn::StoreU(sum, d, &columns[number]);
    }
  } else {
    for (Index number = 0; number < 2 * x.count; ++number) {
      const Real* top = plane + 2 * x.samples[number / 2] + number % 2;
      columns[number] = 0;
      for (Index tap = 0; tap < y.count; ++tap) {
        columns[number] += y.weights[tap] * top[y.samples[tap] * row_stride];
      }
    }
  }
  std::complex<Real> sum;
  for (Index tap = 0; tap < x.count; ++tap) {
    sum += x.weights[tap] * std::complex<Real>(columns[2 * tap], columns[2 * tap + 1]);
  }
  return sum;
}

template <class Real>
void walk_interpolate(const Interpolate& kernel, const Call& call, Share rows) {
  const Rows input(call.inputs[0]);
  const Rows points(call.inputs[1]);
  const Rows output(call.output);
  Stencil<Real> along_x;
  Stencil<Real> along_y;
  for (Index row = rows.first; row < rows.end; ++row) {
    Position at = pixel_row_at(output.shape(), row);
    const Real* planes = input.numbers<const Real>(at.with(Axis::y, 0));
    for (; at.x < output.shape().x; ++at.x) {
      const auto* point = points.numbers<const double>(at);
      place_stencil(kernel, point[0], input.shape().x, along_x);
      place_stencil(kernel, point[1], input.shape().y, along_y);
      for (Index component = 0; component < output.shape().polarization; ++component) {
        const std::complex<Real> sum =
            gather(planes + 2 * component * input.strides().polarization, 2 * input.strides().y,
                   input.shape().x, along_x, along_y);
        Real* out = output.numbers<Real>(at.with(Axis::polarization, component));
        out[0] = sum.real();
        out[1] = sum.imag();
      }
    }
  }
}

void interpolate_rows(const Interpolate& kernel, const Call& call, Share rows) {
  if (call.output.precision() == Precision::float32) {
    walk_interpolate<float>(kernel, call, rows);
  } else {
    walk_interpolate<double>(kernel, call, rows);
  }
}

/// Sets the rows `rows` of one plane of the output.
template <class Real>
void scatter_plane(const Interpolate& kernel, const Call& call, const Position& plane, Share rows) {
  const Rows input(call.inputs[0]);
  const Rows points(call.inputs[1]);
  const Rows output(call.output);
  const Shape& shape = output.shape();
  const auto row_of = [&](Index y, Index component) {
    return output.numbers<Real>(plane.with(Axis::y, y).with(Axis::polarization, component));
  };
  for (Index y = rows.first; y < rows.end; ++y) {
    for (Index component = 0; component < shape.polarization; ++component) {
      std::fill_n(row_of(y, component), 2 * shape.x, Real{});
    }
  }
  Stencil<Real> along_x;
  Stencil<Real> along_y;
  for (Index number = 0; number < points.shape().x * points.shape().y; ++number) {
    Position at = plane.with(Axis::x, number % points.shape().x);
    at.y = number / points.shape().x;
    place_stencil(kernel, points.numbers<const double>(at)[0], shape.x, along_x);
    place_stencil(kernel, points.numbers<const double>(at)[1], shape.y, along_y);
    for (; at.polarization < shape.polarization; ++at.polarization) {
      const Real* value = input.numbers<const Real>(at);
      for (Index j = 0; j < along_y.count; ++j) {
        if (along_y.samples[j] < rows.first || along_y.samples[j] >= rows.end) continue;
        Real* row = row_of(along_y.samples[j], at.polarization);
        for (Index i = 0; i < along_x.count; ++i) {
          const Real weight = along_x.weights[i] * along_y.weights[j];
          row[2 * along_x.samples[i]] += weight * value[0];
          row[2 * along_x.samples[i] + 1] += weight * value[1];
        }
      }
    }
  }
}

/// Each thread visits every point of its planes, and writes only to its own rows.
void scatter_rows(const Interpolate& kernel, const Call& call, Share rows) {
  const Shape& shape = call.output.shape();
  const bool is_single = call.output.precision() == Precision::float32;
  for (Index plane = rows.first / shape.y; plane * shape.y < rows.end; ++plane) {
    const Share own{std::max<Index>(rows.first - plane * shape.y, 0),
                    std::min(rows.end - plane * shape.y, shape.y)};
    (is_single ? scatter_plane<float> : scatter_plane<double>)(kernel, call, plane_at(shape, plane),
                                                               own);
  }
}

}  // namespace
}  // namespace undula::engine::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace undula::engine::cpu {
namespace {

HWY_EXPORT(interpolate_rows);
HWY_EXPORT(scatter_rows);

class InterpolateKernel final : public Kernel {
 public:
  InterpolateKernel(const Interpolate& kernel, int threads) : kernel_(kernel), threads_(threads) {}

  void run(const Call& call) override {
    const Shape& shape = call.output.shape();
    const Index samples_read = sample_count(shape) * kernel_.width * kernel_.width;
    share_out(pixel_row_count(shape), samples_read, threads_, [&](Share rows) {
      if (kernel_.scatters) {
        HWY_DYNAMIC_DISPATCH(scatter_rows)(kernel_, call, rows);
      } else {
        HWY_DYNAMIC_DISPATCH(interpolate_rows)(kernel_, call, rows);
      }
    });
  }

 private:
  Interpolate kernel_;
  int threads_;
};

}  // namespace

std::unique_ptr<Kernel> make_kernel(const Interpolate& kernel, const Task&,
                                    const Context& context) {
  return std::make_unique<InterpolateKernel>(kernel, context.threads);
}

}  // namespace undula::engine::cpu
#endif
